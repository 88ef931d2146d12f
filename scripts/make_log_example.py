"""Remake the log example's audit and check from its replies: python -m scripts.make_log_example

Its replies.json holds a large model's unedited replies, by a hash of the request. After a change to
a prompt or to the example, pass --ask URL MODEL to have that endpoint write the missing ones.
"""

import asyncio
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from blindspot.core.report import Usage
from blindspot.core.settings import Settings
from blindspot.examples.bike_hire import FOLDER, REPOSITORY
from blindspot.examples.library import MODEL
from blindspot.service import audits, checks
from blindspot.service.decision_logs import open_log
from scripts.stored_replies import asker_from_arguments, replaying, save_replies
from tests.mock_endpoint import MockEndpoint

REPLIES = FOLDER / "replies.json"


def committed_copy(target, changed=False):
    """The example as a git repository, always at one commit, with or without its change."""
    shutil.copytree(REPOSITORY, target)
    who = {"NAME": "Spoke", "EMAIL": "team@spoke.example", "DATE": "2026-09-01T00:00:00Z"}
    variables = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for command in ("init -q -b main", "add .", "commit -q -m Start"):
        subprocess.run(
            ["git", *command.split()], cwd=target, env=os.environ | variables, check=True
        )
    if changed:
        shutil.copytree(FOLDER / "change", target, dirs_exist_ok=True)
    return target


def remake(ask=None):
    """Gives the audit, the check, and the replies that they used."""
    reply, used = replaying(REPLIES, ask)
    with MockEndpoint() as server, tempfile.TemporaryDirectory() as scratch:
        server.intercept = reply
        patience = {"timeout": 9000, "run_timeout": 90000}
        settings = Settings(base_url=server.url, model=MODEL, fresh=True, **patience)
        opened = open_log(start=committed_copy(Path(scratch, "main", "spoke")))
        audit = asyncio.run(audits.audit(opened, audits.plan_audit(opened, settings)))
        branch = committed_copy(Path(scratch, "branch", "spoke"), changed=True)
        check = asyncio.run(checks.check(checks.prepare(settings, branch)))
    for report in (audit, check):
        if report.status != "complete" or report.warnings:
            raise SystemExit(report.model_dump_json(indent=1))
    # Without what belongs to this run of the script: its day and its tokens.
    rows = [row.but(audited_on=None) for row in audit.decisions]
    return audit.but(decisions=rows, usage=Usage()), check.but(usage=Usage()), used


def main():
    ask = asker_from_arguments(__doc__)
    with tempfile.TemporaryDirectory() as home:
        os.environ["BLINDSPOT_HOME"] = home
        audit, check, used = remake(ask)
    save_replies(REPLIES, used)
    for name, report in (("audit", audit), ("check", check)):
        (FOLDER / f"{name}.json").write_text(report.model_dump_json(indent=1) + "\n", "utf-8")
    print(f"audit: {audit.counts}; check: {len(check.breaches)} breaches")


if __name__ == "__main__":
    main()
