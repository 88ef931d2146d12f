"""Telling a text's markup, and handing it to that markup's parser."""

import re
from itertools import pairwise

from blindspot.draft import asciidoc, markdown
from blindspot.draft.blocks import Block
from blindspot.draft.exclusions import outside_fences
from blindspot.draft.model import Markup

_UNDERLINE = re.compile(r"""([=\-~^"'*+#])\1{3,}+ *$""")
# An underline, directive, field, literal or listing that Markdown would not read as such.
_ONLY_RST = r"""([~^"'*+#])\1{3,}+ *$|\.\. \S|:\w[\w -]*: |PEP: |.*(``\w|::$)"""


def markup_of(lines: list[str]) -> Markup:
    """The markup of a text whose name does not say."""
    prose = [lines[at] for at in outside_fences(lines)]

    def has(pattern: str) -> bool:
        return any(re.match(pattern, line) for line in prose)

    starts = (
        line for above, line in pairwise(["", *prose]) if not above.strip() or above[0] in "/[:="
    )
    if any(re.match(r"={1,2} \S", line) for line in starts) and not has("## "):
        return "asciidoc"
    is_underlined = any(map(_UNDERLINE.match, lines))
    is_markdown = has(r"#{1,6}\s") or any(line.startswith("```") for line in lines)
    if is_underlined and not is_markdown and _needs_rst(lines):
        return "rst"
    return "markdown" if has("#") or is_underlined else "plain"


def _needs_rst(lines: list[str]) -> bool:
    """Whether a text with underlined headings has anything that Markdown would misread."""
    is_overlined = any(
        over == under and title.strip() and _UNDERLINE.match(over)
        for over, title, under in zip(lines, lines[1:], lines[2:], strict=False)
    )
    return is_overlined or any(re.match(_ONLY_RST, line) for line in lines)


def parse(lines: list[str], markup: Markup) -> list[Block]:
    """The blocks of a text, in order."""
    if markup == "rst":
        from blindspot.draft import rst  # Docutils is slow to import.

        return list(rst.parse(lines))
    return list(asciidoc.parse(lines) if markup == "asciidoc" else markdown.parse(lines))
