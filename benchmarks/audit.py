"""How well `blindspot audit` tells the decisions that have drifted from those that hold.

    python -m benchmarks.audit CASES.json CLONES [--output FOLDER] [--at-once N]

CASES.json has a `repo`, a `commit`, its `log` folder, and `decisions`, each with a `path`, a
`verdict` and `conflicts_with`. Only the verdicts `drifted` and `holds` are scored. CLONES holds the
repository, bare or not, as OWNER/REPO. The configured model is asked.

The checkout and the report are kept in the output folder, and verdicts in the cache, so a second
run does only what is missing.
"""

import argparse
import asyncio
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Any

from blindspot.core.audit import AuditReport
from blindspot.core.settings import load_settings
from blindspot.export.audit import FORMATS
from blindspot.service import audits
from blindspot.service.decision_logs import open_log


def check_out(clone: Path, commit: str, folder: Path) -> None:
    if not folder.exists():
        subprocess.run(["git", "clone", "-q", "--shared", "-n", clone, folder], check=True)
    subprocess.run(["git", "checkout", "-q", "--detach", commit], cwd=folder, check=True)


def names(paths: list[str]) -> set[str]:
    return {PurePosixPath(path).name for path in paths}


def score(report: AuditReport, labels: list[dict[str, Any]]) -> None:
    rows = {PurePosixPath(row.path).name: row for row in report.decisions}
    verdicts: dict[str, Counter[str]] = {}
    conflicts: Counter[str] = Counter()
    for label in labels:
        row = rows[PurePosixPath(label["path"]).name]
        verdicts.setdefault(label["verdict"], Counter())[row.verdict] += 1
        if label["verdict"] in ("drifted", "holds") and row.verdict != label["verdict"]:
            print(f"{row.path}: labelled {label['verdict']}, called {row.verdict}. {row.why}")
        named, labelled = names(row.conflicts_with), names(label["conflicts_with"])
        conflicts.update(named=len(named), labelled=len(labelled), both=len(named & labelled))
    for verdict, called in verdicts.items():
        print(f"Labelled {verdict} ({called.total()}), called: {dict(called)}")
    print(f"Later decisions that contradict: {dict(conflicts)}")
    print(f"Status: {report.status}. Calls in this run: {report.calls}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--output", type=Path, default=Path("audit-results"))
    parser.add_argument("--at-once", type=int, default=4)
    options = parser.parse_args()
    cases = json.loads(options.cases.read_text("utf-8"))
    folder = options.output / PurePosixPath(cases["repo"]).name
    check_out(options.clones / cases["repo"], cases["commit"], folder)
    opened = open_log(Path(cases["log"]), folder)
    auditing = audits.audit(
        opened,
        audits.plan_audit(opened, load_settings()),
        on_verdict=lambda row, done, total: print(f"[{done}/{total}] {row.path}", file=sys.stderr),
        at_once=options.at_once,
    )
    report = asyncio.run(auditing)
    for kind, render in FORMATS.items():
        (options.output / f"report.{kind}").write_text(render(report), "utf-8")
    score(report, cases["decisions"])


if __name__ == "__main__":
    main()
