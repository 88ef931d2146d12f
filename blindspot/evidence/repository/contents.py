"""From a repository's bytes to text. It is not masked yet, so it must not leave this package."""

import codecs
import os
import stat
from contextlib import suppress

from blindspot.core.errors import BlindspotError
from blindspot.core.report import Gap
from blindspot.draft.encoding import to_text
from blindspot.draft.files import decode, is_lfs_pointer

MAX_FILE_BYTES = 2_000_000
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class NoText(Exception):
    """A file has no text to give. `gap` says why, and is None for a binary file."""

    def __init__(self, gap: Gap | None = None) -> None:
        self.gap = gap


def bytes_of(file: str) -> bytes:
    """A regular file's content, up to one byte over the limit."""
    try:
        status = os.lstat(file)
        if not stat.S_ISREG(status.st_mode):
            raise NoText
        with open(file, "rb", buffering=0) as opened:  # noqa: PTH123 (a Path costs more)
            return opened.read(min(status.st_size, MAX_FILE_BYTES) + 1)
    except OSError:
        raise NoText("unreadable") from None


def text_of(data: bytes, path: str) -> str:
    """Decodes a file, converting a PDF or Word file. Raises NoText if it has none to give."""
    is_document = data.startswith(b"%PDF-") or path.lower().endswith(".docx")
    is_plain = b"\0" not in data[:8000]
    if not (is_plain or is_document or data.startswith(_UTF16_MARKS)):
        raise NoText
    if is_lfs_pointer(data):
        raise NoText("lfs")
    if len(data) > MAX_FILE_BYTES:
        raise NoText("too_large")
    if is_plain and not is_document:
        with suppress(UnicodeDecodeError):  # Detecting takes a millisecond for each file.
            return data.decode().removeprefix("\ufeff")
    try:
        return decode(data) if is_document else to_text(data).text
    except BlindspotError:
        raise NoText("unreadable") from None
