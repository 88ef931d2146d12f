"""How well `blindspot check` tells breaches from near misses and ordinary commits.

    python -m benchmarks.changes CASES.json CLONES [--ordinary OWNER/REPO] [--output FOLDER]

CASES.json is a list. Each case has a `name`, a `repo`, its `log` folder, a `commit` that breaches
the decision at `path`, and a `control` commit that does not. CLONES holds each repository, bare or
not, as OWNER/REPO. Each commit is compared with its first parent, with the configured model.

Every finished report is kept in the output folder, so a second run does only what is missing.
"""

import argparse
import asyncio
import json
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from blindspot.core.check import CheckReport
from blindspot.core.settings import Settings, load_settings
from blindspot.service import checks

ORDINARY_COMMITS = 30


@dataclass(frozen=True)
class Trial:
    kind: str
    name: str
    clone: Path
    log: str
    commit: str
    decision: str = ""


def git(folder: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True)


def trials(cases: list[dict[str, str]], clones: Path, ordinary: str, scratch: Path) -> list[Trial]:
    """The ordinary commits are the newest on the default branch's first-parent line."""
    for repo in {case["repo"] for case in cases}:
        git(scratch, "clone", "-q", "--shared", "--no-checkout", str(clones / repo), repo)
    found = [
        Trial(kind, case["name"], scratch / case["repo"], case["log"], case[key], case["path"])
        for kind, key in (("breach", "commit"), ("control", "control"))
        for case in cases
    ]
    if ordinary:
        clone = scratch / ordinary
        log = next(case["log"] for case in cases if case["repo"] == ordinary)
        commits = git(clone, "rev-list", "--first-parent", f"-{ORDINARY_COMMITS}", "HEAD").split()
        found += [Trial("ordinary", commit[:10], clone, log, commit) for commit in commits]
    return found


async def report_of(
    trial: Trial, settings: Settings, output: Path, preparing: asyncio.Lock
) -> CheckReport:
    file = output / f"{trial.kind}-{trial.name}.json"
    if file.exists():
        return CheckReport.model_validate_json(file.read_bytes())
    span = f"{trial.commit}^..{trial.commit}"
    async with preparing:
        job = await asyncio.to_thread(checks.prepare, settings, trial.clone, span, Path(trial.log))
    report = await checks.check(job)
    if not report.errors:
        file.write_text(report.model_dump_json(indent=2), "utf-8")
    return report


async def measure(found: list[Trial], settings: Settings, output: Path) -> None:
    preparing = asyncio.Lock()
    reports = await asyncio.gather(
        *(report_of(trial, settings, output, preparing) for trial in found)
    )
    flagged, calls = Counter[str](), Counter[int]()
    for trial, report in zip(found, reports, strict=True):
        named = [breach.decision for breach in report.breaches]
        if trial.decision in named or (named and trial.kind != "breach"):
            flagged[trial.kind] += 1
        calls[report.calls] += 1
        print(f"{trial.kind:8} {trial.name:44} {report.status:8} {report.calls} calls", *named)
    for kind, total in Counter(trial.kind for trial in found).items():
        print(f"{kind}: {flagged[kind]} of {total} flagged")
    print("Changes by their number of calls:", dict(sorted(calls.items())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--ordinary", default="", metavar="OWNER/REPO")
    parser.add_argument("--output", type=Path, default=Path("blindspot-changes"))
    parser.add_argument("--timeout", type=float, metavar="SECONDS")
    options = parser.parse_args()
    settings = load_settings(Settings(timeout=options.timeout))
    options.output.mkdir(parents=True, exist_ok=True)
    cases = json.loads(options.cases.read_text("utf-8"))
    with tempfile.TemporaryDirectory() as scratch:
        found = trials(cases, options.clones.resolve(), options.ordinary, Path(scratch))
        asyncio.run(measure(found, settings, options.output))


if __name__ == "__main__":
    main()
