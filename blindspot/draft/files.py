"""From a file's bytes to its text."""

import email
import io
import re
import zipfile
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message, system_cause
from blindspot.core.paths import is_dir
from blindspot.core.text import shorten
from blindspot.draft.converting import as_markdown
from blindspot.draft.encoding import not_text, to_text
from blindspot.draft.model import Markup
from blindspot.draft.pictures import without_data

MAX_TEXT_BYTES = 1024 * 1024
# Markup, and above all pictures, make a file larger than the text in it.
MAX_MARKUP_BYTES = 20 * MAX_TEXT_BYTES
MAX_DRAFT_FILE_BYTES = 100 * MAX_TEXT_BYTES
MARKUPS: dict[str, Markup] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    ".rst": "rst",
    **dict.fromkeys((".adoc", ".asciidoc"), "asciidoc"),
}
TEXT_SUFFIXES = (*MARKUPS, ".txt")
HTML_SUFFIXES = (".html", ".htm")
SUFFIXES = (*TEXT_SUFFIXES, *HTML_SUFFIXES, ".docx", ".doc", ".pdf")
# What Confluence exports as a Word file is a web page, packed like an email.
_PACKED_PAGE = re.compile(
    rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,12}Content-Type: multipart/related", re.I
)
_LFS_POINTER = re.compile(rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n")


def too_large(size: int) -> BlindspotError:
    return BlindspotError(
        Message(
            "The draft is over the limit of 1 MB of text ({size} bytes or more); "
            "split it and review one decision at a time.",
            size=f"{size:,}",
        )
    )


def read_file(path: Path) -> str:
    """The text of a draft's file."""
    if is_dir(path):
        raise BlindspotError(
            Message("{path} is a folder; name one draft in it.", path=shorten(str(path), 200))
        )
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_DRAFT_FILE_BYTES + 1))
    except OSError as error:
        raise BlindspotError(
            Message(
                "{path} cannot be read ({cause}); check the path and its permissions.",
                path=shorten(str(path), 200),
                cause=system_cause(error),
            )
        ) from None


def is_lfs_pointer(data: bytes) -> bool:
    """Whether this is the stub that git holds in place of a file that is kept in Git LFS."""
    return bool(_LFS_POINTER.match(data))


def decode(data: bytes) -> str:
    """A file's text, told by its bytes and not by its name.

    Word, PDF and Confluence's export become Markdown. HTML stays as it is: `read_draft` converts
    it, since it may also be pasted.
    """
    if len(data) > MAX_DRAFT_FILE_BYTES:
        raise BlindspotError(
            Message("The file is over 100 MB; save it with fewer or smaller pictures.")
        )
    if is_lfs_pointer(data):
        raise BlindspotError(
            Message(
                "The file is a Git LFS pointer, not the document itself; "
                "fetch the document with git lfs pull, and review that file."
            )
        )
    if data.startswith(b"PK\x03\x04"):
        return _word_text(data)
    if data.startswith(b"%PDF-"):
        return as_markdown("pdf", data)
    if _PACKED_PAGE.match(data[:2000]):
        return _packed_page(data)
    return to_text(data).text


def _word_text(data: bytes) -> str:
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        parts = []
    names = [part.filename for part in parts]
    if names and not any(name.startswith("word/") for name in names):
        raise BlindspotError(
            Message(
                "The draft is an archive, not a Word file; "
                "unpack it and give the document inside, or save that as .docx."
            )
        )
    markup = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
    if markup > MAX_MARKUP_BYTES:
        raise too_large(markup)
    return as_markdown("word", data)


def _packed_page(data: bytes) -> str:
    parts = email.message_from_bytes(data).walk()
    page = next((part for part in parts if part.get_content_type() == "text/html"), None)
    content = page and page.get_payload(decode=True)
    if not isinstance(content, bytes):
        raise not_text()
    return from_html(to_text(content).text)


def from_html(html: str) -> str:
    """A web page as Markdown."""
    data = without_data(html).encode("utf-8", "replace")
    if len(data) > MAX_MARKUP_BYTES:
        raise too_large(len(data))
    return as_markdown("html", data)
