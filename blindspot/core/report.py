"""What a review returns. History stores these as JSON, so a new field needs a default."""

from datetime import date
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, computed_field, field_validator

from blindspot.core.messages import Translatable

# The one list of critics. Each is the file of that name in pipeline/critics.
CriticName = Literal["devil_advocate", "premortem", "adjacent_domain", "fact_checker"]
NodeName = Literal[CriticName, "judge"]
Severity = Literal["critical", "high", "medium", "low"]
Actionability = Literal["block", "revise_adr", "add_to_risks", "monitor"]
Status = Literal["complete", "partial", "unjudged", "skipped"]
Reason = Literal[
    "duplicate",
    "already_covered",
    "already_handled",
    "generic",
    "slight",
    "garbled",
    "unsupported",
    "over_cap",
    "unchanged",
    "replaced",
    "withdrawn",
]
Actor = Literal["person", "model", "pull_request", "agent", "draft"]
TriageState = Literal["open", "accepted", "dismissed", "addressed"]

CRITICS: tuple[CriticName, ...] = get_args(CriticName)
NODES: tuple[NodeName, ...] = get_args(NodeName)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
ACTIONABILITIES: tuple[Actionability, ...] = get_args(Actionability)
MAX_FINDINGS = 10


class Frozen(BaseModel):
    """The base of every stored or reported value. It cannot be changed in place."""

    model_config = ConfigDict(frozen=True)

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed. The new values are not validated."""
        return self.model_copy(update=changes)


class Anchor(Frozen):
    """Words that stand in the draft, and the line on which they start."""

    line: int
    quote: str


class Citation(Frozen):
    """A retrieved source. `link` is a web address, or a file of the team's own record."""

    title: str
    link: str
    passage: Anchor | None = None


class Reference(Frozen):
    """Words that stand in the repository, in a line that the model was shown."""

    path: str
    line: int
    quote: str

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


# Why text was not searched: five kinds of path, and two ways in which a search ends early.
Gap = Literal["absent", "submodule", "lfs", "too_large", "unreadable", "timed_out", "cut"]


class Lookup(Frozen):
    """One search or read in the repository, as a report lists it.

    `found` counts a search's files or a read's lines. It is None if the lookup failed.
    `not_searched` says why part of its scope was not covered.
    """

    kind: Literal["search", "read"]
    asked: str
    found: int | None
    not_searched: list[Gap] = []

    @property
    def proves_absence(self) -> bool:
        """Whether it is a whole search that found nothing."""
        return self.kind == "search" and self.found == 0 and not self.not_searched


class RepositoryRead(Frozen):
    """What a review read in a repository.

    `files` are all from which text was sent. Paths start at `folder` of the repository.
    """

    name: str
    folder: str = ""
    commit: str | None = None
    files: list[str] = []
    lookups: list[Lookup] = []
    references_dropped: int = 0


class Acceptance(Frozen):
    """The terms on which a risk was accepted. They return if it is closed and then reopened."""

    reason: str = ""
    owner: str = ""
    look_again: date | None = None
    warning_sign: str = ""


class Wording(Frozen):
    title: str
    evidence: str
    suggested_action: str


class Exchange(Frozen):
    """A reply to a finding, and the model's answer. `narrowed` is what it says is left."""

    reply: str
    by: Actor = "person"
    stance: Literal["concedes", "holds", "narrows"]
    answer: str
    narrowed: Wording | None = None
    references: list[Reference] = []


class Triage(Frozen):
    """What was decided about a finding, as reports show it. It is derived from the log.

    `resolution` is `fixed` when its cause is gone, and `admitted` when the draft states the risk.
    """

    state: TriageState = "open"
    reason: str = ""
    judged_severity: Severity | None = None
    change: Literal["new", "still_open", "addressed"] | None = None
    addressed_by: Anchor | None = None
    resolution: Literal["fixed", "admitted"] | None = None
    acceptance: Acceptance | None = None
    by: Actor | None = None
    restored: bool = False


class Finding(Frozen):
    """One thing that the draft's author may have missed. It keeps its `id` and `number` for good.

    `former_quote` holds the words that it was about, once an edit has removed them. `searches`
    found nothing in the repository. `excerpts` holds the lines around each reference, as they stood
    at `commit`. A person's own finding has no `sources`; one that a person reworded keeps the
    model's words as `original`. Unless it is `rated`, nobody has weighed it: `severity` and
    `actionability` only hold their places. Unless it is `judged`, the Judge never ruled on it: the
    severity is its critic's, and `actionability` only holds its place.
    """

    id: str
    number: int = 0
    sources: list[CriticName]
    category: str
    title: str
    evidence: str
    suggested_action: str
    severity: Severity
    actionability: Actionability = "monitor"
    rated: bool = True
    judged: bool = True
    dedupe_group: str
    anchor: Anchor | None = None
    former_quote: str = ""
    citations: list[Citation] = []
    references: list[Reference] = []
    check: Literal["confirmed", "unchecked"] = "unchecked"
    searches: list[str] = []
    excerpts: dict[str, str] = {}
    commit: str | None = None
    original: Wording | None = None
    exchanges: list[Exchange] = []
    triage: Triage = Triage()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kind(self) -> Literal["shown", "forecast"]:
        """A finding is shown if the Fact-checker proved it, by a line or by a whole search.

        Any other is a forecast, even if the repository confirms its premise.
        """
        is_proven = "fact_checker" in self.sources and (self.references or self.searches)
        return "shown" if is_proven else "forecast"


class SetAside(Finding):
    """A finding left out of the list, with the reason."""

    reason: Reason
    covered_by: Anchor | None = None


class NodeResult(Frozen):
    """How a node ended. A cached node keeps the seconds and tokens of the call that was stored.

    An error is `lasting` if it would meet any other draft too, as a rejected key does.
    """

    state: Literal["done", "cached", "failed", "skipped"]
    model: str
    seconds: float = 0
    tokens: int = 0
    error: Translatable | None = None
    temperature: float | None = None
    notes: list[Translatable] = []
    lasting: bool = False


class Usage(Frozen):
    """Tokens that were really spent, of which the provider's prompt cache served `cached`.

    `uncounted` calls were sent too, but gave no count.
    """

    tokens: int = 0
    cached: int = 0
    uncounted: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Report(Frozen):
    """A Blind-spot Report. `findings` stand in order of likely regret.

    `usage` is that of the run that made it. Older reports have none.
    """

    schema_version: int = 1
    status: Status
    title: str | None
    key: str
    draft_hash: str
    language: str
    summary: str = ""
    findings: list[Finding]
    set_aside: list[SetAside]
    nodes: dict[NodeName, NodeResult]
    perspectives: list[str]
    seed: int
    queries: list[str] = []
    repository: RepositoryRead | None = None
    warnings: list[Translatable] = []
    usage: Usage | None = None

    @field_validator("findings")
    @classmethod
    def _numbered(cls, findings: list[Finding]) -> list[Finding]:
        return [f if f.number else f.but(number=at) for at, f in enumerate(findings, 1)]


def by_id(report: Report) -> dict[str, Finding]:
    """Every finding, listed or set aside."""
    return {finding.id: finding for finding in (*report.findings, *report.set_aside)}


def is_open(finding: Finding) -> bool:
    """Whether nobody has decided on it yet. Every count of open findings means this."""
    return finding.triage.state == "open"


def is_accepted(finding: Finding) -> bool:
    return finding.triage.state == "accepted"


def is_closed(finding: Finding) -> bool:
    """Whether it is dismissed or fixed. An accepted risk is not closed: it is still there."""
    return finding.triage.state in ("dismissed", "addressed")


def is_serious(finding: Finding) -> bool:
    return finding.severity in ("critical", "high")


def is_persons(finding: Finding) -> bool:
    """Whether a person wrote or reworded it, so that no run may change its words."""
    return not finding.sources or finding.original is not None


def put_aside(finding: Finding, reason: Reason, covered_by: Anchor | None = None) -> SetAside:
    """The finding as one that is set aside for this reason."""
    return SetAside.model_validate(dict(finding) | {"reason": reason, "covered_by": covered_by})


def joint_support(findings: list[Finding]) -> dict[str, Any]:
    """The references and searches of findings that make one point, as one finding's fields."""
    references = {one.place: one for finding in findings for one in finding.references}
    return {
        "references": list(references.values()),
        "check": "confirmed" if any(f.check == "confirmed" for f in findings) else "unchecked",
        "searches": list(dict.fromkeys(one for finding in findings for one in finding.searches)),
        "excerpts": {place: text for f in findings for place, text in f.excerpts.items()},
        "commit": next((finding.commit for finding in findings if finding.commit), None),
    }


def beyond_contrast(finding: Finding) -> tuple[list[Reference], list[str]]:
    """The references and searches to list, less the one that is already set beside the draft."""
    if finding.kind != "shown":
        return finding.references, finding.searches
    if finding.references:
        return finding.references[1:], finding.searches
    return [], finding.searches[1:]


def wording_of(finding: Finding) -> str:
    """A finding's title and evidence, which together state the problem."""
    return f"{finding.title}. {finding.evidence}"


def is_from_cache(report: Report) -> bool:
    """Whether its run called no model."""
    return {node.state for node in report.nodes.values()} - {"skipped"} == {"cached"}


def models_of(report: Report) -> list[str]:
    """The names of the models that made the report, each once."""
    return list(dict.fromkeys(node.model for node in report.nodes.values()))
