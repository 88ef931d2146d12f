"""`blindspot ui`."""

import importlib.util
import os
import subprocess
import sys
from argparse import Namespace

from blindspot.core.errors import BlindspotError
from blindspot.core.paths import SHIPPED


def run(options: Namespace) -> int:
    """Replaces this process with Streamlit, which reads `.streamlit/config.toml` beside the app."""
    if not importlib.util.find_spec("streamlit"):
        raise BlindspotError(
            "The dashboard needs Streamlit, which is not installed; run `pip install streamlit` "
            "(on Windows on ARM, in an x64 Python), or use `blindspot review`."
        )
    port = ["--server.port", str(options.port)] if options.port else []
    app = str(SHIPPED / "app.py")
    command = [sys.executable, "-P", "-m", "streamlit", "run", app, *port]
    if sys.platform != "win32":
        os.execv(sys.executable, command)
    # On Windows, exec splits a path at its spaces and returns to the prompt while the server runs.
    try:
        return subprocess.call(command)
    except KeyboardInterrupt:
        return 0
