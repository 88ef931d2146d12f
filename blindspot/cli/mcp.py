"""`blindspot mcp`."""

import importlib.util
import os
import shlex
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from blindspot.core.errors import BlindspotError
from blindspot.core.paths import SHIPPED, with_home
from blindspot.core.settings import parse_settings
from blindspot.mcp.folder import Folder


def run(options: Namespace) -> int:
    if not (importlib.util.find_spec("mcp") and importlib.util.find_spec("mcp.server.mcpserver")):
        project = SHIPPED if (SHIPPED / "pyproject.toml").is_file() else "PATH/TO/blindspot"
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        install = join([sys.executable, "-m", "pip", "install", f"{project}[mcp]"])
        raise BlindspotError(
            f"This needs the extra `mcp`. Install it by the project's path, since the name on PyPI "
            f"is another project's: {install}"
        )
    from blindspot.mcp.server import server_for

    flags = {name: getattr(options, name) for name in ("model", "seed", "timeout", "adjacent")}
    settings = parse_settings({name: value for name, value in flags.items() if value is not None})
    try:
        # An agent may start it anywhere, and blindspot.toml is read from the working folder.
        os.chdir(with_home(options.folder))
    except OSError as error:
        raise BlindspotError(
            f"{options.folder} cannot be opened ({error.strerror}); name the project's folder."
        ) from None
    server_for(Folder(Path.cwd().resolve(), settings, options.repo)).run("stdio")
    return 0
