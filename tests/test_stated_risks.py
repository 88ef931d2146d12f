import csv
import io
import json

import pytest

from blindspot.draft.reader import read_draft
from blindspot.draft.stated_risks import stated_risks

START = "# Use a queue\n\n## Decision\n\nWe will use a queue.\n\n"


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("## Risks\n\nThere are two.\n\n- Loss\n- Delay\n  - of days\n", ["Loss", "Delay of days"]),
        ("## Risks and mitigations\n\nJobs are lost.\n\nIt is slow.\n",
         ["Jobs are lost.", "It is slow."]),
        ("## Risks and Mitigations\n\n### Loss\n\nOn a crash.\n\n#### More\n\nText.\n",
         ["Loss: On a crash."]),
        ("## Risks\n\n- Loss\n\n### Mitigations\n\n- Retry\n\n## Notes\n\n- Other\n", ["Loss"]),
        ("## Risks\n\n- Loss\n\n**Mitigations:**\n\n- Retry\n", ["Loss"]),
        ("## Risks\n\n| ID | Risk | Impact |\n|--|--|--|\n| 1 | Loss | High |\n| 2 | Delay | - |\n",
         ["Loss. Impact: High", "Delay"]),
        ("## Consequences\n\n**Positive:**\n\n- Fast\n\n**Negative / Risks:**\n\n- Loss\n\n"
         "**Neutral:**\n\n- Other\n", ["Loss"]),
        ("## 影響\n\n### ネガティブな影響 / リスク\n\n- 消失する\n", ["消失する"]),
        ("## リスクと対策\n\n- 消失する\n- 遅延する\n", ["消失する", "遅延する"]),
        ("## リスク\n\n次の二つ。\n・消失する\n・遅延する\n", ["消失する", "遅延する"]),
        ("## Risks\n\n• Loss\n• Delay\n  of days\n", ["Loss", "Delay of days"]),
        ("## 懸念事項\n\n特になし。\n", []),
        ("## Risks\n\nConsidered:\n\n#### Loss:\n\nOn a crash.\n", ["Loss: On a crash."]),
        ("## Risks\n\nN/A\n", []),
        ("## Risks\n\nNo known risks.\n", []),
        ("## Risk Mitigations\n\nWe retry.\n", []),
        ("## Considered options\n\n### Cron\n\n#### Risks\n\n- Overlap\n", []),
        ("## Risks\n\n- **Accepted risk:** Loss. Owner: Ann.\n- Delay\n", ["Delay"]),
    ],
)  # fmt: skip
def test_each_layout_gives_one_risk_for_each_that_it_states(section, expected):
    assert [risk.text for risk in stated_risks(read_draft(START + section, "a.md"))] == expected


def test_risks_lists_those_with_no_owner_or_date_apart(cli, tmp_path):
    log = tmp_path / "docs" / "adr"
    log.mkdir(parents=True)
    (log / "1-queue.md").write_text(
        f"{START}## Risks\n\n- Jobs may be <b>lost</b>.\n- **Accepted risk:** Cost. Owner: Ann.\n"
        "- It is slow. Owner: Bo. Look again: 2020-01-01.\n"
    )
    (log / "2-old.md").write_text("# Cron\n\nStatus: Superseded\n\n## Risks\n\n- Overlap\n")
    (tmp_path / "docs" / "guide.md").write_text("# Guide\n\n## Risks\n\n- No decision\n")
    tended, apart = cli("risks", ".")[1].split("## Stated with no owner or date (1)")
    assert "Cost" in tended and "It is slow" in tended and "lost" not in tended
    assert "&lt;b&gt;lost" in apart and "1-queue.md:9" in apart
    rows = json.loads(cli("risks", ".", "--format", "json")[1])
    facts = [(row["owner"], row["due"], row["accepted"]) for row in rows]
    assert facts == [("Bo", True, False), ("Ann", False, True), ("", False, False)]
    sheet = csv.DictReader(io.StringIO(cli("risks", ".", "--format", "csv")[1]))
    assert [row["accepted"] for row in sheet] == ["False", "True", "False"]
    assert "lost" not in cli("risks", ".", "--due")[1]
