"""`blindspot inspect`."""

import json
from argparse import Namespace
from dataclasses import asdict

from blindspot.cli.arguments import path_of, text_of
from blindspot.draft.reader import read_draft


def run(options: Namespace) -> int:
    draft = read_draft(text_of(options.draft), path_of(options.draft))
    described = {
        "title": draft.title,
        "key": draft.default_key,
        "status": draft.status or "unknown",
        "stands": draft.stands,
        "date": draft.date.isoformat() if draft.date else None,
        "number": draft.number,
        "language": draft.language,
        "markup": draft.markup,
        "not_read": draft.unread,
        "lines_not_read": draft.unread_lines,
        "options": draft.options,
        "sections": [asdict(section) for section in draft.sections],
    }
    print(json.dumps(described, ensure_ascii=False, indent=2))
    return 0
