"""Word files, by mammoth."""

import io
import re
import zipfile
from xml.etree import ElementTree

from .html import from_html
from .notation import WORD, not_read, on_the_line

_WORD_XML = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {n}'] => h{n + 1}:fresh" for n in range(1, 6)),
        *(f"p.Heading{n} => h{n + 1}:fresh" for n in range(1, 6)),
        *(f"p[style-name^='List {kind}'] => ul > li:fresh" for kind in ("Bullet", "Number")),
        *(f"p[style-name='{name}'] => pre:separator('\\n')" for name in ("Source Code", "Code")),
    ]
)


def from_word(data: bytes) -> str:
    """A Word file as Markdown. Whatever text of its XML does not arrive there is counted."""
    import mammoth

    body: list[str] = []
    margins: list[str] = []
    rewritten = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(rewritten, "w") as copy:
        for name in source.namelist():
            part = source.read(name) if name.endswith((".xml", ".rels")) else b""
            if re.fullmatch(r"word/(document\d*|footnotes|endnotes)\.xml", name):
                root = ElementTree.fromstring(part)
                _expose_dropped_text(root)
                body += _texts_in(root)
                part = ElementTree.tostring(root)
            elif re.fullmatch(r"word/(diagrams/data|charts/chart)\d*\.xml", name):
                body += _texts_in(ElementTree.fromstring(part))
            elif re.fullmatch(r"word/(comments|header\d*|footer\d*)\.xml", name):
                margins += _texts_in(ElementTree.fromstring(part))
            copy.writestr(name, part)
    no_data = mammoth.images.img_element(lambda image: {"src": ""})
    html = mammoth.convert_to_html(rewritten, style_map=_WORD_STYLES, convert_image=no_data).value
    text = from_html(html)
    arrived = set(WORD.findall(text))
    lost = [word for word in set(WORD.findall(" ".join(body))) - arrived if word not in text]
    return text + not_read("margin_words", margins) + not_read("lost_words", lost)


def _name_of(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _texts_in(root: ElementTree.Element) -> list[str]:
    return [element.text or "" for element in root.iter() if _name_of(element) == "t"]


def _expose_dropped_text(root: ElementTree.Element) -> None:
    """Rewrites fields, equations and words with furigana, which mammoth would drop."""
    for element in root.iter():
        name = _name_of(element)
        if name in ("fldSimple", "oMathPara", "ruby", "rubyBase"):
            element.tag = f"{_WORD_XML}smartTag"  # This one only holds runs of text.
        elif name == "oMath":
            text = _equation(element)
            element.clear()
            element.tag = f"{_WORD_XML}r"
            ElementTree.SubElement(element, f"{_WORD_XML}t").text = text


def _equation(element: ElementTree.Element) -> str:
    """An equation on one line, as in (a+b)/(2) or 10^6."""
    name = _name_of(element)
    if name == "t":
        return element.text or ""
    parts = [_equation(child) for child in element if not _name_of(child).endswith("Pr")]
    signs = {_name_of(s): "".join(s.attrib.values()) for s in element.iterfind("./*/*")}
    text = "".join(parts)
    if name == "f":
        return "/".join(part if part.isalnum() else f"({part})" for part in parts)
    if name in ("sup", "sub", "lim", "deg") and text:
        return on_the_line("^" if name in ("sup", "deg") else "_", text)
    if name == "d":
        return signs.get("begChr", "(") + ", ".join(parts) + signs.get("endChr", ")")
    if name == "rad":
        return f"√{''.join(parts[:-1])}({parts[-1]})"
    if name == "nary":
        return f"{signs.get('chr', '∫')}{''.join(parts[:-1])} {parts[-1]}"
    return {"func": " ", "mr": ", ", "m": "; ", "eqArr": "; "}.get(name, "").join(parts)
