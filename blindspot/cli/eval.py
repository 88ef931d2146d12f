"""`blindspot eval`."""

import asyncio
from argparse import Namespace
from pathlib import Path

from pydantic_core import to_json

from blindspot.cli.arguments import settings_from
from blindspot.cli.progress import display
from blindspot.core.errors import BlindspotError
from blindspot.core.paths import replace_file
from blindspot.evaluation.cases import load_cases
from blindspot.evaluation.run import Result, evaluate
from blindspot.evaluation.scores import score, table
from blindspot.evaluation.ways import BASELINES
from blindspot.service.setup import destinations


def run(options: Namespace) -> int:
    if isinstance(options.repo, str):  # Each case names its own repository, among these.
        options.clones = options.repo
    options.repo = bool(options.repo)
    settings = settings_from(options)
    model = next(model.name for model, nodes in destinations(settings).items() if "judge" in nodes)
    cases = load_cases([Path(folder) for folder in options.cases])
    ways = [way for way in (*BASELINES, "pipeline") if way not in options.without]
    results: list[Result] = []

    async def collect() -> None:
        total = len(cases) * len(ways)
        with display() as progress:
            progress.bar("cases", f"Evaluating {model}", 0)
            async for result in evaluate(
                cases, ways, settings, options.grader, Path(options.clones), progress.show_brief
            ):
                results.append(result)
                found = f"{sum(map(bool, result.found))} of {len(result.found)} found"
                outcome = result.attempt.error or found
                progress.say(f"[{len(results)}/{total}] {result.case}, {result.way}: {outcome}")
                progress.bar("cases", f"Evaluating {model}", len(results) / total)

    asyncio.run(collect())
    scores = {way: score([result for result in results if result.way == way]) for way in ways}
    matching = f"meaning, by {options.grader}" if options.grader else "stems"
    print(f"{model} on {len(cases)} cases, matched by {matching}\n\n{table(scores)}")
    whole = {"model": model, "matching": matching, "scores": scores, "results": results}
    try:
        replace_file(
            Path(options.output), to_json({"schema_version": 1, **whole}, indent=1).decode()
        )
    except OSError as error:
        raise BlindspotError(
            f"{options.output} cannot be written ({error.strerror}); choose another --output."
        ) from None
    return 3 if all(result.attempt.error for result in results) else 0
