"""Matching a model's pattern, with git grep, against masked text and file names only."""

import os
import tempfile
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from blindspot.core.report import Gap
from blindspot.evidence.repository.clues import clue_of
from blindspot.evidence.repository.git import GitError, Scratch
from blindspot.evidence.repository.tree import Tree

_GREP = ("grep", "--no-index", "--perl-regexp", "--ignore-case", "--text", "-zhn", "--column")
_SECONDS = 10
# Masking is most of a search, so it goes in steps. It stops once it has as many matches as can be
# shown with their lines, or at its limit. All are counted on masked text, so a masked value cannot
# move the stop.
_STEP_CHARS = 250_000
FILES_WITH_LINES = 20
_MOST_FILES, _MOST_CHARS = 1000, 4_000_000

Places = dict[str, list[tuple[int, int]]]


@dataclass(frozen=True)
class Matches:
    """What a search found.

    `places` gives each matching file's lines, each with the byte at which its match starts.

    `named` are the files whose path matches. `stopped` says why the search ended early. With a
    `problem`, nothing is known. `passed_over` says that generated files were left out.
    """

    places: Places = field(default_factory=dict)
    named: list[str] = field(default_factory=list)
    stopped: Gap | None = None
    problem: str = ""
    passed_over: bool = False


class Searcher:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._git = Scratch(tree.scratch / "search.git", tree.scratch)
        names = b"".join(os.fsencode(f"{path}\n") for path in tree.files)
        (tree.scratch / "names").write_bytes(names)
        (tree.scratch / "nothing").touch()

    def find(self, pattern: str, is_wanted: Callable[[str], bool] = bool) -> Matches:
        """Searches the wanted files, but generated ones only if no others are wanted."""
        generated = set(filter(is_wanted, self._tree.generated))
        if all(path in generated for path in self._tree.files if is_wanted(path)):
            generated.clear()

        def is_searched(path: str) -> bool:
            return path not in generated and is_wanted(path)

        try:
            self._grep(pattern, "nothing")
        except GitError as error:  # The pattern is not well formed.
            return Matches(problem=str(error))
        try:
            named = [self._tree.files[line - 1] for line, _ in self._grep(pattern, "names")]
            places, stopped = self._in_steps(pattern, is_searched)
        except (GitError, TimeoutError):  # Git also gives up on a pattern that backtracks too much.
            return Matches(problem="it needed too much time", stopped="timed_out")
        return Matches(
            places, list(filter(is_searched, named)), stopped, passed_over=bool(generated)
        )

    def _in_steps(
        self, pattern: str, is_wanted: Callable[[str], bool]
    ) -> tuple[Places, Gap | None]:
        places: Places = {}
        step: dict[str, list[str]] = {}
        chars = step_starts = 0
        fitting = self._tree.fitting(clue_of(pattern), is_wanted, _SECONDS)
        for done, (path, lines) in enumerate(fitting):
            is_spent = done == _MOST_FILES or chars > _MOST_CHARS
            if is_spent or chars - step_starts >= _STEP_CHARS:
                places |= self._places(pattern, step)
                if is_spent or len(places) >= FILES_WITH_LINES:
                    return places, "cut"
                step, step_starts = {}, chars
            step[path] = lines
            chars += sum(map(len, lines)) + len(lines)
        return places | self._places(pattern, step), None

    def _places(self, pattern: str, texts: dict[str, list[str]]) -> Places:
        paths, places = list(texts), Places()
        lines_before = [0, *accumulate(map(len, texts.values()))]
        whole = "".join("\n".join(lines) + "\n" for lines in texts.values())
        with tempfile.TemporaryDirectory(dir=self._tree.scratch) as folder:
            # Otherwise `$` fails on a line that ends as on Windows.
            Path(folder, "text").write_bytes(whole.replace("\r\n", "\n").encode(errors="replace"))
            for line, byte in self._grep(pattern, f"{Path(folder).name}/text"):
                number = bisect_right(lines_before, line - 1) - 1
                places.setdefault(paths[number], []).append((line - lines_before[number], byte))
        return places

    def _grep(self, pattern: str, file: str) -> list[tuple[int, int]]:
        output = self._git.git(*_GREP, "-e", pattern, "--", file, seconds=_SECONDS)
        rows = (row.split(b"\0", 2) for row in output.split(b"\n")[:-1])
        return [(int(line), int(column) - 1) for line, column, _ in rows]
