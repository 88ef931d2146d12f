"""Writing an edited draft back to its file, with every line that was not edited as it was."""

import os
import re
import shutil
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

from blindspot.core.errors import BlindspotError, StaleError
from blindspot.core.messages import Message, system_cause
from blindspot.core.paths import is_file
from blindspot.core.text import digest
from blindspot.draft.encoding import to_text
from blindspot.draft.files import TEXT_SUFFIXES, decode
from blindspot.draft.pictures import with_data
from blindspot.draft.reader import read_draft


def can_save(path: str) -> bool:
    return path.lower().endswith(TEXT_SUFFIXES) and is_file(path)


def save_in_place(path: Path, opened: str, text: str) -> None:
    """Writes `text` to the file. Raises unless it still holds the text whose hash is `opened`."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        data = path.read_bytes()
        there = read_draft(decode(data), path.name).text if data.strip() else ""
        if there == text:
            return
        if digest(there) != opened:
            raise StaleError(
                Message(
                    "{path} has changed on disk since it was opened, so it was left as it is. "
                    "Download your text, or load the file and edit that.",
                    path=path.name,
                )
            )
        if not os.access(path, os.W_OK):
            raise BlindspotError(
                Message("{path} is read-only; download the draft instead.", path=path.name)
            )
        partial.write_bytes(_encoded_like(data, there, text))
        shutil.copymode(path, partial)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise BlindspotError(
            Message(
                "{path} cannot be saved ({cause}); download the draft instead.",
                path=path.name,
                cause=system_cause(error),
            )
        ) from None


def _encoded_like(data: bytes, old: str, new: str) -> bytes:
    """Encodes `new` as the file is encoded. A line that is also in `old` keeps its bytes."""
    source, encoding, mark = to_text(data)
    parts = re.split(r"(\r\n|\r|\n)", source)
    usual = Counter(parts[1::2] or ["\n"]).most_common(1)[0][0]
    if encoding.startswith("utf-16"):
        kept = [line.encode(encoding) for line in parts[::2]]
    else:  # Shift_JIS has two codes for some characters, so the bytes themselves are kept.
        kept = re.split(rb"\r\n|\r|\n", data.removeprefix(mark))
    raw = list(zip(kept, [*parts[1::2], usual], strict=True))
    edited, same = new.split("\n"), dict[int, tuple[bytes, str]]()
    for start, to, size in SequenceMatcher(None, old.split("\n"), edited).get_matching_blocks():
        same |= dict(enumerate(raw[start : start + size], to))
    try:
        lines = [
            same.get(at) or (with_data(line, source).encode(encoding), usual)
            for at, line in enumerate(edited)
        ]
    except UnicodeEncodeError as error:
        raise BlindspotError(
            Message(
                "The file is in {encoding}, which has no “{character}”; "
                "replace that character, or download the draft.",
                encoding=encoding,
                character=error.object[error.start],
            )
        ) from None
    return mark + b"".join(line + end.encode(encoding) for line, end in lines[:-1]) + lines[-1][0]
