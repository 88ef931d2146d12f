"""What masking catches, hides and costs: python -m benchmarks.masking [--show] [FOLDER ...]

With no folder, it tries the invented forms and hostile input. For each folder it counts the lines
that masking changes; --show prints them as they stand in the files, to judge which were needless.
"""

import argparse
import functools
import re
import time
from pathlib import Path

from blindspot.evidence.repository.masking import is_data_file, masked

WORDS = ["Vq7xk29Lmz", "otterbanjo", "zq7x"]
PHRASES = ["otter banjo quilt", "k!9z#Wq*v@2j"]
HOSTILE = [
    *(
        "password",
        "password=",
        'password="',
        "password:\n",
        "token ",
        "a",
        "aB3",
        " ",
        "\n",
        "://a:",
    ),
    *("curl ", "mysql ", "name: token\n", "kind: Secret\ndata: {", "|-|\n", "INSERT a VALUES ("),
    *('"""', "<<EOT ", "<password>", "-----BEGIN PRIVATE KEY-----", "password: |\n ", "eyJ", "[{"),
]


@functools.cache
def forms():
    """Each file's name and text."""
    lines = Path(__file__).with_name("masking_forms.txt").read_text("utf-8").splitlines()
    pairs = [line.split(" ", 1) for line in lines if line and not line.startswith("#")]
    return [(path, text.replace("⏎", "\n")) for path, text in pairs]


def planted(form, value):
    return re.sub(r"«PW»|(?<![A-Z_])PW(?![A-Z_])", lambda _: value, form)


def faults(path, form):
    """What masking made of the form, for each value that it let through; or if it hid too much."""
    if planted(form, "") == form:
        return [] if masked(form, path) == form else [masked(form, path)]
    values = WORDS + PHRASES if "«PW»" in form else WORDS
    shown = {value: masked(planted(form, value), path) for value in values}
    return [
        text
        for value, text in shown.items()
        if any(value[at : at + 4] in text for at in range(len(value) - 3))
    ]


def try_forms():
    wrong = [(path, found) for path, form in forms() if (found := faults(path, form))]
    print(f"{len(forms()) - len(wrong)} of {len(forms())} forms are right")
    for path, found in wrong:
        print(f"  {path}: {found}")


def try_hostile():
    times = []
    for piece in HOSTILE:
        for path in ("a.py", "a.md", "a.sql"):
            start = time.process_time()
            masked(piece * (2_000_000 // len(piece)), path)
            times.append((round(time.process_time() - start, 2), piece, path))
    print("The slowest of 2 MB of one piece, in seconds:", *sorted(times)[-6:], sep="\n  ")


def measure(folder, show):
    lines = changed = size = seconds = 0
    for file in sorted(folder.rglob("*")):
        path = file.relative_to(folder).as_posix()
        if ".git" in file.parts or not file.is_file() or file.stat().st_size > 2_000_000:
            continue
        data = file.read_bytes()
        if b"\0" in data or is_data_file(path):
            continue
        text = data.decode(errors="replace")
        start = time.process_time()
        shown = masked(text, path)
        seconds += time.process_time() - start
        size += len(data)
        pairs = list(zip(text.split("\n"), shown.split("\n"), strict=True))
        lines += sum(1 for before, _ in pairs if before.strip())
        for number, (before, after) in enumerate(pairs, 1):
            if before != after:
                changed += 1
                if show:
                    print(f"{path}:{number}: {before.strip()[:110]}  →  {after.strip()[:80]}")
    share, speed = changed / lines, size / seconds / 1e6
    print(f"{folder.name}: {changed} of {lines} lines changed ({share:.2%}), {speed:.1f} MB/s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    for one in arguments.folders:
        measure(one, arguments.show)
    if not arguments.folders:
        try_forms()
        try_hostile()
