import json
import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

from blindspot.cli import main
from blindspot.core import retry
from tests.browser import CHROMIUM, chromium, dashboard, new_page
from tests.mock_endpoint import DRAFT, MockEndpoint

ROOT = Path(__file__).parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"
KEY = "sk-test-0123456789abcdef"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, request):
    if not request.node.get_closest_marker("models"):  # No other test may lean on a download.
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name in list(os.environ):
        if name.startswith(("BLINDSPOT_", "OPENAI_", "GITHUB_", "BRAVE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BLINDSPOT_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.01)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def endpoint(monkeypatch):
    with MockEndpoint() as server:
        monkeypatch.setenv("BLINDSPOT_BASE_URL", server.url)
        monkeypatch.setenv("BLINDSPOT_MODEL", "mock")
        monkeypatch.setenv("BLINDSPOT_API_KEY", KEY)
        yield server


@pytest.fixture
def draft_file(tmp_path):
    path = tmp_path / "draft.md"
    path.write_text(DRAFT)
    return path


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return code, captured.out, captured.err

    return run


@pytest.fixture
def logged(caplog):
    caplog.set_level(logging.INFO, "blindspot")

    def events(name):
        lines = [json.loads(r.getMessage()) for r in caplog.records if r.name == "blindspot"]
        return [line for line in lines if line["event"] == name]

    return events


@pytest.fixture
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the corpus is not here")
    return CORPUS


def titles(findings):
    return [finding.title for finding in findings]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with MockEndpoint() as mock, chromium() as browser:
        variables = {"BLINDSPOT_BASE_URL": mock.url, "BLINDSPOT_MODEL": "mock"}
        home = tmp_path_factory.mktemp("home")
        with dashboard(BLINDSPOT_HOME=str(home), **variables) as url:
            yield mock, browser, url, home


@pytest.fixture
def visit(site, request):
    mock, browser, url, home = site
    (home / "history.db").unlink(missing_ok=True)
    (home / "settings.toml").unlink(missing_ok=True)
    mock.script, mock.calls = {}, []
    page = new_page(browser, 1280, 720)
    yield page, url, mock, DRAFT.replace("Keep sessions", request.node.name)
    page.close()


def pytest_collection_modifyitems(items):
    """Browser tests are the slowest, so they start first and both cores finish together."""
    items.sort(key=lambda item: not {"site", "unconfigured"} & set(item.fixturenames))
