"""Removing the transcripts of a client that cannot be told to keep none."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

# The working folders that process.py makes.
_OUR_FOLDER = re.compile(r"[/\\]blindspot-\w{8}[/\\]blindspot-review$")


def remove_transcripts(markers: str, home_variable: str) -> None:
    """Deletes the client's folder for each of our calls that is over, and no other.

    `markers` matches, under the client's home, the file in each such folder that names the working
    folder that it is for. So what a killed Blindspot left is found by the next call.
    """
    home = Path(os.environ.get(home_variable) or Path.home())
    for marker in list(home.glob(markers)):
        with suppress(OSError, ValueError):
            folder = marker.read_text("utf-8").strip()
            if _OUR_FOLDER.search(folder) and not Path(folder).exists():
                shutil.rmtree(marker.parent)
