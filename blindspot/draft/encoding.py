"""Telling a text file's encoding, and decoding it."""

import codecs
import re
from typing import NamedTuple

import chardet

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message

_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp932 euc-jp cp1252".split()  # noqa: SIM905
# Python's `utf-16` reads either byte order, but writes this machine's.
_BYTE_ORDERS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# What shows Japanese in each encoding. Any curly apostrophe reads as one kanji in Shift_JIS.
_SIGN_OF_JAPANESE = {"euc_jp": r"[^\x00-\x7f]", "cp932": r"[ぁ-鿿]{2}"}


class Decoded(NamedTuple):
    """A file's text, and what it takes to write more of it in the same way."""

    text: str
    encoding: str
    byte_order_mark: bytes


def to_text(data: bytes) -> Decoded:
    """Decodes a text file. Raises if it is binary or damaged, or its encoding is in doubt."""
    detected = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_ENCODINGS,
        compat_names=False,
        no_match_encoding="utf-8",
    )["encoding"]
    if detected is None:
        raise not_text()
    if detected == "cp1252" and _is_also_japanese(data):
        raise BlindspotError(
            Message(
                "The draft could be in a Western or a Japanese encoding, so some of its "
                "characters might be misread; save it again as UTF-8."
            )
        )
    encoding = "utf-8" if detected in ("ascii", "utf-8-sig") else detected
    encoding = _BYTE_ORDERS.get(data[:2], encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise BlindspotError(
            Message(
                "The draft is damaged or mixes encodings (at byte {start} of {encoding} text); "
                "save it again as UTF-8.",
                start=f"{error.start:,}",
                encoding=encoding,
            )
        ) from None
    mark = "\ufeff".encode(encoding) if text.startswith("\ufeff") else b""
    return Decoded(text.removeprefix("\ufeff"), encoding, mark)


def _is_also_japanese(data: bytes) -> bool:
    """Whether the bytes are just as valid as Japanese. No detector can tell from one arrow."""
    for encoding, sign in _SIGN_OF_JAPANESE.items():
        text = data.decode(encoding, "replace")
        if "\ufffd" not in text and re.search(sign, text):
            return True
    return False


def not_text() -> BlindspotError:
    return BlindspotError(
        Message(
            "The draft is a binary file, not text; save it as Markdown, reStructuredText, "
            "AsciiDoc, plain text, HTML, PDF or Word (.docx)."
        )
    )
