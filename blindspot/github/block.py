"""The report of a pull request, as one block for each text that holds a part of it."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from blindspot.core.report import Report
from blindspot.core.words import Words
from blindspot.draft.exclusions import REPORT_END, report_spans
from blindspot.export.carried import CHECK, state_in
from blindspot.export.markdown import Section
from blindspot.export.markdown_block import DEFAULT_LIMIT, Part, Size, block, fitted, fold, heading
from blindspot.export.safe import safe
from blindspot.github.breaches import check_part
from blindspot.triage.state import DocumentState

GITHUB_LIMIT = 65_536
# Follows the block's end marker in a comment that `pr` wrote, and so may rewrite or delete.
OWN_COMMENT = "<!-- blindspot:comment -->"


def render(
    entries: dict[str, DocumentState],
    problems: dict[str, Report | str],
    room: int = DEFAULT_LIMIT,
    site: str = "",
    unlisted: int = 0,
    departed: Collection[str] = (),
) -> list[str]:
    """The report's blocks. The first fits `room`, and each of the others fits a comment.

    A draft stands whole in one block, and is shortened only if it would overflow a comment alone.
    `problems` holds a skipped report or a refusal, shown above what is left of that draft's entry.
    `site` is the repository's address, from which links to its lines are built. `unlisted` counts
    the changed files that GitHub did not name. The `departed` entries are of drafts that have left
    the pull request. The check against the decision log comes first, if there is one.
    """
    check = entries.get(CHECK)
    checked = [_as_read_back(check, lambda one, size: check_part(one, size, site))] if check else []
    shown = {path: one for path, one in entries.items() if path != CHECK or checked[0].text}
    reports = [*(entry.report for entry in shown.values()), *problems.values()]
    languages = {report.language for report in reports if isinstance(report, Report)}
    t = Words("ja" if languages == {"ja"} else "en")
    parts = [
        _draft_part(path, entries.get(path), problems.get(path), site, t)
        for path in sorted({*entries, *problems} - {*departed, CHECK})
    ]
    if unlisted:
        note = t(
            "GitHub did not list {count} of the changed files, so a draft may have been missed.",
            count=unlisted,
        )
        parts.insert(0, Part(f"> ⚠️ {note}"))
    more = Part(f"*{t('The report continues in a comment below.')}*")
    pages: list[list[Part]] = [[]]
    parts = [*checked, *parts] or [Part(t("No draft is changed."))]
    for part in [
        *parts,
        *(_departed_part(path, entries[path], site, t) for path in sorted(departed)),
    ]:
        limit = room if len(pages) == 1 else DEFAULT_LIMIT
        if part.text and len(block([*pages[-1], part, more], t.language)) > limit:
            pages.append([])
        pages[-1].append(part)
    return [block(page if page is pages[-1] else [*page, more], t.language) for page in pages]


def _draft_part(
    path: str, entry: DocumentState | None, problem: Report | str | None, site: str, t: Words
) -> Part:
    """One draft's part: its entry, under a notice of any `problem` in this run."""
    if isinstance(problem, Report):
        skipped = Section(DocumentState(report=problem), Size(), path, site)
        if entry is None:
            return skipped.part()
        notice = "\n\n".join(skipped.warnings())
    else:
        notice = f"> ⚠️ **{t('Not reviewed')}:** {safe(problem)}" if problem else ""
    if entry is None:
        return Part(f"{heading(t, '', path)}\n\n{notice}")
    if notice:
        notice += f"\n\n*{t('What follows is from an earlier review.')}*"
    return _as_read_back(
        entry, lambda one, size: Section(one, size, path, site).part(notice=notice)
    )


def _as_read_back(entry: DocumentState, build: Callable[[DocumentState, Size], Part]) -> Part:
    """Builds a part from the state that it will carry, so a run with no news changes nothing."""

    def shown(document: DocumentState) -> Part:
        room = DEFAULT_LIMIT - 200  # It may have to point to the next block.
        return fitted(partial(build, document), room, document.report.language)

    first = shown(entry)
    return shown(state_in(first.entry)) if first.entry else first


def _departed_part(path: str, entry: DocumentState, site: str, t: Words) -> Part:
    part = _draft_part(path, entry, None, site, t)
    name = t("Decisions on a draft that has left this pull request")
    return replace(part, text=fold(name, [part.text]))


def room_in(text: str) -> int:
    """The characters that a block may take of a description, leaving its author some."""
    return DEFAULT_LIMIT - len(splice(text, ""))


def splice(text: str, report: str) -> str:
    """Returns `text` with `report` as its only block, and every other byte as it was."""
    lines = text.split("\n")
    spans = report_spans(lines)
    if not spans:
        return f"{text}\n\n{report.rstrip()}" if text and report else text or report.rstrip()
    for start, end in reversed(spans):
        own = report.rstrip() if (start, end) == spans[0] else ""
        lines[start : end + 1] = [own + lines[end].split(REPORT_END)[1].replace(OWN_COMMENT, "")]
    return "\n".join(lines)
