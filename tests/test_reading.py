"""No word of a draft is lost in silence, whatever its markup."""

import json
from pathlib import Path

import pytest
from docx.oxml import parse_xml
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.unread import lost_words
from blindspot import BlindspotError, review
from blindspot.draft.discovery import is_draft
from blindspot.draft.edits import applied, change_in
from blindspot.draft.exclusions import REPORT_END, REPORT_START
from blindspot.draft.files import decode, read_file
from blindspot.draft.reader import read_draft
from blindspot.export.markdown_block import block
from blindspot.ui.workbench.document import Mark, rendered
from tests.mock_endpoint import DRAFT
from tests.test_drafts import WHY, word_file

SAME = {
    "a.rst": f"Pin\n===\n\nAPI\n~~~\n\n{WHY}\n\n.. hidden\n\nOptions\n~~~~~~~\n\n#. Tags\n\n"
    "   * short\n\n#. Digests\n\n::\n\n   # pull\n",
    "a.adoc": f"= Pin\n\n== API\n{WHY}\n// hidden\n\n== Options\n\n. Tags\n* short\n. Digests\n\n"
    "----\n# pull\n----\n",
    "a.md": f"# Pin\n\n## API\n{WHY}\n<!-- hidden -->\n\n## Options\n\n1. Tags\n   * short\n"
    "2. Digests\n\n```\n# pull\n```\n",
}


@pytest.mark.parametrize("name", SAME)
def test_each_markup_is_read_drawn_and_edited_alike(name):
    draft = read_draft(SAME[name], name)
    assert [section.heading for section in draft.sections] == ["Pin", "API", "Options"]
    assert [p.kind for p in draft.passages] == ["text", "item", "subitem", "item", "code"]
    assert (draft.options, draft.unread) == (["Tags", "Digests"], {"hidden_lines": 1})
    mark = Mark("f", 1, draft.passages[3].line, "Digests", False)
    page = rendered(draft.text, draft.markup, (mark,))
    assert "<h2>API</h2>" in page and "Digests</mark>" in page and "hidden" not in page
    assert page.count("<li>") == 3 and "# pull" in page.partition("<pre>")[2]
    edited = applied(draft.text, [change_in(draft, 4, "Digests", "Hashes")])
    assert edited == SAME[name].replace("Digests", "Hashes")


def test_every_word_of_the_corpus_is_sent_or_counted(corpus):
    files = [file for file in corpus.rglob("*") if file.suffix in (".md", ".rst", ".adoc")]
    assert len(files) > 50
    for file in files:
        assert not lost_words(read_draft(read_file(file), file.name)), file


PIECES = ["\n", "\n\n", "   ", "- ", "* ", "1. ", "> ", "# ", "== ", "====", "----", "~~~~", "```"]
PIECES += ["|===", "| ", "::", ".. note:: ", ".. raw:: ", ".. _a: ", ":a: ", "+", "--", "\t"]


@given(st.lists(st.sampled_from(PIECES) | st.none(), max_size=30), st.sampled_from(list(SAME)))
def test_without_comments_every_word_is_read(pieces, name):
    text = "".join(piece or f"word{at} " for at, piece in enumerate([*pieces, None]))
    draft = read_draft(f"Start.\n\n{text}", name)
    assert not lost_words(draft) and not draft.unread_lines


def test_what_nests_too_deeply_for_the_parser_is_still_read():
    for nesting in ("> " * 150, "- " * 80):
        assert WHY in read_draft(f"# T\n\n{nesting}{WHY}").passages[-1].text


def test_prose_that_resembles_an_import_or_a_report_is_read():
    own = "import data from 'legacy' into the table.\n\n## Blind-spot Report\n\nWe attach one.\n"
    draft = read_draft(f"{DRAFT}\n{own}\n### Our answers\n\nRows expire.\n", "a.md")
    assert not draft.unread and draft.passages[-1].text == "Rows expire."


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_report_that_lost_its_markers_is_left_out_and_what_follows_is_not(language):
    report = block([], language).replace(REPORT_START, "").replace(REPORT_END, "")
    draft = read_draft(f"{DRAFT}\n{report}\nRows expire.")
    assert draft.hash == read_draft(f"{DRAFT}\nRows expire.").hash and draft.unread


def test_the_report_says_what_of_the_authors_was_not_read(endpoint, cli):
    front = "---\nstatus: proposed\ndecision-makers: Ann\n{}---\n<!-- Fill this in. -->\n"
    assert not review(front.format("") + DRAFT).warnings
    Path("a.md").write_text(front.format("risks:\n- Redis fails\n") + DRAFT + "\n![Flow](a.png)")
    pictures, fields = json.loads(cli("review", "a.md", "--format", "json")[1])["warnings"]
    assert "pictures (1)" in pictures and "not read: risks." in fields
    assert "not read: risks." in cli("review", "a.md")[1]


@pytest.mark.parametrize(
    "body",
    ["10<sup>6</sup>", '<style>.c4{vertical-align:super}</style>10<span class="c4">6</span>'],
)
def test_a_superscript_in_html(body):
    assert "10^6 orders" in read_draft(f"<html><p>We expect {body} orders.</p>", "a.html").text


def test_superscripts_fields_and_equations_in_word():
    names = " ".join(
        f'xmlns:{prefix}="http://schemas.openxmlformats.org/{path}"'
        for prefix, path in (("w", "wordprocessingml/2006/main"), ("m", "officeDocument/2006/math"))
    )
    run = "<m:r><m:t>{}</m:t></m:r>".format
    elements = [
        f'<w:fldSimple {names} w:instr="REF a"><w:r><w:t> in Osaka </w:t></w:r></w:fldSimple>',
        f"<m:oMath {names}><m:f><m:num>{run('a+b')}</m:num><m:den><m:sSup><m:e>{run('n')}</m:e>"
        f"<m:sup>{run('2')}</m:sup></m:sSup></m:den></m:f></m:oMath>",
        f"<w:unheardOf {names}><w:r><w:t>quite invisible</w:t></w:r></w:unheardOf>",
    ]

    def build(document):
        document.sections[0].header.paragraphs[0].text = "Internal"
        paragraph = document.add_paragraph("We expect 10")
        paragraph.add_run("6").font.superscript = True
        paragraph._p.extend(map(parse_xml, elements))

    draft = read_draft(decode(word_file(build)))
    assert draft.passages[0].text == "We expect 10^6 in Osaka (a+b)/(n^2)"
    assert draft.unread == {"margin_words": 1, "lost_words": 2}


@pytest.mark.parametrize("encoding", ["euc_jp", "cp932"])
@pytest.mark.parametrize("line", ["web → redis", "※ note", "5℃ ± 2", "Owner: 田中", "“cheap”"])
def test_an_english_draft_in_a_japanese_encoding_is_right_or_refused(line, encoding):
    try:
        assert decode(f"{DRAFT}{line}\n".encode(encoding)) == f"{DRAFT}{line}\n"
    except BlindspotError as error:
        assert "save it again as UTF-8" in str(error)


HUNK = "--- a/1.md\n+++ b/1.md\n@@ -0,0 +1,2 @@\n+# Use Redis\n+" + WHY
GIT = f"diff --git a/1.md b/1.md\nnew file mode 100644\nindex 0000..1111\n{HUNK}"


@pytest.mark.parametrize("diff", [HUNK, GIT, f"commit {'a' * 40}\nAuthor: Ann\n\n    Add\n\n{GIT}"])
def test_a_diff_is_refused_but_a_draft_may_quote_one(diff):
    with pytest.raises(BlindspotError, match="is a diff"):
        read_draft(diff)
    assert read_draft(f"{DRAFT}\n```\n{diff}\n```").passages[-1].kind == "code"


def test_what_is_no_decision_is_not_taken_for_one(cli):
    others = ["adr/adr-guidelines.md", "adr/how-to-write-an-adr.md", "requirements-dev.txt"]
    drafts = ["adr/0003-api-guidelines.md", "adr/logging-guidelines.md", "requirements.md"]
    assert [name for name in others + drafts if is_draft(Path(name))] == drafts
    Path("adr").mkdir()
    code, _, err = cli("show", "adr")
    assert code == 2 and "is a folder" in err
