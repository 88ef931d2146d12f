"""Running a converter under limits of time and memory: a small file can ask for any amount."""

import functools
import re
import subprocess
import sys
from pathlib import Path
from typing import Literal

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message

_SECONDS = 60
_NOT_FROM_THE_FILE = re.compile(r"<!--.*-->|!\[\]\(picture\)|\(cid:\d+\)|\ufffd")
_NAMES = {"html": "HTML", "word": "Word", "pdf": "PDF"}


@functools.lru_cache(maxsize=4)
def as_markdown(kind: Literal["html", "word", "pdf"], data: bytes) -> str:
    """Converts a file to Markdown in another process. Raises if it cannot be read."""
    name = _NAMES[kind]
    try:
        done = subprocess.run(
            [sys.executable, "-m", "converters", kind],
            cwd=Path(__file__).parent,
            input=data,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise BlindspotError(
            Message(
                "The {name} file took over {seconds} s to read; split it, or save it as text.",
                name=name,
                seconds=_SECONDS,
            )
        ) from None
    if b"PDFPasswordIncorrect" in done.stderr:
        raise BlindspotError(Message("The PDF needs a password; save a copy without one."))
    if done.returncode:
        raise BlindspotError(
            Message(
                "The draft is not a readable {name} file; save it again, or as text.", name=name
            )
        )
    text = done.stdout.decode()
    letters = re.findall(r"[^\W\d_]", _NOT_FROM_THE_FILE.sub("", text))
    if kind == "pdf" and len(letters) < 20 + text.count("(cid:"):
        raise BlindspotError(
            Message(
                "The PDF holds no text that can be read, as is usual for a scan; "
                "run it through OCR, or export the original again."
            )
        )
    return f"{text}\n"
