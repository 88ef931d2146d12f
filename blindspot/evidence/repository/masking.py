"""Masking values that look like secrets, with the detectors of detect-secrets."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.plugins import keyword
from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString
from detect_secrets.util.filetype import determine_file_type

MASK = "[masked]"
# What the library has no detector for: newer tokens, and any long value that is called a token.
_MORE = [
    r"(?a)\b(?:sk-[\w-]{20,}|github_pat_\w{20,}|AIza[\w-]{30,}|hf_[A-Za-z0-9]{30,}|xapp-[\w-]{20,})",
    r"""(?i:token|bearer|_key|secret)["']?\s*[:= ]\s*["']?"""
    r"""(?P<value>(?=[\w+/=-]*\d)[\w+/=-]{16,})""",
    # A variable in a script, a Dockerfile or a runbook.
    r"""[A-Z_]*(?:PASSWORD|PASSWD|SECRET|API_?KEY)[A-Z_]*=(?P<value>[^\s"'$<{(][^\s"']{3,})""",
    # A connection string or a URL's query.
    r"""(?i)[;?&](?:password|pwd)=(?P<value>[^\s"'$<{(%;&][^\s"';&]{3,})""",
    r"(?i)<(?:\w*password|\w*secret|api_?key)>(?P<value>[^<\s]+)</",
    # With no quotation marks, only a digit tells a value from a variable or from prose.
    r"(?ai)(?:password|passwd|_pass|requirepass|パスワード)(?: *[:=\uff1a] *| +)"
    r"(?P<value>(?=[\w!@#%^*+-]*\d)[\w!@#%^*+-]{8,})(?=[\s`。]|$)",
]
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]+-----|\Z)", re.S
)
_RANDOM = re.compile(r"[A-Za-z0-9+/_=-]{24,}")
# A value that only names where the secret is kept.
_INDIRECT = re.compile(r"[$<{]|(?:var|local|data|module|os|process|ENV)[.\[]|true$|false$|null$")


def without_private_keys(text: str) -> str:
    """A key spans lines, so it is masked in the whole file. Line numbers hold."""
    return _PRIVATE_KEY.sub(lambda found: "\n".join(MASK for _ in found[0].split("\n")), text)


def is_data_file(path: str) -> bool:
    """Whether a file holds rows of data, going by its name."""
    return path.lower().endswith((".csv", ".tsv", ".psv", ".jsonl", ".ndjson", ".dump"))


def masked(text: str, path: str) -> str:
    """A whole file's text without its credentials or rows of data. Line numbers hold."""
    lines = without_private_keys(text).split("\n")
    if is_data_file(path):
        lines[1:] = [""] * (len(lines) - 1)
    return "\n".join(_masked_line(line, path) for line in lines)


def _masked_line(line: str, path: str) -> str:
    for secret in sorted(set(_secrets(line, path)), key=len, reverse=True):
        if len(secret) > 3 and not _INDIRECT.match(secret):
            line = line.replace(secret, MASK)
    return line


def _secrets(line: str, path: str) -> Iterator[str]:
    for pattern in _patterns():
        for found in pattern.finditer(line):
            if "value" in pattern.groupindex or found[0].startswith("://"):
                yield found[1]
            else:  # Some of the library's patterns stop at a token's prefix.
                yield found[0].strip() + re.split(r"[^\w.-]", line[found.end() :])[0]
    by_name = keyword.REGEX_BY_FILETYPE.get(determine_file_type(path))
    for pattern, group in (by_name or keyword.QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP).items():
        yield from (found[group] for found in pattern.finditer(line))
    entropy = Base64HighEntropyString()
    for word in _RANDOM.findall(line):
        if (
            re.search(r"\d", word)
            and entropy.calculate_shannon_entropy(word) > entropy.entropy_limit
        ):
            yield word


@functools.cache
def _patterns() -> list[re.Pattern[str]]:
    kinds: dict[str, Any] = get_mapping_from_secret_type_to_class()
    detectors = [k for name, k in kinds.items() if hasattr(k, "denylist") and "IP" not in name]
    return [*(p for detector in detectors for p in detector.denylist), *map(re.compile, _MORE)]
