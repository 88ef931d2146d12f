"""The Fact-checker's map and lookups on 50,000 files: python -m benchmarks.repository [FOLDER]

With a folder, it searches the real code there instead.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from blindspot.draft.reader import read_draft
from blindspot.evidence.repository.files import Checkout, checkout_at
from blindspot.evidence.repository.lookups import LookupRunner, Read, Search
from blindspot.evidence.repository.overview import map_of
from blindspot.evidence.repository.tree import Tree
from tests.mock_endpoint import DRAFT


def fill(folder):
    """Files of 60 lines, in which each of 20,000 names stands about 300 times."""
    generator = random.Random(1)
    names = [f"name_{number:05}" for number in range(20_000)]
    for number in range(50_000):
        file = folder / f"part{number % 20}/module{number % 1000}/file{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        lines = ("{} = call({})".format(*generator.choices(names, k=2)) for _ in range(60))
        file.write_text("\n".join(lines))
    (folder / "adr").mkdir()
    for number in range(100):
        (folder / f"adr/{number:04}.md").write_text(DRAFT)
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    subprocess.run(["git", "add", "--intent-to-add", "."], cwd=folder, check=True)


@contextmanager
def timed(runs):
    """Adds the seconds by the clock, and those of the processor, git's included."""
    started, used = time.perf_counter(), sum(os.times()[:4])
    yield
    runs.append((time.perf_counter() - started, sum(os.times()[:4]) - used))


def measure(checkout, batches, reads):
    runs = defaultdict(list)
    for kind, searches in [*batches.items()] * 3:
        # A new tree each time, so that a batch finds no file masked already.
        with timed(runs["Listing and opening the files"]):
            runner = LookupRunner(Tree(checkout))
        with runner.tree as tree:
            with timed(runs["The map"]):
                map_of(tree, read_draft(DRAFT))
            with timed(runs[kind]):
                results = runner.answer(searches, reads, 26_000)
            assert all(result.lookup.found is not None for result in results)
    print(f"{len(tree.files)} files")
    for kind, times in runs.items():
        clock, processor = map(median, zip(*times, strict=True))
        print(f"{kind}: {clock:.2f} s, and {processor:.2f} s of processor time")


def measure_generated():
    reads = [Read(f"part{n}/module{n}/file{n}.py", 1, 60) for n in range(4)]
    batches = {
        "8 searches and 4 reads": [Search(f"name_0{n}123|other_{n}") for n in range(8)],
        "The same, matching every line": [Search(f"call|{n}") for n in range(8)],
        "The same, each in a folder of its own": [Search("call", f"part{n}") for n in range(8)],
        "The same, with no plain word": [Search(rf"\d{{{n}}}\w$") for n in range(6, 14)],
    }
    with tempfile.TemporaryDirectory() as name:
        fill(folder := Path(name).resolve())
        measure(checkout_at(folder), batches, reads)


def measure_real(folder):
    patterns = r"""redis|memcached retry.*backoff timeout sqlite3? rate.?limit class\s\w+Cache
        postgres websocket"""
    # As an unpacked commit, so that a folder that git ignores is read too.
    checkout = Checkout(folder, folder.name, commit="HEAD")
    measure(checkout, {"8 searches": list(map(Search, patterns.split()))}, [])


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure_real(Path(sys.argv[1]).resolve())
    else:
        measure_generated()
