"""Writing the prompt that a command is given, and cleaning what it prints."""

import re

from blindspot.models.protocol import Question, Reply
from blindspot.models.replies import with_schema

_LOOK_ALIKES = {"@": "\N{SMALL COMMERCIAL AT}", "$": "\N{SMALL DOLLAR SIGN}"}
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\x1b]*(?:\x07|\x1b\\))")


def prompt_for(question: Question[Reply], mentions: str) -> str:
    """Writes a question as one text. It starts with a role, so never with a slash command."""
    messages = with_schema(question).messages
    text = "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)
    for sign in mentions:
        text = text.replace(sign, _LOOK_ALIKES[sign])
    return text.replace("\r\n", "\n")


def clean_output(printed: str, prompt: str, mentions: str) -> str:
    """Removes colours, and any echo of the prompt, which could pass for a reply or an error."""
    text = _TERMINAL_CODES.sub("", printed.replace(prompt, ""))
    for sign in mentions:
        text = re.sub(rf"{_LOOK_ALIKES[sign]}|(?i:\\u{ord(_LOOK_ALIKES[sign]):x})", sign, text)
    return text
