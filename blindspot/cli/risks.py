"""`blindspot risks`."""

import sys
from argparse import Namespace
from collections.abc import Callable
from datetime import date
from pathlib import Path

from blindspot.core.paths import work_tree
from blindspot.core.text import one_line
from blindspot.export import risks as export
from blindspot.service.risks import all_risks

_FORMATS: dict[str, Callable[[list[export.Risk]], str]] = {
    "markdown": export.to_markdown,
    "json": export.to_json,
    "csv": export.to_csv,
}


def run(options: Namespace) -> int:
    here = Path() if work_tree(Path.cwd()) else None
    folder = Path(options.folder) if options.folder else here
    risks, unread = all_risks(folder, date.today(), whole_history=not options.folder)
    for path, reason in unread.items():
        print(one_line(f"{path} was not read: {reason}"), file=sys.stderr)
    shown = [risk for risk in risks if risk.due or not options.due]
    if risks and not shown and options.format == "markdown":
        untended = sum(risk.is_untended for risk in risks)
        print(f"No accepted risk is due; {len(risks) - untended} in all.")
        if untended:
            print(f"Stated with no owner or date: {untended}. Leave out --due to list them.")
    else:
        sys.stdout.write(_FORMATS[options.format](shown))
    return 0
