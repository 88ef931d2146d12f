"""Takes the kind of file as its argument and the file on standard input, and prints Markdown."""

import logging
import sys
from contextlib import suppress

from .html import from_html
from .pdf import from_pdf
from .word import from_word


def convert(kind: str, data: bytes) -> str:
    if kind == "html":
        return from_html(data.decode())
    return from_word(data) if kind == "word" else from_pdf(data)


if __name__ == "__main__":
    logging.disable()
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # macOS refuses.
            resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    sys.stdout.buffer.write(
        convert(sys.argv[1], sys.stdin.buffer.read()).encode("utf-8", "replace")
    )
