"""Values that stand under a credential's name, in any language or format.

Names are found first. Then each rule in `_RULES` reads on from the name.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from blindspot.evidence.repository.masking import blocks
from blindspot.evidence.repository.masking.expressions import fetches, strings_of
from blindspot.evidence.repository.masking.source import (
    MOST_PLACES,
    STRING,
    Source,
    Span,
    last_group,
)
from blindspot.evidence.repository.masking.words import (
    JAPANESE,
    MASK,
    STEMS,
    Certainty,
    certainty_of,
    is_literal,
    is_made_up,
    is_sentence,
)

_NAME_BACKWARDS = re.compile(r"[\w.-]{0,80}+(?: (?i:ipa|terces|ssecca|esnecil)\b)?", re.A)
_NAME_END = re.compile(r"(?:[.-]?\w){0,80}+", re.A)
_S = r"[ \t]{0,80}+"
_CLOSE = r"""(?:\\?["'`]|\*\*)?\]?"""
_TYPE = (
    rf"(?:[?!]?{_S}:{_S}[&\w][\w.\[\]<>|?&' ]{{0,40}}(?==[ \t])|[ \t]+(?:string|text|As String)\b"
    r"| \{ get;[ a-z;]{0,20}\}"
    r"|[ \t]+(?i:n?varchar2?)\(\w+\)|\[\d*\]| ?[(（][^()（）\n]{1,20}[)）](?= ?[:：]))?"
)
_ASSIGNS = re.compile(
    rf"{_CLOSE}{_TYPE}{_S}(?P<sign>[=!]==?|=>|:=|(?:\?\??|\+|\|\|)=|<-|:-(?=[^ ])|[=＝：]|:(?![:?/])"
    rf"|-eq\b)(?:\*\*(?= ))?(?P<gap>{_S})"
)
_PREFIX = r"(?:[bBrRuUfFLNE@$]{1,2}(?=[\"']))?"
_STRING = re.compile(
    rf"""{_PREFIX}(?:\\"([^"\\\n]{{0,4000}}+)\\"|「([^」\n]{{0,200}})」|{STRING})"""
)
_LONG_STRING = re.compile(rf"""{_PREFIX}(\"\"\"|''')(.{{0,4000}}?)\1""", re.S)
_SCHEME = re.compile(r"(?i)(?:basic|bearer|token|digest|apikey|bot|ssws|splunk|negotiate) +")
# A YAML anchor or tag.
_ANCHOR = re.compile(r"[&!]\S{1,40} +(?=[\"'])")
# What gives the value when there is none: `|| "…"`, `default="…"`, `.unwrap_or("…")`.
_OTHERWISE = (
    rf"(?:\|\||\?\?|\?:|\bor\b|\belse\b|\b(?i:(?:env-?)?default)(?:_?[vV]alue)?{_S}[=:(]?"
    rf"|\.(?:unwrap_or\w*|orElse|getOrElse)\((?:\|_?\|)?|\) \{{){_S}"
)
_FALLBACK = re.compile(
    rf"{_OTHERWISE}{STRING}|(?i:env|get|fetch|config|coalesce)\w{{0,20}}\([^(),\n]{{1,80}},{_S}{STRING}"
    r"|\$\{[\w.]{1,80}(?::[-=]?|-)([^}?\n][^}\n]{0,200})\}"
)
_NEXT_FIELD = re.compile(r""";|,\s*["']?(?!default)\w+["']?\s*[:=]""")
# What may follow a name, with the value as the last group.
_FOLLOWS = [
    re.compile(pattern)
    for pattern in (
        rf"{_CLOSE}\)?\s{{0,80}}+{_OTHERWISE}{STRING}",
        rf"""["'],[^()\n]{{0,120}}?\b(?:default|with|fallback){_S}[=:]{_S}{STRING}""",
        rf"""[\w/]{{0,40}}["']? (?:-\S+ \S+ ){{0,4}}(?:--value|--body|--secret-string)[ =]"""
        rf"""(?:{STRING}|(\S{{1,300}}))""",
        rf"""["']?\)?\.(?:[eE]quals\w{{0,12}}|type|fill|send_keys|sendKeys)\({STRING}""",
        r"""["']?(?: [^<>\n]{0,80})?>\s{0,80}+(?:<!\[CDATA\[)?([^<>\n]{1,4000}?)(?:\]\]>)?\s{0,80}+</""",
    )
]
_NEXT_ARGUMENT = re.compile(rf"""["']?,\s{{0,80}}+{_PREFIX}{STRING}""")
_PAIR_OPENS = re.compile(
    r"""(?i)(?:env|get|set|put|add|append|fetch|define|header|config|property|string|var|default"""
    r"""|insert|fill|type|option|value|entry|of|cookie)\w*!?(?:<\w+>)?\((?:[^(),]*,)?\s*["':]?#?$"""
)
_SETTER = re.compile(rf"\(\s{{0,80}}+{_PREFIX}{STRING}")
_SPACED = re.compile(r"""["']?[ \t]{1,80}+(?:\\\r?\n[ \t]{0,80}+)?(?![-=:|#{(<>&\\])""")
_NEXT_ITEM = re.compile(r"""["']?\r?\n[ \t]{0,80}+- ["']?([^\s"'-][^\s"']{0,300})""")
_DIRECTIVE = re.compile(
    r"""(?i)[\s#]*(?:ENV|ARG|define|set(?:env|x)?(?: -\w+)*|\w*(?:header|param)(?: set)?"""
    r"""|(?:machine|default|login|user(?:name)?) .*|.*\b(?:config\w*|secrets?|variables?) set(?: -\S+)*) +(?:\S+:|["'$])?"""
)
_SAYS = re.compile(
    r"""[`*]{0,2}(?: (?:for|of|on) [\w ./'`-]{1,40}?)?(?: (?:is|was|to|remains)"""
    r"""(?: (?:now|still|currently|always|set to))?:? |: | ?[はを] ?|[ \u3000])\*{0,2}"""
)
_PRECEDES = re.compile(
    r"""["'`]([^"'`]+)["'`](?: ?[=!]==? ?|\.equals\w*\(| as (?:the|your) (?:\w+ )?"""
    r"""|, forHTTPHeaderField: ")$"""
)
_QUOTED_WORD = re.compile(r"""["'`「]([\w!#%^&*+@$-]{8,100})(?=["'`」])""", re.A)
_ALGORITHM = re.compile(r"(?i)argon2|pbkdf2|(?:hmac|scram)?-?sha-?\d|aes-?\d|base64|oauth2")
_WORD = re.compile(r"""[!#-&(-_a-~]{1,4000}+""")
_BARE = re.compile(r"""(?:\$?\{\{.{0,200}?\}\}|\$[({][^)}\n]{0,200}[)}]|[^\s"'`、。（]){1,4000}+""")
_STARTS_LINE = re.compile(r"""[\s>*#/-]*(?:\d\. )?["'`*]*(?:(?i:set) "?)?""")


@dataclass(frozen=True)
class _Name:
    source: Source
    text: str
    start: int
    end: int
    certainty: Certainty
    before: str


def spans(source: Source) -> Iterator[Span]:
    for number, name in enumerate(_names(source)):
        if number == MOST_PLACES:
            yield name.start, len(source.text)
            return
        for rule in _RULES:
            for start, end in rule(name):
                if scheme := _SCHEME.match(source.text, start, end):
                    start = scheme.end()
                if _is_credential(name, source.text[start:end]):
                    yield start, end


def _names(source: Source) -> Iterator[_Name]:
    text, done = source.text, 0
    for start, end in sorted(source.find(STEMS)):
        if end <= done:
            continue
        if source.lower[start:end] in JAPANESE:
            start -= len(re.split(r"\W", text[max(start - 12, 0) : start])[-1])
        else:
            start -= _length(_NAME_BACKWARDS, text[max(start - 90, 0) : start][::-1], 0)
            end += _length(_NAME_END, text, end)
        done = end
        if certainty := certainty_of(text[start:end]):
            yield _Name(source, text[start:end], start, end, certainty, source.before(start))


def _length(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return len(found[0]) if found else 0


def _is_credential(name: _Name, value: str) -> bool:
    if not is_literal(value):
        return False
    if re.fullmatch(r"(?:[~^]|[<>=]=? ?)?\d+\.\d+\.\d+", value):  # A package's version.
        return False
    if name.source.is_translation and is_sentence(value):
        return False
    if re.match(r"https?://", value):
        return "hook" in name.text.lower()
    return name.certainty == "sure" or is_made_up(value)


def _assigned(name: _Name) -> Iterator[Span]:
    """`NAME = value`, `name: value`, `name == "value"` and their like."""
    source, text = name.source, name.source.text
    sign = _ASSIGNS.match(text, name.end)
    if not sign or name.before.endswith(("://", ":")) and sign["sign"] == ":" and not sign["gap"]:
        return
    at = sign.end()
    rest = source.after(at).rstrip()
    if re.search(r"""\? ["']?$""", name.before) and sign["sign"] == ":":
        return  # The middle of `a ? b : c`.
    if sign["sign"] in (":", "=", "=>", "：") and blocks.opens_block(rest):
        yield from blocks.values_below(source, name.start, at, name.text)
        return
    at += _length(_ANCHOR, text, at)
    is_code = source.kind_at(name.start - 1) == "code" or source.kind_at(at - 1) == "code"
    if is_code and sign["sign"] not in ("==", "!=", "===", "!=="):
        is_tuple = bool(re.fullmatch(r"\s*(?:\w+, ?)+", name.before)) and bool(sign["gap"])
        yield from strings_of(source, at, is_tuple)
    if text.startswith("[", at) and not text.startswith(MASK, at):
        yield from blocks.listed(source, at)
    elif string := _LONG_STRING.match(text, at) or _STRING.match(text, at):
        if not _closes_string(name, at):
            yield last_group(string)
            yield from _fallbacks(source, at, text[at : string.end()])
    else:
        yield from _fallbacks(source, at, _NEXT_FIELD.split(rest)[0])
        yield from _bare(name, sign)


def _closes_string(name: _Name, at: int) -> bool:
    """Whether the mark here ends a string that the name is in, as in `"Password: " + x`."""
    text = name.source.text
    is_open = (name.before + text[name.start : at]).count(text[at]) % 2 == 1
    return text[at] in "\"'`" and is_open and not text[at + 1].isalnum()


def _fallbacks(source: Source, at: int, expression: str) -> Iterator[Span]:
    return map(last_group, _FALLBACK.finditer(source.text, at, at + len(expression)))


def _bare(name: _Name, sign: re.Match[str]) -> Iterator[Span]:
    """A value with no quotation marks. Where it ends depends on what it stands in."""
    source, at = name.source, sign.end()
    at += _length(_SCHEME, source.text, at)
    found = _BARE.match(source.text, at)
    if not found:
        return
    word, rest, kind = found[0], source.after(at).rstrip(), source.kind_at(name.end)
    if len(word) > len(rest):
        rest = word
    if name.text == "PWD" and word.startswith(("/", "`")):
        return  # The shell's working folder.
    if braced := re.match(r"\{([^{}]*[^\w.{}][^{}]*|\w*\d\w*)\};", rest):  # ODBC's quotation marks.
        yield at + 1, at + braced.end(1)
    is_tight = sign["sign"] == "=" and not sign["gap"]
    starts_line = _STARTS_LINE.fullmatch(name.before)
    if source.kind == "code" and (kind == "code" or sign[0].startswith(("'", '"'))):
        value = word.rstrip(",;)}")
        if not re.fullmatch(r"\d{4,}", value):
            return
    elif name.before.endswith(("${", "$(")):
        value = re.split(r"[})]", rest)[0]
    elif name.before.endswith(("?", "&", "&amp;")):
        value = re.split(r"[&#)<>]", word)[0]
    elif name.before.rstrip().endswith(";") or (is_tight and re.search(r";\s?\w[\w ]*=", rest)):
        value = re.split(r"""[;"'`]|</""", rest)[0]
    elif "cookie" in name.text.lower():
        value = re.split(r"""["'`]""", rest)[0]
        if "=" not in value and not is_made_up(value):
            return
    elif starts_line and kind == "settings" and not re.search(r" (?:\w+=|[\\&|-]|\./)", rest):
        value = re.split(r"\s#", f"{sign['gap'][:1]}{rest}")[0].strip()
        if name.before.endswith(("'", '"')):
            value = value.rstrip("\"',")
    else:
        value = _word_in_text(name, word, rest, is_tight or at > sign.end())
    yield at, at + len(value)


def _word_in_text(name: _Name, word: str, rest: str, is_setting: bool) -> str:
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
    if latin := _WORD.match(value):
        value = latin[0] if re.match(r"です|$", value[latin.end() :]) else value
    phrase = re.split(r"""["'`|、。（]|[,.;] | [(#/]| -|\\n""", rest)[0].rstrip()
    if is_sentence(phrase) or not value.isascii():
        return ""
    return phrase if " " in phrase and phrase.isascii() else value


def _followed(name: _Name) -> Iterator[Span]:
    """A default, a comparison or an XML element's text."""
    is_element = re.search(r"""<(?:\w+:|[\w:-]+ (?:name|key)=["'])?$""", name.before[-60:])
    for pattern in _FOLLOWS if is_element else _FOLLOWS[:-1]:
        if found := pattern.match(name.source.text, name.end):
            yield last_group(found)


def _argument(name: _Name) -> Iterator[Span]:
    """`setPassword("value")`, `getenv("NAME", "value")` and `["--password", "value"]`."""
    text = name.source.text
    if found := _SETTER.match(text, name.end):
        value = text[slice(*last_group(found))]
        if not fetches(name.text.rpartition(".")[2]) and not certainty_of(value):
            yield last_group(found)
    if found := _NEXT_ARGUMENT.match(text, name.end):
        value, lead = text[slice(*last_group(found))], text[max(name.start - 80, 0) : name.start]
        is_pair = (_PAIR_OPENS.search(lead) and re.search(r"""["':#]$""", lead)) or (
            not name.text.islower()
            and (_PAIR_OPENS.search(lead) or re.search(r"""[({]["']$""", lead))
        )
        is_flag = name.text.startswith("--") and not value.startswith("-")
        is_telling = name.certainty == "sure" and is_made_up(value)
        if is_telling or ((is_pair or is_flag) and not is_sentence(value)):
            yield last_group(found)


def _spaced(name: _Name) -> Iterator[Span]:
    """`--password value`, `ENV NAME value`, `requirepass value` and `PASSWORD 'value'`."""
    source = name.source
    if name.text.startswith("--") and (item := _NEXT_ITEM.match(source.text, name.end)):
        yield item.span(1)
    gap = _SPACED.match(source.text, name.end)
    if not gap:
        return
    at, kind = gap.end(), source.kind_at(name.end)
    is_flag = name.text.startswith("-") and not re.match(r"--?(?:no|ask|with)-", name.text)
    if is_flag and re.match(r"`? (?:flag|option|argument|parameter)s?\b", source.after(name.end)):
        return
    is_directive = is_flag or _DIRECTIVE.fullmatch(name.before)
    if string := _STRING.match(source.text, at):
        is_keyword = not name.before.strip() or name.text.lower() == "password"
        if (is_directive or is_keyword) and gap[0][0] in " \t" and not _closes_string(name, at):
            yield last_group(string)
    elif kind != "code" and (word := _BARE.match(source.text, at)):
        is_alone = not name.before.strip() and source.after(word.end()).strip()[:1] in ("", "#")
        is_setting = kind == "settings" or name.text in ("password", "requirepass", "masterauth")
        if kind == "prose" and not is_flag and re.match(r"\s*[A-Z][a-z]", name.before):
            return  # A sentence that starts with "User" or "Set".
        if (is_directive or (is_alone and is_setting)) and not is_sentence(word[0]):
            yield at, at + len(word[0].rstrip(";"))


def _told(name: _Name) -> Iterator[Span]:
    """ "The password is value", in a sentence."""
    text = name.source.text
    says = _SAYS.match(text, name.end)
    if not says or name.source.kind_at(name.end) == "code" or name.certainty != "sure":
        return
    has_verb = says[0].strip("`* ") != ""
    if string := _STRING.match(text, says.end()):
        value = text[slice(*last_group(string))]
        is_name = certainty_of(value) and not is_made_up(value)
        if (has_verb or is_made_up(value)) and not (is_name or _closes_string(name, says.end())):
            yield last_group(string)
    elif word := _WORD.match(text, says.end()):
        value = word[0].rstrip(".,;:)*")
        ends = re.match(r"\s*$|\s*(?:です|。)", name.source.after(word.end())) or value != word[0]
        is_plain = re.search(r"(?:ed|ing|ble|al|ly|ent|ect|id|ty|ive|ry|ng|et|ak|ort|re)$", value)
        is_told = ends and not is_plain and re.search(r" is |は|\u3000", says[0])
        follows_user = re.search(r"(?i)user ?(?:name)? \S+,? (?:and|with) $", name.before)
        is_password = re.search(r"(?i)pass|パス|暗証", name.text) and len(value) > 3
        if is_made_up(value) or (is_password and (is_told or follows_user)):
            yield word.start(), word.start() + len(value)


def _preceded(name: _Name) -> Iterator[Span]:
    """`"value" == password`, and "Use `value` as the password"."""
    if found := _PRECEDES.search(name.before[-120:]):
        offset = name.start - len(name.before[-120:])
        if name.certainty == "sure" and not certainty_of(found[1]):
            yield offset + found.start(1), offset + found.end(1)


def _nearby(name: _Name) -> Iterator[Span]:
    """Any quoted word that looks made up, on a line that names a credential."""
    if name.certainty == "sure":
        line = name.start - len(name.before[-100:]), name.end + len(name.source.after(name.end))
        for found in _QUOTED_WORD.finditer(name.source.text, *line):
            if is_made_up(found[1]) and not _ALGORITHM.match(found[1]):
                yield found.span(1)


def _paired(name: _Name) -> Iterator[Span]:
    """`name: DB_PASSWORD` beside `value: …`, `variable "password" {`, and a table's cells."""
    yield from blocks.values_beside(name.source, name.start, name.end, name.before)


_RULES = (_assigned, _followed, _argument, _spaced, _told, _preceded, _nearby, _paired)
