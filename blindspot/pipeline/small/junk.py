"""What code can tell is wrong with a small model's finding."""

import re
import unicodedata
from collections import Counter

from blindspot.core.text import folded, terms
from blindspot.pipeline.small.items import Item

_TOKEN = re.compile(r"[ぁ-鿿]|[^\W_ぁ-鿿]+")
_STUTTER = re.compile(r"([^\W\d].{1,40}?)[\s,.、。]*(?:\1[\s,.、。]*){2}")
_DANGLING = re.compile(
    r"(?:\b(?:the|an|and|or|but|because|such as|due to|leading to)\.?|[,;:、(（]|\.\.\.|…)\Z"
)
_KANA = re.compile(r"[ぁ-ヿ]")
# Digits that are part of a name, as in S3, UTF-8 or 2FA, are no figure.
_FIGURE = re.compile(
    r"(?<![a-z\d.])(?<![a-z]-)(\d+(?:,\d{3})*(?:\.\d+)*)"
    r"(?:\s?(%|percent|パーセント)|(?=(?:x|k|m|ms|s|h|[kmgt]i?b)?(?![a-z\d])))"
)
_IDIOMS = re.compile(
    r"24/7|24x7|24時間|365日|\b(?:http|status|error) [1-5]\d\d\b|\b[45]\d\d (?:error|response)"
)
_PRODUCT = re.compile(r"(?<=[a-z,] )(?:[A-Z]\w* ){1,3}\d{1,3}(?![\w%]|[.,]\d)")  # Such as Route 53.
# Counting words in Japanese, and the Pre-mortem's own six months.
_ORDINARY = {("0", False), ("1", False), ("2", False), ("6", False)}
_FEWEST_TERMS = 3


def is_garbled(item: Item, language: str, given: str) -> bool:
    """Whether it is unfinished, loops or is in the wrong script. The model was shown `given`."""
    return _is_unfinished(item) or _loops(item.text) or _in_wrong_script(item, language, given)


def has_invented_figure(text: str, given: str) -> bool:
    stated = _figures(_IDIOMS.sub("", folded(_PRODUCT.sub("", text)))) - _ORDINARY
    if not stated:
        return False
    numbers = re.findall(r"\d+(?:\.\d+)*|\d+", folded(given))
    return bool(stated - _figures(folded(given)) - {(number, False) for number in numbers})


def _figures(text: str) -> set[tuple[str, bool]]:
    """Each number, and whether it is a percentage."""
    found = {(number.replace(",", ""), bool(unit)) for number, unit in _FIGURE.findall(text)}
    return found | {(number, False) for number, _ in found}


def _is_unfinished(item: Item) -> bool:
    text = item.evidence
    unclosed = sum(map(text.count, "(（「")) > sum(map(text.count, ")）」"))
    too_slight = len(terms(item.text)) < _FEWEST_TERMS
    cut_off = item.cut_off or text.startswith(("...", "…"))
    return cut_off or unclosed or too_slight or bool(_DANGLING.search(text))


def _loops(text: str) -> bool:
    """Whether a few words come three times running, or one phrase three times in all."""
    text = folded(text[:2000])
    tokens = _TOKEN.findall(text)
    length = 12 if _KANA.search(text) else 4
    phrases = Counter(zip(*(tokens[at:] for at in range(length)), strict=False))
    return max(phrases.values(), default=0) >= 3 or bool(_STUTTER.search(text))


def _in_wrong_script(item: Item, language: str, given: str) -> bool:
    if "\ufffd" in item.text:
        return True
    known = set(given)
    strange = {char for char in item.text if char.isalpha() and char not in known}
    strange = {char for char in strange if _script(char) not in ("LATIN", "MICRO")}
    if language == "ja":
        return not _KANA.search(item.evidence) or not all(map(_is_japanese, strange))
    if language == "en":
        letters = [char for char in item.evidence if char.isalpha()]
        return bool(strange) or sum(map(str.isascii, letters)) < len(letters) / 2
    return not set(map(_script, strange)) <= set(map(_script, known))


def _script(char: str) -> str:
    return unicodedata.name(char, "").partition(" ")[0]


def _is_japanese(char: str) -> bool:
    """Whether Japanese uses this letter. Shift JIS tells kanji from simplified Chinese."""
    return _script(char) not in ("CYRILLIC", "GREEK") and bool(char.encode("cp932", "ignore"))
