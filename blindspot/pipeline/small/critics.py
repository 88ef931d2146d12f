"""The critics on a small model.

So that they do not repeat each other, the Devil's Advocate is asked only for the weaknesses of
the choice, and the Pre-mortem only for its everyday costs.
"""

import re

from blindspot.core.constitution import constitution
from blindspot.core.text import one_line, shorten, similarity, terms
from blindspot.draft.headings import without_links
from blindspot.draft.model import Draft
from blindspot.evidence.precedent import Precedent
from blindspot.pipeline.critic import CriticResult, Fields
from blindspot.pipeline.critics import adjacent_domain as precedents_critic
from blindspot.pipeline.prompts import fence
from blindspot.pipeline.run import Run
from blindspot.pipeline.small.items import Item
from blindspot.pipeline.small.lists import ListRequest, ask_for_list

_LINES = 4
_PRECEDENTS = 2
_SHARED_WITH_SOURCE = 2
# A small model does not keep to the categories that it is given, so its titles decide them.
_CATEGORY_PATTERNS = {
    "external": r"vendor|supplier|third.party|upstream|licen[cs]|regulat|complian|external|market"
    "|ベンダー|外部|規制|ライセンス|法",
    "organisational": r"\bteams?\b|staff|training|learning|skill|expertise|communicat|stakeholder"
    "|チーム|学習|教育|組織|スキル",
    "operational": r"cost|maint|manual|overhead|monitor|operat|burden|upgrad|downtime"
    "|コスト|運用|保守|手動|監視|メンテナンス",
}


async def devil_advocate(run: Run) -> CriticResult:
    def extra_fields(item: Item) -> Fields:
        fits = {key: similarity(item.title, lens.name) for key, lens in constitution().items()}
        best = max(fits, key=lambda key: fits[key])
        return {"category": best if fits[best] else "premises"}

    # Shown the perspectives' names, it copies them as titles.
    asked = " ".join(constitution()[key].question for key in run.plan.perspectives)
    after = f"[Constitution]\nFor the last only, ask: {asked}"
    reminder = _reminder(run.plan.draft)
    # Left to open as it likes, it writes "If this is set up wrongly", which fits any decision.
    request = ListRequest(
        "devil_advocate",
        "gate1-da.compact",
        0.35,
        _LINES,
        extra_fields,
        reminder,
        after,
        english_opening="Because ",
    )
    return await ask_for_list(run, request)


async def premortem(run: Run) -> CriticResult:
    def extra_fields(item: Item) -> Fields:
        for category, pattern in _CATEGORY_PATTERNS.items():
            if re.search(pattern, item.title, re.I):
                return {"category": category}
        return {"category": "technical"}

    reminder = _reminder(run.plan.draft)
    return await ask_for_list(
        run, ListRequest("premortem", "gate1-pm.compact", 0.4, _LINES, extra_fields, reminder)
    )


async def adjacent_domain(run: Run) -> CriticResult:
    return await precedents_critic.critique(run, _argue)


async def _argue(run: Run, precedents: list[Precedent]) -> CriticResult:
    shown = precedents[:_PRECEDENTS]

    def extra_fields(item: Item) -> Fields | None:
        # Asked for a source's number, it cites one whatever it goes on to say.
        source = max(shown, key=lambda one: similarity(item.text, one.account))
        if len(terms(item.text) & terms(source.account)) < _SHARED_WITH_SOURCE:
            return None
        return {"category": source.category, "citations": [source.citation]}

    sources = precedents_critic.fenced_sources(shown)
    request = ListRequest(
        "adjacent_domain",
        "gate1-ad.compact",
        0.7,
        _PRECEDENTS,
        extra_fields,
        sources,
        may_be_empty=True,
    )
    return await ask_for_list(run, request)


def _reminder(draft: Draft) -> str:
    """The draft's title and decision, to repeat just before the task.

    Without it, a small model attacks the problem that the draft sets out to solve.
    """
    stated = " ".join(passage.text for passage in draft.passages_in("decision")[:2])
    parts = [draft.title, shorten(one_line(without_links(stated)), 240)]
    return fence("decision", ". ".join(filter(None, parts))) if any(parts) else ""


BY_NAME = {
    "devil_advocate": devil_advocate,
    "premortem": premortem,
    "adjacent_domain": adjacent_domain,
}
