"""What a heading means."""

import re
import tomllib
import unicodedata
from pathlib import Path

from blindspot.core.text import one_line
from blindspot.draft.model import Role

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_ROLES: dict[str, Role] = {alias: role for role, names in _TABLE.items() for alias in names}  # type: ignore[misc]
_LONGEST_FIRST = sorted(_ROLES, key=len, reverse=True)
_LINK = re.compile(r"!?\[([^\[\]]{0,500})\]\([^()\s]{0,2000}\)")
_ANCHOR = re.compile(r" ?\{#[^{}\s]{1,200}\}$")
_PICTURE_OR_NOTE = re.compile(r"!\[\]\[\w{1,40}\]|(?<!\\)\[\^\w{1,40}\]")
_ESCAPE = re.compile(r"(`[^`]{1,200}`)|\\([!-/:-@\[-`{-~])")


def role_of(heading: str, *, exact: bool = False) -> Role | None:
    """The role of a known heading or, unless `exact`, of one that starts or ends with one."""
    text = unicodedata.normalize("NFKC", _ANCHOR.sub("", heading[:200])).lower()
    parts = [text, *re.split(r"[()]| / ", text)]  # 背景(Context), Goals (Optional)
    names = [" ".join(re.findall(r"[^\W\d_]+", part)) for part in parts]
    for name in names[:2] if exact else names:
        if name in _ROLES:
            return _ROLES[name]
    if exact:
        return None
    for alias in _LONGEST_FIRST:
        if alias.isascii():
            if names[0].startswith(f"{alias} "):
                return _ROLES[alias]
        elif names[0].startswith(alias) or names[0].endswith(alias):
            return _ROLES[alias]
    return None


def without_links(text: str) -> str:
    return _LINK.sub(r"\1", text)


def plain_name(text: str) -> str:
    """A title or an option's name without its links and emphasis."""
    return one_line(without_links(text).replace("**", ""))


def as_shown(text: str) -> str:
    """A plain name, also without the anchors and backslashes that Google Docs and pandoc write."""
    text = _PICTURE_OR_NOTE.sub("", _ANCHOR.sub("", plain_name(text)))
    return _ESCAPE.sub(lambda found: found[1] or found[2], text).strip()
