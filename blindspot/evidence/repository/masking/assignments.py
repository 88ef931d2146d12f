"""The value that is assigned to a credential's name, or compared with it."""

import re
from collections.abc import Iterator

from blindspot.evidence.repository.masking import blocks
from blindspot.evidence.repository.masking.expressions import strings_of
from blindspot.evidence.repository.masking.names import Name, length_of
from blindspot.evidence.repository.masking.source import (
    STRING,
    Source,
    Span,
    last_group,
)
from blindspot.evidence.repository.masking.words import (
    MASK,
    is_made_up,
    is_sentence,
)

GAP = r"[ \t]{0,80}+"
CLOSE = r"""(?:\\?["'`]|\*\*)?\]?"""
_TYPE = (
    rf"(?:[?!]?{GAP}:{GAP}[&\w][\w.\[\]<>|?&' ]{{0,40}}(?==[ \t])|[ \t]+(?:string|text|As String)\b"
    r"| \{ get;[ a-z;]{0,20}\}"
    r"|[ \t]+(?i:n?varchar2?)\(\w+\)|\[\d*\]| ?[(（][^()（）\n]{1,20}[)）](?= ?[:：]))?"
)
_ASSIGNS = re.compile(
    rf"{CLOSE}{_TYPE}(?:\s{{1,80}}+(?== )|{GAP})"
    r"(?P<operator>[=!]==?|=>|:=|(?:\?\??|\+|\|\|)=|<-|:-(?=[^ ])"
    rf"|[=＝：]|:(?![:?/])|-eq\b)(?:\*\*(?= ))?(?P<gap>{GAP})"
)
PREFIX = r"(?:[bBrRuUfFLNE@$]{1,2}(?=[\"']))?"
LITERAL = re.compile(
    rf"""{PREFIX}(?:\\["']([^"'\\\n]{{0,4000}}+)\\["']|「([^」\n]{{0,200}})」|{STRING})"""
    r"""|(?:\$\$|(?:%[qQw]|q[qw]?)[(\[{]|\[\[(?!masked])(?=\w)|<<")"""
    r"""([^\n]{1,300}?)(?:\$\$|[)\]}]|">>)"""
)
_LONG_STRING = re.compile(rf"""{PREFIX}(\"\"\"|''')(.{{0,4000}}?)\1""", re.S)
SCHEME = re.compile(r"(?i)(?:basic|bearer|token|digest|apikey|bot|ssws|splunk|negotiate) +")
# The end of a line and any comments, where a string that is no key comes next.
TO_NEXT_LINE = re.compile(
    rf"""{GAP}(?:(?:(?:#|//|-- )[^\n]{{0,200}}+|\\)?\r?\n{GAP}){{1,5}}+"""
    rf"""(?=(?:{STRING})\s*+(?![:=]))"""
)
# A YAML anchor or tag.
_ANCHOR = re.compile(r"[&!]\S{1,40} +(?=[\"'])")
# What gives the value when there is none: `|| "…"`, `default="…"`, `.unwrap_or("…")`.
OTHERWISE = (
    rf"(?:\|\||\?\?|\?:|\bor\b|\belse\b|\b(?i:(?:env-?)?default)(?:_?[vV]alue)?{GAP}[=:(]?"
    rf"|\.(?:unwrap_or\w*|orElse|getOrElse)\((?:\|_?\|)?|\) \{{){GAP}"
)
_FALLBACK = re.compile(
    rf"{OTHERWISE}{STRING}|(?i:env|get|fetch|config|coalesce)\w{{0,20}}\([^(),]{{1,80}},\s*+{STRING}"
    r"|\$\{[\w.]{1,80}(?::[-=]?|-)([^}?\n][^}\n]{0,200})\}"
)
_NEXT_FIELD = re.compile(r""";|,\s*["']?(?!default)\w+["']?\s*[:=]""")
WORD = re.compile(r"""[!#-&(-_a-~]{1,4000}+""")
BARE = re.compile(r"""(?:\$?\{\{.{0,200}?\}\}|\$[({][^)}\n]{0,200}[)}]|[^\s"'`、。（]){1,4000}+""")
_STARTS_LINE = re.compile(r"""[\s>*#/-]*(?:\d\. )?["'`*]*(?:(?i:set) "?)?""")


def assigned(name: Name) -> Iterator[Span]:
    """`NAME = value`, `name: value`, `name == "value"` and their like."""
    source, text = name.source, name.source.text
    operator = _ASSIGNS.match(text, name.end)
    if not operator:
        return
    sign, at = operator["operator"], operator.end()
    if sign == ":" and not operator["gap"] and name.before.endswith(("://", ":")):
        return  # A part of an address, or of a name with colons in it.
    is_quoted_key = name.before.strip(" \t{,") in ('"', "'")
    if sign in ("=", ":=", "=>") or (sign == ":" and is_quoted_key):
        at += length_of(TO_NEXT_LINE, text, at)
    rest = source.after(at).rstrip()
    if name.text.lower() == "auth" and sign == ":" and re.match(r"[a-z_:]+\b", rest):
        return  # A key in a cache, or the name of a method.
    if re.search(r"""\? ["']?$""", name.before) and sign == ":":
        return  # The middle of `a ? b : c`.
    if sign in (":", "=", "=>", "：") and blocks.opens_block(rest):
        yield from blocks.values_below(source, name.start, at, name.text)
        return
    if rest.endswith("("):  # A call whose arguments are on the lines below.
        rest = text[at : at + 300].partition(")")[0]
    if rest.startswith("{"):
        yield from blocks.value_fields(source, at, at + len(rest.partition("}")[0]))
    at += length_of(_ANCHOR, text, at)
    is_code = source.kind_at(name.start - 1) == "code" or source.kind_at(at - 1) == "code"
    if is_code and sign not in ("==", "!=", "===", "!=="):
        is_tuple = bool(re.fullmatch(r"\s*(?:\w+, ?)+", name.before)) and bool(operator["gap"])
        yield from strings_of(source, at, is_tuple)
    if string := _LONG_STRING.match(text, at) or LITERAL.match(text, at):
        if not closes_string(name, at):
            yield last_group(string)
            yield from _fallbacks(source, at, text[at : string.end()])
    elif text.startswith("[", at) and not text.startswith(MASK, at):
        yield from blocks.listed(source, at)
    else:
        yield from _fallbacks(source, at, _NEXT_FIELD.split(rest)[0])
        yield from _bare(name, operator)


def closes_string(name: Name, at: int) -> bool:
    """Whether the mark here ends a string that the name is in, as in `"Password: " + x`."""
    text = name.source.text
    is_open = (name.before + text[name.start : at]).count(text[at]) % 2 == 1
    return text[at] in "\"'`" and is_open and not text[at + 1].isalnum()


def _fallbacks(source: Source, at: int, expression: str) -> Iterator[Span]:
    return map(last_group, _FALLBACK.finditer(source.text, at, at + len(expression)))


def _bare(name: Name, operator: re.Match[str]) -> Iterator[Span]:
    """A value with no quotation marks. Where it ends depends on what it stands in."""
    source, at = name.source, operator.end()
    at += length_of(SCHEME, source.text, at)
    found = BARE.match(source.text, at)
    if not found:
        return
    word, rest, kind = found[0], source.after(at).rstrip(), source.kind_at(name.end)
    if len(word) > len(rest):
        rest = word
    if name.text == "PWD" and word.startswith(("/", "`")):
        return  # The shell's working folder.
    # Braces are ODBC's quotation marks.
    if name.text.upper() == "PWD" and (braced := re.match(r"\{([^{}]+)\};", rest)):
        yield at + 1, at + braced.end(1)
    is_tight = operator["operator"] == "=" and not operator["gap"]
    starts_line = _STARTS_LINE.fullmatch(name.before)
    if kind == "code" or (source.kind == "code" and operator[0].startswith(("'", '"'))):
        value = word.rstrip(",;)}")
        is_sketch = source.kind == "prose" and is_made_up(value)
        if not is_sketch and not re.fullmatch(r"\d{4,}", value):
            return
    elif name.before.endswith(("${", "$(")):
        value = re.split(r"[})]", rest)[0]
    elif name.before.endswith(("?", "&", "&amp;")):
        value = re.split(r"[&#)<>]", word)[0]
    elif name.before.rstrip().endswith(";") or (is_tight and re.search(r";\s?\w[\w ]*=", rest)):
        value = re.split(r"""[;"'`]|</""", rest)[0]
    elif "cookie" in name.text.lower():
        value = re.split(r"""["'`]""", rest)[0]
        if "=" not in value and not is_made_up(value) and "ERLANG" not in name.text:
            return
    elif starts_line and kind == "settings" and not re.search(r" (?:\w+=|[\\&|-]|\./)", rest):
        value = re.split(r"\s#", f"{operator['gap'][:1]}{rest}")[0].strip()
        if name.before.endswith(("'", '"')):
            value = value.rstrip("\"',")
    else:
        value = _word_in_text(word, rest, is_tight or at > operator.end())
    yield at, at + len(value)


def _word_in_text(word: str, rest: str, is_setting: bool) -> str:
    """The value at the start of `rest`, or nothing if that reads as a sentence or as code."""
    value = re.split(r"\\n|</|,(?=\w+[=:])", word)[0].rstrip(",;\\")
    for opening, closing in ("()", "{}", "[]"):
        if opening not in value:
            value = value.rstrip(closing)
    if re.match(
        r"[\w.:]+[(\[<]|[a-z_]+(?:\.[a-zA-Z_]+)+$|&?[A-Za-z_]*(?i:password|token)\.", value
    ):
        return value if is_made_up(value) else ""
    if is_setting or is_made_up(value):
        return value
    if latin := WORD.match(value):
        value = latin[0] if re.match(r"です|$", value[latin.end() :]) else value
    phrase = re.split(r"""["'`|、。（]|[,.;] | [(#/]| -|\\n""", rest)[0].rstrip()
    if is_sentence(phrase) or not value.isascii():
        return ""
    return phrase if " " in phrase and phrase.isascii() else value
