"""The Fact-checker on a small model: code looks up the names in the draft, and asks once.

Such a model cannot tell whether a line proves a claim. So its findings stay unchecked, and it
does not check the other critics'.
"""

import asyncio
import re
from collections import Counter
from itertools import chain, zip_longest
from pathlib import PurePosixPath

from blindspot.core.report import NodeResult
from blindspot.core.text import one_line, shorten, terms
from blindspot.draft.headings import without_links
from blindspot.draft.model import Draft
from blindspot.evidence.repository.lookups import Search
from blindspot.pipeline.critic import Attack, Fields
from blindspot.pipeline.critics.fact_checker import Cited, Inquiry
from blindspot.pipeline.prompts import fence
from blindspot.pipeline.small.items import Item
from blindspot.pipeline.small.lists import Listing, ask_for_list

_NAME = re.compile(
    r"`([^`\n]{3,40})`"
    r"|\b([A-Za-z]\w*(?:[_./][A-Za-z]\w+)+|[A-Z]?[a-z]+[A-Z]\w+|[A-Z]{3,}\w*)\b"
    r"|(?<![.!?:] )(?<=[^\n])\b([A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*)",
    re.A,
)
_TRIED, _SEARCHED, _LINES = 12, 5, 10
_ROOM, _LINE_CHARS = 6000, 120


def names_in(draft: Draft) -> list[str]:
    """The commonest first, counting those in the title and the decision thrice."""
    decided = [draft.title or "", *(p.text for p in draft.passages_in("decision"))]
    prose = [
        p.text for section in draft.sections if section.role != "metadata" for p in section.passages
    ]
    text = re.sub(r"https?://\S+", "", without_links("\n".join([*decided, *decided, *prose])))
    found = Counter(next(filter(None, groups)) for groups in _NAME.findall(text))
    return [name for name, _ in found.most_common() if terms(name)][:_TRIED]


async def investigate(inquiry: Inquiry) -> Attack:
    run, tree = inquiry.run, inquiry.runner.tree
    patterns = [re.escape(name).replace("\\ ", "[ _-]?") for name in names_in(run.plan.draft)]
    matches = {p: await asyncio.to_thread(inquiry.runner.searcher.find, p) for p in patterns}
    # A name that stands all over the repository points at nothing in it.
    telling = [p for p in patterns if 0 < len(matches[p].places) <= max(len(tree.files) // 10, 20)]
    searched = telling[:_SEARCHED]
    await inquiry.look_up([Search(pattern) for pattern in searched], [], _ROOM)
    # The names take turns, so that the first does not use up the room.
    files = [[path for path in tree.shown if path in matches[p].places] for p in searched]
    in_turn = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*files))))
    firsts = [(path, *next(iter(tree.shown[path].items()))) for path in in_turn]
    cited = [Cited(path=path, line=n, quote=texts[0]) for path, n, texts in firsts[:_LINES]]
    tree.shown = {one.path: {one.line: tree.shown[one.path][one.line]} for one in cited}
    if not cited:
        model = run.plan.models["fact_checker"].profile.name
        note = "No name in the draft stands in the repository."
        return Attack(NodeResult(state="done", model=model, notes=[note]))

    def place(item: Item) -> Fields | None:
        support = inquiry.support(_named_in(item.text, cited))
        if not support["references"]:
            return None
        return {"category": "repository", **support, "check": "unchecked"}

    lines = fence(
        "repository",
        "\n".join(one_line(f"{one.path}: {shorten(one.quote, _LINE_CHARS)}") for one in cited),
    )
    return await ask_for_list(
        run, Listing("fact_checker", "gate1-fc.compact", 0.3, 3, place, lines, may_be_empty=True)
    )


def _named_in(text: str, cited: list[Cited]) -> list[Cited]:
    """By its path, or by a file name that only one has. Asked for numbers, it counts 1, 2, 3."""

    def stands(name: str) -> bool:
        return bool(re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w/-]|\.\w)", text, re.A))

    names = Counter(PurePosixPath(one.path).name for one in cited)
    return [one for one in cited if stands(one.path)] or [
        one for one in cited if names[name := PurePosixPath(one.path).name] == 1 and stands(name)
    ]
