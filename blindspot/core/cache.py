"""The interface of the reply cache, which store/cache.py implements."""

from typing import Any, Protocol


class Cache(Protocol):
    """Stores whatever JSON can hold. A miss, or a damaged entry, gives None."""

    async def get(self, key: str) -> Any: ...
    async def set(self, key: str, value: Any) -> None: ...
