"""What stands in a file but is not the draft: front matter, comments and pasted reports.

Each is blanked rather than removed, so that line numbers hold. In doubt, text is kept.
"""

import re

from blindspot.draft.front_matter import front_matter

REPORT_START = "<!-- blindspot:start -->"
REPORT_END = "<!-- blindspot:end -->"

# How a report is recognised when its markers were lost on the way.
_REPORT_HEADING = re.compile(r"[#=* ]*blind-spot report[* ]*", re.I)
_REPORT_CLOSING = re.compile(r"not a gate\. A person decides\.|決めるのは人です")
_FINDING = re.compile(r"- \[[ x]\] (?:.* · |~~)\*\*\d+\. |(?:- |- \[ \] )?\*\*\d+\. .*<(?:br|sub)>")
_OTHER_HEADING = re.compile(r"#{1,3} (?!(?:Draft|File|草案|ファイル): )")
_FENCE = r"^ {0,3}(`{3,}+(?![^\n]*`)|~{3,}+)"
_HIDES_OR_OPENS_COMMENT = re.compile(rf"{_FENCE}|`[^`\n]{{1,200}}`|(^[ \t]*)?<!--", re.M)


def without_exclusions(text: str) -> list[str]:
    """The draft's lines, with its front matter, HTML comments and pasted reports blanked."""
    end = front_matter(text).end
    lines = ("\n" * text.count("\n", 0, end) + text[end:]).split("\n")
    for find_spans in (report_spans, _unmarked_report_spans):
        for start, end in find_spans(lines):
            lines[start : end + 1] = [""] * (end + 1 - start)
    return _without_comments("\n".join(lines)).split("\n")


def outside_fences(lines: list[str]) -> list[int]:
    """The numbers, from 0, of the lines outside code fences. An unclosed fence hides nothing."""
    outside, fence, opened = [], "", 0
    for at, line in enumerate(lines):
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif opening := re.match(_FENCE, line):
            fence, opened = opening[1], at
        else:
            outside.append(at)
    return outside + list(range(opened, len(lines))) if fence else outside


def report_spans(lines: list[str]) -> list[tuple[int, int]]:
    """The first and last line, from 0, of each Blind-spot Report that has both its markers."""
    spans, start = [], None
    for at in outside_fences(lines):
        if lines[at].rstrip() == REPORT_START:
            start = at
        elif lines[at].startswith(REPORT_END) and start is not None:
            spans.append((start, at))
            start = None
    return spans


def _unmarked_report_spans(lines: list[str]) -> list[tuple[int, int]]:
    """The first and last line, from 0, of each report that has lost its markers.

    It runs from its heading to its closing sentence or, without that, to its last finding or
    folded part. A section that has only the heading of a report is the author's own.
    """
    ends: dict[int, int] = {}
    start = None
    for at in outside_fences(lines):
        line = lines[at]
        if _REPORT_HEADING.fullmatch(line):
            start = at
        elif start is None or _OTHER_HEADING.match(line):
            start = None
        elif _REPORT_CLOSING.search(line):
            ends[start] = at
            start = None
        elif _FINDING.match(line) or (start in ends and line.strip() == "</details>"):
            ends[start] = at
    return list(ends.items())


def _without_comments(text: str) -> str:
    """The text with its HTML comments blanked.

    As in CommonMark, a comment that starts in mid-line must end within its paragraph.
    """
    kept, copied, at = [], 0, 0
    close = paragraph_end = -1  # Each is searched for only once passed, which keeps this linear.
    while found := _HIDES_OR_OPENS_COMMENT.search(text, at):
        at = found.end()
        if found[1]:
            closing = re.compile(rf"\n[ \t]*{found[1]}").search(text, at)
            at = closing.end() if closing else len(text)
        elif found[0].endswith("<!--"):
            if close < at and (close := text.find("-->", at)) < 0:
                break
            if paragraph_end < at and (paragraph_end := text.find("\n\n", at)) < 0:
                paragraph_end = len(text)
            if found[2] is not None or close < paragraph_end:
                kept += [text[copied : found.start()], "\n" * text.count("\n", at, close)]
                copied = at = close + 3
    return "".join(kept) + text[copied:]
