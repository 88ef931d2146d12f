"""A check's own time, with 500 decisions and 50,000 files: python -m benchmarks.check_speed

The model is a mock on loopback that answers at once. Starting Python is timed apart.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.repository import timed
from blindspot.core.settings import Settings
from blindspot.service import checks
from tests.mock_endpoint import DRAFT, MockEndpoint, stream

BACKGROUND = "Service {0} calls its neighbours over HTTP, and each call may fail or be slow. " * 4


def source(number, lines=60):
    return "".join(f"value_{line} = call(name_{number}, {line})\n" for line in range(lines))


def fill(folder):
    """Decisions of about 3,000 characters, and files of 60 lines."""
    for number in range(49_500):
        file = folder / f"part{number % 20}/module{number % 1000}/file{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source(number % 100))
    (folder / "docs/adr").mkdir(parents=True)
    for number in range(500):
        more = "".join(f"\n{BACKGROUND.format(f'{number}-{n}')}\n" for n in range(8))
        (folder / f"docs/adr/{number:04}-sessions.md").write_text(DRAFT + more)
    who = "-c", "user.name=B", "-c", "user.email=b@example.com"
    for command in (["init", "-qb", "main"], ["add", "."], [*who, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=folder, check=True)


def report(name, action, times=3):
    runs = []
    for _ in range(times):
        with timed(runs):
            action()
    clock, processor = map(median, zip(*runs, strict=True))
    print(f"{name}: {clock:.2f} s, and {processor:.2f} s of processor time", flush=True)


def measure(folder, endpoint):
    settings = Settings(base_url=endpoint.url, model="mock", api_key="none", fresh=True)

    def check():
        done = asyncio.run(checks.check(checks.prepare(settings, folder)))
        assert (done.status, done.decisions) == ("complete", 500) and done.calls

    imports = [sys.executable, "-c", "import blindspot.cli.check, openai"]
    report("Starting Python", lambda: subprocess.run(imports, check=True))
    (folder / "new0.py").write_text(source(0, 100))
    report("The first check of this log, 100 lines", check, times=1)
    for files in (1, 10, 50, 100, 200):
        for number in range(files):
            (folder / f"new{number}.py").write_text(source(number, 100))
        report(f"{files * 100:,} changed lines", check)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, MockEndpoint() as mock:
        os.environ["BLINDSPOT_HOME"] = f"{name}/home"
        mock.intercept = lambda request: stream({"at_risk": []})
        fill(repository := Path(name, "repository").resolve())
        measure(repository, mock)
