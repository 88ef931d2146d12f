"""The shipped library of public incidents, searched offline with SQLite's BM25."""

import functools
import sqlite3
import tomllib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from blindspot.core.report import Citation
from blindspot.draft.model import Draft
from blindspot.evidence.precedent import Precedent, any_of, body_of, for_index, keywords

_MOST = 3
# Set on half of benchmarks/retrieval_cases.toml. BM25 scores grow with the library, so
# measure again after adding many entries.
_MIN_SCORE = 17
_MIN_SHARE_OF_BEST = 0.75
_TOPIC_BONUS = 3


@dataclass(frozen=True)
class Incident:
    title: str
    field: str
    decision: str
    mechanism: str
    warning_sign: str
    url: str
    topics: list[str]
    topics_ja: list[str]


@functools.cache
def entries() -> list[Incident]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return [Incident(**row) for row in rows["precedent"]]


@functools.cache
def _index() -> bytes:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE library USING fts5(topics, story, tokenize=porter)")
        for entry in entries():
            topics = " ".join([*entry.topics, *entry.topics_ja])
            story = f"{entry.title} {entry.decision} {entry.warning_sign}"
            db.execute("INSERT INTO library VALUES (?, ?)", (for_index(topics), for_index(story)))
        db.commit()
        return db.serialize()


class Library:
    """The archive of public incidents. It finds at most three that fit a draft well."""

    async def find(self, draft: Draft) -> list[Precedent]:
        with closing(sqlite3.connect(":memory:")) as db:
            db.deserialize(_index())
            ranked = db.execute(
                "SELECT rowid - 1, -bm25(library, 3, 1) AS score FROM library "
                "WHERE library MATCH ? ORDER BY score DESC LIMIT 10",
                (any_of(keywords(draft)),),
            ).fetchall()
        text = f" {for_index(body_of(draft))} "
        scores = {
            at: score + _TOPIC_BONUS * _topics_in(entries()[at], text) for at, score in ranked
        }
        floor = max(_MIN_SCORE, _MIN_SHARE_OF_BEST * max(scores.values(), default=0))
        best = sorted(scores, key=lambda at: -scores[at])[:_MOST]
        return [_precedent(entries()[at]) for at in best if scores[at] >= floor]


def _topics_in(entry: Incident, text: str) -> int:
    topics = {for_index(topic) for topic in (*entry.topics, *entry.topics_ja)}
    return sum(f" {topic} " in text for topic in topics if topic)


def _precedent(entry: Incident) -> Precedent:
    account = f"{entry.decision} {entry.mechanism} Warning sign: {entry.warning_sign}"
    return Precedent(Citation(title=entry.title, link=entry.url), account)
