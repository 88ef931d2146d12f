"""Answering a batch of lookups within a budget. A lookup that fails never looks like no match."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from blindspot.core.report import Gap, Lookup
from blindspot.core.text import one_line, shorten
from blindspot.evidence.repository.gaps import WHY, Gaps, by_reason, described, is_folder
from blindspot.evidence.repository.masking import is_data_file
from blindspot.evidence.repository.search import FILES_WITH_LINES, Matches, Places, Searcher
from blindspot.evidence.repository.tree import Tree, is_within, tidy_path

MOST_LOOKUPS = 12
_SEARCH_CHARS, _READ_CHARS, _HIT_CHARS = 2000, 9000, 160
_IMPORT = re.compile(
    r"""\s*(?:(?:import|using|#include|require(?:_relative)?)\b(?!\s*[=:])|from \S+ import\b"""
    r"""|use \w+(?:::|\\)|\} from ['"]|(?:const|let|var) [^=]{1,80}= require\(|"[\w.-]+/\S+"\s*$)"""
)
_MAX_PATTERN = 300


class Search(NamedTuple):
    pattern: str
    path: str = ""


class Read(NamedTuple):
    path: str
    first: int
    last: int


@dataclass(frozen=True)
class Result:
    """One answered lookup.

    `text` is what the model is shown, and `gaps` are the paths that the lookup missed.
    """

    lookup: Lookup
    text: str
    gaps: Gaps = field(default_factory=dict)


class _Scope:
    """Where a search looks: everywhere, or in a file, a folder or a glob."""

    def __init__(self, path: str) -> None:
        self.path = tidy_path(path)
        globs = {self.path, self.path.replace("**/", "")}  # That stands for no folder too.
        below = f"{re.escape(self.path)}(?:/|$)" if self.path else ""
        self._matches = re.compile("|".join([below, *map(fnmatch.translate, globs)])).match
        self._start = re.split(r"[*?\[]", self.path)[0]  # What stands before any wildcard.

    def holds(self, file: str) -> bool:
        return bool(self._matches(file))

    def meets(self, gap: str) -> bool:
        """Whether a gap is in the scope, or is a folder that could hold a file that is."""
        if self.holds(gap) or is_within(self.path, gap):
            return True
        return self._start != self.path and is_folder(gap) and gap.startswith(self._start)


class LookupRunner:
    """Runs a model's searches and reads on an open repository, and words their results."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self._searcher = tree, Searcher(tree)
        self._gaps = tree.gaps
        self._data_files = list(filter(is_data_file, tree.files))
        self._pdfs = [path for path in tree.files if path.lower().endswith(".pdf")]

    def answer(self, searches: list[Search], reads: list[Read], room: int) -> list[Result]:
        """Runs the lookups. They share `room` characters, each passing on what it does not use."""
        distinct = list(dict.fromkeys(searches))
        with ThreadPoolExecutor(4) as threads:
            found = dict(zip(distinct, threads.map(self._find, distinct), strict=True))
        wanted: list[Search | Read] = [*searches, *sorted(reads, key=lambda r: r.last - r.first)]
        results = []
        for done, one in enumerate(wanted):
            share = room // (len(wanted) - done)
            if isinstance(one, Search):
                results.append(self._search(one, found[one], min(share, _SEARCH_CHARS)))
            else:
                results.append(self._read(one, min(share, _READ_CHARS)))
            room -= len(results[-1].text)
        return results

    def _find(self, search: Search) -> Matches:
        if fault := _fault_in(search.pattern):
            return Matches(problem=fault)
        return self._searcher.find(search.pattern, _Scope(search.path).holds)

    def _search(self, search: Search, matches: Matches, room: int) -> Result:
        scope = _Scope(search.path)
        asked = shorten(one_line(search.pattern), _MAX_PATTERN)
        if scope.path:
            asked += f" in {shorten(one_line(scope.path), 200)}"
        gaps = {path: gap for path, gap in self._gaps.items() if scope.meets(path)}
        stops = [matches.stopped] if matches.stopped else []
        if matches.problem:
            why = f"{matches.problem}. Patterns are Perl-compatible; simplify it."
            return _failed("search", asked, why, stops)
        if not gaps and not any(map(scope.holds, self.tree.files)):
            return _failed("search", asked, self._no_such(scope.path))
        lookup = Lookup(
            kind="search",
            asked=asked,
            found=len(matches.places) or len(matches.named),
            not_searched=[*by_reason(gaps), *stops],
        )
        if matches.places and matches.stopped:
            outcome = f"at least {len(matches.places)} files match"
        elif matches.places:
            outcome = f"{len(matches.places)} files match"
        elif lookup.not_searched:
            outcome = "no match in the part that was searched"
        else:
            outcome = "no file's text matches"
        head = [f"Search {asked}: {outcome}", *self._left_out(scope, gaps, matches, room // 4)]
        rows = self._hits(matches, room - len("\n".join(head)) - 160)
        return Result(lookup, "\n".join([*head, *rows]), gaps)

    def _left_out(self, scope: _Scope, gaps: Gaps, matches: Matches, room: int) -> list[str]:
        notes = []
        if gaps:
            notes.append(f"NOT SEARCHED, so it proves no absence: {shorten(described(gaps), room)}")
        if matches.stopped:
            notes.append(
                "STOPPED EARLY, so more may match and it proves no absence. Too many files hold "
                "the pattern's plain words; use rarer ones, or narrow the path."
            )
        if matches.passed_over and not matches.places:
            notes.append("Generated files and lock files were left out; name one to search it.")
        if any(map(scope.holds, self._data_files)):
            notes.append("The rows of data files are never searched.")
        if not matches.places and any(map(scope.holds, self._pdfs)):
            notes.append("PDF files are not searched, but can be read.")
        return notes

    def _hits(self, matches: Matches, room: int) -> list[str]:
        rows, count = [], len(matches.places)
        if named := matches.named:
            rows.append(
                shorten(f"File names that match ({len(named)}): {', '.join(named[:8])}", room // 4)
            )
        each = _hits_per_file(count)
        listed = hidden = 0
        for file, places in self._uses_first(matches.places).items():
            # The last third of the room goes to bare names, so that more files are seen.
            has_room = len("\n".join(rows)) < room * 2 // 3 or count - listed < 4
            hits = {}
            if has_room and listed < FILES_WITH_LINES:
                hits = {line: self._around(file, line, byte) for line, byte in places[:each]}
            row = "\n".join([file, *(f"  {line}: {text}" for line, text in hits.items())])
            if len("\n".join([*rows, row])) > room:
                break
            rows.append(row)
            listed += 1
            if len(hits) < len(places):
                hidden += 1
            for line, text in hits.items():
                self.tree.note_shown(file, line, text)
        if listed < count or hidden:
            rows.append(
                f"Cut short: {listed} of the {count} files are listed, {hidden} of them "
                "without all their matching lines. Narrow the pattern or the path for more."
            )
        return rows

    def _uses_first(self, found: Places) -> Places:
        """The same matches, with imports last in each file, and files that only import last."""

        def is_import(file: str, line: int) -> bool:
            return bool(_IMPORT.match((self.tree.lines(file) or [""])[line - 1]))

        ordered = {
            file: sorted(places, key=lambda place: is_import(file, place[0]))
            for file, places in found.items()
        }
        return dict(sorted(ordered.items(), key=lambda one: is_import(one[0], one[1][0][0])))

    def _around(self, file: str, line: int, byte: int) -> str:
        whole = (self.tree.lines(file) or [""])[line - 1]
        at = len(whole.encode(errors="replace")[:byte].decode(errors="ignore"))
        return self.tree.line(
            file, line, at - 60 if at > _HIT_CHARS - 60 else 0, _HIT_CHARS
        ).strip()

    def _read(self, read: Read, room: int) -> Result:
        path = tidy_path(read.path)
        asked = shorten(one_line(path), 200)
        if path and (gap := self.tree.gap_at(path)) and not self._entries(path):
            return replace(_failed("read", asked, f"it is {WHY[gap]}.", [gap]), gaps={path: gap})
        if path not in self.tree:
            return self._list(path, asked, room)
        if (lines := self.tree.lines(path)) is None:
            return _failed("read", asked, "it is not text.")
        first = max(read.first, 1)
        last = min(read.last or len(lines), len(lines))
        if first > last:
            return _failed(
                "read", asked, f"it has no lines {first} to {read.last}, only 1 to {len(lines)}."
            )
        rows, room, end = [], room - len(asked) - 150, last
        notes = ["It is a data file, whose rows are not shown."] if is_data_file(path) else []
        for number in range(first, last + 1):
            text = self.tree.line(path, number)
            if is_data_file(path) and not text:
                continue
            if (room := room - len(f"{number}: {text}\n")) < 0:
                end = number - 1
                notes.append(f"Cut short after line {end}, for lack of room.")
                break
            rows.append(f"{number}: {text}")
            self.tree.note_shown(path, number, text)
        lookup = Lookup(kind="read", asked=f"{asked}:{first}-{max(end, first)}", found=len(rows))
        return Result(
            lookup, "\n".join([f"Read {asked}, which has {len(lines)} lines", *rows, *notes])
        )

    def _entries(self, path: str) -> Counter[str]:
        prefix = f"{path}/" if path else ""
        below = (file[len(prefix) :] for file in self.tree.files if file.startswith(prefix))
        return Counter("".join(file.partition("/")[:2]) for file in below)

    def _list(self, path: str, asked: str, room: int) -> Result:
        entries, scope = self._entries(path), _Scope(path)
        gaps = {
            at: gap for at, gap in self._gaps.items() if scope.holds(at) and at not in self.tree
        }
        if gaps and not entries:
            why = f"it holds only {shorten(described(gaps), room // 2)}."
            return replace(_failed("read", asked, why, list(by_reason(gaps))), gaps=gaps)
        if not entries:
            return _failed("read", asked, self._no_such(path))
        text = f"Folder {asked}/ has {len(entries)} entries: {', '.join(entries)}"
        room = min(room, _SEARCH_CHARS)
        note = f"\nNot listed: {shorten(described(gaps), room // 3)}" if gaps else ""
        lookup = Lookup(
            kind="read", asked=f"{asked}/", found=len(entries), not_searched=list(by_reason(gaps))
        )
        return Result(lookup, shorten(text, room - len(note)) + note, gaps)

    def _no_such(self, path: str) -> str:
        if path == self.tree.own:
            return "that is the draft itself, which you have above."
        name = f"/{path.rpartition('/')[2]}"
        others = [file for file in self.tree.files if f"/{file}".endswith(name)][:3]
        hint = f" The same name stands at: {', '.join(others)}." if others else ""
        return f"there is no such file or folder among those that may be read.{hint}"


def _hits_per_file(files: int) -> int:
    """How many matching lines to show of each file: fewer as more files match."""
    for fewer_than, hits in ((3, 8), (6, 4), (10, 2)):
        if files < fewer_than:
            return hits
    return 1


def _fault_in(pattern: str) -> str:
    if (
        not pattern.strip()
        or len(pattern) > _MAX_PATTERN
        or not pattern.replace("\t", "").replace("\u3000", "").isprintable()
    ):
        return f"a pattern is one line of 1 to {_MAX_PATTERN} characters"
    return "a search sees one line at a time" if re.search(r"(?<![\\^])\\n", pattern) else ""


def _failed(
    kind: Literal["search", "read"], asked: str, why: str, missed: Sequence[Gap] = ()
) -> Result:
    text = f"{kind.capitalize()} {asked} FAILED, so it shows nothing either way: {why}"
    return Result(Lookup(kind=kind, asked=asked, found=None, not_searched=list(missed)), text)
