"""Keeping the folders of its author's machine out of a report that is passed on."""

import os
import re
from pathlib import Path

from blindspot.core.messages import with_values_changed
from blindspot.core.paths import path_in_repository
from blindspot.core.report import Report, with_messages

# An absolute path, up to its last name. What follows a host's name is part of an address.
_FOLDERS = re.compile(r"""(?<![^\s'"`(\[=“])(?:~?/|[A-Za-z]:[/\\]|\\\\)(?:[^\s/\\'"]+[/\\]+)+""")


def without_local_paths(report: Report) -> Report:
    """A system's error may name a file, and a model may be named by one. The file's name stays."""
    report = with_messages(report, lambda text: with_values_changed(text, without_folders))
    nodes = {
        name: node.but(model=without_folders(node.model)) for name, node in report.nodes.items()
    }
    # A key can be a file's full path: it may be named so, and older folder runs made such keys.
    key = path_in_repository(report.key) if Path(report.key).is_absolute() else report.key
    return report.but(key=key, nodes=nodes)


def without_folders(text: str) -> str:
    home = os.path.expanduser("~")  # noqa: PTH111  (Path.home raises if there is none)
    if " " in home:  # The pattern would stop at the space, inside the user's name.
        text = text.replace(home.replace("\\", "\\\\"), "/~").replace(home, "/~")
    return _FOLDERS.sub("…/", text)
