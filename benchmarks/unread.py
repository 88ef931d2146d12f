"""Checks that every word of every document in some folders is sent to the model or counted.

python -m benchmarks.unread FOLDER...
"""

import re
import sys
from collections import Counter
from pathlib import Path

from blindspot import BlindspotError
from blindspot.draft.files import TEXT_SUFFIXES, read_file
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.pipeline.prompts import with_passage_numbers

_LIST_NUMBER = re.compile(r"^[\s>]*(?:(?:\d+|[a-zA-Z]|[ivx]+)[.)]\s+|[-*+]\s+|>\s*)+", re.M)


def words_in(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", text))


def lost_words(draft: Draft) -> Counter[str]:
    """The words, other than list numbers, that are neither in the prompt nor on an unread line."""
    unread = set(draft.unread_lines)
    lines = (line for at, line in enumerate(draft.text.split("\n"), 1) if at not in unread)
    source = _LIST_NUMBER.sub("", "\n".join(lines))
    return words_in(source) - words_in(with_passage_numbers(draft, numbers=False))


def main() -> None:
    counts: Counter[str] = Counter()
    for file in sorted(file for folder in sys.argv[1:] for file in Path(folder).rglob("*")):
        if file.suffix not in TEXT_SUFFIXES:
            continue
        try:
            draft = read_draft(read_file(file), str(file))
        except BlindspotError as error:
            print(f"{file}: {error}")
            counts["refused"] += 1
            continue
        if lost := lost_words(draft):
            print(f"{file}: {dict(lost)}")
        counts[file.suffix] += 1
        counts["words"] += words_in(draft.text).total()
        counts["lost words"] += lost.total()
        counts["lines"] += draft.text.count("\n")
        counts["unread lines"] += len(draft.unread_lines)
    print(dict(counts))


if __name__ == "__main__":
    main()
