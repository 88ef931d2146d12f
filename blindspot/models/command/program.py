"""Finding a command's program."""

import os
import re
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.paths import is_file, with_home
from blindspot.models.command.presets import PRESETS, Preset

WINDOWS = os.name == "nt"
_READ_BY_CMD = re.compile(r'[&|<>^%!"\r\n]')


def locate(client: Preset, arguments: list[str]) -> Path:
    """Returns the program's full path. Unlike `shutil.which`, it skips the current folder."""
    name = with_home(client.program)
    if os.path.dirname(name):  # noqa: PTH120  (Path drops a leading "./")
        places = [Path(name).absolute()]
    else:
        places = [Path(folder, name) for folder in os.get_exec_path() if Path(folder).is_absolute()]
    candidates = (f"{place}{ending}" for place in places for ending in _endings(name))
    found = next(filter(_runs, candidates), None)
    if not found and client.program in PRESETS:
        raise BlindspotError(
            Message(
                "{client} is not installed, or `{program}` is not on the PATH; "
                "install it with `{install}`, or choose another model.",
                client=client.label,
                program=client.program,
                install=client.install,
            )
        )
    if not found:
        raise BlindspotError(
            Message(
                "The command {client} is not installed, or is not executable; "
                "in BLINDSPOT_COMMAND or command, give its full path, or one of {presets}.",
                client=client.label,
                presets=", ".join(PRESETS),
            )
        )
    # Windows hands a shim, which is how npm installs a program, to cmd.exe.
    if WINDOWS and found.lower().endswith((".cmd", ".bat")):  # noqa: SIM102
        if any(map(_READ_BY_CMD.search, [found, *arguments])):
            raise BlindspotError(
                Message(
                    "{client} is a batch file, and Windows would read a sign in its path or "
                    'arguments (& | < > ^ % ! ") as a command; remove it, or name the real '
                    "program.",
                    client=client.label,
                )
            )
    return Path(found)


def _endings(name: str) -> list[str]:
    # npm also writes a shell script with no ending, which Windows cannot run.
    endings = [".exe", ".com", ".cmd", ".bat"]
    return endings if WINDOWS and Path(name).suffix.lower() not in endings else [""]


def _runs(path: str) -> bool:
    return is_file(path) and os.access(path, os.X_OK)
