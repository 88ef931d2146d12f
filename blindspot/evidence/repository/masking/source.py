"""A file that is being masked: its kind, its lines, and where its strings and comments are."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

Span = tuple[int, int]
# What a word without quotation marks is: in code a variable, in a script or in settings a value,
# and in prose either a value or the start of a sentence.
Kind = Literal["code", "script", "settings", "prose"]

_SUFFIXES: dict[Kind, str] = {
    "code": """py pyi js jsx mjs cjs ts tsx mts vue svelte go java kt kts scala groovy gradle cs fs
        vb rb rake php rs c h cc cpp hpp m swift dart ex exs erl hs elm clj lua pl pm r jl nix tf
        hcl tfvars bicep jsonnet proto graphql prisma sql css scss erb jenkinsfile gemfile
        python javascript typescript rust ruby kotlin csharp terraform mermaid""",
    "script": "sh bash zsh fish ksh ps1 psm1 dockerfile containerfile",
    "prose": "md mdx markdown rst txt adoc org html htm tex docx pdf readme feature",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# A string on one line; its text is the last group that matched.
STRING = (
    r"""(?:"((?:[^"\\\n]|\\.){0,4000}+)"|'((?:[^'\\\n]|\\.|''(?=\w)){0,4000}+)'"""
    r"|`([^`\n]{0,4000}+)`)"
)
_TEXT_IN_CODE = re.compile(
    # Every choice starts with a plain character, which lets the engine skip to the next one.
    r'"""(?:[^"]++|"(?!""))*+(?:""")?|'
    r"'''(?:[^']++|'(?!''))*+(?:''')?|/\*.*?(?:\*/|\Z)|`[^`]*+`?"
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|#[^\n]*+|//[^\n]*+|-- [^\n]*+"""
    r"""|<<[-~<]?['"]?(?P<end>[A-Z_]{2,20})\b.*?(?:\n[ \t]*+(?P=end)\b|\Z)""",
    re.S,
)
_FENCE = re.compile(r"```(\w*+).*?(?:```|\Z)", re.S)
_REACH = 300
# Past this many names or commands, the rest of a file is masked unread, which bounds the time.
MOST_PLACES = 10_000


class Source:
    def __init__(self, text: str, path: str) -> None:
        self.text = text
        self.lower = text.replace("İ", "I").lower()  # That letter alone would become two.
        self.is_translation = bool(re.search(r"(?i)locale|i18n|translation|/lang/", path))
        self.name = path.rpartition("/")[2].lower()
        plain = re.sub(r"\.(?:example|sample|dist|template|tmpl|j2|bak)$", "", self.name)
        self.suffix = plain.rpartition(".")[2]
        self.kind: Kind = _KINDS.get(self.suffix, "settings")

    def find(self, words: Iterable[str]) -> Iterator[Span]:
        """Every place of these lower-case words, in any case. Far faster than a regex."""
        for word in words:
            at = self.lower.find(word)
            while at >= 0:
                yield at, at + len(word)
                at = self.lower.find(word, at + len(word))

    def lines_with(self, words: Iterable[str]) -> set[Span]:
        lines = set()
        for word in words:
            at = self.lower.find(word)
            while at >= 0:
                end = self.line_end(at)
                lines.add((self.text.rfind("\n", 0, at) + 1, end))
                at = self.lower.find(word, end)
        return lines

    def line_end(self, at: int) -> int:
        end = self.text.find("\n", at)
        return len(self.text) if end < 0 else end

    def before(self, at: int) -> str:
        """The line up to here, or the last of it if it is very long."""
        return self.text[max(at - _REACH, 0) : at].rpartition("\n")[2]

    def after(self, at: int) -> str:
        """The line from here, or the first of it if it is very long."""
        return self.text[at : at + _REACH].partition("\n")[0]

    def lines_below(self, at: int) -> Iterator[tuple[int, str]]:
        """The start and the text of each later line."""
        start = at + len(self.after(at)) + 1
        if self.text[start - 1 : start] != "\n":
            return
        while start < len(self.text):
            end = self.line_end(start)
            yield start, self.text[start:end]
            start = end + 1

    def kind_at(self, at: int) -> Kind:
        """Strings and comments in code are prose, and a fenced block of code in prose is code."""
        if self.kind == "prose" and bisect_right(self._code_edges, at) % 2:
            return "code" if not re.search(r"""["'`#]|//|--""", self.before(at)) else "prose"
        if self.kind == "code" and bisect_right(self._text_edges, at) % 2:
            return "prose"
        return self.kind

    @cached_property
    def _code_edges(self) -> list[int]:
        fences = _FENCE.finditer(self.text)
        return [edge for f in fences if _KINDS.get(f[1].lower()) == "code" for edge in f.span()]

    @cached_property
    def _text_edges(self) -> list[int]:
        return [edge for found in _TEXT_IN_CODE.finditer(self.text) for edge in found.span()]


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def last_group(found: re.Match[str]) -> Span:
    return found.span(found.lastindex or 0)
