"""What Google Docs, Confluence, Notion and Word export, and folders as people keep them."""

import base64
import io
import json
import random
import subprocess
import sys
from email.message import EmailMessage
from pathlib import Path

import pytest
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Image as Picture
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

from blindspot import BlindspotError, Settings, review
from blindspot.core.text import digest
from blindspot.draft import converting
from blindspot.draft.converters.pdf import from_pdf
from blindspot.draft.discovery import is_changed_draft
from blindspot.draft.files import decode
from blindspot.draft.reader import read_draft
from blindspot.draft.saving import save_in_place
from blindspot.draft.substance import require_substance
from tests.mock_endpoint import DRAFT
from tests.test_drafts import WHY, word_file

PAGE = f"""<!DOCTYPE html><html><head><title>Shop : Use Redis</title><style>p {{}}</style></head>
<body><div id="breadcrumb-section">Shop home</div><script>track()</script>
<h1><span id="title-text"> Shop : Use Redis </span></h1><h2>Background</h2><p>{WHY}</p>
<p><img alt="The flow" src="data:image/png;base64,{"A" * 3_000_000}"></p>
<div class="mermaid">graph TD; web --&gt; redis</div><h2>Options considered</h2>
<table><tr><td></td><td>Option 1: Redis</td><td>Option 2: Cookies</td></tr>
<tr><td>Cost</td><td>Low</td><td>None</td></tr></table><div id="footer">Generated today</div>"""
GOOGLE = f"""<html><body><p class="c2 title"><span>Use Redis</span></p><h1><span>Context</span></h1>
<p><span class="c1">{WHY}</span></p><h1>Options</h1><ul><li>Redis</li><li>Cookies</li></ul>"""


def png():
    data = io.BytesIO()
    Image.new("RGB", (9, 9)).save(data, "png")
    return io.BytesIO(data.getvalue())


def pdf(*parts, **options):
    def header(canvas, document):
        canvas.drawString(72, 820, "Internal")
        canvas.drawString(72, 20, f"Page {document.page}")

    data, styles = io.BytesIO(), getSampleStyleSheet()
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    flow = [Paragraph(p[0], styles[p[1]]) if isinstance(p, tuple) else p for p in parts]
    SimpleDocTemplate(data, **options).build(flow, onFirstPage=header, onLaterPages=header)
    return data.getvalue()


def packed(html):
    message = EmailMessage()
    message["Subject"] = "Exported From Confluence"
    message.add_related(html, subtype="html", cte="quoted-printable")
    return message.as_bytes()


PDF = pdf(
    *[
        ("Use Redis", "Title"),
        ("Context", "Heading2"),
        (WHY, "BodyText"),
        Picture(png()),
        PageBreak(),
    ],
    *[("Options", "Heading2"), ("• Redis<br/>• Cookies", "BodyText")],
)
EXPORTS = {"a.html": PAGE.encode(), "": GOOGLE.encode(), "b.doc": packed(PAGE), "c.pdf": PDF}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_read_as_a_person_would(name):
    draft = read_draft(decode(EXPORTS[name]), name)
    assert (draft.title, draft.options) == ("Use Redis", ["Redis", "Cookies"])
    assert draft.passages_in("context")[0].text == WHY and len(draft.text) < 400
    assert not any(
        word in draft.text for word in ("track", "Shop", "Generated", "Internal", "Page")
    )
    margins = 6 if name == "c.pdf" else 4
    assert draft.unread == ({"pictures": 1, "margin_words": margins} if name else {})
    assert ("web --> redis" in draft.text) == (name in ("a.html", "b.doc"))
    assert read_draft(draft.text, draft.name) == draft


NOTION = f"""<article><header><img class="page-cover-image"><h1 class="page-title">Use Redis</h1>
<table class="properties"><tr><th><span class="icon property-icon"><svg></svg></span>Status</th>
<td>Accepted</td></tr><tr><th>Tags</th><td><span class="selected-value">web</span><span
class="selected-value">cache</span></td></tr></table></header><h1>Context</h1><p>{WHY}</p>
<h1>Options</h1><ul><li>Redis</li></ul><ul><li>Cookies</li></ul><h1>Plan</h1>
<ul><li><div class="checkbox checkbox-off"></div>Load test</li></ul></article>"""
CONFLUENCE = f"""<h1><span id="title-text">Shop : Use Redis</span></h1>
<div class="toc-macro"><a href="#a">secret</a></div><p>Status: Accepted</p><h2>Background</h2>
<div class="confluence-information-macro"><p class="title">Mind</p><p>{WHY}</p></div>
<h2><img class="emoticon" alt="(star)" data-emoji-fallback="🌈"> Options</h2>
<ul><li>Redis</li><li>Cookies</li></ul><div class="pageSection"><h2 id="attachments">Files</h2>
<img src="bullet.gif"></div><div class="pageSection"><h2 id="comments">Talk</h2>secret</div>"""
COMMENTED = f"""<body><p class="title">Use Redis</p><p>Status: Accepted</p><h1>Context</h1>
<p>{WHY}<sup><a href="#cmnt1" id="cmnt_ref1">[secret]</a></sup></p><h1>Options</h1>
<ul class="lst-kix_a-0"><li>Redis</li></ul><ul class="lst-kix_a-1 start"><li><a
href="https://www.google.com/url?q=https://example.com/&amp;usg=secret">Fast</a></li></ul>
<ul class="lst-kix_a-0"><li>Cookies</li></ul>
<div><p><a href="#cmnt_ref1" id="cmnt1">[a]</a>A secret</p><p>Another secret</p></div>"""
UNCLOSED = f"""<html><head><title>Use Redis</title><body><table><tr><td>Owner<td>Ann
<tr><td>Status<td>Accepted</table><h2>Context</h2><p>{WHY}</p><h2>Options</h2>
<ul><li><p>Redis</p><li><p>Cookies</p></ul><h2>Notes</h2>{"<p>More." * 600}"""
TABBED = f"""# Tab 1\n\n# Use Redis\n\n**Status:** Accepted\n\n# **Context** {{#context}}\n\n{WHY}
\n# Options {{#options}}\n\n## Option 1 \\- Redis {{#one}}\n\nFast.\n\n## Option 2: Cookies"""


def test_a_google_list_that_is_already_nested_keeps_its_items():
    inner = '<ul><li>Cheap</li></ul><ul class="lst-kix_a-1"><li>Fast</li></ul>'
    page = f'<html><body><h1>Use Redis</h1><ul class="lst-kix_a-0"><li>Redis{inner}</li></ul>'
    text = read_draft(page, "a.html").text
    assert "- Redis" in text and "  - Cheap" in text and "  - Fast" in text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (NOTION, "| Tags | web, cache |"),
        (NOTION, "- [ ] Load test"),
        (CONFLUENCE, "\nMind\n"),
        (COMMENTED, "  - [Fast](https://example.com/)"),
        (UNCLOSED, "| Owner | Ann |"),
        (TABBED, ""),
    ],
    ids=range(6),
)
def test_what_each_editor_adds_to_its_export(text, kept):
    draft = read_draft(text, "a.html" if text[0] == "<" else "a.md")
    assert (draft.title, draft.status) == ("Use Redis", "accepted")
    assert draft.options == ["Redis", "Cookies"] and set(draft.unread) <= {"margin_words"}
    assert draft.passages_in("context")[-1].text == WHY
    assert kept in draft.text and "secret" not in draft.text


def test_a_page_that_a_browser_printed():
    data = io.BytesIO()
    page = Canvas(data)
    for x, y, font, size, text in [
        (20, 20, "Helvetica", 8, "file:///home/ann/a.html"),
        (72, 750, "Helvetica", 20, "Keep sessions"),
        (72, 720, "Helvetica", 20, "in Redis"),
        (72, 680, "Helvetica-Bold", 10, "Options"),
        (90, 660, "Helvetica", 10, "Redis, which the team"),
        (90, 645, "Helvetica", 10, "already runs"),
        (90, 630, "Helvetica", 10, "Cookies"),
        (72, 560, "Helvetica", 10, "Cost"),
        (200, 560, "Helvetica", 10, "Low"),
        (72, 600, "Courier", 10, "# redis.conf"),
    ]:
        page.setFont(font, size)
        page.drawString(x, y, text)
    for y in (663, 633):
        page.circle(80, y, 2, fill=1)
    page.save()
    assert from_pdf(data.getvalue()).split("\n\n") == [
        "# Keep sessions in Redis",
        "## Options",
        "- Redis, which the team\nalready runs",
        "- Cookies",
        "\\# redis.conf",
        "Cost | Low",
        "<!-- Not read: margin_words 5 -->",
    ]


def test_a_japanese_pdf_and_a_word_file_with_a_picture():
    text = "在庫数をキャッシュから返すことで、注文の書き込みが遅れないようにする。"
    assert text in decode(pdf((f'<font name="HeiseiMin-W3">{text}</font>', "BodyText")))
    word = word_file(lambda document: (document.add_paragraph(WHY), document.add_picture(png())))
    assert read_draft(decode(word)).unread == {"pictures": 1}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(Picture(png())), "scan"),
        (pdf((WHY, "BodyText"), encrypt="password"), "password"),
        (PDF[:300], "not a readable PDF"),
    ],
    ids=range(3),
)
def test_a_pdf_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(BlindspotError, match=cause):
        decode(data)


def test_a_converter_is_stopped_at_its_limit(monkeypatch):
    monkeypatch.setattr(converting, "_SECONDS", 0.001)
    with pytest.raises(BlindspotError, match="took over"):
        read_draft("<html>Never seen before")


@pytest.mark.parametrize("form", ["![][a]\n\n[a]: <{}>", "![a]({})", '<img src="{}">'])
def test_a_pictures_data_reaches_no_model_and_outlives_a_save(form, endpoint, tmp_path):
    data = base64.b64encode(random.Random(1).randbytes(1_500_000)).decode()
    text = f"{DRAFT}\nSee {form.format(f'data:image/png;base64,{data}')}\n"
    (file := tmp_path / "a.md").write_text(text)
    draft = read_draft(decode(file.read_bytes()), "a.md")
    assert review(text).language == "en" and len(endpoint.calls[0].prompt) < 6000
    assert draft.unread == {"pictures": 1}
    save_in_place(file, digest(draft.text), draft.text.replace("See ", "Look at "))
    assert file.read_text() == text.replace("See ", "Look at ")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"---\ntitle: |\n  Use Redis\ntags:\n- a\n---\n\n## Context\n\n{WHY}"),
        ("a.md", f"---\ntitle: ADR 4: Use Redis\nsecret: yes\n---\n\n## Context\n\n{WHY}"),
        ("a.md", f'+++\ntitle = "Use Redis"\n+++\n\n## Context\n\n{WHY}'),
        ("a.md", f'<div>\n\n# <span id="title-text"> Shop : Use Redis </span>\n\n</div>\n\n{WHY}'),
        ("a.mdx", f"import X from './secret'\n\n# Use Redis\n\n{{/* a\nsecret */}}\n\n{WHY}"),
        ("a.md", f"# Use Redis\n\n[//]: # (secret)\n\n== a stray line\n\n{WHY}"),
        ("a.adoc", f"= Use Redis\n\n////\nsecret\n////\n// secret\n\n{WHY}"),
        ("a.rst", f"Use Redis\n=========\n\n.. secret\n\n   secret\n\n{WHY}\n\n# is a sign"),
        ("", f"Use Redis\n=========\n\nIf ``a\n== b``, stop.\n\n{WHY}"),
        ("a.rst", f"PEP: 9\nTitle: Use Redis\n\nPreface\n=======\n\n{WHY}\n\nPlan\n====\n\nGo."),
        ("text/0042-use-redis.md", f"- Start Date: 2026-01-01\n\n# Summary\n\n{WHY}"),
        ("use-redis/README.md", f"## Context\n\n{WHY}"),
        ("use-redis/README.md", f"- [Context](#context)\n\n## Context\n\n{WHY}"),
        ("7-use-redis.md", f"- Feature Name: n/a\n\n## Summary\n\n{WHY}"),
        ("7-use-redis.md", f"- Feature Name: (none yet); cache\n\n## Summary\n\n{WHY}"),
        ("7-use-redis.md", f"- Date: today\n- PR: 7\n\n## Note\n\nOld.\n\n## Summary\n\n{WHY}"),
        ("a.adoc", f"= JEP-7: Use Redis\n\n{WHY}"),
        ("a.md", f"# KEP\n# KEP-7: Use Redis\n\n{WHY}"),
        ("a.md", f"# Tab 1\n\n# **7\\. Use Redis** {{#7.-use-redis}}\n\n{WHY}"),
        ("a.md", f"# ![][image1]\n\n# ADR-7 \\- Use Redis\n\n{WHY}"),
    ],
)
def test_titles_and_comments(name, text):
    draft = read_draft(text, name)
    read = " ".join(passage.text for passage in draft.passages)
    assert draft.title.casefold() == "use redis" and WHY in read and "secret" not in read
    assert "<" not in read


def test_a_template_is_refused_though_its_file_name_gives_it_a_title():
    text = f"- Feature Name: (fill me in)\n\n## Summary\n\nTODO\n\n## Drawbacks\n\n{WHY}"
    with pytest.raises(BlindspotError, match="unfilled template"):
        require_substance(read_draft(text, "0000-my-feature.md"))


def test_a_diagram_written_as_text_is_read():
    for name, diagram in {
        "a.rst": ".. mermaid::\n\n   web --> redis",
        "a.adoc": "[plantuml]\n----\n// note\nweb --> redis\n----",
        "a.md": "```mermaid\nweb --> redis\n```",
    }.items():
        assert "web --> redis" in read_draft(f"{WHY}\n\n{diagram}", name).passages[-1].text


def test_a_folder_run_reviews_or_lists_every_document(endpoint, cli):
    drafts = ["1/index.adoc", "use-kafka/README.md", "3-a.mdx", "4-b.md"]
    others = ["README.md", "template.md", "notes.odt", ".old/5.md"]
    for name in drafts + others:
        (file := Path("adr", name)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{DRAFT}\nAs {name} says.")
    code, out, err = cli("review", "adr", "--format", "json")
    assert code == 0 and len(list(map(json.loads, out.splitlines()))) == len(drafts)
    assert all(name.split("/")[0] in err for name in others) and err.count("Not reviewed") == 4
    code, out, _ = cli("review", *Path("adr").glob("*.md"))
    assert code == 0 and out.count("## Blind-spot Report") == 1 and out.count("Not reviewed") == 2
    assert [n for n in drafts + others[:3] if is_changed_draft(f"adr/{n}", None)] == drafts
    assert is_changed_draft("specs/1/README.adoc", "specs/*")
    assert not is_changed_draft("specs/README.adoc", "specs/*")


def test_the_library_names_a_wrong_argument():
    for wrong in (Path("a.md"), DRAFT.encode(), None):
        with pytest.raises(BlindspotError, match="must be text"):
            review(wrong)
    with pytest.raises(BlindspotError, match="'language' is wrong"):
        Settings(language="fr")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
def test_a_full_disk_under_standard_output_is_named(draft_file):
    command = [sys.executable, "-m", "blindspot", "inspect", draft_file]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2 and "No space left" in done.stderr and "Error" not in done.stderr
