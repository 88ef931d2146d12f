"""The start page's cards: a person's latest reviews, and the examples."""

from contextlib import suppress

import streamlit as st

from blindspot.core.report import models_of
from blindspot.examples.library import EXAMPLES, latest_of, recorded_examples, series_of
from blindspot.service import stored
from blindspot.service.stored import HistoryError, Summary
from blindspot.ui import navigation
from blindspot.ui.text import local_date, say, t

_IN_A_ROW = 4


def own_reviews() -> list[Summary]:
    """Returns the newest revision of the latest documents. A triaged example is not one's own."""
    examples = {review.key for review in recorded_examples().values()}
    with suppress(HistoryError):
        found = stored.search_documents(limit=_IN_A_ROW + len(examples))
        newest = (document.revisions[0] for document in found)
        return [one for one in newest if one.key not in examples][:_IN_A_ROW]
    return []


def show_own(reviews: list[Summary]) -> None:
    with st.grid(_IN_A_ROW, min_column_width=240):
        for one in reviews:
            skipped = one.status == "skipped"
            count = t("Not reviewed") if skipped else t("{count} open", count=one.open)
            with _card(
                f"own-{one.id}", one.title or one.key, f"{local_date(one.created)} · {count}"
            ):
                key = f"continue-{one.id}"
                st.button(
                    t("Open report"), key, size="small", on_click=navigation.go_to, args=[one.id]
                )


def show_examples() -> None:
    """Shows those that are shipped, and any review that was pinned."""
    shown = {
        review.id: (review, t(EXAMPLES[name])) for name in EXAMPLES if (review := latest_of(name))
    }
    with suppress(HistoryError):
        for review in stored.pinned():
            about = t("Recording of {model}", model=", ".join(models_of(review.report)))
            shown.setdefault(review.id, (review, about))
    with st.grid(_IN_A_ROW, min_column_width=240):
        for key, (review, about) in shown.items():
            with _card(key, review.report.title or review.report.key, about):
                st.button(
                    t("Open example"),
                    f"open-{key}",
                    size="small",
                    on_click=navigation.go_to,
                    args=[key],
                )
                st.button(
                    t("Replay"),
                    f"replay-{key}",
                    size="small",
                    type="tertiary",
                    on_click=navigation.launch,
                    args=[(series_of(review) or [review])[0]],
                )


def _card(key: str, title: str, about: str) -> st.delta_generator.DeltaGenerator:
    """Draws a card, and returns the container for its buttons."""
    with st.container(border=True, height="stretch", gap="xxsmall", key=f"example-{key}"):
        say(title, "card")
        say(about, "small")
        st.space("stretch")
        return st.container(horizontal=True, gap="xsmall")
