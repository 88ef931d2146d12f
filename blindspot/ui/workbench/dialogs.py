"""What opens over the workbench: the downloads, and how the review ran."""

import altair as alt
import pandas as pd
import streamlit as st

from blindspot.core.progress import Progress
from blindspot.examples.replay import events_of
from blindspot.export.provenance import perspectives_and_seed, provenance
from blindspot.service import revising, stored
from blindspot.triage.review import Review
from blindspot.ui import importing, live, playback, share
from blindspot.ui.text import errors_shown, say, t, words
from blindspot.ui.workbench.tab_state import Edit


def show_wanted(review: Review, edit: Edit) -> None:
    """Opens the dialog that the last action asked for, if any."""
    name, shown = st.session_state.get("dialog") or ("", [])

    def close() -> None:
        st.session_state.update({"dialog": None, "sarif-path": None})

    if name == "share":
        passed_on = revising.to_share(review, *edit)
        st.dialog(t("Share"), width="large", on_dismiss=close)(share.show)(passed_on, shown)
    elif name == "import":
        st.dialog(t("From a pull request"), on_dismiss=close)(importing.form)(review)
    elif name == "run":
        st.dialog(t("How it ran"), width="large", on_dismiss=close)(_how_it_ran)(review)


def _how_it_ran(review: Review) -> None:
    report, progress = review.report, Progress()
    for _, event in events_of(playback.last_run(review)):
        progress.apply(event)
    live.graph(progress, timed=not review.recording)
    if (usage := report.usage) and not review.recording:
        if usage.tokens or not usage.uncounted:
            say(f"{usage.tokens:,}", "small", t("Tokens used"))
        if usage.cached:
            say(f"{usage.cached:,}", "small", t("Of those, from the provider's cache"))
        if usage.uncounted:
            say(str(usage.uncounted), "small", t("Calls that gave no count"))
    for line in (perspectives_and_seed(report, words()), *provenance(report, words())):
        say(line, "small")
    if report.repository:
        sent = t("Text was sent from {count} files", count=len(report.repository.files))
        say(", ".join(report.repository.files), "small", sent)
    with errors_shown():
        _trend(review)


def _trend(review: Review) -> None:
    revisions = [one for one in stored.revisions(review.report.key) if one.status != "skipped"]
    if len(revisions) < 2 or not review.revision:
        return
    rows = pd.DataFrame({"revision": r.revision, "open": r.open} for r in revisions)
    chart = alt.Chart(rows).encode(
        x=alt.X("revision:O", title=None, axis=alt.Axis(labelAngle=0)),
        y=alt.Y("open:Q", title=None, axis=alt.Axis(tickMinStep=1)),
    )
    say(t("Open findings by revision"), "strong")
    bars = chart.mark_bar(color="#6366f1", cornerRadiusEnd=4).properties(height=160)
    st.altair_chart(bars, width=420, alt=t("Open findings by revision"))
