import io
import json
import zipfile

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindspot import BlindspotError, review
from blindspot.core.settings import Settings
from blindspot.core.text import similarity
from blindspot.draft.anchors import find_quote
from blindspot.draft.files import decode, read_file
from blindspot.draft.reader import read_draft
from blindspot.draft.substance import require_substance
from blindspot.export.markdown import to_markdown
from blindspot.pipeline.plan import make_plan
from blindspot.triage.state import DocumentState
from tests.conftest import ROOT
from tests.mock_endpoint import DRAFT

JAPANESE = (ROOT / "blindspot/examples/inventory-cache-ja/draft.md").read_text("utf-8")
WHY = "Sessions are lost on every deployment, which logs customers out of their baskets."
TEMPLATES = {
    "nygard": f"# 7. Use Redis\n\n## CONTEXT\n\n{WHY}\n\n## decision\n\nOptions:\n\n1. Redis\n2. Cookies",
    "madr": f"---\n# optional\nstatus: accepted\n---\n# Use Redis\n\n## Decision Drivers\n\n{WHY}"
    "\n\n## Considered Options\n\n* Redis\n  * fast\n* Cookies\n\n```\n# not a heading\n```",
    "structured": f'---\ntitle: "Use Redis"\n---\n# ADR-3: Other\n\n## 1. 📌 Context (Optional)\n\n{WHY}'
    "\n\n## Considered Options\n\n### Option 1: Redis\n\n### Option 2: Cookies",
    "tyree": f"Use Redis\n\nIssue:\n{WHY}\n\nPositions\n- Redis\n- Cookies",
    "rust": f"- Feature Name: Use Redis\n\n# Summary\n\n{WHY}\n\n# Rationale and alternatives\n\n- Redis\n- Cookies",
    "kep": f"<!--\n# Note\n-->\nDraft, do not share.\n\n# KEP-12: Use Redis\n\n## Motivation\n\n{WHY}"
    "\n\n## Alternatives\n\n### Redis\n\n### Cookies",
    "pep": f"PEP: 9\nTitle: Use Redis\n\nAbstract\n========\n\n{WHY}\n\nRejected Ideas\n==============\n\n"
    "Redis\n~~~~~\n\nNo.\n\nCookies\n~~~~~~~\n\nNo.",
    "rst": f"#########\nUse Redis\n#########\n\nContext\n*******\n\n{WHY}\n\nOptions\n*******\n\n* Redis\n* Cookies",
    "asciidoc": f"= Use Redis\n:toc:\n\n== Context\n\n{WHY}\n\n----\n== code\n----\n\n== Options\n\n. Redis\n. Cookies",
    "table": f"# Use Redis\n\n## Context\n\n{WHY}\n\n## Options\n\n|Name|Cost|\n|-|-|\n|Redis|1|\n|Cookies|0|",
    "bilingual": f"# Use Redis\n\n##背景（Context）\n\n{WHY}\n\n##　２．検討した選択肢\n\n- Redis\n- Cookies",
}  # fmt: skip


@pytest.mark.parametrize("name", TEMPLATES)
def test_each_template_reads_the_same(name):
    draft = read_draft(TEMPLATES[name])
    assert (draft.title, draft.options) == ("Use Redis", ["Redis", "Cookies"])
    (why,) = draft.passages_in("context")[:1]
    assert why.text == WHY == TEMPLATES[name].split("\n")[why.line - 1]
    require_substance(draft)


def test_a_y_statement_has_options_and_no_title():
    draft = read_draft(
        "In the context of the shop, facing lost sessions, we decided for Redis and against "
        "cookies, to achieve safe deployments, accepting one more server."
    )
    assert (draft.title, draft.options) == (None, ["Redis", "cookies"])


def test_roles_nest_and_the_longest_alias_wins():
    headings = [
        "# 題",
        "## 意思決定者",
        "## 意思決定結果",
        "### デメリット",
        "## 結果",
        "## 選択肢",
        "### デメリット",
    ]
    roles = [section.role for section in read_draft("\n".join(headings)).sections]
    assert roles == ["title", "metadata", "decision", "risks", "consequences", "options", "options"]


@pytest.mark.parametrize(
    "text",
    [
        "# 3. Use Redis\n\nDate: 2026-01-01\n\n## Status\n\nAccepted\n\n## Context\n\n"
        "The issue motivating this decision, and whatever else bears on it at the time of writing.",
        "# KEP-NNNN: Your title\n\n- [ ] Test plan is in place and reviewed by the right groups"
        "\n\n## Summary\n\n<!-- Say what this is. -->\n\n## Motivation",
        "# [title]\n\n## Context\n\n[Describe the problem in two or three sentences of free text.]",
    ],
)
def test_an_unfilled_template_is_too_thin(text):
    with pytest.raises(BlindspotError, match="too thin"):
        require_substance(read_draft(text))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(JAPANESE, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp932", "euc_jp")]
    + [(DRAFT, "utf-16"), (DRAFT + "It’s “cheap” – €5 a café.\n", "cp1252")]
    + [(DRAFT + "The team’s choice.\n", name) for name in ("cp1252", "utf-8")]
    + [(DRAFT.replace("Redis", name, 1), "utf-8") for name in ("Gië Rütâ-Fiçsîgî", "é", "£5")],
    ids=lambda value: value[:9],
)
def test_encodings_and_line_ends_change_nothing(text, encoding):
    assert read_draft(decode(text.replace("\n", "\r\n").encode(encoding))) == read_draft(text)


def test_text_that_breaks_off_inside_a_character_is_explained():
    with pytest.raises(BlindspotError, match="damaged or mixes encodings"):
        decode(JAPANESE.encode("utf-8-sig") + "語".encode()[:2])


def word_file(build):
    document, data = docx.Document(), io.BytesIO()
    build(document)
    document.save(data)
    return data.getvalue()


def test_word():
    def build(document):
        document.add_heading("Use Redis", 0)
        document.add_heading("Context", 1)
        document.add_paragraph(WHY)
        document.add_table(1, 2).cell(0, 1).text = "In a table"
        document.add_heading("Options", 1)
        for option in ("Redis", "Cookies"):
            document.add_paragraph(option, "List Bullet")

    draft = read_draft(decode(word_file(build)))
    assert (draft.title, draft.options) == ("Use Redis", ["Redis", "Cookies"])
    why, table = (passage.text for passage in draft.passages_in("context"))
    assert why == WHY and table.startswith("|  | In a table |")


def test_the_limit_holds_after_unpacking():
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 30_000_000)
    for data in (bomb.getvalue(), word_file(lambda d: d.add_paragraph("word " * 220_000))):
        with pytest.raises(BlindspotError, match="1 MB"):
            read_draft(decode(data))


def test_japanese_throughout(endpoint):
    draft = read_draft(JAPANESE + "\n" + "これは長い段落の一文である。" * 100)
    assert draft.language == "ja" and max(len(p.text) for p in draft.passages) <= 700
    assert find_quote(draft, "その商品のキーを削除する").line == 22
    assert similarity("返金の自動承認が悪用される", "自動承認される返金を悪用できる") > 0.8
    report = review(JAPANESE)
    assert (
        "決めるのは人です" in to_markdown(DocumentState(report=report)) and report.language == "ja"
    )
    assert "Japanese" in endpoint.calls[0].prompt
    assert "granite" in make_plan(draft, Settings(local_model="SmolLM3-3B")).cautions[0]


def test_a_quote_is_found_across_wrapping_and_emphasis():
    draft = read_draft("# T\n\nFirst line.\nWe **never** expire\nthe team’s keys.")
    anchor = find_quote(draft, "we never expire the team's keys")
    assert (anchor.line, anchor.quote) == (4, "We **never** expire\nthe team’s keys")
    assert find_quote(draft, "we always expire") is None


def test_the_corpus_formats(corpus):
    for name, expected in json.loads((corpus / "formats/index.json").read_text()).items():
        draft = read_draft(read_file(corpus / "formats" / name))
        if name == "unfilled-template.md":
            with pytest.raises(BlindspotError, match="unfilled template"):
                require_substance(draft)
        else:
            require_substance(draft)
            assert (draft.title, draft.options) == (expected["title"], expected["options"]), name


def test_the_long_proposal_is_sent_whole(corpus, endpoint):
    text = read_file(corpus / "formats/kubernetes-kep.md")
    assert review(text).status == "complete"
    for call in endpoint.calls:
        sent = " ".join(call.prompt.split())
        assert all(" ".join(p.text.split()) in sent for p in read_draft(text).passages)


MARKUP = ["# ", "## Context", "\n", "\n\n", "- ", "> ", "    ", "---", "===", "~~~", "```", "<!--"]
MARKUP += [
    "-->",
    "| a ",
    "Option 1: ",
    "Title: ",
    "== ",
    "背景",
    "。",
    ". A",
    "word",
    "[",
    "**",
    "\t",
]
documents = st.lists(st.sampled_from(MARKUP) | st.text(max_size=3), max_size=40).map("".join)


@given(documents | st.binary(max_size=60))
def test_any_input_is_read_with_true_line_numbers_or_refused(data):
    try:
        draft = read_draft(data if isinstance(data, str) else decode(data))
    except BlindspotError:
        return
    assert [p.number for p in draft.passages] == list(range(1, len(draft.passages) + 1))
    assert all(1 <= p.line <= draft.text.count("\n") + 1 for p in draft.passages)
    assert read_draft("\ufeff" + draft.text.replace("\n", "\r\n")).hash == draft.hash


@given(documents.filter(lambda text: "<!--" not in text), documents)
def test_no_prose_is_lost(before, after):
    try:
        draft = read_draft(f"Start.\n\n{before}\n\nneedle in prose\n\n{after}")
    except BlindspotError:
        return
    assert any("needle in prose" in passage.text for passage in draft.passages)


@pytest.mark.parametrize(
    "text",
    [
        f"---\n# Use Redis\n\n## Decision\n\n{WHY}\n\n---\n\nNotes",
        f"# Use Redis\n\nWe strip <!-- from input.\n\n{WHY}\n\n```\nA --> B\n```",
        f"# Use Redis\n\nThe marker is `<!--`. {WHY} It ends with `-->`.",
        f"Use Redis\n\nContext\n```\nsave off\n```\n\n{WHY}",
    ],
)
def test_text_that_resembles_markup_is_not_cut(text):
    draft = read_draft(text)
    assert draft.title == "Use Redis" and any(WHY in passage.text for passage in draft.passages)


def test_a_plural_heading_is_not_an_option_and_a_pending_status_is_not_accepted():
    draft = read_draft(
        "# T\n\n状態: 承認待ち\n\n## Options Considered\n### Option A: X\n### Option B: Y"
    )
    assert (draft.options, draft.status) == (["X", "Y"], "proposed")


@pytest.mark.parametrize(
    ("asked", "quoted"),
    [
        ("Caching: we keep pages", "**Caching:** we keep pages"),
        ("redis beside nginx", "`redis` beside `nginx`"),
        ("Caching", "Caching"),
        ("pages in redis", "pages in `redis`"),
    ],
)
def test_a_quote_does_not_end_inside_emphasis_or_code(asked, quoted):
    draft = read_draft("# Cache\n\n- **Caching:** we keep pages in `redis` beside `nginx`.\n")
    assert find_quote(draft, asked).quote == quoted
