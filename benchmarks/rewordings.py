"""Whether a dismissed finding is recognised in other words, by the model in your settings:
python -m benchmarks.rewordings
"""

import asyncio
import random
import tomllib
from pathlib import Path

from blindspot.core.events import ignore
from blindspot.core.settings import load_settings
from blindspot.core.text import digest
from blindspot.draft.reader import read_draft
from blindspot.pipeline import graph
from blindspot.pipeline.plan import make_plan
from blindspot.service.running import running
from tests.states import state_after
from tests.test_markdown import report_saying

FOLDER = Path(__file__).with_name("rewordings_drafts")


def report_of(texts):
    report = report_saying("", 1)
    findings = []
    for text in texts:
        title, evidence = text.split("。" if "。" in text else ". ", 1)
        wording = {
            "id": digest(text),
            "dedupe_group": digest(text),
            "title": title,
            "evidence": evidence,
        }
        findings.append(report.findings[0].model_copy(update=wording))
    return report.model_copy(update={"findings": findings})


def main():
    for name, case in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items():
        draft = read_draft((FOLDER / f"{name}.md").read_text())
        earlier, reworded = zip(*case["pairs"], strict=True)
        new = [*reworded, *case["others"]]
        random.Random(name).shuffle(new)
        plan = make_plan(draft, load_settings())
        with running(plan, ignore) as (run, warnings):
            previous = state_after(report_of(earlier), draft)
            links = asyncio.run(graph.compare(run, previous, report_of(new)))
        caught = sum(links.repeats.get(digest(b)) == digest(a) for a, b in case["pairs"])
        hidden = sum(digest(text) in links.repeats for text in case["others"])
        print(
            f"{name}: {caught} of {len(earlier)} rewordings recognised; "
            f"{hidden} of {len(case['others'])} other findings wrongly matched",
            *warnings,
        )


if __name__ == "__main__":
    main()
