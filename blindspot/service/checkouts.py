"""A repository at one commit, unpacked for the length of a review."""

import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.evidence.repository.git import unpack_commit
from blindspot.evidence.repository.tree import MAX_FILE_BYTES

_MOST_BYTES = 4_000_000_000


@contextmanager
def unpacked(
    clone: Path | None, commit: str, download: Callable[[IO[bytes]], None] | None = None
) -> Iterator[Path]:
    """Yields a temporary folder that holds a commit's files.

    They come from the clone's objects, never its work tree. If it lacks any, `download` fetches
    an archive.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        if not (clone and unpack_commit(clone, commit, folder, whole=download is not None)):
            if download is None:
                raise BlindspotError(
                    Message(
                        "{clone} does not hold the commit {commit}; fetch it.",
                        clone=clone,
                        commit=commit,
                    )
                )
            with tempfile.TemporaryFile() as archive:
                download(archive)
                archive.seek(0)
                _extract(archive, folder)
        yield folder


def _extract(archive: IO[bytes], folder: Path) -> None:
    room = _MOST_BYTES

    def plain_file(member: tarfile.TarInfo, target: str) -> tarfile.TarInfo | None:
        nonlocal room
        name = member.name.partition("/")[2]  # Everything stands in one top folder.
        if not member.isfile() or member.size > MAX_FILE_BYTES or ".git" in name.lower().split("/"):
            return None
        if (room := room - member.size) < 0:
            raise tarfile.TarError(Message("it is over 4 GB"))
        return tarfile.data_filter(member.replace(name=name, deep=False), target)

    try:
        with tarfile.open(fileobj=archive, mode="r|*") as files:
            files.extractall(folder, filter=plain_file)
    except (tarfile.TarError, OSError, EOFError) as error:
        raise BlindspotError(
            Message(
                "The commit's archive cannot be unpacked ({error}); "
                "give --repo a clone that holds it.",
                error=error,
            )
        ) from None
