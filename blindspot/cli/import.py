"""`blindspot import`."""

from argparse import Namespace

from blindspot.cli.arguments import path_of, text_of
from blindspot.core.text import one_line
from blindspot.core.words import Words
from blindspot.service import imports


def run(options: Namespace) -> int:
    source = (
        imports.fetched(" ".join(options.pr))
        if options.pr
        else imports.pasted(text_of(options.report))
    )
    texts = {path_of(name): text_of(name) for name in options.drafts}
    for done in imports.take(source, texts):
        t = Words(done.review.report.language)
        lines = [done.summary(t), *done.changes(t), *done.conflicts(t), t.tally(done.review.report)]
        print(*map(one_line, lines), sep="\n")
    return 0
