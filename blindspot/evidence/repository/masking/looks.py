"""Credentials that are told by their look: private keys, providers' tokens and random strings."""

import functools
import re
import string
from collections.abc import Iterator
from typing import Any

from blindspot.evidence.repository.masking.source import Source, Span

# A key's first line alone is code that speaks of keys, so its body has to follow.
_PRIVATE_KEY = re.compile(
    r"-----? ?BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----?"
    r"(?=.{0,200}?[A-Za-z\d+/]{16}|[^-]{0,200}--)"
    r".*?(?:-----? ?END [A-Z\d ]{0,40}-----?|\Z)|PuTTY-User-Key-File-\d.*?(?:Private-MAC: \w+|\Z)",
    re.S,
)
# The detectors of detect-secrets that go by a token's own form; the rest go by its place.
_DETECTORS = re.compile(
    "AWS|Discord|GitHub|GitLab|JSON Web|Mailchimp|OpenAI|PyPI|SendGrid|Slack|Square|Stripe"
    "|Telegram|Twilio"
)
# Tokens that it has no detector for.
_NEWER = (
    r"(?a)\b(?:sk-(?=[\w-]*[A-Z\d])|github_pat_|AIza|hf_(?![a-z_]+\b)|xapp-|npm_(?![a-z_]+\b)"
    r"|[sr]k_(?:live|test)_|whsec_|shp(?:at|ss|ca)_|do[opr]_v1_|dapi(?=[\da-f]{32})|hv[sb]\.|glsa_"
    r"|dckr_pat_|lin_api_|GOCSPX-|ya29\.|AGE-SECRET-KEY-|key-(?=[\da-f]{32}))[\w-]{16,}"
)
_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "+/_=.:-").encode()
_AS_X = bytes(ord("x") if byte in _TOKEN_CHARACTERS else 0 for byte in range(256))
_UNLIKE_A_NAME = re.compile(r"[0-9]|A[A-Z]{19}|[_-][A-Za-z]{20}")
_RANDOM = re.compile(r"[A-Za-z0-9+/_=-]{24,}")
_CHECKSUM = re.compile(r"sha(?:1|256|384|512)[-:=]|h1:")
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}")


def spans(source: Source) -> Iterator[Span]:
    """Finds private keys, providers' tokens and random strings."""
    text = source.text
    if "PRIVATE KEY" in text or "PuTTY-" in text:
        yield from (found.span() for found in _PRIVATE_KEY.finditer(text))
    for start, end in _long_words(text):
        word = text[start:end]
        if not _UNLIKE_A_NAME.search(word) or _CHECKSUM.match(word):
            continue
        for pattern in _patterns():
            if token := pattern.search(word):
                # Some of the library's patterns stop at a token's prefix.
                yield start + token.start(), start + len(word.rstrip(".:"))
        for part in _RANDOM.finditer(text, start, end):
            if _is_random(part[0]):
                yield part.span()


def _long_words(text: str) -> Iterator[Span]:
    """Runs of 20 or more of a token's characters. This is much faster than a regex."""
    shape = text.encode("ascii", "replace").translate(_AS_X) + b"\0"
    end = 0
    while (start := shape.find(b"x" * 20, end)) >= 0:
        end = shape.find(b"\0", start)
        # Some detectors take more than linear time, so a very long run goes in parts.
        for at in range(start, end, 2000):
            yield at, min(at + 2000, end)


def _is_random(word: str) -> bool:
    """Whether a word looks random. Long paths and names are spared, being mostly words."""
    if not re.search(r"\d", word) or sum(map(len, _WORDS.findall(word))) > len(word) * 0.55:
        return False
    if re.search(r"(?i)abcdef|/(?:[\da-f]{40}|[\da-f-]{36})(?:/|$)", word):
        return False  # An alphabet, or a link to a commit or an id.
    if re.search(r"[/_-]", word) and word in (word.lower(), word.upper()):
        return False
    return bool(
        _entropy_detector().calculate_shannon_entropy(word) > _entropy_detector().entropy_limit
    )


# detect-secrets is slow to load, and commands that only list files import this module too.
@functools.cache
def _entropy_detector() -> Any:
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString

    return Base64HighEntropyString()


@functools.cache
def _patterns() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    kinds: dict[str, Any] = get_mapping_from_secret_type_to_class()
    detectors = [kind for name, kind in kinds.items() if _DETECTORS.match(name)]
    return [*(one for kind in detectors for one in kind.denylist), re.compile(_NEWER)]
