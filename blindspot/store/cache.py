"""The cache of model replies: diskcache, holding JSON text and never unpickling."""

import asyncio
import json
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import diskcache
from filelock import FileLock

from blindspot.core import log
from blindspot.core.events import Emit, warn
from blindspot.core.messages import Message
from blindspot.core.paths import data_folder, private_folder
from blindspot.core.text import digest

_Result = TypeVar("_Result")


class _TextOnlyDisk(diskcache.Disk):  # type: ignore[misc]
    """Whoever can write a pickled row could run code in this process (CVE-2025-69872)."""

    def get(self, key: Any, raw: bool) -> Any:
        return key if raw else None

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value if mode == diskcache.core.MODE_RAW else None

    def remove(self, file_path: str) -> None:
        """Values live in the database, so a row that names a file was not written by us."""


def owner_tag(key: str, draft_hash: str) -> str:
    """Names the document and the text that an entry was made for, so that it can be deleted."""
    return digest(key, draft_hash)


class DiskCache:
    """A cache that fails softly: it warns, and the review goes on.

    Each entry that it stores bears the tag `owner`.
    """

    def __init__(self, emit: Emit, owner: str = "") -> None:
        self._emit, self._owner, self._problem = emit, owner, ""
        self._cache: diskcache.Cache | None = None
        # The disk may be slow or locked, so it is kept off the event loop. One thread does all
        # the work, because diskcache opens a connection for each.
        self._thread = ThreadPoolExecutor(1)

    def __enter__(self) -> "DiskCache":
        return self

    def __exit__(self, *failure: object) -> None:
        self._thread.submit(self._close)
        self._thread.shutdown(wait=False)

    async def get(self, key: str) -> Any:
        value = await self._use(lambda cache: cache.get(key))
        with suppress(ValueError, TypeError):
            return json.loads(value or "")
        return None

    async def set(self, key: str, value: Any) -> None:
        await self._use(lambda cache: cache.set(key, json.dumps(value), tag=self._owner))

    async def size(self) -> tuple[int, int]:
        """Entries and bytes."""
        return await self._use(lambda cache: (len(cache), cache.volume())) or (0, 0)

    async def clear(self) -> None:
        await self._use(lambda cache: cache.clear())

    async def _use(self, action: Callable[[diskcache.Cache], _Result]) -> _Result | None:
        try:
            return await asyncio.wrap_future(self._thread.submit(lambda: action(self._open())))
        except (OSError, sqlite3.OperationalError, diskcache.Timeout) as error:
            problem = Message(
                "The cache cannot be used ({error}), so replies are not being kept.", error=error
            )
        except (sqlite3.DatabaseError, ValueError, TypeError):
            await asyncio.wrap_future(self._thread.submit(self._discard))
            problem = Message("The cache was damaged and has been rebuilt.")
        if problem != self._problem:
            log.warning("blindspot_cache_failed", message=problem)
            warn(self._emit, problem)
        self._problem = problem
        return None

    def _open(self) -> diskcache.Cache:
        if self._cache is None:
            folder = private_folder("cache")
            # Two first opens at once can collide while they create the tables.
            with FileLock(private_folder() / "cache.lock", timeout=20):
                self._cache = diskcache.Cache(
                    folder,
                    timeout=10,
                    disk=_TextOnlyDisk,
                    disk_min_file_size=2**31,
                    size_limit=2**28,
                    sqlite_secure_delete=1,
                )
        return self._cache

    def _close(self) -> None:
        if self._cache is not None:
            with suppress(sqlite3.Error):
                self._cache.close()
            self._cache = None

    def _discard(self) -> None:
        self._close()
        for file in (data_folder() / "cache").glob("cache.db*"):
            with suppress(OSError):
                file.unlink()
