"""Which files may fit a clue. It holds unmasked text, so it gives out nothing but paths."""

import heapq
import mmap
import re
import tempfile
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path

from blindspot.evidence.repository.clues import Clue, fits, folded_bytes
from blindspot.evidence.repository.contents import NoText, bytes_of, text_of
from blindspot.evidence.repository.gaps import Gaps, has_generated_name, leaves_a_gap

_is_minor = re.compile(
    r"(^|[/_.-])(tests?|specs?|fixtures?|mocks?|vendor|dist|generated|gen|snap|lock|min|map|svg|csv"
    r"|testdata|golden|cassettes|changelog)([/_.-]|$)",
    re.I,
).search
# The order of a search. Long files are slow to mask, so one that stops early should not reach
# them. They are told by their lines, since their size could depend on a masked value.
_MAIN, _LONG_MAIN, _MINOR, _LONG_MINOR, _GENERATED = range(5)
_LONG_LINES = 1500
_GENERATED_HEADER = re.compile(
    rb"(?im)^[^\w\n]*(?:@generated\b|(?:code |this file (?:is|was) )?(?:auto-?)?generated\b.{0,80}"
    rb"do not (?:edit|modify))"
)


def _is_generated(path: str, data: bytes) -> bool:
    """Whether a program wrote the file, going by its name, its header or its being minified.

    A keyword is counted for the last, since the length of a line could depend on a masked value.
    """
    if has_generated_name(path) or _GENERATED_HEADER.search(data, 0, 600):
        return True
    is_script = path.endswith((".js", ".mjs", ".cjs"))
    return is_script and data.count(b"return") > max(data.count(b"\n"), 50)


class Index:
    """The text of all files, end to end in one nameless temporary file.

    Opening files is most of a search, so each is opened once. `gaps` are those with no text to
    search, and `generated` are those that a program wrote.
    """

    def __init__(self, folder: Path, files: list[str]) -> None:
        self.gaps: Gaps = {}
        self.generated: set[str] = set()
        self._paths: list[str] = []
        self._starts = [0]
        with tempfile.TemporaryFile(buffering=2**20) as store:
            waiting = sorted((_MINOR if _is_minor(path) else _MAIN, path) for path in files)
            while waiting:
                rank, path = heapq.heappop(waiting)
                try:
                    data = bytes_of(f"{folder}/{path}")
                    if rank < _GENERATED and _is_generated(path, data):
                        self.generated.add(path)
                        heapq.heappush(waiting, (_GENERATED, path))
                    elif rank in (_MAIN, _MINOR) and data.count(b"\n") > _LONG_LINES:
                        heapq.heappush(waiting, (rank + 1, path))
                    elif not data.startswith(b"%PDF-"):  # Converting every one would be too slow.
                        size = store.write(folded_bytes(text_of(data, path)) + b"\n")
                        self._paths.append(path)
                        self._starts.append(self._starts[-1] + size)
                except NoText as failure:
                    if failure.gap and leaves_a_gap(path):
                        self.gaps[path] = failure.gap
            store.write(b"\n")  # An empty file cannot be mapped.
            store.flush()
            self._text = mmap.mmap(store.fileno(), 0, access=mmap.ACCESS_READ)

    def close(self) -> None:
        self._text.close()

    def candidates(
        self, clue: Clue, is_wanted: Callable[[str], bool], seconds: float
    ) -> Iterator[str]:
        """The wanted files that fit, with tests and generated files last, or a TimeoutError."""
        # Its own processor time, so that neither a busy machine nor another search can end it.
        ends = time.thread_time() + seconds
        longest = {words[0] if words else b"" for words in clue}
        # The next file that holds each word. A search that stops early scans no further.
        ahead, nearest = dict.fromkeys(longest, 0), 0
        for number, path in enumerate(self._paths):
            if number < nearest or not is_wanted(path):
                continue
            if time.thread_time() > ends:
                raise TimeoutError
            if fits(clue, self._text[self._starts[number] : self._starts[number + 1]]):
                yield path
            for word in longest:
                if ahead[word] <= number:
                    ahead[word] = self._next_with(word, number + 1)
            nearest = min(ahead.values())

    def _next_with(self, word: bytes, first: int) -> int:
        at = self._text.find(word, self._starts[first])
        return len(self._paths) if at < 0 else bisect_right(self._starts, at) - 1
