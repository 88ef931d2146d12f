"""The code of a pull request: its head on disk, and whether what a report found there stands."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath

from blindspot.core.paths import is_file
from blindspot.core.report import Report, is_closed
from blindspot.draft.files import decode
from blindspot.evidence.repository.files import IGNORE_FILE, Checkout, checkout_at
from blindspot.evidence.repository.tree import MAX_FILE_BYTES
from blindspot.export.safe import whole_path
from blindspot.github.api import GitHubError
from blindspot.github.client import LINK, SUBMODULE, Changes, PullRequest, TreeEntry
from blindspot.service.checkouts import unpacked

# Each costs a request, of which a workflow's token has 1,000 an hour.
_MOST_FETCHED = 100


@contextmanager
def head_checkout(
    pull: PullRequest, changes: Changes, folder: Path, whole: bool
) -> Iterator[Checkout]:
    """The head commit, from the clone at `folder` or else from GitHub.

    Unless it is wanted `whole`, only the part that `folder` is of its repository is read.
    """
    local, rules = checkout_at(folder), _base_rules(pull, changes)
    prefix = "" if whole else local.prefix
    with unpacked(local.root, changes.head, partial(pull.download, changes.head)) as root:
        absent = _fill_in(pull, changes.head, root, prefix)
        yield Checkout(root / prefix, pull.name, prefix, changes.head, rules, absent=absent)


def _base_rules(pull: PullRequest, changes: Changes) -> dict[str, str]:
    """The base branch's ignore rules as they are now, which a pull request cannot change."""
    base = changes.branch or changes.base
    try:
        tree = pull.tree(base)
    except GitHubError as error:
        if error.status != 404:
            raise
        tree = pull.tree(base := changes.base)  # The branch has been deleted.
    files = filter(holds_rules, tree)
    return {path.removesuffix(IGNORE_FILE): decode(pull.read(path, base)) for path in files}


def holds_rules(path: str) -> bool:
    return PurePosixPath(path).name == IGNORE_FILE


def _fill_in(pull: PullRequest, commit: str, root: Path, prefix: str) -> frozenset[str]:
    """Fetches files that an archive left out, and gives the paths from `prefix` that still lack."""
    missing = {
        path: entry
        for path, entry in pull.tree(commit).items()
        if entry.mode != LINK and is_plain(path) and not is_file(root / path)
    }

    def fetch(path: str) -> None:
        data = pull.read(path, commit)
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)

    def try_to_fetch(path: str) -> None:
        with suppress(GitHubError, OSError):
            fetch(path)

    for path in filter(holds_rules, missing):  # Without these, no code may be sent.
        fetch(path)
    inside = [path for path in missing if path.startswith(prefix) and not holds_rules(path)]
    wanted = [path for path in inside if _can_be_read(missing[path])]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(try_to_fetch, wanted[:_MOST_FETCHED]))
    return frozenset(path.removeprefix(prefix) for path in inside if not is_file(root / path))


def _can_be_read(entry: TreeEntry) -> bool:
    return entry.mode != SUBMODULE and entry.size <= MAX_FILE_BYTES


def is_plain(path: str) -> bool:
    """Whether the path stays inside the folder, and out of git's own, on any system."""
    names = path.lower().replace("\\", "/").split("/")
    return not {"", "..", ".git"} & set(names) and names[0][1:2] != ":"


def cites_the_same_files(report: Report, pull: PullRequest, head: str) -> bool:
    """Whether the report has read the code, and every file that it cites is the same at `head`."""
    if not report.repository:
        return False
    findings = (*report.findings, *report.set_aside)
    cited = {whole_path(report, one) for finding in findings for one in finding.references}
    if not cited or report.repository.commit == head:
        return True
    if not report.repository.commit:
        return False
    try:
        then, now = pull.tree(report.repository.commit), pull.tree(head)
    except GitHubError:  # A report that was pasted may name a commit that was never pushed.
        return False
    return all(then.get(path) == now.get(path) for path in cited)


def rests_on_absence(report: Report, head: str) -> bool:
    """Whether an open finding rests on a search that matched nothing before the last push."""
    is_earlier = report.repository is not None and report.repository.commit != head
    return is_earlier and any(
        finding.searches for finding in report.findings if not is_closed(finding)
    )
