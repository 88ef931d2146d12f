"""Telling drafts from the other files in a folder or a pull request."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from blindspot.core.messages import Message
from blindspot.draft.files import HTML_SUFFIXES, SUFFIXES

_LOG = r"adrs?|rfcs?|keps|peps|jeps?|decisions?|decision[-_](records?|log)|proposals|design[-_]docs"
_USUAL_FOLDER = re.compile(rf"(^|[/_-])({_LOG})/|^text/\d", re.I)
_HOLDS_MANY = re.compile(rf"(.*[-_])?({_LOG})|docs?|architecture|text|", re.I)
_TEMPLATE = re.compile(
    r"[\W\d_xn]*((m?adr|rfc|kep|pep|jep|decision)[\W\d_]*)?(templates?|テンプレート)"
    r"([-_](bare|minimal|full|short))*"
)
_INDEXES = {"readme", "index", "_index"}
_HOUSEKEEPING = {"toc", "summary", "changelog", "contributing", "license", "code_of_conduct"}
# A log's own instructions, as in adr-guidelines.md or how-to-write-adrs.md.
_ABOUT_THE_LOG = re.compile(
    rf"({_LOG})[-_ ](guide(lines?)?|process|how[-_ ]?to|conventions|index|list|log|overview)"
    rf"|guidelines|(how[-_ ]to[-_ ]write|writing|about)[-_ ](an?[-_ ])?({_LOG})"
)
# Text files that programs read.
_FOR_PROGRAMS = re.compile(
    r"((dev|test|docs)[-_])?(requirements|constraints)([-_.]\w+)?\.txt"
    r"|(cmakelists|robots|runtime|llms|version|notice|copying|authors)\.txt"
)
_OTHER_DOCUMENTS = (
    *(".odt", ".rtf", ".pages", ".gdoc", ".pptx", ".ppt", ".org", ".tex", ".textile"),
    *(".wiki", ".mediawiki", ".ipynb", ".qmd", ".rmd", ".typ", ".mhtml", ".zip"),
)

_IS_TEMPLATE = Message("Left out as a template; name it alone to review it.")
_IS_INDEX = Message("Left out as an index or a notice; name it alone to review it.")
_IS_NO_DOCUMENT = Message("Left out as a file for programs; name it alone to review it.")
_IS_HIDDEN = Message("Left out as hidden; name it to review it.")
_IS_OTHER = Message("Blindspot does not read this kind of file; save it as Markdown, Word or PDF.")
_IS_LINK = Message("A link to a folder is not followed; name that folder to review it.")
_IS_CLOSED = Message("This folder cannot be listed; check its permissions.")


def why_no_draft(path: PurePath, neighbours: int = 0) -> str | None:
    """Why a file is not taken for a draft, or None if it is one.

    `neighbours` counts the other documents in its folder, which a README would be the index of.
    """
    stem, folder = path.stem.lower(), path.parent.name.lower()
    if path.suffix.lower() not in SUFFIXES:
        return _IS_OTHER
    if stem.startswith((".", "~$")):
        return _IS_HIDDEN
    if _TEMPLATE.fullmatch(stem) or _TEMPLATE.fullmatch(folder):
        return _IS_TEMPLATE
    if _FOR_PROGRAMS.fullmatch(path.name.lower()):
        return _IS_NO_DOCUMENT
    if _ABOUT_THE_LOG.fullmatch(stem):
        return _IS_INDEX
    # Otherwise it is a proposal with a folder of its own, as in use-kafka/README.md.
    is_index = stem in _INDEXES and (
        neighbours > 1 and not folder[:1].isdigit() or _HOLDS_MANY.fullmatch(folder)
    )
    return _IS_INDEX if is_index or stem in _HOUSEKEEPING else None


def is_draft(path: PurePath) -> bool:
    return not why_no_draft(path)


def sorted_out(paths: Iterable[Path]) -> dict[Path, str | None]:
    """Maps each path to the reason that it is no draft, or to None if it is one."""
    paths = list(paths)
    below = Counter(folder for path in paths for folder in path.absolute().parents)
    return {
        path: why_no_draft(path.absolute(), below[path.absolute().parent] - 1) for path in paths
    }


def survey(folder: Path) -> dict[Path, str | None]:
    """Every document under the folder, and every folder that is not entered, with the reason."""
    documents, closed = [], dict[Path, str | None]()

    def cannot_list(error: OSError) -> None:
        closed[Path(error.filename)] = _IS_CLOSED

    for top, folders, files in os.walk(folder, onerror=cannot_list):
        for name in list(folders):
            inner = Path(top, name)
            if name.startswith(".") or name == "node_modules" or inner.is_symlink():
                folders.remove(name)
                if name != ".git":
                    closed[inner] = _IS_LINK if inner.is_symlink() else _IS_HIDDEN
        known = (*SUFFIXES, *_OTHER_DOCUMENTS)
        documents += [Path(top, name) for name in files if name.lower().endswith(known)]
    found = sorted_out(documents)
    for path in documents:
        if path.parent == folder and path.stem.lower() in _INDEXES and len(documents) > 1:
            found[path] = found[path] if folder.name[:1].isdigit() else _IS_INDEX
    return dict(sorted((found | closed).items()))


def drafts_in(folder: Path) -> list[Path]:
    return [path for path, reason in survey(folder).items() if not reason]


def is_changed_draft(path: str, glob: str | None) -> bool:
    """Whether a changed file is a draft: it fits `glob`, or else lies in a usual folder."""
    file = PurePath(path)
    if glob is None:
        # A web page among decisions is usually a part of their site.
        usual = _USUAL_FOLDER.search(path) and file.suffix.lower() not in HTML_SUFFIXES
        return bool(usual) and is_draft(file)
    fits = fnmatchcase(path, glob) or fnmatchcase(path, glob.replace("**/", ""))
    names_it = PurePath(glob).stem == file.stem and file.stem.lower() in _INDEXES
    at_the_top = file.stem.lower() in _INDEXES and glob.startswith(f"{file.parent.as_posix()}/")
    return path == glob or (
        fits
        and not at_the_top
        and (is_draft(file) or names_it and not _TEMPLATE.fullmatch(file.parent.name.lower()))
    )
