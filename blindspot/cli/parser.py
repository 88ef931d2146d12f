"""Every command's arguments. They stand apart from the commands, so that --help loads none."""

import argparse
from datetime import date
from pathlib import Path

from blindspot.export.formats import FORMATS

_LOG_HELP = "the folder of decisions; default: .adr-dir and the usual folders"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="blindspot",
        description="Read a draft technical decision and list what its author missed.",
    )
    commands = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    ui = command("ui", "open the dashboard")
    ui.add_argument("--port", type=int, metavar="N", help="default: 8501, or the next free one")

    review = command("review", "review drafts and print the report")
    review.add_argument(
        "drafts", nargs="*", metavar="DRAFT", help="a file, a folder, or - for stdin"
    )
    review.add_argument("--format", choices=FORMATS, default="markdown")
    review.add_argument("--key", metavar="NAME", help="the document that this is a revision of")
    _add_review_options(review)

    show = command("show", "print a draft's stored review; no model is called")
    decide = command("decide", "accept, dismiss, close or reopen a finding of a stored review")
    brief = command("brief", "print one page that compares a reviewed draft's options; one call")
    for stored in (show, decide, brief):
        stored.add_argument("draft", metavar="DRAFT", help="a file, or - for stdin")
        stored.add_argument("--key", metavar="NAME", help="the document, if not found by its text")
    show.add_argument("--format", choices=FORMATS, default="markdown")
    brief.add_argument("--format", choices=["markdown", "html"], default="markdown")
    _add_call_options(brief)
    _add_asking_options(brief)
    decide.add_argument("number", metavar="NUMBER", type=int, help="as the report shows it")
    decide.add_argument("decision", choices=["accept", "dismiss", "fixed", "reopen", "undo"])
    decide.add_argument("--reason", metavar="TEXT", default="")

    decide.add_argument("--owner", metavar="ROLE", help="who watches an accepted risk")
    decide.add_argument("--look-again", metavar="YYYY-MM-DD", type=date.fromisoformat)
    decide.add_argument("--warning-sign", metavar="TEXT", help="how it would first show")

    check = command(
        "check", "check a change against the decisions that stand; sends it to the model"
    )
    check.add_argument(
        "span",
        nargs="?",
        default="",
        metavar="BASE[..HEAD]",
        help="default: the work tree, against its merge base with the default branch",
    )
    check.add_argument("--format", choices=["markdown", "json", "sarif"], default="markdown")
    _add_log_option(check)

    audit = command("audit", "say which decisions are still true; sends code to the model")
    audit.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help=_LOG_HELP)
    audit.add_argument("--format", choices=["markdown", "json", "html"], default="markdown")
    _add_log_option(audit)
    for of_log in (check, audit):
        _add_call_options(of_log)
        _add_asking_options(of_log)

    risks = command("risks", "list accepted risks across decisions, what is due first")
    risks.add_argument(
        "folder", nargs="?", metavar="FOLDER", help="default: the history, and this repository"
    )
    risks.add_argument("--due", action="store_true", help="only those to look at again by today")
    risks.add_argument("--format", choices=["markdown", "json", "csv"], default="markdown")

    inspect = command("inspect", "show how a draft is read, as JSON; no model is called")
    inspect.add_argument("draft", metavar="DRAFT", help="a file, or - for stdin")

    history = command("history", "list stored reviews")
    history.add_argument("--format", choices=["table", "json"], default="table")

    pr = command("pr", "review the drafts that a pull request changes, and update its report")
    pr.add_argument("repository", metavar="OWNER/REPO")
    pr.add_argument("number", metavar="NUMBER", type=int)
    pr.add_argument("--comment", action="store_true", help="start the report in a comment")
    pr.add_argument("--dry-run", action="store_true", help="print the report and change nothing")
    pr.add_argument("--glob", metavar="PATTERN", help="default: the usual ADR and RFC folders")
    pr.add_argument(
        "--check",
        action="store_true",
        help="also check the change against the decisions that stand; sends code to the model",
    )
    _add_log_option(pr)
    _add_review_options(pr)

    importing = command("import", "take a pull request's report and triage in; no model is called")
    importing.add_argument("drafts", nargs="*", metavar="DRAFT", help="your copies of its drafts")
    source = importing.add_mutually_exclusive_group(required=True)
    source.add_argument("--pr", nargs=2, metavar=("OWNER/REPO", "NUMBER"))
    source.add_argument("--report", metavar="FILE", help="a pasted report; - for stdin")

    evaluate = command("eval", "measure the findings on cases with known blind spots")
    evaluate.add_argument("cases", nargs="+", metavar="CASES", help="folders that hold cases")
    evaluate.add_argument("--grader", metavar="MODEL", help="match by meaning, not by word stems")
    evaluate.add_argument(
        "--without",
        action="append",
        choices=["plain", "worded"],
        default=[],
        help="leave out a baseline prompt",
    )
    evaluate.add_argument(
        "--output", metavar="FILE", default="blindspot-eval.json", help="default: %(default)s"
    )
    evaluate.add_argument(
        "--clones", metavar="FOLDER", default=".", help="holds each case's repository as OWNER/REPO"
    )
    _add_review_options(evaluate)

    mcp = command("mcp", "serve coding agents over the Model Context Protocol, on stdin and stdout")
    mcp.add_argument(
        "folder", nargs="?", default=".", metavar="FOLDER", help="all that it may read; default: ."
    )
    mcp.add_argument(
        "--repo", action="store_true", help="check drafts against FOLDER; sends code to the model"
    )
    _add_model_options(mcp)

    command("doctor", "show which model will be used, and whether it answers")
    return parser


def _add_log_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--log", type=Path, metavar="FOLDER", help=_LOG_HELP)


def _add_call_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options of any command that calls a model."""
    add = parser.add_argument
    add("--model", metavar="NAME", help="the model to ask")
    add("--timeout", type=float, metavar="SECONDS", help="the deadline of each call")
    add("--verbose", action="store_true", help="log every event to stderr, as JSON lines")


def _add_asking_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that say how a question is asked."""
    add = parser.add_argument
    add("--fresh", action="store_true", default=None, help="ask again, ignoring the cache")
    add("--reasoning-effort", metavar="LEVEL", help="how hard a model thinks, such as low or high")


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that a review takes from the command line and from `mcp` alike."""
    _add_call_options(parser)
    add = parser.add_argument
    add("--seed", type=int, metavar="N", help="decides which three perspectives are drawn")
    add("--adjacent", action=argparse.BooleanOptionalAction, help="also look for precedents")


def _add_review_options(parser: argparse.ArgumentParser) -> None:
    _add_model_options(parser)
    _add_asking_options(parser)
    add = parser.add_argument
    add("--precedents", metavar="FOLDER", help="your own past decisions and post-mortems")
    add(
        "--repo",
        nargs="?",
        const=True,
        metavar="FOLDER",
        help="check the draft against this repository, by default its own; sends code to the model",
    )
    add(
        "--no-repo",
        dest="repo",
        action="store_const",
        const=False,
        help="leave the Fact-checker off",
    )
