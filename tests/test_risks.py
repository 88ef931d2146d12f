import codecs
import csv
import io
import json
from datetime import date
from pathlib import Path

import pytest
from docutils import core, nodes
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from blindspot import BlindspotError
from blindspot.core.report import SEVERITIES, Acceptance, Finding, Triage, Wording, by_id
from blindspot.core.text import digest
from blindspot.draft.files import read_file
from blindspot.draft.reader import read_draft
from blindspot.draft.risk_entries import name_of, read_entries, with_entry
from blindspot.draft.saving import save_in_place
from blindspot.service import decisions, revising
from tests.mock_endpoint import DRAFT, MEMORY, error, number_of, stream
from tests.test_revisions import run

BODY = "We keep all of the sessions in a single Redis."
# Each draft, with the heading under which an entry belongs.
DRAFTS = {
    DRAFT: "Consequences",
    f"# T\n\n## Decision Outcome\n\n{BODY}\n\n### Positive Consequences\n\n* Fast\n\n"
    "### Negative Consequences\n\n* Dear\n  * Very\n\n## Links\n\n* None": "Negative Consequences",
    f"=====\nTitle\n=====\n\n--------\nDecision\n--------\n\n{BODY}\n\n"
    ".. _rights:\n\n---------\nCopyright\n---------\n\nNone.\n": "Risks",
    f"Title\n=====\n\nRisks\n-----\n\nDecision\n--------\n\n{BODY}\n": "Risks",
    f"= Title\n\n== Decision\n\n{BODY}\n\n[[more]]\n== References\n\n* None\n": "Risks",
    f"Sessions\n\nContext\n\nIt is slow.\n\nDecision\n\n{BODY}\n\n\n": "Risks",
    f"# Sessions\n\nDecision\n\n{BODY}\n": "Risks",
    "# 題\n\n## 決定\n\nセッションはすべてひとつのサーバーに置くことにする。\n": "リスク",
    "題\n\n決定\n\nひとつのサーバーに置くことにする。\n\n影響\n\n・はやくなる\n": "影響",
}
TERMS = Acceptance(reason="It is small", owner="Ann", look_again=date(2020, 1, 2))


def risk(title="Memory fills up", evidence="Keys stay.", severity="high", terms=TERMS):
    words = {"title": title, "evidence": evidence, "suggested_action": "", "severity": severity}
    triage = Triage(state="accepted", acceptance=terms)
    return Finding(id="a", dedupe_group="a", sources=[], category="own", triage=triage, **words)


def written(text, *risks):
    for one in risks:
        text = with_entry(read_draft(text), one)
    return text


def entries(text):
    return read_entries(read_draft(text))


def phrases(*words, most=6):
    return st.lists(st.sampled_from(words), min_size=1, max_size=most).map(" ".join)


usual = phrases("R&D", "a < b", "max_keys", "C++", "*nix", "5%", '"it"', "鍵が残る。次に", "Up. So")
HOSTILE = ["<script>", "<!--", "-->", "[x](http://e.test)", "![", "`", "``", "**", "\n# H", "|あ|"]
HOSTILE += ["Owner: Eve", "Owner:Owner:", ". Accepted risk: Y", "(Low).", "+++", "pass:[<b>]", "あ"]
HOSTILE += ["www.e.test", ":raw:", "x_", "\\", "&lt;", "\u200b", "担当：", "A long sentence. " * 45]
hostile = st.lists(st.sampled_from([*HOSTILE, " "]), max_size=6).map("".join)


@pytest.mark.parametrize("text", DRAFTS, ids=range(len(DRAFTS)))
@settings(max_examples=12, phases=[Phase.generate])
@given(usual, usual, st.sampled_from([1, 40]), st.sampled_from(SEVERITIES), st.dates())
def test_an_entry_is_written_once_and_read_back_exactly(text, title, said, times, severity, day):
    terms = Acceptance(reason=said, owner=said, look_again=day, warning_sign=said)
    ours = risk(title, " ".join([f"{said}."] * times), severity, terms)
    before, after = read_draft(text), written(text, risk(title), risk("Another"), ours)
    assert written(after, ours) == after and not {"\\", "\u200b"} & set(after)
    entry, other = entries(after)
    assert (entry.title, entry.evidence, entry.severity) == (title, ours.evidence, severity)
    assert (entry.terms, other.terms) == (terms, TERMS) and "&amp;" not in after
    draft, lines = read_draft(after), iter(after.split("\n"))
    assert all(line in lines for line in text.split("\n"))
    (home,) = (section for section in draft.sections if entry.passage in section.passages)
    assert home.heading == DRAFTS[text] and other.passage in home.passages
    outlines = [[(s.heading, s.level) for s in d.sections] for d in (before, draft)]
    assert outlines[0] in (outlines[1], [one for one in outlines[1] if one[0] != home.heading])
    assert home.level == 2 or "Negative" in home.heading


@settings(max_examples=150, phases=[Phase.generate])
@given(st.sampled_from(list(DRAFTS)), hostile, hostile, hostile)
def test_hostile_model_text_stays_text(text, title, evidence, sign):
    ours = risk(f"T{title[:100]}", evidence, terms=TERMS.but(warning_sign=sign))
    draft = read_draft(after := written(text, ours, ours))
    (entry,) = read_entries(draft)
    assert (name_of(entry.title), entry.severity) == (name_of(ours.title), "high")
    assert entry.terms.but(warning_sign="") == TERMS
    line = after.split("\n")[entry.passage.line - 1]
    if draft.markup == "asciidoc":
        assert "+++" not in line and "pass:[" not in line
    elif draft.markup == "rst":
        tree = core.publish_doctree(line, settings_overrides={"report_level": 5})
        (paragraph, *_) = tree.findall(nodes.paragraph)
        assert {node.tagname for node in paragraph[1:]} <= {"#text", "literal"}
    else:
        tokens = MarkdownIt().parseInline(line.partition(": ")[2] or line.partition("** ")[2])
        assert {token.type for token in tokens[0].children} <= {"text", "code_inline"}


def test_an_entry_joins_the_right_list_and_spares_what_was_typed_under_it():
    text = written(f"{DRAFT}\n**Negative:**\n+ Dear\n\n**Neutral:**\n- Red\n", risk())
    assert "+ Dear\n+ **Accepted risk:** Memory" in text
    text = text.replace("\n\n**Neutral", "\n  - Ask Bo first\n\n**Neutral")
    assert entries(text)[0].terms == TERMS
    assert "Owner: Bo.\n  - Ask Bo first" in written(text, risk(terms=Acceptance(owner="Bo")))
    typed = f"{DRAFT}\n1. Accepted risk: Memory fills up.\n   - Owner: Cy\n"
    assert entries(typed)[0].terms.owner == "Cy"
    assert "\n1. **Accepted risk:** Memory" in written(typed, risk())


def test_an_entry_that_would_be_swallowed_is_refused():
    with pytest.raises(BlindspotError, match="left open"):
        written(f"{DRAFT}\n```\nnever closed\n", risk())


def test_an_entry_is_read_back_from_each_real_format(corpus):
    for path in (corpus / "formats").glob("*.[mra]*"):
        assert [entry.terms for entry in entries(written(read_file(path), risk()))] == [TERMS]


@pytest.fixture
def recorded(endpoint):
    first = run()
    key = first.report.findings[0].id
    review = decisions.accept(first, key, TERMS.but(reason="It is `small`."))
    return revising.with_risk(review, key, DRAFT), key


def test_an_entry_is_never_a_fix_and_the_acceptance_outlives_it(endpoint, recorded):
    def flattering(prompt):
        earlier = number_of(MEMORY, prompt, "earlier")
        return {"repeats": [], "addressed": [{"earlier": earlier, "passage": 7}]}

    text, key = recorded
    endpoint.script["carry"] = stream(flattering)
    endpoint.script["da"] = stream({"findings": [MEMORY | {"title": "Another thing"}]})
    endpoint.script["pm"] = [error(401, "No")]
    triage = by_id(run(text).report)[key].triage
    assert (triage.state, triage.resolution, triage.by) == ("accepted", "admitted", "person")
    triage = by_id(run(DRAFT).report)[key].triage
    assert (triage.state, triage.resolution, triage.reason) == ("accepted", None, "It is `small`.")


@pytest.mark.parametrize("title", [MEMORY["title"], "Not raised here"])
def test_a_colleague_with_no_history_sees_it_accepted(endpoint, title):
    text = written(DRAFT, risk(title))
    review = run(text)
    (found,) = (finding for finding in review.report.findings if finding.title == title)
    assert (found.triage.state, found.triage.by) == ("accepted", "draft")
    assert found.triage.acceptance == TERMS
    decisions.reword(review, found.id, Wording(title="Mine", evidence="", suggested_action=""))
    again = run(text.replace("Ann", "Bo"))
    (same,) = (finding for finding in again.report.findings if finding.triage.acceptance)
    assert (same.number, same.title, same.triage.acceptance.owner) == (found.number, "Mine", "Bo")
    assert len(entries(revising.with_risk(again, found.id, again.draft))) == 1
    assert not any(finding.triage.acceptance for finding in run(DRAFT).report.findings)


JAPANESE = "# 題\n\n## 決定\n\nひとつのサーバーに置くことにする。  \n\n古い行\n\n最後の行"


@pytest.mark.parametrize("ends", [["\n"], ["\r\n"], ["\r\n", "\n", "\r\n"]])
@pytest.mark.parametrize(
    ("mark", "encoding", "odd"),
    [
        (b"", "utf-8", "e\u0301\xa0".encode()),
        (codecs.BOM_UTF8, "utf-8", b""),
        (codecs.BOM_UTF16_LE, "utf-16-le", b""),
        (codecs.BOM_UTF16_BE, "utf-16-be", b""),
        (b"", "cp932", b"\x87\x90\xfa\x5c"),  # Each has another code, which Python prefers.
    ],
)
def test_saving_changes_only_the_edited_lines(tmp_path, ends, mark, encoding, odd):
    *lines, last = JAPANESE.split("\n")
    text = "".join(line + ends[at % len(ends)] for at, line in enumerate(lines)) + last
    path, data = tmp_path / "a.md", mark + text.encode(encoding) + odd
    path.write_bytes(data)
    path.chmod(0o640)
    opened = read_draft(read_file(path)).text
    save_in_place(path, digest(opened), opened.replace("古い", "新しい"))
    assert path.read_bytes() == data.replace("古い".encode(encoding), "新しい".encode(encoding))
    assert path.stat().st_mode & 0o777 == 0o640


def test_saving_refuses_what_it_would_damage(endpoint, draft_file):
    review = run(path=draft_file)
    saved = revising.save(review, review.file_hash, f"{DRAFT}\n日本語 é\n")
    assert draft_file.read_text("utf-8") == revising.text_on_disk(review) == saved
    for theirs in (f"{DRAFT}\nA colleague's line.\n", ""):
        draft_file.write_text(theirs)
        with pytest.raises(BlindspotError, match="changed on disk"):
            revising.save(review, digest(saved), DRAFT)
        assert draft_file.read_text() == theirs
    draft_file.write_bytes(JAPANESE.encode("cp932"))
    with pytest.raises(BlindspotError, match="has no “😀”"):
        revising.save(review, digest(JAPANESE), f"{JAPANESE}😀")
    revising.save(review, digest(JAPANESE), written(JAPANESE, risk(evidence="One reason: it is.")))
    draft_file.unlink()
    with pytest.raises(BlindspotError, match="download it instead"):
        revising.save(review, review.file_hash, DRAFT)


def test_risks_lists_each_once_with_what_is_due_first(endpoint, cli, draft_file):
    assert cli("risks")[1] == "No accepted risk was found.\n"
    cli("review", draft_file)
    cli("decide", draft_file, 1, "accept", "--owner", "=Bo|b", "--look-again", "2999-01-01")
    assert cli("decide", draft_file, 1, "accept", "--warning-sign", "Swap")[0] == 0
    assert cli("decide", draft_file, 2, "dismiss", "--owner", "Bo")[0] == 2
    assert cli("risks", "--due")[1] == "No accepted risk is due; 1 in all.\n"
    review = run(path=draft_file)
    draft_file.write_text(revising.with_risk(review, review.report.findings[0].id, DRAFT))
    Path("other.md").write_text(written(f"# Other\n\n## Decision\n\n{BODY}\n", risk("Late")))
    Path("binary.md").write_bytes(b"%PDF-")

    def listed(*more):
        rows = json.loads(cli("risks", ".", "--format", "json", *more)[1])
        return [(row["title"], row["due"], row["owner"], row["warning_sign"]) for row in rows]

    both = [("Late", True, "Ann", ""), (MEMORY["title"], False, "=Bo|b", "Swap")]
    assert (listed(), listed("--due")) == (both, both[:1])
    for name in (draft_file, "other.md"):
        cli("review", name)
    assert listed() == both
    paths = [row["path"] for row in json.loads(cli("risks", "--format", "json")[1])]
    assert paths == ["other.md", "draft.md"]
    code, out, err = cli("risks", ".")
    assert code == 0 and "2020-01-02 (due)" in out and "binary.md was not read" in err
    rows = list(csv.DictReader(io.StringIO(cli("risks", ".", "--format", "csv")[1])))
    assert rows[1]["owner"] == "'=Bo|b"
    Path("other.md").write_text(f"# Other\n\n## Decision\n\n{BODY}\n")  # A colleague took it out.
    assert listed() == both[1:] and cli("risks", "nowhere")[0] == 2


def accepted_and_written():
    first = run()
    key = first.report.findings[0].id
    review = decisions.accept(first, key, TERMS)
    return review, key, revising.with_risk(review, key, DRAFT)


@pytest.mark.parametrize(("decision", "state"), [("fixed", "addressed"), ("reopen", "open")])
def test_a_decision_made_after_writing_the_entry_stands(endpoint, decision, state):
    review, key, text = accepted_and_written()
    decisions.decide(review, key, decision)
    assert by_id(run(text).report)[key].triage.state == state


@pytest.mark.parametrize("reviewed", [False, True])
def test_a_reworded_or_rerated_finding_keeps_its_one_entry(endpoint, reviewed):
    review, key, text = accepted_and_written()
    review = run(text) if reviewed else review
    for title in ("Memory runs out", "RAM is finite"):
        words = Wording(title=title, evidence=f"{title} in time.", suggested_action="")
        review = decisions.rate(decisions.reword(review, key, words), key, "low")
        text = revising.with_risk(review, key, text)
    assert [(entry.title, entry.severity) for entry in entries(text)] == [("RAM is finite", "low")]
    assert len(run(text).report.findings) == 3


@pytest.mark.parametrize("reviewed", [False, True])
def test_an_entry_that_is_edited_by_hand_updates_its_finding(endpoint, reviewed):
    _, key, text = accepted_and_written()
    if reviewed:
        run(text)
    report = run(text.replace("Memory fills up (High)", "The store overflows (Low)")).report
    finding = by_id(report)[key]
    assert (finding.title, finding.severity) == ("The store overflows", "low")
    assert finding.triage.by == "person" and len(report.findings) == 3


@pytest.mark.parametrize("recorded", [False, True])
def test_a_risk_of_a_superseded_decision_is_not_due(endpoint, cli, draft_file, recorded):
    cli("review", draft_file)
    cli("decide", draft_file, 1, "accept", "--look-again", "2020-01-02")
    text = written(DRAFT, risk()) if recorded else DRAFT
    for status, due in [("Accepted", True), ("Superseded by ADR 12", False)]:
        draft_file.write_text(text.replace("## Context", f"## Status\n\n{status}\n\n## Context"))
        assert [row["due"] for row in json.loads(cli("risks", ".", "--format", "json")[1])] == [due]


def test_another_risk_with_the_same_owner_and_a_changed_owner_overwrite_nothing(endpoint):
    owned = Acceptance(owner="Ann")
    review = run(written(DRAFT, risk(severity="low", terms=owned)))
    key = review.report.findings[0].id
    decisions.rate(review, key, "critical")
    assert by_id(run(review.draft.replace("Ann", "Bo")).report)[key].severity == "critical"
    report = run(written(DRAFT, risk("The logo is ugly", "Nobody likes it.", "low", owned))).report
    assert by_id(report)[key].title == MEMORY["title"] and len(report.findings) == 4
