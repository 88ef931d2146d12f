import ast
import graphlib
import json
import shutil
import subprocess
import sys

import pytest

import blindspot
from tests.conftest import ROOT
from tests.mock_endpoint import keep_all, point, stream

BELOW_SERVICE = {"core", "draft", "models", "evidence", "triage", "export"}
FRONT_END = BELOW_SERVICE | {"service"}
# What each part may import, as its docstring says.
ALLOWED = {
    "core": set(),
    "draft": {"core"},
    "models": {"core"},
    "evidence": {"core", "draft"},
    "triage": {"core", "draft", "evidence"},
    "pipeline": {"core", "draft", "models", "evidence", "triage"},
    "store": {"core", "draft", "triage"},
    "export": {"core", "draft", "triage"},
    "github": {"core", "draft", "triage", "export"},
    "service": BELOW_SERVICE | {"pipeline", "store", "github"},
    "examples": {"core", "draft", "triage"},
    "evaluation": FRONT_END | {"pipeline"},
    "ui": FRONT_END | {"examples"},
    "mcp": FRONT_END - {"models", "evidence"},
    "cli": FRONT_END | {"mcp", "evaluation"},
    "_api": FRONT_END,
    "__init__": {"core", "_api"},
    "__main__": {"cli"},
}


def imports():
    for path in (ROOT / "blindspot").rglob("*.py"):
        part = path.relative_to(ROOT / "blindspot").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((part, f"{prefix}{alias.name}".split(".")) for alias in node.names)


def test_imports_point_one_way():
    ours = {(part, name[1]) for part, name in imports() if name[0] == "blindspot"}
    assert [(part, other) for part, other in ours if other not in {part, *ALLOWED[part]}] == []


def test_no_private_name_is_imported_from_another_module():
    ours = (name for _, name in imports() if name[0] == "blindspot")
    assert [".".join(name) for name in ours if name[-1].startswith("_")] == []


def modules():
    """Each module's dotted name, with its syntax tree."""
    for path in (ROOT / "blindspot").rglob("*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        yield name, ast.parse(path.read_text())


def imported_by(name, tree, known):
    """Imports inside a function or under TYPE_CHECKING count too.

    A package that calls `import_module` counts as importing every module in it.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in known else node.module
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            yield from (other for other in known if other.startswith(f"{name}."))


def test_no_modules_import_each_other_in_a_circle():
    trees = dict(modules())
    graph = {name: set(imported_by(name, tree, trees)) for name, tree in trees.items()}
    assert "blindspot.pipeline.critics.premortem" in graph["blindspot.pipeline.critics"]
    graphlib.TopologicalSorter(graph).prepare()  # Its CycleError names the circle.


def is_boolean(node):
    """Whether an expression is plainly True or False."""
    if isinstance(node, ast.BoolOp):
        return any(map(is_boolean, node.values))
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) in ("bool", "any", "all", "isinstance")
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)


def test_nothing_is_multiplied_by_a_boolean():
    found = [
        f"{name}: {ast.unparse(node)}"
        for name, tree in modules()
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
        if is_boolean(node.left) or is_boolean(node.right)
    ]
    assert found == []


RUN_AND_LIST_MODULES = """
import contextlib, sys
from blindspot.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
for command in sys.argv[1:]:
    assert main(command.split()) == 0, command
print("Loaded:", *sys.modules)
"""


def test_commands_that_ask_no_model_load_no_pipeline(endpoint, cli, draft_file):
    cli("review", draft_file)
    commands = ["show draft.md", "decide draft.md 1 accept", "history", "risks", "inspect draft.md"]
    arguments = [sys.executable, "-c", RUN_AND_LIST_MODULES, *commands]
    printed = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    loaded = set(printed.rpartition("Loaded:")[2].split())
    assert "blindspot.cli.decide" in loaded
    assert not loaded & {"blindspot.pipeline", "blindspot.models", "openai", "httpx", "httpx2"}
    assert "detect_secrets" not in loaded


def test_the_pipeline_knows_no_kind_of_model():
    used = {name[2] for part, name in imports() if part == "pipeline" and name[1:2] == ["models"]}
    assert used == {"protocol", "choice", "replies"}


@pytest.mark.parametrize(("library", "owner"), [("streamlit", "ui"), ("mcp", "mcp")])
def test_a_front_ends_library_stays_inside_it(library, owner):
    assert {part for part, name in imports() if name[0] == library} == {owner}


def test_the_public_surface():
    names = {
        "BlindspotError",
        "Event",
        "Finding",
        "Report",
        "Settings",
        "areview",
        "gate",
        "review",
    }
    assert set(blindspot.__all__) == names <= set(vars(blindspot))


NEW_CRITIC = """
from blindspot.pipeline.critic import Point, PointLists, PointParser, ask_critic

class Objections(PointLists):
    findings: list[Point]

async def critique(run):
    parser = PointParser("legal", Point, 3, lambda name, point: {"category": "external"})
    return await ask_critic(run, run.question("legal", Objections, 0.5), parser)
"""


def test_a_new_critic_needs_only_its_file_its_prompt_and_one_list(endpoint, draft_file, tmp_path):
    for folder in ("blindspot", "prompts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "blindspot/pipeline/critics/legal.py").write_text(NEW_CRITIC)
    (tmp_path / "prompts/legal.md").write_text("List what a regulator would object to.")
    names = tmp_path / "blindspot/core/report.py"
    start = "CriticName = Literal["
    names.write_text(names.read_text().replace(start, f'{start}"legal", '))
    objection = point("The regulator objects", "Personal data is kept for ever.")
    endpoint.script = {"plain": stream({"findings": [objection]}), "judge": stream(keep_all)}

    command = [sys.executable, "-m", "blindspot", "review", draft_file, "--format", "json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (objection["title"], ["legal"]) in [
        (f["title"], f["sources"]) for f in report["findings"]
    ]
