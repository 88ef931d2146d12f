"""Faults of other platforms, as far as they can be simulated on this one."""

import errno
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

import blindspot.cli
from blindspot.cli import history, ui
from blindspot.core.errors import BlindspotError
from blindspot.evidence.repository.git import run_git
from blindspot.models.embedded import weights
from blindspot.models.embedded.catalogue import MODELS
from scripts.action_requirements import dependencies


def as_on_windows(monkeypatch, module):
    monkeypatch.setattr(module, "sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))


def refuse(error):
    def call(*arguments):
        raise error

    return call


@pytest.mark.parametrize(
    ("system", "machine", "missing"),
    [
        ("win32", "ARM64", {"starlette", "streamlit", "xllamacpp"}),
        ("win32", "AMD64", set()),
        ("darwin", "arm64", set()),
        ("linux", "aarch64", set()),
    ],
)
def test_only_what_has_no_wheel_is_left_out(system, machine, missing):
    there = {"sys_platform": system, "platform_machine": machine}
    marked = [one for one in map(Requirement, dependencies()) if one.marker]
    assert {one.name for one in marked if not one.marker.evaluate(there)} == missing


def test_a_missing_package_is_named_before_any_download(cli, draft_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    monkeypatch.setitem(sys.modules, "streamlit", None)
    code, _, said = cli("review", draft_file)
    assert code == 2 and "needs xllamacpp" in said
    code, *said = cli("doctor")
    assert code and "needs xllamacpp" in "".join(said)
    code, _, said = cli("ui")
    assert code == 2 and "needs Streamlit" in said


def test_weights_need_no_link(tmp_path, monkeypatch):
    ready, model = tmp_path / "重み.gguf", MODELS[0]
    monkeypatch.setattr(weights, "weights_folder", lambda: tmp_path / "models")
    monkeypatch.setattr(weights, "_choose_files", lambda model: ("", []))
    monkeypatch.setattr(weights, "_download", lambda *_: ready.touch() or ready)
    monkeypatch.setattr(Path, "symlink_to", refuse(OSError("A required privilege is not held")))
    assert weights.obtain_weights(model, print) == ready
    assert weights.is_on_disk(model) and not weights.was_converted(model)
    ready.unlink()
    assert not weights.is_on_disk(model)


def test_the_dashboard_is_waited_for_on_windows(cli, monkeypatch):
    as_on_windows(monkeypatch, ui)
    monkeypatch.setattr(subprocess, "call", lambda command: 7)
    assert cli("ui")[0] == 7
    monkeypatch.setattr(subprocess, "call", refuse(KeyboardInterrupt()))
    assert cli("ui")[0] == 0


def test_wildcards_are_expanded_on_windows(cli, endpoint, draft_file, monkeypatch):
    as_on_windows(monkeypatch, blindspot.cli)
    draft_file.rename("[new] draft.md")
    code, report, _ = cli("review", "[new]*.md", "--format", "json")
    assert code == 0 and json.loads(report)
    assert "none*.md cannot be read" in cli("review", "none*.md")[2]


def test_a_closed_pipe_is_no_fault_on_windows(cli, monkeypatch):
    as_on_windows(monkeypatch, blindspot.cli)
    monkeypatch.setattr(history, "run", refuse(OSError(errno.EINVAL, "Invalid argument")))
    assert cli("history") == (0, "", "")


def test_git_is_never_taken_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "git").touch(0o755)
    monkeypatch.setenv("PATH", ".")
    with pytest.raises(BlindspotError, match="needs git"):
        run_git(tmp_path, "version")
