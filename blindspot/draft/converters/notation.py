"""How every converter writes what Markdown has no form for."""

import re

WORD = re.compile(r"[ぁ-鿿]{1,2}|[^\W_ぁ-鿿]+")


def not_read(kind: str, texts: list[str]) -> str:
    """The comment that counts these texts' words as unread, or nothing if they have none."""
    count = sum(len(WORD.findall(text)) for text in texts)
    return f"\n\n<!-- Not read: {kind} {count} -->" if count else ""


def on_the_line(sign: str, text: str) -> str:
    """A superscript or subscript on the line, as in 10^6 or x_(i+1)."""
    return sign + text if text.isalnum() else f"{sign}({text})"
