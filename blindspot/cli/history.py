"""`blindspot history`."""

import json
from argparse import Namespace
from datetime import datetime

from blindspot.service import stored


def run(options: Namespace) -> int:
    reviews = stored.search()
    if options.format == "json":
        print(json.dumps([review.model_dump() for review in reviews], ensure_ascii=False, indent=2))
        return 0
    print(f"{'ID':12}  {'DATE':10}  {'STATUS':8}  OPEN  REVISION  ACCEPTED  TITLE")
    for review in reviews:
        day = datetime.fromisoformat(review.created).astimezone().date()
        still_open = "-" if review.status == "skipped" else review.open
        print(
            f"{review.id:12}  {day}  {review.status:8}  {still_open:>4}  "
            f"{review.revision:>8}  {review.accepted:>8}  {review.title or review.key}"
        )
    return 0
