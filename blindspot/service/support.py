"""Whether what earlier findings cite in the repository still stands there, and may be read."""

from blindspot.core.report import Reference, Report, by_id
from blindspot.core.text import one_line
from blindspot.evidence.repository.files import Checkout
from blindspot.evidence.repository.lookups import LookupRunner, Search
from blindspot.evidence.repository.tree import Tree
from blindspot.triage.records import Support

_MOST_SEARCHES = 40


def weakened_support(report: Report, checkout: Checkout, draft_path: str) -> dict[str, Support]:
    """What is left for each finding that has lost some support, by its id.

    A reference is lost if its words have left its file, or the file may no longer be read. A search
    is lost if it now matches. The draft's own file is no evidence.
    """
    supported = [f for f in by_id(report).values() if f.references or f.searches]
    if not supported:
        return {}
    weakened = {}
    with Tree(checkout, draft_path) as tree:
        matching = _matching([asked for finding in supported for asked in finding.searches], tree)
        for finding in supported:
            left = Support(
                references=[one for one in finding.references if _may_stand(one, tree)],
                searches=[asked for asked in finding.searches if asked not in matching],
            )
            if (left.references, left.searches) != (finding.references, finding.searches):
                weakened[finding.id] = left
    return weakened


def _may_stand(reference: Reference, tree: Tree) -> bool:
    if (lines := tree.lines(reference.path)) is None:
        return bool(tree.gap_at(reference.path))
    words = one_line(reference.quote).rstrip("…")
    return any(words in one_line(line) for line in lines)


def _matching(searches: list[str], tree: Tree) -> set[str]:
    """The searches that now find something. Each is written as PATTERN, or as PATTERN in PATH."""
    if not searches:
        return set()
    readings = []
    for asked in list(dict.fromkeys(searches))[:_MOST_SEARCHES]:
        readings.append((asked, Search(asked)))
        if " in " in asked:
            readings.append((asked, Search(*asked.rsplit(" in ", 1))))
    results = LookupRunner(tree).answer([search for _, search in readings], [], 1_000_000)
    found = zip(readings, results, strict=True)
    return {asked for (asked, _), result in found if result.lookup.found}
