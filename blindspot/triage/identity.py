"""Which document a draft is. A place or a title only suggests one; shared text confirms it."""

import zlib
from dataclasses import dataclass
from itertools import pairwise

from blindspot.core.text import overlap, words
from blindspot.draft.model import Draft
from blindspot.triage.outline import Outline
from blindspot.triage.state import DocumentState

_SKETCH = 24
# By how many of the place and the title agree: the share of the whole text that must be common,
# and of the decision.
_NEEDED = {0: (0.6, 0.5), 1: (0.45, 0.4), 2: (0.25, 0.3)}
_WORTH_ASKING = 0.35


@dataclass(frozen=True)
class Candidate:
    """A known document, with its latest text.

    `is_another` says that its own file still exists in the same log, so it is not this draft.
    """

    key: str
    draft: Draft
    same_place: bool = False
    is_another: bool = False


@dataclass(frozen=True)
class Identity:
    """A draft's document. If it is a new one, `candidate` is one that it might be after all."""

    key: str | None = None
    candidate: str | None = None


def identify(draft: Draft, candidates: list[Candidate]) -> Identity:
    """Find the candidate that the draft is a revision of. Of equal ones, the first is taken."""
    ours = _WordPairs.of(draft)
    confirmed: dict[str, tuple[bool, bool, float]] = {}
    possible: dict[str, float] = {}
    for known in candidates:
        if known.draft.hash == draft.hash and not known.is_another:
            return Identity(known.key)
        same_title = bool(draft.title) and draft.default_key == known.draft.default_key
        agreeing = [same_title, known.same_place].count(True)
        theirs = _WordPairs.of(known.draft)
        shared = overlap(ours.whole, theirs.whole)
        if not known.is_another and _confirms(ours, theirs, agreeing):
            confirmed[known.key] = known.same_place, same_title, shared
        elif agreeing or shared >= _WORTH_ASKING:
            possible[known.key] = agreeing + shared
    if confirmed:
        return Identity(max(confirmed, key=confirmed.__getitem__))
    return Identity(candidate=max(possible, key=possible.__getitem__, default=None))


def sketch(draft: Draft) -> list[int]:
    """A sample of the text that edits mostly leave alone, by which to look for its document."""
    return sorted(_WordPairs.of(draft).whole)[:_SKETCH]


@dataclass(frozen=True)
class _WordPairs:
    """A draft as hashes of neighbouring words, in whole and by part.

    Drafts on one subject share many words, but few pairs.
    """

    whole: set[int]
    decision: set[int]
    context: list[set[int]]
    passages: list[set[int]]

    @classmethod
    def of(cls, draft: Draft) -> "_WordPairs":
        found = [
            (section.role, _pairs(p.text))
            for section in draft.sections
            if section.role != "metadata"
            for p in section.passages
        ]
        return cls(
            whole={pair for _, pairs in found for pair in pairs},
            decision={pair for role, pairs in found if role == "decision" for pair in pairs},
            context=[pairs for role, pairs in found if role == "context" and pairs],
            passages=[pairs for _, pairs in found if pairs],
        )


def continues(earlier: DocumentState, draft: Draft) -> bool:
    """Whether a draft is an edit of a report's text, of which only hashes are known."""
    before, now = set(earlier.outline.hashes), set(Outline.of(draft).hashes)
    if (earlier.report.title or "") != (draft.title or ""):
        return 2 * len(before & now) > min(len(before), len(now))
    quotes = (finding.anchor.quote for finding in earlier.report.findings if finding.anchor)
    return bool(before & now) or any(quote in draft.text for quote in quotes)


def is_unchanged(earlier: DocumentState, draft: Draft) -> bool:
    """Whether the state is about this very text. A new number in its title is no edit."""
    same_passages = earlier.outline.hashes == Outline.of(draft).hashes
    same_title = earlier.report.title == draft.title
    return earlier.report.draft_hash == draft.hash or (same_title and same_passages)


def was_reviewed(earlier: DocumentState, draft: Draft) -> bool:
    """Whether the state's findings were made on this text, and not only placed in it."""
    is_measured_from_here = earlier.coverage.baseline == earlier.outline.hashes
    same_hash = earlier.report.draft_hash == draft.hash
    return same_hash or (is_unchanged(earlier, draft) and is_measured_from_here)


def paired(
    entries: dict[str, DocumentState], drafts: dict[str, Draft], before: dict[str, str]
) -> dict[str, str]:
    """For each draft, the name of the entry that it goes on from. No entry serves two.

    `before` holds each draft's earlier path. Away from its path, most of the text must agree.
    Drafts that were handed in, and so have no earlier path, need only keep their title.
    """
    fits = []
    for path, draft in drafts.items():
        hashes = set(Outline.of(draft).hashes)
        for name, entry in entries.items():
            same_title = bool(draft.title) and draft.title == entry.report.title
            at_home = name in (path, before.get(path)) or (same_title and not before)
            known = entry.outline.hashes
            shared = len(hashes & set(known)) / max(len(hashes), len(known), 1)
            same = is_unchanged(entry, draft)
            is_mostly_shared = shared > (0.5 if same_title else 0.8)
            if same or (at_home and continues(entry, draft)) or is_mostly_shared:
                fits.append((same, at_home, shared, path, name))
    pairs: dict[str, str] = {}
    for *_, path, name in sorted(fits, reverse=True):
        if path not in pairs and name not in pairs.values():
            pairs[path] = name
    return pairs


def _pairs(text: str) -> set[int]:
    """A hash of each two neighbouring words. A lone word is paired with nothing."""
    own = list(words(text))
    if len(own) == 1:
        own.append("")
    return {zlib.crc32(" ".join(pair).encode()) for pair in pairwise(own)}


def _confirms(ours: _WordPairs, theirs: _WordPairs, agreeing: int) -> bool:
    """Whether the texts share enough, given how many of the place and the title are `agreeing`.

    Any one part may be a template's stock wording, so context and decision both count.
    """
    of_whole, of_decision = _NEEDED[agreeing]
    if _share_of_smaller(ours.whole, theirs.whole) < of_whole:
        return False
    context = max(_share_kept(ours.context, theirs), _share_kept(theirs.context, ours))
    same_problem = context > 0.5 or not (ours.context and theirs.context)
    if not (ours.decision and theirs.decision):
        most = max(_share_kept(ours.passages, theirs), _share_kept(theirs.passages, ours)) > 0.5
        return most and (same_problem or (agreeing == 2 and context > 0))
    decision = _share_of_smaller(ours.decision, theirs.decision)
    if same_problem and decision >= of_decision:
        return True
    # At the same place and under the same title, either part may be written anew.
    return agreeing == 2 and (context > 0.8 or decision > 0.9 or min(context, decision) >= 0.5)


def _share_kept(passages: list[set[int]], other: _WordPairs) -> float:
    """The share of the passages that mostly stand in the other text.

    Each counts alike, so that one long stock paragraph does not outweigh a short own one.
    """
    kept = sum(2 * len(pairs & other.whole) >= len(pairs) for pairs in passages)
    return kept / (len(passages) or 1)


def _share_of_smaller(first: set[int], second: set[int]) -> float:
    """The share of the smaller set that the other holds. A draft may grow by any amount."""
    return len(first & second) / (min(len(first), len(second)) or 1)
