"""How a report was made, for its small print."""

from collections.abc import Callable, Iterator

from blindspot.core.report import Report, models_of
from blindspot.core.text import shorten
from blindspot.core.words import Words


def perspectives_and_seed(report: Report, t: Words) -> str:
    """The perspectives that a report's seed drew, as plain text. A pull request has neither."""
    perspectives = ", ".join(map(t.label, report.perspectives))
    return f"{t('Perspectives')}: {perspectives} · {t('Seed')}: {report.seed}"


def provenance(report: Report, t: Words, cut: Callable[[str, int], str] = shorten) -> Iterator[str]:
    """How a report was made, as plain text. `cut` shortens each text to a length."""
    yield f"{t('Models')}: {', '.join(cut(model, 120) for model in models_of(report))}"
    if report.set_aside:
        yield f"{t('Set aside')}: {len(report.set_aside)}"
    if read := report.repository:
        commit = f" ({t('commit {commit}', commit=read.commit[:12])})" if read.commit else ""
        place = f"{cut(read.name, 200)}/{cut(read.folder, 1000)}".rstrip("/")
        yield f"{t('Repository')}: {place}{commit}"
    if report.queries:
        yield f"{t('Web searches')}: {'; '.join(cut(query, 500) for query in report.queries)}"
    notes = (note for node in report.nodes.values() for note in node.notes)
    yield from dict.fromkeys(cut(t(note), 500) for note in notes)
