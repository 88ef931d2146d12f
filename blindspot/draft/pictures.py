"""Pictures in a draft. Their data is no part of its text."""

import re

from blindspot.core.text import digest

# A picture's data, perhaps wrapped over lines, or a drawing written out in place.
_DATA = re.compile(
    r"data:(?:image|application|font|video|audio)/[\w.+-]{1,80}(?:;[\w=.-]{1,40}){0,4},"
    r"[\w+/=%.~-]{40,}+(?:\r?\n[A-Za-z0-9+/=]{40,}+)*+(?:\r?\n[A-Za-z0-9+/=]++(?=[)>\"']))?",
    re.A,
)
_DRAWING = re.compile(r"^ {0,3}<svg\b(?:(?!<svg\b|</svg>).)*+</svg>", re.S | re.M)
STAND_IN = re.compile(r"data:picture-[0-9a-f]{6}")
_SHOWN = re.compile(
    r"!\[[^\[\]\n]{0,300}\][(\[]|<img\b|^image::?\S"
    r"|^\s{0,40}\.\. (?:\|.{1,40}\| )?(?:image|figure)::",
    re.M,
)


def without_data(text: str) -> str:
    """The text with a short name in place of each picture's data. Line numbers hold."""

    def stand_in(found: re.Match[str]) -> str:
        return _name(found[0]) + "\n" * found[0].count("\n")

    return _DRAWING.sub(stand_in, _DATA.sub(stand_in, text))


def with_data(text: str, source: str) -> str:
    """The text with the pictures of `source` back in place of their names."""
    data = {_name(found): found for kind in (_DATA, _DRAWING) for found in kind.findall(source)}
    return STAND_IN.sub(lambda name: data.get(name[0], name[0]), text)


def count_pictures(text: str) -> int:
    return len(_SHOWN.findall(text))


def _name(data: str) -> str:
    return f"data:picture-{digest(''.join(data.split()))[:6]}"
