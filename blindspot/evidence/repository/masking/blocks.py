"""Values whose name is on another line or in another field, and the values of a Secret."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from blindspot.evidence.repository.masking.source import (
    STRING,
    Source,
    Span,
    indent_of,
    last_group,
)
from blindspot.evidence.repository.masking.words import (
    certainty_of,
    is_literal,
    is_made_up,
    is_sentence,
)

_STRING = re.compile(STRING)
_ITEM = re.compile(rf"""{STRING}|(?<=[\[,])\s*+(?!masked$)([^\s,"'{{}}\[:]++)(?=\s*+(?:,|$))""")
_BEFORE_LABEL = re.compile(r"(?:.*>|[\s#*_>-]*+)(?:\w+ ){0,3}")
_AFTER_LABEL = re.compile(
    r"(?:[*_:： ]*+\r?\n(?:[ \t]*+(?:[-=~]{3,}+|```\w*+)?\r?\n){0,3}+[ \t>]*+"
    r"|[:： ]*+(?:</\w+>\s*+){1,2}<(?:td|dd|code|pre)\b[^<>]{0,80}+>(?:<code>)?)"
    r"[`*]*+(?![-#|<\[!])([!-;=-_a-~]{1,300}?)(?<![:.])[`*]*+[ \t]*+(?:\r?\n|</|\Z)"
)
# What follows a password's label in a picture of a form.
_FORM_WORDS = re.compile(r"(?i)e-?mail|user(?:name)?|name|log-?in|submit|cancel|role")
_BLOCK_TEXT = re.compile(r"""(?:!\w+ )?[|>][+\d-]{0,2}(?: +#.*)?|<<[-~]?["']?\w+["']?""")
_VALUE_FIELD = re.compile(
    r"(?i)(?<![\w-])(?:(?:parameter|default|string|option)?_?value|default|val|(?:plain|clear)-?text)"
    rf"""["']?[ \t]{{0,80}}+(?:=>|[:=])[ \t]{{0,80}}+(?:{STRING}|([^\s"'][^\r\n]{{0,4000}}))"""
    r"|<(?:[\w-]{0,20}value|string)>([^<]{1,4000})<"
)
_NAME_FIELD = re.compile(
    r"""(?i)(?:name|key|variable|env|id|header|param|type)["']?\s*(?:=>|[:=>])\s*["']?[\w/]*$"""
)
_BLOCK_HEADER = re.compile(r"""["']?(?: "[\w-]+")?\s*\{|\]\s*$""")
_ENTRY = re.compile(r"""[ \t]*+(?:- +|["']?[\w./-]++["']?[ \t]*+[:=](?:[ \t]++|$))""")
_SECRET_KIND = re.compile(
    r"""kind["']?\s*[:=]\s*["']?Secret\b|"kubernetes_secret(?:_v1)?" |stringData"""
)
_SECRET_DATA = re.compile(
    r"""(?<![\w.])(?:data|stringData|string_data|binary_data)\\?["']?[ \t]*+[:=][ \t]*+"""
)
_FLOW_VALUE = re.compile(rf"""[:=][ \t]*+(?:{STRING}|([^\s,"'{{}}]++))""")
_FLOW_MAP = re.compile(r"""\{(?:[^{}"]|"(?:[^"\\]|\\.)*+"|\{\{[^{}]*+\}\})*+""")
_CELL = re.compile(r"\|[ \t`*]*+((?:[^|\\`]|\\.)*+)[^|]*+")
_TWO_CELLS = re.compile(r"\|[ *`]*+([^|*`]{1,40}?)[ *`]*+\|[ `]*+([!-_a-{]++)[ `]*+\|\s*+")
_RULER = re.compile(r"\s*\|?\s*:?-+:?\s*\|[\s|:-]*")
_VALUE_HEADING = re.compile(r"(?i)value|default|example|値|内容|例|デフォルト")
_PLURAL = re.compile(r"(?i)(?:password|key|token|secret|credential|user)s$")
_REACH, _MOST_LINES = 600, 200


def spans(source: Source) -> Iterator[Span]:
    for start, end in [*_secret_values(source), *_table_values(source)]:
        if is_literal(source.text[start:end]):
            yield start, end


def opens_block(rest: str) -> bool:
    """Whether what follows a name's `:` or `=` leaves the value to the lines below."""
    return rest in ("", "{", "(", "\\") or bool(_BLOCK_TEXT.fullmatch(rest))


def values_below(source: Source, start: int, at: int, name: str) -> Iterator[Span]:
    """The values in the block that the name at `start` opens at `at`."""
    opening, before = source.after(at).strip(), source.before(start)
    depth = len(before) - len(before.lstrip(" \t-"))
    lines = list(islice(_deeper(source, at, depth), _MOST_LINES))
    if not _BLOCK_TEXT.fullmatch(opening):
        lines = [line for line in lines if not line[1].lstrip().startswith("# ")]
    elif opening.startswith("<<"):
        last = opening.strip("<-~\"'")
        below = islice(source.lines_below(at), _MOST_LINES)
        lines = list(takewhile(lambda line: line[1].strip() != last, below))
    is_text = _BLOCK_TEXT.fullmatch(opening)
    for number, (first, line) in enumerate(lines):
        entry = _ENTRY.match(line)
        if is_text:
            yield first, first + len(line)
        elif field := _VALUE_FIELD.search(source.text, first, first + len(line)):
            yield from _field_value(source, field)
        elif entry:
            is_item = entry[0].strip() == "-" and ": " not in line and source.kind == "settings"
            is_about = re.search(r"(?i)name|user|id\b|file|path|type|ref|source|env", entry[0])
            if is_item or (_PLURAL.search(name) and not is_about):
                yield from _scalar(source, first + entry.end(), first + len(line))
        else:
            is_string = opening != "{" and _STRING.fullmatch(line.strip(" \t\r,;+)\\"))
            if is_string or (number == 0 and source.kind != "code" and not is_sentence(line)):
                yield from _scalar(source, first + indent_of(line), first + len(line))


def listed(source: Source, at: int) -> Iterator[Span]:
    """The items of the list that opens here. Only in settings may they lack quotation marks."""
    end = source.text.find("]", at, at + _REACH)
    items = _ITEM if source.kind == "settings" else _STRING
    return map(last_group, items.finditer(source.text, at, end))


def value_fields(source: Source, start: int, end: int) -> Iterator[Span]:
    """What any field called `value` or `default` holds, in this part of the text."""
    for field in _VALUE_FIELD.finditer(source.text, start, end):
        yield from _field_value(source, field)


def value_after_label(source: Source, start: int, end: int) -> Iterator[Span]:
    """In prose, a lone word in the line or cell after one that holds only this name."""
    word = source.kind == "prose" and _AFTER_LABEL.match(source.text, end)
    if not word or not _BEFORE_LABEL.fullmatch(source.before(start)):
        return
    if is_made_up(word[1]) or (
        _is_label(source.text[start:end]) and not _FORM_WORDS.fullmatch(word[1])
    ):
        yield word.span(1)


def values_beside(source: Source, start: int, end: int, before: str) -> Iterator[Span]:
    """The `value` or `default` of the item that the name from `start` to `end` names."""
    text = source.text
    if _BLOCK_HEADER.match(source.after(end)) and before.endswith(('"', "'", "[", "variable ")):
        below = takewhile(lambda line: line[1][:1] not in "}[", source.lines_below(end))
        ends = [first + len(line) for first, line in islice(below, 20)]
        if "}" in source.after(end) or not ends:
            ends = [end + len(source.after(end))]
        scope = end, ends[-1]
    elif not (before.endswith("<") or _NAME_FIELD.search(before[-80:])):
        return
    elif "<" in before:
        first = start - len(before) + before.rfind("<")
        closing = re.compile(r"/>|</(?![\w-]*(?:name|key))").search(text, end, end + _REACH)
        scope = first, closing.end() if closing else end + len(source.after(end))
    elif source.suffix not in ("json", "tf") and re.fullmatch(r"[\s-]*\w+: +[\"']?[\w/]*", before):
        scope = _yaml_item(source, start, before)
    else:
        low = max(start - _REACH, 0)
        first = max(low, *(text.rfind(mark, low, start) for mark in ("{", "(", "\n\n")))
        closing = re.compile(r"\}|\)[,;]?\s|\n\r?\n").search(text, end, end + _REACH)
        scope = first, closing.start() if closing else end + _REACH
    yield from value_fields(source, *scope)


def _yaml_item(source: Source, start: int, before: str) -> Span:
    """The lines of the mapping in which this line is an entry."""
    depth = len(before) - len(before.lstrip(" \t-"))
    first = start - len(before)
    if "-" not in before:
        for line in reversed(source.text[max(first - _REACH, 0) : first].splitlines(True)):
            if len(line) - len(line.lstrip(" \t-")) < depth or not line.strip("-\r\n"):
                break
            first -= len(line)
            if indent_of(line) < depth:
                break
    siblings = islice(_deeper(source, start, depth - 1), 12)
    below = takewhile(lambda line: not re.match(r"---|\s*name:", line[1]), siblings)
    return first, max((at + len(line) for at, line in below), default=start)


def _field_value(source: Source, field: re.Match[str]) -> Iterator[Span]:
    start, end = last_group(field)
    if field.lastindex != 4:
        yield start, end
    elif _BLOCK_TEXT.fullmatch(field[4].strip()):
        depth = len(source.before(field.start()))
        lines = islice(_deeper(source, start, depth), _MOST_LINES)
        yield from ((first, first + len(line)) for first, line in lines)
    elif source.kind_at(start) != "code":
        yield from _scalar(source, start, end)


def _deeper(source: Source, at: int, depth: int) -> Iterator[tuple[int, str]]:
    """The lines below, for as long as they are indented by more than `depth`."""
    for first, line in source.lines_below(at):
        if line.strip():
            is_own_list = indent_of(line) == depth and line.startswith("- ", depth)
            if indent_of(line) <= depth and not (is_own_list and source.kind == "settings"):
                return
            yield first, line


def _scalar(source: Source, start: int, end: int) -> Iterator[Span]:
    if string := _STRING.match(source.text, start, end):
        yield last_group(string)
    elif source.kind_at(start) != "code":
        yield start, start + len(source.text[start:end].partition(" #")[0].rstrip())


def _secret_values(source: Source) -> Iterator[Span]:
    """Every value under `data` or `stringData`, in each YAML document that holds a Secret."""
    if "secret" not in source.lower or not _SECRET_KIND.search(source.text):
        return
    starts = [0, *(found.start() for found in re.finditer(r"\n---", source.text))]
    for start, end in zip(starts, [*starts[1:], len(source.text)], strict=True):
        if not _SECRET_KIND.search(source.text, start, end):
            continue
        while data := _SECRET_DATA.search(source.text, start, end):
            start = data.end()
            if flow := _FLOW_MAP.match(source.text, start, end):
                yield from map(last_group, _FLOW_VALUE.finditer(source.text, *flow.span()))
                start = flow.end()
                continue
            depth = None
            for first, line in _deeper(source, start, indent_of(source.before(start))):
                start = first + len(line)
                entry = _ENTRY.match(line) if depth is None or indent_of(line) <= depth else None
                if not entry:
                    yield first, start
                    continue
                depth = indent_of(line)
                if not opens_block(line[entry.end() :].strip()):
                    yield from _scalar(source, first + entry.end(), start)


def _table_values(source: Source) -> Iterator[Span]:
    """In a Markdown table, the cells under a credential's heading or beside its name."""
    if source.kind != "prose":
        return
    for start, end in source.lines_with(["|"]):
        if (pair := _TWO_CELLS.fullmatch(source.text, start, end)) and _is_label(pair[1]):
            is_heading = _RULER.fullmatch(source.after(end + 1))
            if not is_heading:
                yield pair.span(2)
    done = 0
    for start, end in sorted(source.lines_with(["|-", "| -", "|:-", "| :-"])):
        if start <= done or not _RULER.fullmatch(source.text[start:end][:_REACH]):
            continue
        above = source.text.rfind("\n", 0, start - 1) + 1
        headings = [cell[1].strip(" *") for cell in _CELL.finditer(source.text, above, start - 1)]
        for first, line in takewhile(lambda row: "|" in row[1], source.lines_below(end)):
            done = first + len(line)
            is_named = False
            for heading, cell in zip(
                headings, _CELL.finditer(source.text, first, done), strict=False
            ):
                value = cell[1].rstrip(" *\r")
                is_value = _is_label(heading) or (is_named and _VALUE_HEADING.search(heading))
                if (is_value and value.isascii() and not is_sentence(value)) or (
                    is_named and is_made_up(value)
                ):
                    yield cell.start(1), cell.start(1) + len(value)
                is_named = is_named or _is_label(value)


def _is_label(cell: str) -> bool:
    if (
        re.fullmatch(r"(?i)(?:auth|pass|トークン|cookie).{0,9}", cell)
        and "word" not in cell.lower()
    ):
        return False  # In a table these are mostly a topic or a test's result.
    return len(cell) < 60 and len(cell.split()) < 5 and certainty_of(cell) == "sure"
