"""Making a report fit to pass on: no folder of this machine, and warnings in its language."""

import re
from collections.abc import Callable
from pathlib import Path

from blindspot.core.messages import translated, with_values_changed
from blindspot.core.paths import path_in_repository, with_home
from blindspot.core.report import Report

# An absolute path, up to its last name. What follows a host's name is part of an address.
_FOLDERS = re.compile(r"""(?<![^\s'"`(\[=“])(?:~?/|[A-Za-z]:[/\\]|\\\\)(?:[^\s/\\'"]+[/\\]+)+""")


def without_local_paths(report: Report) -> Report:
    """The report with the folders cut from each path in its warnings, errors and model names."""
    report = _with_messages(report, lambda text: with_values_changed(text, without_folders))
    nodes = {
        name: node.but(model=without_folders(node.model)) for name, node in report.nodes.items()
    }
    # A key can be a file's full path: it may be named so, and older folder runs made such keys.
    key = path_in_repository(report.key) if Path(report.key).is_absolute() else report.key
    return report.but(key=key, nodes=nodes)


def without_folders(text: str) -> str:
    """The text with each absolute path cut down to its file's name."""
    home = with_home("~")
    if " " in home:  # The pattern would stop at the space, inside the user's name.
        text = text.replace(home.replace("\\", "\\\\"), "/~").replace(home, "/~")
    return _FOLDERS.sub("…/", text)


def in_own_language(report: Report) -> Report:
    """Returns the report with its warnings, errors and notes in the language of its findings."""
    return _with_messages(report, lambda text: translated(text, report.language))


def _with_messages(report: Report, change: Callable[[str], str]) -> Report:
    """Returns the report with `change` applied to each warning, node error and note."""
    nodes = {
        name: node.but(error=node.error and change(node.error), notes=list(map(change, node.notes)))
        for name, node in report.nodes.items()
    }
    return report.but(nodes=nodes, warnings=list(map(change, report.warnings)))
