"""The plain words that a line must hold if a pattern is to match it.

They narrow a search to the files that are worth masking, without the pattern itself ever meeting
unmasked text. Whatever is not understood here asks for no word, so a clue never misses a match.
"""

import re
from collections import deque

from blindspot.evidence.repository.masking import MASK

# A line fits if it holds all the words of any one member.
Clue = list[tuple[bytes, ...]]
ANYTHING: Clue = [()]
_MOST_CHOICES = 64
_TOKEN = re.compile(
    r"""(?P<plain>\\[^A-Za-z0-9]|[^\\\[()|.^$*+?{]|\{(?![\d, ]))
      | (?P<repeat>(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?)
      | (?P<wild>[.^$]|\\[dDwWsSbBAzZhHvVRKtrnf]|\\[pPx]\{[^}]*\}|\(\?[ims-]*\)
          |\[\^?+\]?+(?:\[:\^?\w+:\]|\\[^QEc]|[^\]\\])*+\])
      | (?P<denial>\(\?<?!)
      | (?P<group>\((?:\?(?:[>|=]|<=|P?<\w+>|[ims-]*:)|(?![?*])))
      | (?P<end>\))
      | (?P<otherwise>\|)
      | (?P<unknown>.)""",
    re.X | re.S,
)


def folded_bytes(text: str) -> bytes:
    """Text in the form in which it is compared with a clue."""
    return text.casefold().encode(errors="replace")


def pieces(text: str) -> list[str]:
    """Splits text at the marks that masking may write, since no clue asks for those."""
    return text.replace(MASK, '"').split('"')


def clue_of(pattern: str) -> Clue:
    tokens = deque((str(found.lastgroup), found[0]) for found in _TOKEN.finditer(pattern))
    if any(kind == "unknown" for kind, _ in tokens):
        return ANYTHING
    return _group(tokens)


def fits(clue: Clue, text: bytes) -> bool:
    """Whether some line of a folded text fits the clue."""
    for words in clue:
        if not words:
            return True
        at = text.find(words[0]) if all(word in text for word in words) else -1
        while at >= 0:
            end = text.find(b"\n", at)
            if end < 0:
                end = len(text)
            line = text[text.rfind(b"\n", 0, at) + 1 : end]
            if all(word in line for word in words):
                return True
            at = text.find(words[0], end + 1)
    return False


def _group(tokens: deque[tuple[str, str]]) -> Clue:
    """Takes the tokens up to the end of the group that is open."""
    choices = _sequence(tokens)
    while tokens and tokens.popleft()[0] == "otherwise":
        choices = choices + _sequence(tokens)
    return ANYTHING if () in choices else choices


def _sequence(tokens: deque[tuple[str, str]]) -> Clue:
    clue, runs = ANYTHING, [""]
    while tokens and tokens[0][0] not in ("end", "otherwise"):
        kind, text = tokens.popleft()
        inner = _group(tokens) if kind in ("group", "denial") else ANYTHING
        repeat = ""
        while tokens and tokens[0][0] == "repeat":
            repeat += tokens.popleft()[1]
        is_needed = not repeat or bool(re.fullmatch(r"(\+|\{[1-9][\d,]*\})[?+]?", repeat))
        if kind == "plain" and is_needed:
            runs[-1] += text[-1]
        if kind != "plain" or repeat:
            runs.append("")
        if kind == "group" and is_needed and len(clue) * len(inner) <= _MOST_CHOICES:
            clue = [before + words for before in clue for words in inner]
    own = tuple(folded_bytes(word) for run in runs for word in pieces(run) if word)
    return [tuple(sorted({*words, *own}, key=lambda word: (-len(word), word))) for words in clue]
