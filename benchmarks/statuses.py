"""Statuses as read from public decision logs, against the model-made labels in statuses.tsv.

python -m benchmarks.statuses CHECKOUTS

CHECKOUTS holds each repository at its commit, in a folder named `owner-name`.
"""

import csv
import sys
from collections import Counter
from pathlib import Path

from blindspot.draft.files import read_file
from blindspot.draft.reader import read_draft


def main() -> None:
    labels = Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()
    results: dict[str, Counter[str]] = {}
    for row in csv.DictReader(labels, delimiter="\t"):
        file = Path(sys.argv[1], row["repository"].replace("/", "-"), row["path"])
        draft = read_draft(read_file(file), str(file))
        counts = results.setdefault(row["sample"], Counter())
        counts["decisions"] += 1
        if (draft.status or "none") == row["status"]:
            counts["same status"] += 1
        else:
            print(f"{row['sample']}: {file}: read as {draft.status}, labelled {row['status']}")
        if draft.stands == (row["status"] in ("accepted", "none")):
            counts["same on whether it stands"] += 1
    for sample, counts in results.items():
        print(sample, dict(counts))


if __name__ == "__main__":
    main()
