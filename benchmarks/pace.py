"""A folder run against a rate limit, on loopback: python -m benchmarks.pace [--scale 5]

Each limit is a mock that enforces 60 requests a minute, and is met by a `blindspot review` of its
own. All run at once. `--scale` speeds up the mock's clock and the pace's, but not the processor.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.limits import Bucket, Window
from tests.mock_endpoint import DRAFT, MockEndpoint, error

# Each limit, and whether its Retry-After is true or always 1.
LIMITS = {
    "sliding window, true Retry-After": (Window, True),
    "sliding window, Retry-After: 1": (Window, False),
    "token bucket of 60": (lambda: Bucket(60), True),
    "token bucket of 1": (lambda: Bucket(1), True),
    "never clears": (lambda: Bucket(0), False),
}
CALLS_A_DRAFT = 3
SCALED = """
import sys
from blindspot.cli import main
from blindspot.models.endpoint import pace
for name in ("MINUTE", "GIVE_UP_AFTER", "LONGEST_WAIT", "REFUSAL_SECONDS", "_POLL"):
    setattr(pace, name, getattr(pace, name) / float(sys.argv[1]))
sys.exit(main(sys.argv[2:]))
"""


def measure(name, drafts, scale):
    make, truthful = LIMITS[name]
    limit, lock, times, refusals = make(), threading.Lock(), [], []

    def enforce(request):
        with lock:
            times.append(now := time.monotonic() * scale)
            if not (wait := limit.wait(now)):
                return None
        refusals.append(now)
        seconds = math.ceil(wait) if truthful else 1
        return error(429, "Rate limit reached", {"Retry_After": f"{seconds / scale:g}"})

    with MockEndpoint() as mock, tempfile.TemporaryDirectory() as folder:
        mock.intercept = enforce
        (log := Path(folder, "adr")).mkdir()
        for number in range(drafts):
            text = DRAFT.replace("Keep sessions", f"Keep service{number} sessions")
            (log / f"{number:04}.md").write_text(text)
        own = {"HOME": f"{folder}/home", "BASE_URL": mock.url, "MODEL": "mock"}
        variables = {k: v for k, v in os.environ.items() if not k.startswith("BLINDSPOT_")}
        variables |= {f"BLINDSPOT_{name}": value for name, value in own.items()}
        command = [sys.executable, "-c", SCALED, str(scale), "review", str(log), "--format", "json"]
        done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        seconds = time.monotonic() * scale - times[0]
    complete = sum(json.loads(line)["status"] == "complete" for line in done.stdout.splitlines())
    least = limit.least(drafts * CALLS_A_DRAFT)
    against = f"{least:.0f} s | {seconds / least:.2f}" if 0 < least < math.inf else "- | -"
    return f"| {name} | {complete} of {drafts} | {seconds:.0f} s | {against} | {len(refusals)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drafts", type=int, default=100)
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()
    print(f"| Limit | Complete | Time | Least | Ratio | 429s |\n{'|---' * 6}|")
    with ThreadPoolExecutor(len(LIMITS)) as pool:
        for row in pool.map(lambda name: measure(name, options.drafts, options.scale), LIMITS):
            print(row, flush=True)


if __name__ == "__main__":
    main()
