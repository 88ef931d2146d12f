import ast
import re

from blindspot.core.constitution import constitution
from blindspot.core.words import HELP, LABELS, STATUS_NOTES, japanese
from tests.conftest import ROOT


def phrases():
    yield from (*LABELS.values(), *HELP.values(), *STATUS_NOTES.values())
    for lens in constitution().values():
        yield from (lens.name, lens.question)
    for path in (ROOT / "blindspot").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("t", "self")
            if is_call and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value
    for path in (ROOT / "blindspot").rglob("*.jinja"):
        yield from (text for _, text in re.findall(r"""\bt\((["'])(.+?)\1""", path.read_text()))


def test_every_phrase_has_japanese_with_the_same_placeholders():
    assert sorted(set(phrases()) - japanese().keys()) == []
    for english, translated in japanese().items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", translated))


def test_no_translation_is_left_over():
    files = [*(ROOT / "blindspot").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    nodes = (node for path in files for node in ast.walk(ast.parse(path.read_text())))
    literals = {node.value for node in nodes if isinstance(node, ast.Constant)}
    assert sorted(japanese().keys() - literals - set(phrases())) == []
