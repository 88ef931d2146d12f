import io
import os
import subprocess
import sys
from importlib import metadata

import docx
import pytest
from packaging.requirements import Requirement

from scripts.action_requirements import LEFT_OUT, dependencies, name_of
from tests.conftest import ROOT
from tests.mock_endpoint import DRAFT, error, stream
from tests.mock_github import MockGitHub

# Stands in for `python -m venv` and for pip, whose arguments it notes.
PYTHON = """#!/bin/sh
case "$2" in
  venv) echo "$LD_LIBRARY_PATH" >"{folder}/libraries"
    mkdir -p venv/bin; cp "$0" venv/bin/python; cp "{folder}/blindspot" venv/bin ;;
  pip) echo "$@" >>"{folder}/pip"; [ -z "$PIP_FAILS" ] ;;
  *) exec "{python}" "$@" ;;
esac
"""
BLINDSPOT = """#!{python}
import sys
sys.modules.update(dict.fromkeys({absent}))
from blindspot.cli import main
sys.exit(main())
"""


class Binary(bytes):
    """The mock's archive takes text."""

    def encode(self):
        return self


def installed_by_the_action():
    waiting = [Requirement(one) for one in dependencies() if name_of(one) not in LEFT_OUT]
    found = set()
    while waiting:
        wanted = waiting.pop()
        if name_of(wanted.name) not in found:
            found.add(name_of(wanted.name))
            for one in map(Requirement, metadata.requires(wanted.name) or []):
                extras = ({"extra": extra} for extra in ("", *wanted.extras))
                if not one.marker or any(map(one.marker.evaluate, extras)):
                    waiting.append(one)
    return found


@pytest.fixture(scope="module")
def absent():
    """The modules that are installed here, but would not be on the runner."""
    kept = installed_by_the_action() | {"blindspot"}
    owners = metadata.packages_distributions()
    return [module for module, names in owners.items() if not kept & set(map(name_of, names))]


@pytest.fixture
def github(monkeypatch):
    with MockGitHub({"docs/adr/0001.md": DRAFT, "redis.conf": "maxmemory 0\n"}) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.origin)
        monkeypatch.setenv("GITHUB_TOKEN", "ghs_secret")
        yield server


@pytest.fixture
def action(github, endpoint, tmp_path, absent):
    for name, text in {"python": PYTHON, "blindspot": BLINDSPOT}.items():
        script = tmp_path / name
        script.write_text(text.format(folder=tmp_path, python=sys.executable, absent=absent))
        script.chmod(0o755)
    usual = {
        "PYTHON": str(tmp_path / "python"),
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_REPOSITORY": "acme/api",
        "PULL_REQUEST": "7",
        "INPUT_API_KEY": "k",
        "INPUT_BASE_URL": endpoint.url,
        "INPUT_MODEL": "mock",
    }

    def run(**variables):
        command = ["bash", ROOT / "scripts/action.sh"]
        subprocess.run(command, env=os.environ | usual | variables, check=True)
        return (tmp_path / "summary").read_text()

    return run


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"INPUT_API_KEY": "", "INPUT_BASE_URL": ""}, "No model key"),
        ({"INPUT_API_KEY": "", "SECRETS_WITHHELD": "true"}, "No model key"),
        ({"PIP_FAILS": "1"}, "could not be installed"),
        ({}, "was skipped"),
    ],
)
def test_the_action_never_fails_the_job(action, endpoint, variables, expected):
    endpoint.intercept = lambda request: error(401, "No")
    assert expected in action(**variables)


def test_pr_needs_nothing_that_is_left_out(action, github, endpoint, absent, tmp_path):
    word, data = docx.Document(), io.BytesIO()
    for block in DRAFT.replace("Keep sessions", "Hold logins").split("\n\n"):
        word.add_paragraph(block)
    word.save(data)
    github.files["docs/adr/0002.docx"] = Binary(data.getvalue())
    read = {"path": "redis.conf", "first_line": 1, "last_line": 1}
    endpoint.script["lookups"] = stream({"searches": ["maxmemory"], "reads": [read]})

    summary = action(INPUT_REPO="true")
    assert {"streamlit", "numpy", "pyarrow", "xllamacpp", "mcp"} <= set(absent)
    assert "> Blindspot:" not in summary and "⚠️" not in summary
    assert "Memory fills up" in github.body and "Hold logins" in github.body
    assert "maxmemory 0" in endpoint.asked("facts")[0].prompt

    first, second = (tmp_path / "pip").read_text().splitlines()
    assert first.endswith("requirements.txt") and second.endswith(f"--no-deps {ROOT}")
    asked = next(tmp_path.glob("blindspot.*/requirements.txt")).read_text().splitlines()
    assert {name_of(one) for one in set(dependencies()) - set(asked)} == LEFT_OUT


def test_the_check_runs_on_a_change_to_code_alone(action, github, endpoint):
    github.base = {"rules/redis.md": DRAFT}
    github.files = github.base | {"redis.conf": "maxmemory 0\n"}
    endpoint.intercept = lambda request: stream({"at_risk": []})
    assert "> Blindspot:" not in action(INPUT_CHECK="true", INPUT_LOG="rules")
    (call,) = endpoint.calls
    assert "maxmemory 0" in call.prompt and "single Redis instance" in call.prompt


def test_the_embedded_model_gets_the_whole_product(action, tmp_path):
    action(INPUT_BASE_URL="embedded", PIP_FAILS="1")
    assert (tmp_path / "pip").read_text().endswith(f"check {ROOT}\n")


def test_python_finds_its_library_wherever_it_is_installed(action, tmp_path):
    action(PIP_FAILS="1", LD_LIBRARY_PATH="/other")
    assert (tmp_path / "libraries").read_text() == f"{tmp_path.parent}/lib:/other\n"


def test_what_is_installed_stays_small():
    """A heavy new dependency fails here: leave it out, if `pr` can do without it."""
    files = (file.locate() for name in installed_by_the_action() for file in metadata.files(name))
    size = sum(file.stat().st_size for file in files if file.suffix != ".pyc" and file.exists())
    assert size < 120e6  # The Action's limit is 150 MB, with pip and Blindspot itself.
