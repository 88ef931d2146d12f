from datetime import date

import pytest

from blindspot.draft.reader import read_draft

BODY = "\n\n## Context\n\nSessions are lost on every deployment.\n"
STATED = {
    "accepted": [
        "Accepted. Refined by ADR 9.",
        "Accepted, though partly\nsuperseded by 9",
        "Accepted\n\nSupersedes [3. Use files](0003-use-files.md)",
        "Accepted\n\nPartially superseded by 12",
        "Accepted\n\nOpen questions remain.",
        "承認済み\n\n提案書は別にある。検証を新しいソルバに置換",
        "Partially superseded by 12",
        "- 2025-05-19: Drafted & Accepted\n- 2025-08-25: Edited",
        "Active",
        "✅ **Final**",
        ":white_check_mark: implemented",
        "~~Proposed~~ Accepted",
        "Proposed → Accepted",
        "![status](https://img.shields.io/badge/status-accepted-green)",
        "- 2024-03-01: Accepted\n- 2024-01-05: Proposed",
        "- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected",
        "承認済み（ADR 0006 を置き換える）",
        "採用",
    ],
    "superseded": [
        "Accepted\n\nSuperseded by [9. Build our own](0009-build.md)",
        "Accepted, superseded by ADR 9",
        "~~Accepted~~\n\nSuperceded by 12",
        "| Date | Status |\n|-|-|\n| 2023-01-02 | Accepted |\n| 2024-01-02 | Superseded |",
        "ADR-012 により置換",
    ],
    "proposed": [
        "Draft",
        "First sketch, work in progress",
        "Proposed [Proposed, Accepted, Rejected, etc.]",
        "Not yet accepted",
        "提案中",
        "承認待ち",
    ],
    "rejected": ["Withdrawn", "却下", "採用見送り"],
    "deprecated": ["Accepted 2020-01-01\n\nDeprecated 2021-05-05", "廃止"],
    None: [
        "{proposed | rejected | accepted | deprecated | superseded by ADR-0123}",
        "提案中 / 承認済み / 廃止",
        "Supersedes 3",
    ],
}


@pytest.mark.parametrize(
    ("text", "status"), [(text, status) for status, texts in STATED.items() for text in texts]
)
def test_the_ways_to_word_a_status(text, status):
    draft = read_draft(f"# T\n\n## Status\n\n{text}{BODY}")
    assert draft.status == status
    assert draft.stands == (status in ("accepted", None))


@pytest.mark.parametrize(
    "top",
    [
        "---\nstatus: superseded by ADR-0012\n---\n# T",
        "---\nstatus: accepted\nsuperseded_by: 12\n---\n# T",
        "# T\n\n- Status: superseded by [0012](0012-queue.md)",
        "# T\n\n**Status**: Superseded",
        "# T\n\n## Status: Superseded",
        "# T\n\n| | |\n|-|-|\n| Date | today |\n| **Status** | Superseded |",
        "# T\n\n| Date | Status | Owner |\n|-|-|-|\n| today | Superseded | Ann |",
        "# T\n\n> **Note:** This decision has been replaced by ADR 12.\n\n## Status\n\nAccepted",
        "# T (superseded)\n\n## Status\n\nAccepted",
        "PEP: 9\nTitle: T\nStatus: Final\nSuperseded-By: 12",
    ],
)
def test_the_places_of_a_status(top):
    assert read_draft(top + BODY).status == "superseded"


@pytest.mark.parametrize(
    "text",
    [
        "# T\n\n**Date:** 2025-01-01 | **Status:** Accepted | **Review:** 2026-01-01" + BODY,
        "# T\n\n- Status: Accepted\n- Superseded by: nothing yet" + BODY,
        "# T\n\n- Status: Accepted\n- Superseded by: N/A" + BODY,
        "# Remove deprecated calls\n\nStatus: Accepted\n\nDeprecated calls are slow." + BODY,
        f"# T\n\nStatus: Accepted{BODY}\n## Options\n\n### Files\n\n#### Status\n\nRejected",
    ],
)
def test_the_status_of_something_else_does_not_count(text):
    assert read_draft(text).status == "accepted"


@pytest.mark.parametrize(
    ("top", "name", "day", "number"),
    [
        ("# 7. T\n\nDate: 2024-03-04", "", date(2024, 3, 4), 7),
        ("# ADR-012: T\n\n日付: 2024年3月4日", "", date(2024, 3, 4), 12),
        ("# 1. T\n\n* Date: 4th March 2024", "0009-t.md", date(2024, 3, 4), 9),
        ("# T", "2024-03-04-t.md", date(2024, 3, 4), None),
        ("# 3 ways to cache\n\nDate: 03/04/2024", "s3-cache.md", None, None),
        ("# T\n\nDate: 2024-13-45", "adr-3/README.md", None, 3),
    ],
)
def test_date_and_number(top, name, day, number):
    draft = read_draft(top + BODY, name)
    assert (draft.date, draft.number) == (day, number)
