"""PDF files, by pdfminer."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from .notation import not_read

_BULLET = re.compile(r"(?:[•●○◦■▪‣・\uf0a7\uf0b7\x7f]|\(cid:\d+\)(?=\s))\s*(?=[^\s○◎△×●])")
_MARKER = re.compile(r"(?:[-–•●○◦■▪‣・\uf0a7\uf0b7\x7f]|\d[\d.]*[.)]|\(cid:\d+\))\s*")
_ITEM = re.compile(r"- |\d{1,2}[.)] ")
_PAGE_MARK = re.compile(r"\d+(?: ?/ ?\d+)?|(?:file|https?)://\S+")
# Fonts name ligatures, and the radicals that look like kanji, in place of the letters.
_LETTERS = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (*range(0xFB00, 0xFB07), *range(0x2F00, 0x2FD6))
}


@dataclass
class _Run:
    """Text that belongs together, and where its last line lies. A picture has no size."""

    text: str
    size: float = 0
    faces: frozenset[bool] = frozenset()  # Whether its letters are bold.
    left: float = 0
    right: float = 0
    base: float = 0
    at_edge: bool = False
    is_raised: bool = False  # Whether its last letter is a superscript.


def from_pdf(data: bytes) -> str:
    """A PDF as Markdown. Headings are told by their type, and page headers by repeating."""
    from pdfminer.converter import PDFPageAggregator
    from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
    from pdfminer.pdfpage import PDFPage

    fonts, pages = PDFResourceManager(), []
    device = PDFPageAggregator(fonts)
    for source in PDFPage.get_pages(io.BytesIO(data)):
        PDFPageInterpreter(fonts, device).process_page(source)
        pages.append(_lines(device.get_result()))

    def pattern(line: _Run) -> str:
        return re.sub(r"\d+", "0", line.text)

    repeats = Counter(mark for page in pages for mark in {pattern(r) for r in page if r.at_edge})

    def is_running(line: _Run) -> bool:
        often = repeats[pattern(line)] > max(len(pages) // 2, 1)
        return line.at_edge and (often or bool(_PAGE_MARK.fullmatch(line.text)))

    blocks = [b for page in pages for b in _paragraphs([r for r in page if not is_running(r)])]
    weights: Counter[float] = Counter()
    for block in blocks:
        if block.size:
            weights[block.size] += len(block.text)
    body = max(weights, key=weights.__getitem__, default=0)

    def is_heading(block: _Run) -> bool:
        stands_out = block.size > body * 1.1 or (block.faces == {True} and block.size >= body)
        return (
            stands_out and len(block.text) < 200 and not re.search(r"^- | \| |[.。:]$", block.text)
        )

    sizes = sorted({block.size for block in blocks if is_heading(block)}, reverse=True)
    text = "\n\n".join(
        f"{'#' * min(sizes.index(block.size) + 1, 6)} {' '.join(block.text.split())}"
        if is_heading(block)
        else re.sub(r"(?m)^#", r"\\#", block.text)  # A comment in a listing is no heading.
        for block in blocks
    )
    running = [line.text for page in pages for line in page if is_running(line)]
    return text + not_read("margin_words", running)


def _drawn(container: Any) -> Iterator[Any]:
    from pdfminer.layout import LTFigure

    for item in container:
        yield from _drawn(item) if isinstance(item, LTFigure) else [item]


def _lines(page: Any) -> list[_Run]:
    """A page's lines in the order of drawing, which in an export is that of reading."""
    from pdfminer.layout import LTChar, LTCurve, LTImage

    lines: list[_Run] = []
    dots: list[Any] = []
    for item in _drawn(page):
        if isinstance(item, LTImage):
            lines.append(_Run("![](picture)", base=item.y1))
        elif isinstance(item, LTCurve) and 2 < item.width < 7 and abs(item.width - item.height) < 1:
            dots.append(item)  # A browser draws its bullets.
        elif isinstance(item, LTChar) and (letter := item.get_text().strip("\u200b")):
            line, base = lines[-1] if lines else _Run(""), item.matrix[5]
            size, bold = round(item.size * 2) / 2, "bold" in str(item.fontname).lower()
            # A Japanese font often has no bold face, so its regular one tells nothing.
            face = frozenset([bold] if letter.isalnum() and (bold or letter.isascii()) else [])
            gap, em = item.x0 - line.right, max(size, line.size)
            starts_row = len(lines) < 2 or abs(lines[-2].base - line.base) > em
            reach = 4 if starts_row and _MARKER.fullmatch(line.text[:12]) else 0.9
            if line.size and abs(base - line.base) < em * 0.6 and -em < gap < em * reach:
                if size < line.size * 0.85 and base - line.base > em * 0.2 and not line.is_raised:
                    letter, line.is_raised = f"^{letter}", True
                elif size >= line.size * 0.85:
                    line.is_raised = False
                line.text += f" {letter}" if gap > em * 0.15 else letter
                line.right, line.faces = item.x1, line.faces | face
                line.size = em if letter.isalpha() else line.size
            elif letter.strip():
                at_edge = not 0.08 < base / (page.height or 1) < 0.92
                lines.append(_Run(letter, size, face, item.x0, item.x1, base, at_edge))
    rows = {(round(dot.y0), dot.x1) for dot in dots[:500]}
    for line in lines:
        line.text = " ".join(line.text.split()).translate(_LETTERS)
        if bullet := _BULLET.match(line.text):
            line.text = f"- {line.text[bullet.end() :]}"
        elif any(-1 < y - line.base < line.size / 2 and 0 < line.left - x < 20 for y, x in rows):
            line.text = f"- {line.text}"
    return lines


def _paragraphs(lines: list[_Run]) -> list[_Run]:
    """Lines that follow closely in one type are a paragraph. Cells side by side are a row."""
    margin = max((line.right for line in lines), default=0)
    blocks: list[_Run] = []
    in_columns = False
    for above, line in pairwise([_Run(""), *lines]):
        drop, em = above.base - line.base, above.size
        is_full = above.right > margin - 3 * em
        alike = abs(line.size - em) <= em * 0.1 and (
            is_full or (line.faces == {True}) == (above.faces == {True})
        )
        under = 0 < drop < em * 1.8 and line.right > above.left
        beside = bool(em and line.size) and line.left > above.right
        in_columns |= beside and drop < -em * 8
        if beside and abs(drop) < em * 8 and not _ITEM.match(line.text):
            blocks[-1].text += f" | {line.text}"
        elif alike and under and not _ITEM.match(line.text):
            in_word = is_full and not (above.text[-1].isascii() or line.text[0].isascii())
            blocks[-1].text += line.text if in_word else f"\n{line.text}"
            blocks[-1].faces |= line.faces
        else:
            blocks.append(replace(line))
    # A browser draws some boxes, such as listings, after the rest of the page.
    return blocks if in_columns else sorted(blocks, key=lambda block: -block.base)
