"""Turning what a failed command printed into a message that names the cause and the fix."""

import os
import re

from blindspot.core.messages import Message, joined
from blindspot.core.text import one_line, shorten
from blindspot.models.command.presets import Preset
from blindspot.models.protocol import CallError

_LAST_CHARACTERS = 6000
_STACK_FRAME = re.compile(r'\s+(?:at |File ")')
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_KEY = re.compile(r"\b(?:sk-|AIza|eyJ)[\w.*-]{8,}")
_NO_MODEL = re.compile(r"(unknown|invalid) model|model.{0,80}not (found|exist|supported)", re.I)
# The first that matches decides.
_CAUSES = {
    "too_long": r"(?:prompt|input) is too long|context[ _](?:window|length)|input token count",
    "quota": r"quota|(?:usage|rate|session|weekly)[ _-]?limit|hit your .{0,20}limit"
    r"|credit balance|out of credits|resource.exhausted|too many requests|\b429\b",
    "login": r"not (?:logged|signed) in|(?:log|sign) ?in (?:again|first|required)|/login"
    r"|please (?:log|sign) ?in|unauthori[sz]ed|auth method|authorization is required"
    r"|authentication.(?:error|failed|required)|(?:failed to|not) authenticate"
    r"|no key found|(?:invalid|incorrect|missing).api.key|api key not valid|\b401\b",
    "version": r"unknown (?:option|argument|configuration field|feature)|unexpected argument"
    r"|no such option|failed to parse model_catalog",
    "overloaded": r"overloaded|high demand|connection reset|econnreset|\b(?:50[0234]|529)\b",
}


def known_failure(client: Preset, printed: str) -> CallError | None:
    """Returns the error whose cause the last printed lines name, if they name one."""
    lines = _last_lines(printed)
    for cause, pattern in _CAUSES.items():
        if said := next((line for line in lines[::-1] if re.search(pattern, line, re.I)), None):
            return CallError(
                joined(_explanation(cause, client), _quoted(said)),
                retry=cause == "overloaded",
                too_long=cause == "too_long",
                lasting=cause in ("quota", "login", "version"),
            )
    return None


def failure(client: Preset, status: int, errors: str, output: str = "") -> CallError:
    """Returns the error for a command that exited with a status other than 0."""
    printed = f"{errors}\n{output}"
    problem = Message(
        "{client} failed with exit status {status}; check that it works in a terminal, "
        "and that it has the model.",
        client=client.label,
        status=status,
    )
    message = joined(problem, _quoted(" ".join(_last_lines(printed)[-3:])))
    has_no_model = bool(_NO_MODEL.search(errors[-2000:]))
    return known_failure(client, printed) or CallError(message, lasting=has_no_model)


def excerpt(text: str) -> str:
    """Shortens printed text to one line with no key in it, which is safe to show."""
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(value, "[key]")
    return shorten(one_line(_KEY.sub("[key]", text)), 240)


def _quoted(printed: str) -> str:
    said = excerpt(printed)
    return Message("It said: {said}", said=said) if said else ""


def _explanation(cause: str, client: Preset) -> str:
    name = client.label
    if cause == "too_long":
        return Message(
            "{client} cannot hold this draft; choose a model with a larger context.", client=name
        )
    if cause == "quota":
        return Message(
            "{client} is out of quota; wait until its limit resets, or choose another model.",
            client=name,
        )
    if cause == "login":
        return Message("{client} is not logged in; {fix}.", client=name, fix=Message(client.login))
    if cause == "version" and client.tried:
        return Message(
            "{client} refuses an option; install version {version}, which the preset was "
            "written for.",
            client=name,
            version=client.tried,
        )
    if cause == "version":
        return Message("{client} refuses an option; correct the command.", client=name)
    return Message("{client} got no answer from its provider; try again later.", client=name)


def _last_lines(printed: str) -> list[str]:
    lines = printed[-_LAST_CHARACTERS:].splitlines()
    return [line for line in lines if line.strip() and not _STACK_FRAME.match(line)]
