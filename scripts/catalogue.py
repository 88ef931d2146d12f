"""Brings blindspot/core/ja.po in step with the source. `make catalogue` runs it.

It adds each new id with an empty translation, drops those that are no longer used, and prints
what is left to translate. Entries are sorted and carry no line numbers, so that branches merge.
"""

import ast
import functools
import tomllib
from collections.abc import Iterator
from pathlib import Path

import jinja2
import polib
from jinja2.ext import extract_from_ast

ROOT = Path(__file__).parent.parent
CATALOGUE = ROOT / "blindspot/core/ja.po"
# Calls whose first argument is an id. `self` is how the methods of `Words` translate.
FUNCTIONS = ("t", "self", "Message")
# Data files, and the keys in them whose values are ids.
DATA = {
    "prompts/constitution.toml": ("name", "question"),
    "blindspot/models/command/presets.toml": ("login",),
}


@functools.cache
def calls() -> list[tuple[Path, ast.Call]]:
    """Returns each call of one of the FUNCTIONS in the Python source, with its file."""
    return [
        (path, node)
        for path in ROOT.glob("blindspot/**/*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and _name(node.func) in FUNCTIONS
    ]


def _name(function: ast.expr) -> str:
    return function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")


def ids() -> set[str]:
    """Returns every id in the Python source, the Jinja templates and the data files."""
    found = {call.args[0].value for _, call in calls() if isinstance(call.args[0], ast.Constant)}
    for path in ROOT.glob("blindspot/**/*.jinja"):
        template = jinja2.Environment().parse(path.read_text("utf-8"))
        for _, _, strings in extract_from_ast(template, FUNCTIONS, babel_style=False):
            found.add(strings[0])
    for name, keys in DATA.items():
        found.update(_values(tomllib.loads((ROOT / name).read_text("utf-8")), keys))
    return found


def _values(data: object, keys: tuple[str, ...]) -> Iterator[str]:
    """Yields the values of those keys, at any depth."""
    if isinstance(data, dict):
        yield from (data[key] for key in keys if data.get(key))
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _values(item, keys)


def updated() -> polib.POFile:
    """Returns the catalogue as it should be, with the translations that it already has."""
    catalogue = polib.pofile(CATALOGUE.read_text("utf-8"), wrapwidth=0)
    known = {entry.msgid: entry for entry in catalogue}
    catalogue[:] = [known.get(msgid, polib.POEntry(msgid=msgid)) for msgid in sorted(ids())]
    return catalogue


if __name__ == "__main__":
    catalogue = updated()
    CATALOGUE.write_text(str(catalogue), "utf-8", newline="\n")
    for entry in catalogue.untranslated_entries():
        print(f"Translate in {CATALOGUE.relative_to(ROOT)}: {entry.msgid}")
