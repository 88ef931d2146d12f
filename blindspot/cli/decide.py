"""`blindspot decide`."""

from argparse import Namespace

from blindspot.cli.arguments import stored_review, text_of
from blindspot.core.errors import BlindspotError
from blindspot.core.report import by_id
from blindspot.core.words import Words
from blindspot.service import decisions


def run(options: Namespace) -> int:
    seen = stored_review(options, text_of(options.draft))
    key = decisions.numbered(seen, options.number).id
    terms = {
        name: value
        for name in ("owner", "look_again", "warning_sign")
        if (value := getattr(options, name)) is not None
    }
    if terms and options.decision != "accept":
        raise BlindspotError("An owner, a date and a warning sign go with accept only.")
    if options.decision == "undo":
        report = decisions.undo(seen, key).report
    else:
        report = decisions.decide(seen, key, options.decision, options.reason, **terms).report
    t = Words(report.language)
    finding = by_id(report)[key]
    state = t.state(finding) if finding in report.findings else t("Set aside")
    print(f"{finding.number}. {finding.title} · {state}\n{t.tally(report)}")
    return 0
