"""Values that stand under a credential's name, in any language or format.

Names are found first. Then each rule in `_RULES` reads on from the name.
"""

import re
from collections.abc import Iterator

from blindspot.evidence.repository.masking import blocks
from blindspot.evidence.repository.masking.assignments import (
    BARE,
    CLOSE,
    GAP,
    LITERAL,
    OTHERWISE,
    PREFIX,
    SCHEME,
    TO_NEXT_LINE,
    WORD,
    assigned,
    closes_string,
)
from blindspot.evidence.repository.masking.expressions import fetches
from blindspot.evidence.repository.masking.names import Name, length_of, names_in
from blindspot.evidence.repository.masking.source import (
    MOST_PLACES,
    STRING,
    Source,
    Span,
    last_group,
)
from blindspot.evidence.repository.masking.words import (
    certainty_of,
    is_literal,
    is_made_up,
    is_qualified,
    is_sentence,
)

# What may follow a name, with the value as the last group.
_FOLLOWS = [
    re.compile(pattern)
    for pattern in (
        rf"{CLOSE}\)?\s{{0,80}}+{OTHERWISE}{STRING}",
        rf"""["'],[^()\n]{{0,120}}?\b(?:default|with|fallback){GAP}[=:]{GAP}{STRING}""",
        rf"""[\w/]{{0,40}}["']? (?:-\S+ \S+ ){{0,4}}(?:--value|--body|--secret-string)[ =]"""
        rf"""(?:{STRING}|(\S{{1,300}}))""",
        rf"""["']?\)?\.(?:[eE]quals\w{{0,12}}|type|fill|send_keys|sendKeys)\({STRING}""",
        r"""["']?(?: [^<>\n]{0,80})?>\s{0,80}+(?:<!\[CDATA\[)?"""
        r"([^<>\n]{1,4000}?)(?:\]\]>)?\s{0,80}+</",
    )
]
_NEXT_ARGUMENT = re.compile(rf"""["']?,\s{{0,80}}+(?:{LITERAL.pattern})""")
_PAIR_OPENS = re.compile(
    r"""(?i)(?:env|get|set|put|add|append|fetch|define|header|config|property|string|var|default"""
    r"""|insert|fill|type|option|value|entry|of|cookie)\w*!?(?:<\w+>)?\((?:[^(),]*,)?\s*["':]?#?$"""
    r"""|\bset :$|\{$|(?:Field|Value) "\w+", "$"""
)
# A call's first argument, perhaps wrapped as in `Key(GetBytes("…"))`.
_SETTER = re.compile(
    rf"[({{]\s{{0,80}}+(?:[\w.\[\]]{{0,40}}(?i:bytes?|encode|hash)\()?{PREFIX}{STRING}"
)
_SPACED = re.compile(
    r"""["']?[ \t]{1,80}+(?:\\\r?\n[ \t]{0,80}+)?(?:[05-9] (?=\S))?(?![-=:|#{(<>&]|\\[^"'])"""
)
_NEXT_ITEM = re.compile(r"""["']?\r?\n[ \t]{0,80}+- ["']?([^\s"'-][^\s"']{0,300})""")
_DIRECTIVE = re.compile(
    r"""(?i)[\s#]*(?:ENV|ARG|\(?def(?:ine)?|set(?:env|x)?(?: -\w+)*|\w*(?:header|param)(?: set)?"""
    r"""|(?:.*\bmachine|default|login|user(?:name)?) .*"""
    r"""|.*\b(?:config\w*|secrets?|variables?) set(?: -\S+)*) +(?:\S+:|["'$])?"""
)
_SAYS = re.compile(
    r"""[`*]{0,2}(?: (?:for|of|on) [\w ./'`-]{1,40}?)?(?: (?:is|was|to|remains)"""
    r"""(?: (?:now|still|currently|always|set to))?:? |: | [–—] | ?[はを] ?|[ \u3000])\*{0,2}"""
)
_PRECEDES = re.compile(
    r"""["'`]([^"'`]+)["'`](?: ?[=!]==? ?|\.equals\w*\(| as (?:the|your) (?:\w+ )?"""
    r"""|, forHTTPHeaderField: ")$"""
)
_QUOTED_WORD = re.compile(r"""["'`「]([\w!#%^&*+@$-]{8,100})(?=["'`」])""", re.A)
_SETTING = re.compile(
    r"\d{1,3}(?: ?(?:ms|[smhd]|days?))?|(?i:[bs]crypt|argon2\w*|pbkdf2|md5|sha-?\d+)"
)
_ALGORITHM = re.compile(r"(?i)argon2|pbkdf2|(?:hmac|scram)?-?sha-?\d|aes-?\d|base64|oauth2|s3[a-z]")


def spans(source: Source) -> Iterator[Span]:
    """Finds the values that stand under the name of a credential."""
    for number, name in enumerate(names_in(source)):
        if number == MOST_PLACES:
            yield name.start, len(source.text)
            return
        for rule in _RULES:
            for start, end in rule(name):
                if scheme := SCHEME.match(source.text, start, end):
                    start = scheme.end()
                if _is_credential(name, source.text[start:end]):
                    yield start, end


def _is_credential(name: Name, value: str) -> bool:
    if not is_literal(value):
        return False
    if re.fullmatch(r"(?:[~^]|[<>=]=? ?)?\d+\.\d+\.\d+", value):  # A package's version.
        return False
    if _SETTING.fullmatch(value) and is_qualified(name.text):
        return False
    if name.source.is_translation and is_sentence(value):
        return False
    if re.match(r"https?://", value):
        return "hook" in name.text.lower()
    return name.certainty == "sure" or is_made_up(value)


def _followed(name: Name) -> Iterator[Span]:
    """A default, a comparison or an XML element's text."""
    is_element = re.search(r"""<(?:\w+:|[\w:-]+ (?:name|key)=["'])?$""", name.before[-60:])
    for pattern in _FOLLOWS if is_element else _FOLLOWS[:-1]:
        if found := pattern.match(name.source.text, name.end):
            yield last_group(found)


def _argument(name: Name) -> Iterator[Span]:
    """`setPassword("value")`, `getenv("NAME", "value")` and `["--password", "value"]`."""
    text = name.source.text
    if found := _SETTER.match(text, name.end):
        value = text[slice(*last_group(found))]
        if not fetches(name.text.rpartition(".")[2]) and not certainty_of(value):
            yield last_group(found)
    if found := _NEXT_ARGUMENT.match(text, name.end):
        value, lead = text[slice(*last_group(found))], text[max(name.start - 80, 0) : name.start]
        is_pair = (_PAIR_OPENS.search(lead) and re.search(r"""["':#{]$""", lead)) or (
            not name.text.islower()
            and (_PAIR_OPENS.search(lead) or re.search(r"""[({]["']$""", lead))
        )
        is_flag = name.text.startswith("--") and not value.startswith("-")
        is_telling = name.certainty == "sure" and is_made_up(value)
        if is_telling or ((is_pair or is_flag) and not is_sentence(value)):
            yield last_group(found)


def _spaced(name: Name) -> Iterator[Span]:
    """`--password value`, `ENV NAME value`, `requirepass value` and `PASSWORD 'value'`."""
    source = name.source
    if name.text.startswith("--") and (item := _NEXT_ITEM.match(source.text, name.end)):
        yield item.span(1)
    if name.text.lower() == "password" and source.suffix == "sql":
        at = name.end + length_of(TO_NEXT_LINE, source.text, name.end)
        if at > name.end and (string := LITERAL.match(source.text, at)):
            yield last_group(string)
    gap = _SPACED.match(source.text, name.end)
    if not gap:
        return
    at, kind = gap.end(), source.kind_at(name.end)
    is_flag = name.text.startswith("-") and not re.match(r"--?(?:no|ask|with)-", name.text)
    if is_flag and re.match(r"`? (?:flag|option|argument|parameter)s?\b", source.after(name.end)):
        return
    is_directive = is_flag or _DIRECTIVE.fullmatch(name.before)
    if string := LITERAL.match(source.text, at):
        is_keyword = not name.before.strip() or name.text.lower() == "password"
        if (is_directive or is_keyword) and gap[0][0] in " \t" and not closes_string(name, at):
            yield last_group(string)
    elif kind != "code" and (word := BARE.match(source.text, at)):
        is_alone = not name.before.strip() and source.after(word.end()).strip()[:1] in ("", "#")
        is_setting = kind == "settings" or name.text in ("password", "requirepass", "masterauth")
        if kind == "prose" and not is_flag and re.match(r"\s*[A-Z][a-z]", name.before):
            return  # A sentence that starts with "User" or "Set".
        if (is_directive or (is_alone and is_setting)) and not is_sentence(word[0]):
            yield at, at + len(word[0].rstrip(";"))


def _told(name: Name) -> Iterator[Span]:
    """A sentence such as "The password is value"."""
    text = name.source.text
    says = _SAYS.match(text, name.end)
    if not says or name.source.kind_at(name.end) == "code" or name.certainty != "sure":
        return
    has_verb = says[0].strip("`* ") != ""
    if string := LITERAL.match(text, says.end()):
        value = text[slice(*last_group(string))]
        is_name = certainty_of(value) and not is_made_up(value)
        if re.search("[はを]", says[0]):  # "トークンは `fetchToken` で取得する" gives no value.
            has_verb = bool(
                re.match(
                    r" ?(?:です|で$|に(?:設定|変更)|とする|を(?:入力|使)|[。（]|$)",
                    name.source.after(string.end()),
                )
            )
        if (has_verb or is_made_up(value)) and not (is_name or closes_string(name, says.end())):
            yield last_group(string)
    elif word := WORD.match(text, says.end()):
        value = word[0].rstrip(".,;:)*")
        ends = (
            re.match(r"\s*$|\s*(?:です|。| \()", name.source.after(word.end())) or value != word[0]
        )
        is_plain = re.search(r"(?:ed|ing|ble|al|ly|ent|ect|id|ty|ive|ry|ng|et|ak|ort|re)$", value)
        is_told = ends and not is_plain and re.search(r" is |は|\u3000", says[0])
        follows_user = re.search(r"(?i)user ?(?:name)? \S+,? (?:and|with) $", name.before)
        is_password = re.search(r"(?i)pass|パス|暗証", name.text) and len(value) > 3
        if is_made_up(value) or (is_password and (is_told or follows_user)):
            yield word.start(), word.start() + len(value)


def _preceded(name: Name) -> Iterator[Span]:
    """`"value" == password`, and "Use `value` as the password"."""
    if found := _PRECEDES.search(name.before[-120:]):
        offset = name.start - len(name.before[-120:])
        if name.certainty == "sure" and not certainty_of(found[1]):
            yield offset + found.start(1), offset + found.end(1)


def _nearby(name: Name) -> Iterator[Span]:
    """Any quoted word that looks made up, on a line that names a credential."""
    if name.certainty == "sure":
        line = name.start - len(name.before[-100:]), name.end + len(name.source.after(name.end))
        for found in _QUOTED_WORD.finditer(name.source.text, *line):
            if is_made_up(found[1]) and not _ALGORITHM.match(found[1]):
                yield found.span(1)


def _paired(name: Name) -> Iterator[Span]:
    """`name: DB_PASSWORD` beside `value: …`, `variable "password" {`, and a table's cells."""
    yield from blocks.values_beside(name.source, name.start, name.end, name.before)
    yield from blocks.value_after_label(name.source, name.start, name.end)


_RULES = (assigned, _followed, _argument, _spaced, _told, _preceded, _nearby, _paired)
