"""Where Blindspot keeps things."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent.parent

# The app, pages, prompts and theme: inside the package in a wheel, beside it in a checkout.
SHIPPED = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent


def data_folder() -> Path:
    """Returns the folder of settings, prompts, the cache and the history. It may not exist yet."""
    chosen = os.environ.get("BLINDSPOT_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("blindspot")


def private_folder(name: str = "") -> Path:
    """Creates and returns the data folder, or a folder in it, that only its user can enter."""
    for folder in (data_folder(), data_folder() / name):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    return folder


def weights_folder() -> Path:
    return platformdirs.user_cache_path("blindspot") / "models"


def is_file(path: str | Path) -> bool:
    """Whether there is a file. `Path.is_file` raises if the name is too long, or access denied."""
    return os.path.isfile(path)  # noqa: PTH113


def is_dir(path: str | Path) -> bool:
    """Whether there is a folder. Like `is_file`, it never raises."""
    return os.path.isdir(path)  # noqa: PTH112


def with_home(name: str) -> str:
    """Expands a leading `~`. `Path.expanduser` raises if that names no known user's home."""
    return os.path.expanduser(name)  # noqa: PTH111


def replace_file(path: Path, text: str) -> None:
    """Writes so that a crash leaves the old file or the new one, never half of either."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    partial.write_text(text, "utf-8", newline="\n")
    partial.replace(path)


def path_in_repository(path: str) -> str:
    """Returns the path from the top of its work tree, or a short one if it is in none."""
    file = Path(os.path.realpath(path))
    root = work_tree(file) if os.path.lexists(file) else None
    if not root and not Path(path).is_absolute():
        return Path(path).as_posix()
    root = root or (Path.cwd() if file.is_relative_to(Path.cwd()) else file.parent)
    return file.relative_to(root).as_posix()


def work_tree(path: Path) -> Path | None:
    """Finds the git work tree that holds `path`, without git, whose settings can run programs."""
    return next((above for above in (path, *path.parents) if os.path.lexists(above / ".git")), None)
