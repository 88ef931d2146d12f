"""Data files without their rows. What stays is the shape: columns, keys, schema, a count."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from blindspot.evidence.repository.masking.words import MASK

_TABLES = (".csv", ".tsv", ".psv", ".tab")
_RECORDS = (".jsonl", ".ndjson", ".ldjson")
_OTHERS = (".ldif", ".vcf", ".mbox", ".har")
_SQL = (".sql", ".dump", ".dmp", ".pgsql", ".psql", ".mysql", ".cql")
_DUMP_NAME = re.compile(r"(?i)(?<![a-z])(?:dump|backup|export|seed|fixture|snapshot)s?(?![a-z])")
_DUMP_HEADER = re.compile(r"(?i)(?:mysql|mariadb|database|sql) dump|PRAGMA foreign_keys=OFF")
_PERSONAL = re.compile(
    r"(?i)e?mail|phone|birth|address|ssn|(?:first|last|full).?name|passw|token|secret|api.?key"
    r"|card|salary|氏名|住所|電話"
)
_PEOPLE = re.compile(r"(?i)user|customer|account|member|patient|employee|people|person|\w@\w")
# Keys of lists that define columns, settings or rules, and are no data.
_DEFINITIONS = re.compile(
    r"(?i)\bname\b.*\b(?:type|value)\b|\btype\b.*\bname\b|Parameter|\bEffect\b"
)
_COLUMN_WORDS = re.compile(
    r"(?i)\b(?:id|key|url|text)\b|_|name|mail|code|date|type|title|descr|value|status|名|番号|住所"
)
_INSERT = re.compile(
    r"(?i)\b(?:INSERT|REPLACE)\s[^;']{0,2000}?\bVALUES?\s*+"
    r"((?:\((?:[^'();]|'(?:[^'\\]|\\.|'')*+'|\((?:[^'()]|'[^']*+'|\([^()]*+\))*+\))*+"
    r"(?:\)|[^;]*+)(?:\s|,|--[^\n]*+)*+)++"
    # Dialects differ on a backslash, so a row may seem to end early: then its line goes too.
    r"(?:(?<!\n)(?!;|ON\b|RETURNING\b|AS\b)[^\n]*+)?)",
    re.S,
)
_COPY = re.compile(r"(?ims)^COPY\s[^;]{0,4000}FROM\s+stdin[^;\n]*+;\r?\n(.*?)(?:^\\\.|\Z)")
_JSON_TOKEN = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)(\s*+:)?|-?\d[\d.eE+-]*+')
# A migration may hold this many rows of reference data, and a JSON file this many records.
_FEW_ROWS = 20


def is_data_file(path: str) -> bool:
    """Whether a file holds rows of data, going by its name."""
    name = path.lower().rpartition("/")[2]
    if name.endswith((*_TABLES, *_RECORDS, *_OTHERS, ".dump", ".dmp")):
        return True
    return name.endswith(_SQL) and bool(_DUMP_NAME.search(name))


def without_rows(text: str, path: str) -> str:
    """The file's text without its rows of data, if it has any. Line numbers hold."""
    name = path.lower()
    is_dump = text.startswith(("--", "/*", "PRAGMA")) and _DUMP_HEADER.search(text[:300])
    if is_dump or name.endswith(_SQL):
        return _sql(text, bool(is_dump or _DUMP_NAME.search(path)))
    if name.endswith(".json"):
        return _json(text, path)
    if name.endswith((".yml", ".yaml", ".xml")) and (
        _DUMP_NAME.search(path) or _PEOPLE.search(path)
    ):
        return _fixture(text)
    if _is_table_of_people(text):
        path = name = f"{name}.csv"
    if not is_data_file(path) or not text.strip():
        return text
    first, *rest = text.split("\n")
    if first.endswith(" not shown]") or (rest and rest[0].endswith(" not shown]")):
        return text if re.fullmatch(r"[^\[]*+\[\d+ rows? not shown]\n*", text) else _blank(text)
    if name.endswith(_RECORDS):
        keys = re.findall(r'"([A-Za-z_][\w -]{0,60})"\s*:', first[:20_000])
        return _blank(text, f"Keys: {', '.join(dict.fromkeys(keys))} " if keys else "")
    header = first.partition("\r")[0]
    if name.endswith(_TABLES) and _is_header(header, "".join(rest[:1])):
        return header + (f"\n{_blank(text.partition(chr(10))[2])}" if rest else "")
    return _blank(text)


def _is_table_of_people(text: str) -> bool:
    """Whether a file of any name starts like a table that has a column of personal data."""
    header, *rows = text[:4000].split("\n", 4)[:4]
    for separator in ",\t;|":
        if (columns := header.count(separator)) and re.fullmatch(
            r"[\w \ufeff\r\"',\t;|-]+", header
        ):
            filled = [row for row in rows if row.strip()]
            is_regular = len(filled) > 1 and all(row.count(separator) >= columns for row in filled)
            is_code = header.rstrip().endswith((";", ",")) or header.startswith(("|", "import "))
            if is_regular and not is_code and _PERSONAL.search(header):
                return True
    return False


def _blank(rows: str, lead: str = "") -> str:
    """A note of how many lines are not empty, and as many line ends as there were."""
    count = sum(1 for line in rows.split("\n") if line.strip())
    note = f"{lead}[{count} {'row' if count == 1 else 'rows'} not shown]" if count else ""
    return note + "\n" * rows.count("\n")


def _is_header(line: str, second: str) -> bool:
    """Whether a table's first line names columns, and so is unlike the line below it."""
    cells = [cell.strip("\ufeff \"'#") for cell in re.split(r"[,\t;|]", line)]
    if any(re.search(r"\d{3}|\w@\w", cell) or cell[:1].isdigit() for cell in cells):
        return False
    if {cell.strip('\r"') for cell in re.split(r"[,\t;|]", second)} & set(filter(None, cells)):
        return False
    return bool(_COLUMN_WORDS.search(line) or re.search(r"\d{3}|\w@\w|(?<!\w)\d", second))


def _sql(text: str, is_dump: bool) -> str:
    """A migration keeps a few rows of reference data, unless they are about people."""
    inserts = list(_INSERT.finditer(text))
    is_bulk = is_dump or sum(len(re.findall(r"\)\s*,\s*\(", i[1])) + 1 for i in inserts) > _FEW_ROWS

    def without_values(insert: re.Match[str]) -> str:
        head, rows = insert[0].removesuffix(insert[1]), insert[1].rstrip()
        is_personal = _PERSONAL.search(head) or _PEOPLE.search(head) or re.search(r"\w@\w", rows)
        if not is_bulk and not (is_personal and "'" in rows):
            return insert[0]
        return head + MASK + "\n" * rows.count("\n") + insert[1][len(rows) :]

    def without_lines(copy: re.Match[str]) -> str:
        if re.fullmatch(r"\[\d+ rows? not shown]\n*", copy[1]):
            return copy[0]
        return text[copy.start() : copy.start(1)] + _blank(copy[1]) + text[copy.end(1) : copy.end()]

    return _INSERT.sub(without_values, _COPY.sub(without_lines, text))


def _json(text: str, path: str) -> str:
    """Keys without values, if the file holds a list of records."""
    if not re.search(r"\[\s*+\{|\}\r?\n\{", text):
        return text
    lists: list[list[dict[str, Any]]] = []
    with suppress(ValueError, RecursionError):
        whole = text.lstrip("\ufeff")
        if re.search(r"\}\r?\n\{", whole):  # One record a line, as mongoexport writes them.
            whole = f"[{','.join(filter(str.strip, whole.split(chr(10))))}]"
        lists = list(_lists_of_records(json.loads(whole), 2))
    for records in lists:
        keys = " ".join(_keys(records[0]))
        if _DEFINITIONS.search(keys) and not _PERSONAL.search(keys):
            continue
        is_bulk = len(records) > _FEW_ROWS and (text.lstrip()[0] == "[" or _DUMP_NAME.search(path))
        if is_bulk or (len(records) > 1 and _PERSONAL.search(keys)):
            return _JSON_TOKEN.sub(lambda token: token[0] if token[2] else f'"{MASK}"', text)
    return text


def _keys(record: dict[str, Any]) -> Iterator[str]:
    for key, value in record.items():
        yield from value if key in ("fields", "attributes") and isinstance(value, dict) else [key]


def _lists_of_records(value: Any, depth: int) -> Iterator[list[dict[str, Any]]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        yield value
    elif isinstance(value, dict) and depth:
        for key, inner in value.items():
            if key not in ("authors", "contributors", "maintainers"):
                yield from _lists_of_records(inner, depth - 1)


def _fixture(text: str) -> str:
    """Keys without values, if a YAML or XML fixture or export repeats a personal field."""
    fields = re.findall(r"(?m)(?:^[ -]++|<)(\w++)[:>]", text)
    personal = [field for field in fields if _PERSONAL.fullmatch(field)]
    if len(personal) == len(set(personal)):
        return text
    text = re.sub(r"(?m)^([ -]++\w++: +)\S[^\r\n]*", rf"\1{MASK}", text)
    return re.sub(r">[^<>\n]++</", f">{MASK}</", text)
