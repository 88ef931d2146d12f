"""Private. The `blindspot` command: it runs one subcommand, and turns errors into exit codes.

parser.py declares the arguments. A command is the file of its name, whose `run` calls the service
and prints. It reaches pipeline and store only through the service.
"""

import argparse
import errno
import glob
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from blindspot.cli.parser import build_parser
from blindspot.core import log
from blindspot.core.errors import BlindspotError
from blindspot.core.text import one_line


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    options = build_parser().parse_args(arguments)
    if sys.platform == "win32":
        _expand_wildcards(options)
    log.logger.setLevel(logging.INFO if getattr(options, "verbose", False) else logging.WARNING)
    # Python's handler of last resort follows sys.stderr, so log lines print above a progress bar.
    if logging.lastResort:
        logging.lastResort.setLevel(logging.INFO)
    try:
        command = importlib.import_module(f"blindspot.cli.{options.subcommand}")
        code = int(command.run(options))
        sys.stdout.flush()
        return code
    except BlindspotError as error:
        print(f"blindspot: {one_line(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("blindspot: cancelled. What had finished is kept for the next run.", file=sys.stderr)
        return 130
    except OSError as error:
        # Python would otherwise try the write again as it exits.
        with suppress(OSError, ValueError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Windows reports a closed pipe as an invalid argument.
        closed = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
        if closed or isinstance(error, BrokenPipeError):
            return 0
        place = error.filename or "The output"
        print(
            f"blindspot: {place} could not be used ({error.strerror}); check the disk.",
            file=sys.stderr,
        )
        return 2


def _expand_wildcards(options: argparse.Namespace) -> None:
    """Expands * and ? in paths, which Windows shells do not. Brackets are ordinary there."""
    for name in {"drafts", "cases"} & vars(options).keys():
        paths = []
        for given in getattr(options, name):
            found = glob.glob(given.replace("[", "[[]")) if {"*", "?"} & {*given} else []  # noqa: PTH207
            paths += sorted(found) or [given]
        setattr(options, name, paths)
