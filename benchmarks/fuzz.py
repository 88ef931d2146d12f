"""Coverage-guided fuzzing. It needs `pip install atheris`.

python -m benchmarks.fuzz draft -max_total_time=600
python -m benchmarks.fuzz converted -max_total_time=600
python -m benchmarks.fuzz reply -max_total_time=600
"""

import json
import logging
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["blindspot"]):
    from blindspot import BlindspotError
    from blindspot.draft.converters.__main__ import convert
    from blindspot.draft.encoding import to_text
    from blindspot.draft.reader import read_draft
    from blindspot.draft.substance import require_substance
    from blindspot.models.replies import BadReply, parse_reply
    from blindspot.pipeline import judge
    from blindspot.pipeline.critic import Point, PointParser, reply_so_far
    from blindspot.pipeline.critics.devil_advocate import Objections
    from blindspot.pipeline.critics.premortem import Scenarios
    from blindspot.pipeline.rulings import Judgement, apply_rulings

from tests.mock_endpoint import DRAFT, OBJECTIONS, SCENARIOS, kept
from tests.test_drafts import JAPANESE, TEMPLATES, word_file
from tests.test_exported_files import COMMENTED, GOOGLE, NOTION, PAGE, PDF, TABBED, UNCLOSED

READ = read_draft(DRAFT)
PARSER = PointParser("premortem", Point, 5, lambda name, _: {"category": name})
RAW = list(PARSER.findings(READ, OBJECTIONS, ["findings"]))


def check(text, name):
    with suppress(BlindspotError):
        read = read_draft(text, name)
        assert all(1 <= p.line <= read.text.count("\n") + 1 for p in read.passages)
        require_substance(read)


def draft(data):
    name = ("", "a.md", "a.rst", "a.adoc")[len(data) % 4]
    check(data.decode("utf-8", "ignore"), name)
    with suppress(BlindspotError):
        check(to_text(data).text, name)


def converted(data):
    """In this process, for speed. A converter's failure is a refusal, so only a hang counts."""
    kind = {b"%P": "pdf", b"PK": "word"}.get(data[:2], "html")
    try:
        text = convert(kind, data)
    except Exception:
        return
    check(text, "a.md")


def reply(data):
    text = data.decode("utf-8", "ignore")
    for shape in (Objections, Scenarios):
        list(PARSER.findings(READ, reply_so_far(text), shape.model_fields))
        with suppress(BadReply):
            whole = parse_reply(text, shape).model_dump()
            for finding in PARSER.findings(READ, whole, shape.model_fields):
                finding.model_dump_json()
    with suppress(BadReply):
        rulings = judge.rulings(parse_reply(text, judge.Verdict), RAW, READ)
        listed, aside = apply_rulings(RAW, Judgement(None, rulings))
        assert len(listed) + len(aside) == len(RAW)


WORD = word_file(lambda document: document.add_heading("Use Redis", 0))
REPLIES = [
    OBJECTIONS,
    SCENARIOS,
    {"findings": [kept([1, 2])], "set_aside": [{"members": [3], "reason": "generic"}]},
]
TARGETS = {
    "draft": (draft, [DRAFT, JAPANESE, TABBED, *TEMPLATES.values()]),
    "converted": (
        converted,
        [GOOGLE, COMMENTED, NOTION, UNCLOSED[:400], PAGE.replace("A" * 100, ""), PDF, WORD],
    ),
    "reply": (
        reply,
        [f"{lead}{json.dumps(r)}" for r in REPLIES for lead in ("", "<think>a</think>")],
    ),
}

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv.pop(1)]
    logging.disable()
    folder = Path(tempfile.mkdtemp())
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    atheris.Setup([*sys.argv, "-timeout=10", str(folder)], target)
    atheris.Fuzz()
