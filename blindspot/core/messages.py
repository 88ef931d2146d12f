"""Text that can be translated later, and the catalogue that translates it.

A message's id is its English template, with named placeholders. `ja.po` holds the Japanese for
each id, and `make catalogue` keeps it in step with the source.
"""

import errno
import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    PlainSerializer,
    SerializationInfo,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

CATALOGUE = Path(__file__).with_name("ja.po")
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Message(str):
    """English text that remembers its `id` and `values`, so that it can be translated when shown.

    A value may be another Message, or an error that holds one. String operations, such as `+` or
    an f-string, give plain text, which stays English.
    """

    id: str
    values: dict[str, str]

    def __new__(cls, id: str, /, **values: object) -> Self:
        texts = {name: str(value) for name, value in values.items()}
        message = super().__new__(cls, _filled(id, texts))
        message.id, message.values = id, texts
        return message

    def __str__(self) -> str:
        """Returns the Message itself, so that `str(error)` can still be translated."""
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, str]]:
        return (self.id,), self.values


def translated(text: str, language: str, reworded: Mapping[str, str] | None = None) -> str:
    """Returns a Message in `language`, and any other text as it is.

    `reworded` maps an id to the id that is shown in its place.
    """
    if not isinstance(text, Message):
        return text
    template = (reworded or {}).get(text.id, text.id)
    if language == "ja":
        template = japanese().get(template, template)
    values = {name: translated(value, language, reworded) for name, value in text.values.items()}
    return _filled(template, values)


def _filled(template: str, values: Mapping[str, str]) -> str:
    """Fills each placeholder once. Unlike `str.format`, it is safe on a template from a file."""
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)


@functools.cache
def japanese() -> dict[str, str]:
    """Returns the Japanese template for each id. English never loads the catalogue."""
    import polib

    entries = polib.pofile(CATALOGUE.read_text("utf-8")).translated_entries()
    return {entry.msgid: entry.msgstr for entry in entries}


def joined(*sentences: str) -> str:
    """Joins whole sentences, leaving out empty ones, so that each can still be translated."""
    present = [sentence for sentence in sentences if sentence]
    if len(present) < 2:
        return present[0] if present else ""
    return Message("{first} {rest}", first=present[0], rest=joined(*present[1:]))


def with_values_changed(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to each plain value in a Message, or to the whole of any other text."""
    if not isinstance(text, Message):
        return change(text)
    values = {name: with_values_changed(value, change) for name, value in text.values.items()}
    return Message(text.id, **values)


_SYSTEM_CAUSES: dict[int | None, str] = {
    errno.ENOENT: Message("No such file or directory"),
    errno.EACCES: Message("Permission denied"),
    errno.ENOSPC: Message("No space left on device"),
    errno.EISDIR: Message("Is a directory"),
    errno.ENOTDIR: Message("Not a directory"),
    errno.EROFS: Message("Read-only file system"),
    errno.ENAMETOOLONG: Message("File name too long"),
}


def system_cause(error: OSError) -> str:
    """Returns the system's reason for an error, as a Message if it is a common one."""
    return _SYSTEM_CAUSES.get(error.errno) or error.strerror or str(error)


# Pass this as the `context` of `model_dump` or `model_dump_json` to store ids and values.
WITH_IDS = {"message_ids": True}


def _dump(text: str, info: SerializationInfo) -> Any:
    if isinstance(text, Message) and info.context == WITH_IDS:
        values = {name: _dump(value, info) for name, value in text.values.items()}
        return {"id": text.id, "values": values}
    return text


def _load(stored: Any, as_text: ValidatorFunctionWrapHandler) -> Any:
    match stored:
        case Message():
            return stored
        case {"id": str(template), "values": dict(values)}:
            return Message(template, **{name: _load(one, as_text) for name, one in values.items()})
    return as_text(stored)


# The type of a pydantic field that may hold a Message. It is dumped as a plain English string,
# unless WITH_IDS is given, and it is read from either form.
Translatable = Annotated[
    str, WrapValidator(_load), PlainSerializer(_dump), WithJsonSchema({"type": "string"})
]
