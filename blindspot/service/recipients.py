"""Who gets the draft, the code and the team's records: the notice that every front end shows.

Each function raises BlindspotError if a setting cannot work. None calls a model, and only
`of_job` reads the history.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, get_args
from urllib.parse import urlsplit

from blindspot.core.report import NodeName, by_id
from blindspot.core.settings import Settings, repository_folder
from blindspot.core.text import digest
from blindspot.core.words import Words
from blindspot.evidence.web import query_for
from blindspot.models.protocol import Model, Profile
from blindspot.pipeline.log.plan import LogPlan
from blindspot.pipeline.plan import (
    REPOSITORY_SKIPPED,
    Plan,
    check_settings,
    is_asked,
    skips_repository,
)
from blindspot.service.advice import settings_for_advice
from blindspot.service.reviews import Job
from blindspot.store.database import open_history
from blindspot.store.history import HistoryError
from blindspot.triage.remarks import remarks_on
from blindspot.triage.review import Review
from blindspot.triage.state import DocumentState

# What a model may get beside the draft. `code` and `records` are read for it from the repository
# and the precedents folder. The other two reach it inside findings.
Material = Literal["code", "quoted_code", "records", "cited_records"]
_Source = Literal[
    "repository", "precedents", "new_findings", "unrated_findings", "earlier_findings", "remarks"
]

# What each node's questions hold beside the draft: on a full model, and on a small one.
# tests/test_recipients.py holds this against real requests.
_READS: dict[NodeName, tuple[set[_Source], set[_Source]]] = {
    "adjacent_domain": ({"remarks", "precedents"}, {"remarks", "precedents"}),
    "fact_checker": ({"remarks", "repository", "new_findings"}, set()),
    "judge": ({"remarks", "new_findings", "earlier_findings"}, {"remarks", "unrated_findings"}),
}
# Any other critic gets only what `Run.question` puts into every question.
_EVERY_CRITIC_READS: tuple[set[_Source], set[_Source]] = ({"remarks"}, {"remarks"})


@dataclass(frozen=True)
class Recipient:
    """A model that gets the whole draft, for the work of `nodes`, and whatever else it `gets`."""

    model: Profile
    nodes: tuple[NodeName, ...]
    gets: tuple[Material, ...]

    @property
    def gets_code(self) -> bool:
        return "code" in self.gets or "quoted_code" in self.gets


@dataclass(frozen=True)
class Recipients:
    """The notice: each model that gets text, and any search engine.

    `search` names that engine, which gets `query`. `repository_skipped` means that a repository was
    asked for, but will not be read. `work` says what the models are asked to do; only in a review
    do they get a draft.
    """

    models: tuple[Recipient, ...]
    repository: str = ""
    precedents: str = ""
    search: str = ""
    query: str = ""
    repository_skipped: bool = False
    work: Literal["review", "check", "audit"] = "review"

    @property
    def mark(self) -> str:
        """A hash that changes if anyone would get more or less. A search's words do not count."""
        return digest(repr(replace(self, query="")))[:16]

    def lines(self, t: Words) -> list[str]:
        """The whole notice, as plain text: a line for each recipient."""
        lines = [f"{self.heading(one, t)}: {self.about(one, t)}" for one in self.models]
        return lines + self.closing(t)

    def heading(self, one: Recipient, t: Words) -> str:
        return f"{one.model.name} ({', '.join(map(t.label, one.nodes))})"

    def about(self, one: Recipient, t: Words) -> str:
        """Where this model is, and what it gets."""
        model = one.model
        if self.work != "review":
            return self._about_log(model, t)
        if not model.host:
            place = t("It reads the draft on this machine.")
        elif model.on_this_machine:
            place = t("The draft goes to {host}, on this machine.", host=model.host)
        else:
            place = t("The whole draft is sent to {host}.", host=model.host)
        folder = self.repository or t("the draft's repository")
        further = {
            "code": t("It also gets code from {folder}.", folder=folder),
            "quoted_code": t("It also gets findings that may quote code."),
            "records": t("It also gets passages from {folder}.", folder=self.precedents),
            "cited_records": t("It also gets findings that may cite your own records."),
        }
        return " ".join([place, *(further[material] for material in one.gets)])

    def _about_log(self, model: Profile, t: Words) -> str:
        host = model.host or model.name
        if model.on_this_machine:
            place = t("The standing decisions go to {host}, on this machine.", host=host)
        else:
            place = t("The standing decisions are sent to {host}.", host=host)
        if self.work == "audit":
            return f"{place} {t('It also gets code from {folder}.', folder=self.repository)}"
        code = t(
            "It also gets the change, and the code that it looks up in {folder}.",
            folder=self.repository,
        )
        return f"{place} {code}"

    def closing(self, t: Words) -> list[str]:
        """The lines that follow those about the models."""
        lines = [t(REPOSITORY_SKIPPED)] if self.repository_skipped else []
        return lines + self._search_or_nothing(t)

    def _search_or_nothing(self, t: Words) -> list[str]:
        """The line about the web search, or the one that says that nothing leaves.

        A local server may pass text on, so the latter is said only of embedded models.
        """
        if self.query:
            return [t("{host} gets the search “{query}”.", host=self.search, query=self.query)]
        if self.search:
            return [t("{host} gets a search for a few words of the draft.", host=self.search)]
        if any(one.model.host for one in self.models):
            return []
        return [t("Everything stays on this machine.")]


def of_job(job: Job) -> Recipients:
    """The notice for a review that is ready to start."""
    earlier = job.newest
    if earlier:
        with suppress(HistoryError), open_history() as history:
            earlier = history.newest_reviewed(job.plan.key)
    return of_plan(job.plan, earlier)


def of_plan(plan: Plan, earlier: Review | None = None) -> Recipients:
    """The notice for a plan. `earlier` is the review whose findings this one carries over."""
    found = _of_review(plan.models, plan.settings, earlier)
    return replace(found, query=query_for(plan.draft)) if found.search else found


def of_log(plan: LogPlan, repository: str, work: Literal["check", "audit"]) -> Recipients:
    """The notice for a check or an audit of the log in `repository`."""
    model = Recipient(plan.model, ("fact_checker",), ("code",))
    return Recipients((model,), repository=repository, work=work)


def of_settings(settings: Settings, earlier: DocumentState | None = None) -> Recipients:
    """The notice for a review with no plan yet. `earlier` holds the findings to carry over."""
    return _of_review(check_settings(settings), settings, earlier)


def of_review_again(seen: Review, settings: Settings) -> Recipients:
    """The notice for another run of a stored review, or of an edit of it."""
    settings = settings.model_copy(update={"repo": seen.repo or False})
    return _of_review(check_settings(settings), settings, seen)


def of_reply(seen: Review, settings: Settings) -> Recipients:
    """The notice for a reply to any finding of this review."""
    models = check_settings(settings_for_advice(seen, settings, seen.repo))
    if "fact_checker" in models:
        gets: dict[NodeName, set[Material]] = {"fact_checker": {"code", *_held_by(seen)}}
        return Recipients(_by_model(models, gets), repository=seen.repo)
    return replace(of_wording(seen, settings), repository_skipped=bool(seen.repo))


def of_wording(seen: Review, settings: Settings) -> Recipients:
    """The notice for suggested wording or a warning sign, on any finding of this review."""
    models = check_settings(settings_for_advice(seen, settings))
    return Recipients(_by_model(models, {"judge": _held_by(seen)}))


def _of_review(
    models: dict[NodeName, Model], settings: Settings, earlier: DocumentState | None
) -> Recipients:
    has_code, looks_back = "fact_checker" in models, "adjacent_domain" in models
    has_records = looks_back and bool(settings.precedents)
    holds: dict[_Source, set[Material]] = {source: set() for source in get_args(_Source)}
    if has_code:
        holds["repository"].add("code")
        holds["new_findings"].add("quoted_code")
    if has_records:
        holds["precedents"].add("records")
        holds["new_findings"].add("cited_records")
        if models["adjacent_domain"].profile.small:
            holds["unrated_findings"].add("cited_records")
    if earlier:
        holds["earlier_findings"] = _held_by(earlier)
        was_told = isinstance(earlier, Review) and earlier.heard
        if was_told or remarks_on(earlier.report):  # A remark names its finding's title.
            holds["remarks"] = holds["earlier_findings"]
    gets: dict[NodeName, set[Material]] = {}
    for node, model in models.items():
        in_full, if_small = _READS.get(node, _EVERY_CRITIC_READS)
        sources = if_small if model.profile.small else in_full
        if is_asked(node, models):
            gets[node] = {material for source in sources for material in holds[source]}
    folder = None if settings.repo is True else repository_folder(settings, "")
    return Recipients(
        _by_model(models, gets),
        repository=str(folder) if folder and has_code else "",
        precedents=str(settings.precedents) if has_records else "",
        search=_search_engine(settings) if looks_back else "",
        repository_skipped=skips_repository(settings, models),
    )


def _held_by(review: DocumentState) -> set[Material]:
    """What its findings may hold. A Judge that saw code may have put it into any of them."""
    findings = by_id(review.report).values()
    held: set[Material] = set()
    from_code = (
        "fact_checker" in f.sources or f.references or any(e.references for e in f.exchanges)
        for f in findings
    )
    if review.report.repository or any(from_code):
        held.add("quoted_code")
    if any(citation.passage for finding in findings for citation in finding.citations):
        held.add("cited_records")
    return held


def _by_model(
    models: dict[NodeName, Model], gets: dict[NodeName, set[Material]]
) -> tuple[Recipient, ...]:
    recipients = []
    for profile in dict.fromkeys(models[node].profile for node in gets):
        nodes = tuple(node for node in gets if models[node].profile == profile)
        own = {material for node in nodes for material in gets[node]}
        if "code" in own:
            own.discard("quoted_code")
        if "records" in own:
            own.discard("cited_records")
        in_order = tuple(material for material in get_args(Material) if material in own)
        recipients.append(Recipient(profile, nodes, in_order))
    return tuple(recipients)


def _search_engine(settings: Settings) -> str:
    if settings.search == "searxng":
        return urlsplit(settings.search_url or "").netloc
    return "Brave Search" if settings.search else ""
