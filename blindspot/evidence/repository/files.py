"""Which files of a repository may be read, and which of those are not there."""

import fnmatch
import os
import re
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.paths import is_file, work_tree
from blindspot.core.text import printable
from blindspot.draft.files import decode
from blindspot.evidence.repository.gaps import Gaps, leaves_a_gap
from blindspot.evidence.repository.git import SUBMODULE, GitError, Scratch, in_work_tree, split

IGNORE_FILE = ".blindspotignore"
# Files that hold credentials by their kind, and folders that hold nothing else.
_CREDENTIALS = """
    .env .env.* .env-* *.env .envrc .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore
    *.kdbx *.gpg *.asc *.ovpn id_rsa* id_dsa* id_ecdsa* id_ed25519* *.tfstate *.tfstate.* .netrc
    _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .dockercfg .vault-token .s3cfg
    credentials credentials.json credentials.y*ml* secrets.json secrets.y*ml secrets.toml
    secret*.tfvars client_secret*.json *service?account*.json kubeconfig *.kubeconfig
""".split()  # noqa: SIM905
has_credential_name = re.compile("|".join(map(fnmatch.translate, _CREDENTIALS)), re.I).match
_LINK = "120000"
CLOSED_FOLDERS = {".git", ".ssh", ".aws", ".gnupg", ".kube"}


@dataclass(frozen=True)
class Checkout:
    """A folder to read. With a `commit` it is an unpacked copy, which stands alone.

    `prefix` is its place in its repository, and `more_ignores` holds further ignore rules by the
    repository's folder that they stand in. `absent` holds the paths, from `folder`, that the
    commit tracks but that are not on disk. A folder's path ends with a slash, unless
    .gitmodules names it.
    """

    folder: Path
    name: str
    prefix: str = ""
    commit: str | None = None
    more_ignores: dict[str, str] = field(default_factory=dict)
    absent: frozenset[str] = frozenset()

    @property
    def root(self) -> Path:
        return Path(*self.folder.parts[: len(self.folder.parts) - self.prefix.count("/")])


def checkout_at(folder: Path) -> Checkout:
    root = work_tree(folder) or folder
    prefix = "".join(f"{part}/" for part in folder.relative_to(root).parts)
    return Checkout(folder, printable(root.name), prefix)


def head_commit(checkout: Checkout) -> str | None:
    if checkout.commit or not work_tree(checkout.folder):
        return checkout.commit
    with suppress(GitError):
        root = checkout.root
        return (
            in_work_tree(root, root, "rev-parse", "-q", "--verify", "HEAD").decode().strip() or None
        )
    return None


@dataclass(frozen=True)
class Listing:
    """The paths of a checkout.

    `files` may be read, and `gaps` would be but for their reason. Closed paths are in neither.

    Paths start at the checkout's folder, have forward slashes, and are in order.
    """

    files: list[str]
    gaps: Gaps


@dataclass
class _Found:
    """What git lists. `rules` holds the tracked files of ignore rules that are not on disk.

    Their paths start at the repository's top, and their text is None if git lacks it too.
    """

    files: set[str] = field(default_factory=set)
    untracked: set[str] = field(default_factory=set)
    gaps: Gaps = field(default_factory=dict)
    rules: dict[str, str | None] = field(default_factory=dict)


def list_files(checkout: Checkout, scratch: Path) -> Listing:
    """Lists what may be read: no link, ignored file or credential. Git works in `scratch`."""
    folder = checkout.folder
    try:
        found = _found_in(checkout, scratch)
    except GitError as error:
        raise BlindspotError(
            Message(
                "{folder} cannot be listed ({error}); check the folder.", folder=folder, error=error
            )
        ) from None
    rules = list(_ignore_rules(checkout, found))
    open_folders: dict[str, bool] = {}

    def is_open(parent: str) -> bool:
        if parent not in open_folders:
            names = {*f"{checkout.prefix}{parent}".lower().split("/")}
            # A tracked folder may since have become a link.
            direct = Path(os.path.realpath(folder / parent)) == folder / parent
            open_folders[parent] = direct and not names & CLOSED_FOLDERS
        return open_folders[parent]

    def is_allowed(path: str) -> bool:
        parent, _, name = path.rpartition("/")
        if has_credential_name(name) or not is_open(parent):
            return False
        whole = checkout.prefix + path
        return not any(
            whole.startswith(at) and spec.match_file(whole[len(at) :])
            for at, name, spec in rules
            if name == IGNORE_FILE or path in found.untracked
        )

    files, gaps = [], {path: gap for path, gap in found.gaps.items() if is_allowed(path)}
    for path in filter(is_allowed, sorted(found.files)):
        try:
            is_regular = stat.S_ISREG(os.lstat(f"{folder}/{path}").st_mode)
        except (FileNotFoundError, NotADirectoryError):  # Deleted, and not committed yet.
            continue
        except OSError:
            gaps[path] = "unreadable"
            continue
        if is_regular and (path != printable(path) or "\n" in path):
            gaps[path] = "unreadable"
        elif is_regular:
            files.append(path)
    gaps = {path: gap for path, gap in sorted(gaps.items()) if leaves_a_gap(path)}
    return _without_unknown_rules(Listing(files, gaps), checkout, found)


def readable_in(folder: Path) -> list[str]:
    """Lists the files that may be read: no link, ignored file or credential."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        return list_files(checkout_at(folder), Path(scratch)).files


def _without_unknown_rules(listing: Listing, checkout: Checkout, found: _Found) -> Listing:
    """Hides the names that a missing ignore file might cover. Raises if it might cover a file."""
    gaps = listing.gaps
    for file in sorted((file for file, text in found.rules.items() if text is None), reverse=True):
        at, name = _folder_and_name(file)
        below = at[len(checkout.prefix) :]
        governed = (
            path for path in listing.files if name == IGNORE_FILE or path in found.untracked
        )
        if any(path.startswith(below) for path in governed):
            raise BlindspotError(
                Message(
                    "{printable} says what may not be read, but this checkout lacks it; "
                    "check it out, as with git sparse-checkout add.",
                    printable=printable(file),
                )
            )
        if name == IGNORE_FILE and any(path.startswith(below) for path in gaps):
            gaps = {path: gap for path, gap in gaps.items() if not path.startswith(below)}
            gaps[below] = "absent"
    return Listing(listing.files, gaps)


def _found_in(checkout: Checkout, scratch: Path) -> _Found:
    folder = checkout.folder
    if not checkout.commit and work_tree(folder):
        return _found_in_work_tree(checkout, scratch)
    found = _found_absent(checkout)
    ignoring = () if checkout.commit else ("--exclude-per-directory=.gitignore",)
    git = Scratch(scratch / "listing", folder).git
    for path in split(git("ls-files", "-z", "--others", *ignoring)):
        if not path.endswith("/"):
            found.files.add(path)
        elif not checkout.commit:  # One of several checkouts in a plain folder.
            inner = _found_in(checkout_at(folder / path), scratch)
            found.files.update(path + name for name in inner.files)
            found.untracked.update(path + name for name in inner.untracked)
            found.gaps.update({path + name: gap for name, gap in inner.gaps.items()})
            found.rules.update({path + name: text for name, text in inner.rules.items()})
    return found


def _found_absent(checkout: Checkout) -> _Found:
    """What an unpacked copy lacks: its `absent` paths, and the submodules that it declares."""
    found, declared = _Found(), set[str]()
    if checkout.commit and (file := checkout.root / ".gitmodules").is_file():
        paths = re.findall(
            r'(?m)^\s*path\s*=\s*"?(.*?)/?"?\s*$', file.read_text("utf-8", "replace")
        )
        declared = {
            path.removeprefix(checkout.prefix) for path in paths if path.startswith(checkout.prefix)
        }
    for path in checkout.absent | {p for p in declared if _is_empty_folder(checkout.folder / p)}:
        if path.rstrip("/") in declared:
            found.gaps[path.rstrip("/") + "/"] = "submodule"
        else:
            found.gaps[path] = "absent"
        at, name = _folder_and_name(checkout.prefix + path)
        if name == IGNORE_FILE and at not in checkout.more_ignores:
            found.rules[at + name] = None
    return found


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _found_in_work_tree(checkout: Checkout, scratch: Path) -> _Found:
    root, found = checkout.root, _Found()

    def listed(*arguments: str, index: Path | None = None) -> list[str]:
        return split(in_work_tree(root, checkout.folder, "ls-files", "-z", *arguments, index=index))

    for row in listed("-t", "--stage"):
        about, _, path = row.partition("\t")
        tag, mode, *_ = about.split()
        if mode == SUBMODULE:
            found.gaps[f"{path}/"] = "submodule"
        elif tag != "S" or os.path.lexists(f"{checkout.folder}/{path}"):
            found.files.add(path)
        elif mode != _LINK:  # A sparse checkout leaves it out.
            found.gaps[path] = "absent"
    # With its own index, git would try to fetch a .gitignore that a partial clone lacks.
    for path in listed("--others", "--exclude-standard", index=scratch / "no-index"):
        if path.endswith("/"):
            found.gaps[path] = "submodule"
        elif path not in found.files:
            found.untracked.add(path)
    found.files.update(found.untracked)
    rule_files = (f":(top,glob)**/{name}" for name in (IGNORE_FILE, ".gitignore"))
    for row in listed("--stage", "--full-name", "--", *rule_files):
        about, _, path = row.partition("\t")
        at, name = _folder_and_name(path)
        is_near = at.startswith(checkout.prefix) or checkout.prefix.startswith(at)
        matters = name == IGNORE_FILE or any(
            (checkout.prefix + other).startswith(at) for other in found.untracked
        )
        if is_near and matters and not is_file(root / path):
            found.rules[path] = _stored_text(root, about.split()[1])
    return found


def _stored_text(root: Path, blob: str) -> str | None:
    """A blob's text, or None if git does not hold it, as a partial clone may not."""
    try:
        return decode(in_work_tree(root, root, "cat-file", "blob", blob))
    except GitError:
        return None


def _folder_and_name(path: str) -> tuple[str, str]:
    cut = path.rfind("/") + 1
    return path[:cut], path[cut:]


def _ignore_rules(checkout: Checkout, found: _Found) -> Iterator[tuple[str, str, GitIgnoreSpec]]:
    """The folder, name and rules of each file of rules that git has not applied.

    Each stands by itself, so that one file cannot let in what another keeps out.
    """
    parents = {checkout.prefix + _folder_and_name(path)[0] for path in [*found.files, *found.gaps]}
    # Every folder on the way: a file of rules counts even if git ignores it.
    folders = {parent[: cut.end()] for parent in parents for cut in re.finditer("^|/", parent)}
    texts = [(at, IGNORE_FILE, text) for at, text in checkout.more_ignores.items()]
    texts += [(*_folder_and_name(file), text) for file, text in found.rules.items() if text]
    for at in folders:
        if is_file(file := checkout.root / at / IGNORE_FILE):
            texts.append((at, IGNORE_FILE, decode(file.read_bytes())))
    for at, name, text in texts:
        yield at, name, parse_ignore_file(at + name, text)


def parse_ignore_file(path: str, text: str) -> GitIgnoreSpec:
    """Returns the rules in a file such as .gitignore. Raises if one of its lines is wrong."""
    try:
        return GitIgnoreSpec.from_lines(text.splitlines())
    except ValueError as error:
        raise BlindspotError(
            Message("{path} has a wrong line ({error}); mend it.", path=path, error=error)
        ) from None
