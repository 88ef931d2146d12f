"""Which files of a repository may be read."""

import fnmatch
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from blindspot.core.errors import BlindspotError
from blindspot.core.paths import work_tree
from blindspot.core.text import printable
from blindspot.draft.files import decode
from blindspot.evidence.repository.git import GitError, Scratch, in_work_tree, split

IGNORE_FILE = ".blindspotignore"
# Files that hold credentials by their kind, and folders that hold nothing else.
_CREDENTIALS = """
    .env .env.* .env-* *.env .envrc .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore
    *.kdbx *.gpg *.asc *.ovpn id_rsa* id_dsa* id_ecdsa* id_ed25519* *.tfstate *.tfstate.* .netrc
    _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .dockercfg .vault-token .s3cfg
    credentials credentials.json credentials.y*ml* secrets.json secrets.y*ml secrets.toml
    secret*.tfvars client_secret*.json *service?account*.json kubeconfig *.kubeconfig
""".split()  # noqa: SIM905
_IS_CREDENTIAL = re.compile("|".join(map(fnmatch.translate, _CREDENTIALS)), re.I).match
_CLOSED_FOLDERS = {".git", ".ssh", ".aws", ".gnupg", ".kube"}


@dataclass(frozen=True)
class Checkout:
    """A folder to read. With a `commit` it is an unpacked copy, which stands alone.

    `prefix` is its place in its repository, and `more_ignores` holds further ignore rules by the
    repository's folder that they stand in. `absent` holds the paths, from `folder`, that the
    commit tracks but that are not on disk. One may be a folder, as a submodule is.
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


def readable_files(checkout: Checkout, scratch: Path) -> list[str]:
    """Paths inside the folder, with forward slashes, in order."""
    folder = checkout.folder
    try:
        listed = sorted(set(_listed(checkout, scratch)))
    except GitError as error:
        raise BlindspotError(f"{folder} cannot be listed ({error}); check the folder.") from None
    rules = list(_ignore_rules(checkout, listed))
    open_folders: dict[str, bool] = {}

    def is_open(parent: str) -> bool:
        if parent not in open_folders:
            names = {*f"{checkout.prefix}{parent}".lower().split("/")}
            # A tracked folder may since have become a link.
            direct = Path(os.path.realpath(folder / parent)) == folder / parent
            open_folders[parent] = direct and not names & _CLOSED_FOLDERS
        return open_folders[parent]

    def is_readable(path: str) -> bool:
        parent, _, name = path.rpartition("/")
        if _IS_CREDENTIAL(name) or not is_open(parent) or path != printable(path) or "\n" in path:
            return False
        whole = checkout.prefix + path
        if any(whole.startswith(at) and spec.match_file(whole[len(at) :]) for at, spec in rules):
            return False
        with suppress(OSError):
            return stat.S_ISREG(os.lstat(f"{folder}/{path}").st_mode)
        return False

    return list(filter(is_readable, listed))


def _listed(checkout: Checkout, scratch: Path) -> Iterator[str]:
    folder, wanted = checkout.folder, ("ls-files", "-z", "--others")
    if not checkout.commit and work_tree(folder):
        yield from split(
            in_work_tree(checkout.root, folder, *wanted, "--cached", "--exclude-standard")
        )
        return
    ignoring = () if checkout.commit else ("--exclude-per-directory=.gitignore",)
    for path in split(Scratch(scratch / "listing", folder).git(*wanted, *ignoring)):
        if not path.endswith("/"):
            yield path
        elif not checkout.commit:  # One of several checkouts in a plain folder.
            yield from (path + inner for inner in _listed(checkout_at(folder / path), scratch))


def _ignore_rules(checkout: Checkout, listed: list[str]) -> Iterator[tuple[str, GitIgnoreSpec]]:
    """Each file's rules by themselves, so that one file cannot let in what another keeps out."""
    parents = {checkout.prefix + path[: path.rfind("/") + 1] for path in listed}
    # Every folder on the way: a file of rules counts even if git ignores it.
    folders = {parent[: found.end()] for parent in parents for found in re.finditer("^|/", parent)}
    texts = list(checkout.more_ignores.items())
    for at in folders:
        if (file := checkout.root / at / IGNORE_FILE).is_file():
            texts.append((at, decode(file.read_bytes())))
    for at, text in texts:
        try:
            yield at, GitIgnoreSpec.from_lines(text.splitlines())
        except ValueError as error:
            raise BlindspotError(
                f"{at}{IGNORE_FILE} has a wrong line ({error}); mend it."
            ) from None
