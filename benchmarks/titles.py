"""Titles as read from whole public logs, against each log's own index.

python -m benchmarks.titles CHECKOUTS [--misses]

CHECKOUTS holds a clone of each repository in LOGS, in a folder named `owner-name`.
"""

import argparse
import email
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import yaml

from blindspot import BlindspotError
from blindspot.draft.discovery import survey
from blindspot.draft.files import read_file
from blindspot.draft.reader import read_draft
from blindspot.draft.substance import require_substance

Index = dict[Path, str]


def pep_headers(log: Path) -> Index:
    """PEP 0 is generated from these headers, with this parser."""
    files = log.glob("pep-????.rst")
    return {file: email.message_from_string(file.read_text("utf-8"))["Title"] for file in files}


def kep_metadata(log: Path) -> Index:
    return {
        file.with_name("README.md"): yaml.load(file.read_text("utf-8"), yaml.BaseLoader)["title"]
        for file in log.glob("*/**/kep.yaml")
        if file.with_name("README.md").exists() and file.parent.name != "NNNN-kep-template"
    }


def jep_index(log: Path) -> Index:
    links = re.findall(r"link:(\d+/README.adoc)\[(.*)\]", (log / "README.adoc").read_text("utf-8"))
    return {log / file: title.replace("{nbsp}", " ") for file, title in links}


def file_names(log: Path) -> Index:
    """Rust's book lists RFCs by file name. The other two logs have no index but their folder."""
    return {file: re.sub(r"^\d+", "", file.stem) for file in log.glob("[0-9]*.md")}


LOGS: dict[str, tuple[str, Callable[[Path], Index]]] = {
    "python/peps": ("peps", pep_headers),
    "kubernetes/enhancements": ("keps", kep_metadata),
    "rust-lang/rfcs": ("text", file_names),
    "reactjs/rfcs": ("text", file_names),
    "jenkinsci/jep": ("jep", jep_index),
    "ka2kama/ringiflow": ("docs/70_ADR", file_names),
}


def normal(title: str) -> str:
    """Letters and digits only, in one case and width, without a leading label such as KEP-12."""
    title = unicodedata.normalize("NFKC", title).casefold()
    return re.sub(r"[\W_]", "", re.sub(r"^\W*(adr|rfc|[kpj]ep)\b[\W\d]*", "", title))


def own_titles(text: str) -> list[str]:
    """Where an author may word it otherwise: a top heading that has no peer, or a feature name."""
    text = re.sub(r"(?ms)<!--.*?-->|^```.*?^```", "", text)
    headings = re.findall(r"(?m)^[#=] +(.+)", text)
    features = re.findall(r"(?mi)^[-*] Feature Name: *([\w`\\ -]+)$", text)
    names = [*headings, *features[:1]] if len(headings) == 1 else features[:1]
    return [name for name in names if normal(name) not in ("na", "none", "notapplicable", "tbd")]


def verdict(file: Path, listed: str | None) -> tuple[str, str]:
    try:
        text = read_file(file)
        draft = read_draft(text, str(file))
        require_substance(draft)
    except BlindspotError as error:
        return "refused", str(error)
    title = draft.title or ""
    if listed is None:
        return "not in the index", title
    if normal(title) == normal(listed):
        return "as the index", title
    is_own = title and normal(title) in map(normal, own_titles(text))
    return "as the document" if is_own else "neither", title


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--misses", action="store_true", help="list what is not as the index")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    for name, (folder, index_of) in LOGS.items():
        log = arguments.checkouts / name.replace("/", "-") / folder
        index, found = index_of(log), survey(log)
        counts = Counter(indexed=len(index))
        for file in sorted({*index, *found}):
            reason = found.get(file, "Not found.")
            outcome, detail = ("left out", reason) if reason else verdict(file, index.get(file))
            if outcome in ("left out", "refused") and file not in index:
                outcome += ", not in the index"
            counts[outcome] += 1
            if arguments.misses and outcome != "as the index":
                print(f"  {outcome}: {file.relative_to(log)}: {detail!r}, {index.get(file)!r}")
        print(name, dict(counts.most_common()))
        total += counts
    print("all", dict(total.most_common()))


if __name__ == "__main__":
    main()
