"""Web pages, and what Google Docs, Confluence and Notion export."""

import re
from typing import Any
from urllib.parse import parse_qs

from .notation import not_read, on_the_line

_NOT_TEXT = "title, script, style, template"
# What stands around a document or was deleted from it. Its words are counted.
_MARGINS = ", ".join(
    [
        "noscript, nav, [hidden], del",
        # Confluence's frame, contents, attachments and comments.
        "#breadcrumb-section, #footer, .toc-macro, .pageSection:has(#attachments, #comments)",
        ".property-icon, .page-header-icon, .page-cover-image, img.icon",  # Notion's ornaments.
        ".google-comment, a[id^=cmnt_ref]",  # Comments in Google Docs.
    ]
)
# HTML lets these end where the next begins, which Python's parser does not know.
_ENDED_BY = {
    "p": ("p",),
    "li": ("p", "li"),
    "tr": ("p", "td", "th", "tr"),
    **dict.fromkeys(("td", "th"), ("p", "td", "th")),
    **dict.fromkeys(("dt", "dd"), ("p", "dt", "dd")),
}


def from_html(html: str) -> str:
    """A web page as Markdown."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    class Page(BeautifulSoup):
        def handle_starttag(self, name: str, *details: Any, **named: Any) -> Any:
            while self.currentTag and self.currentTag.name in _ENDED_BY.get(name, ()):
                self.handle_endtag(self.currentTag.name)
            return super().handle_starttag(name, *details, **named)

    page = Page(html, "html.parser")
    name = page.title.get_text() if page.title else ""
    _mend_google_docs(page)
    for tag in page.select(_NOT_TEXT):
        tag.extract()
    margins = [tag.extract().get_text(" ") for tag in reversed(page.select(_MARGINS))]
    for tag in reversed(page.select("sup, sub, [style*=vertical-align]")):
        _mark_script(tag)
    for box in page.select(".checkbox-on, .checkbox-off, input[type=checkbox]"):
        _put(box, "[x] " if box.css.match(".checkbox-on, [checked]") else "[ ] ")
    for tag in page.select(".selected-value + .selected-value"):  # Notion's tags touch.
        tag.insert_before(", ")
    for icon in page.select("img.emoticon"):
        _put(icon, str(icon.get("data-emoji-fallback") or icon.get("alt") or ""))
    for title in page.select("#title-text"):  # Confluence puts the space's name first.
        title.string = title.get_text().split(" : ", 1)[-1]
    for picture in page.select("img, svg"):
        caption = picture.get("alt") or picture.get("aria-label") or ""
        _put(picture, f"![{re.sub(r'[][]', '', ' '.join(str(caption).split()))}](picture)")
    for summary in page.select("summary"):  # It would run into the first word that it folds.
        summary.name = "p"
    for diagram in page.select("div.mermaid"):
        diagram.name = "pre"
    plain: dict[str, Any] = {
        "escape_asterisks": False,
        "escape_underscores": False,
        "table_infer_header": True,
    }
    text = MarkdownConverter(heading_style="atx", bullets="-", **plain).convert_soup(page).strip()
    if name.strip() and not page.h1:
        text = f"# {' '.join(name.split())}\n\n{text}"
    return text + not_read("margin_words", margins)


def _mark_script(tag: Any) -> None:
    """Marks a superscript or subscript, but for a link to a note and the ending of 1st."""
    styled = re.search(r"vertical-align: ?(sup|sub)", tag.get("style", ""))
    sign = {"sup": "^", "sub": "_"}.get(styled[1] if styled else tag.name)
    text = tag.get_text().strip()
    if sign and text and not tag.a and text not in ("st", "nd", "rd", "th", "®", "™"):
        _put(tag, on_the_line(sign, text))


def _put(tag: Any, text: str) -> None:
    """Turns the tag into this text. replace_with() would be slow among many siblings."""
    tag.name, tag.string = "span", text


def _mend_google_docs(page: Any) -> None:
    """Undoes Google Docs' habits: a paragraph as the title, flat lists, links through Google."""
    for link in page.select("div > p > a[href^='#cmnt_ref']"):
        link.parent.parent["class"] = ["google-comment"]
    styles = " ".join(tag.get_text() for tag in page.select("style"))
    for name, way in re.findall(r"\.(c\d+)\{[^{}]{0,500}?(vertical-align:su(?:per|b))", styles):
        for tag in page.select(f"span.{name}"):
            tag["style"] = way
    if title := page.select_one("body > p.title"):
        for heading in page.select("h1, h2, h3, h4, h5"):
            heading.name = f"h{int(heading.name[1]) + 1}"
        title.name = "h1"
    last: dict[int, Any] = {}
    for items in page.select(":is(ul, ol)[class*=lst-kix_]:has(> li)"):
        level = re.search(r"lst-kix_\S*-(\d)\b", " ".join(items["class"]))
        depth = int(level[1]) if level else 0
        if depth - 1 in last and items.css.match(":is(ul, ol) + *"):
            last[depth - 1].append(items)
        last[depth] = items.find_all("li", recursive=False)[-1]
    for link in page.select("a[href^='https://www.google.com/url?']"):
        link["href"] = parse_qs(link["href"].partition("?")[2]).get("q", [link["href"]])[0]
