"""Untrusted text as Markdown that GitHub, GitLab and Streamlit all leave as text."""

import re
from urllib.parse import quote

from markupsafe import Markup, escape

from blindspot.core.report import Citation, Finding, Reference, Report
from blindspot.core.text import one_line
from blindspot.draft.files import TEXT_SUFFIXES

# Mentions, references and bare links are found after Markdown is parsed, so escaping does not
# stop them. A zero-width space inside does.
_LIVE = re.compile(
    r"""[@#!%$~&^](?=\S)            # @person, #12, and GitLab's other sigils
    | :(?=[^\s\d]|\d+:)             # https://, mailto:, :emoji:, :red[text]
    | (?i:gh-)(?=\d) | (?i:www)(?=\.)
    | (?=\d{0,39}[a-fA-F])[0-9a-fA-F]{6}(?=[0-9a-fA-F]) # a commit hash, but no number""",
    re.VERBOSE,
)
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|(?<=[{])[-+]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_CODE = re.compile(r"`([^`]{1,200})`")
_TRACKER = re.compile(r"/(issues|pull|merge_requests|discussions|commit|work_items|epics)/", re.I)


def safe(text: str) -> str:
    """Escapes text for the middle of a line. Callers start each line with words of their own."""
    text = _LIVE.sub("\\g<0>\u200b", one_line(text))
    return _MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)


def web_link(citation: Citation) -> str | None:
    """The address to link to. A link to an issue would leave a backlink there, so it gets none."""
    if not re.match(r"https?://", citation.link) or _TRACKER.search(citation.link):
        return None
    return quote(citation.link, safe="/:?=&%#+,;", errors="replace")


def cited(citation: Citation) -> str:
    """A citation as plain text."""
    place = f"{citation.link}:{citation.passage.line}" if citation.passage else citation.link
    passage = f" “{one_line(citation.passage.quote)}”" if citation.passage else ""
    return f"{citation.title} ({place}){passage}"


def folder_of(report: Report) -> str:
    """Where in the repository its references' paths start."""
    return report.repository.folder if report.repository else ""


def whole_path(report: Report, reference: Reference) -> str:
    """A reference's path from the top of the repository."""
    return folder_of(report) + reference.path


def line_link(site: str, report: Report, finding: Finding, reference: Reference) -> str | None:
    """The address of a cited line on the repository's `site`, if one can be built.

    The commit and the path may come from a forged block, so neither may lead off the site.
    """
    path = whole_path(report, reference)
    has_commit = re.fullmatch(r"[0-9a-f]{3,64}", finding.commit or "")
    if not site or not has_commit or ".." in path.split("/"):
        return None
    # A rendered document has no lines, so its source is linked.
    source = "?plain=1" if path.lower().endswith(TEXT_SUFFIXES) else ""
    return f"{site}/blob/{finding.commit}/{quote(path, errors='replace')}{source}#L{reference.line}"


def with_code(text: str) -> Markup:
    """The text as HTML, in which only the names that a model set in backticks are marked up."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(text))))


def without_backticks(title: str) -> str:
    """The title without the backticks around names, for a place that cannot mark them up."""
    return _CODE.sub(r"\1", title)
