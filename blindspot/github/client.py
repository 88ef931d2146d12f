"""A pull request on GitHub: its changes, its files, and the texts that may hold a report."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, BinaryIO
from urllib.parse import quote

from blindspot.core import option_names
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.draft.exclusions import report_spans
from blindspot.draft.files import TEXT_SUFFIXES
from blindspot.github.api import Api, GitHubError
from blindspot.github.block import OWN_COMMENT

LINK, SUBMODULE = "120000", "160000"
_ACTION = "github-actions[bot]"
_MOST_TREES = 300
_MOST_LISTINGS = 3
_EDITS = "userContentEdits(first: 20) { nodes { diff } }"
_DESCRIPTION_EDITS = f"""query($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {_EDITS} }} }} }}"""
_COMMENT_EDITS = f"query($id: ID!) {{ node(id: $id) {{ ... on IssueComment {{ {_EDITS} }} }} }}"


@dataclass(frozen=True)
class PostedText:
    """The description or a comment, which holds a block of the report, or will.

    `path` is its address in the API, and is empty for a comment that is yet to be posted. `node`
    is a comment's id in GraphQL.
    """

    text: str = ""
    path: str = ""
    is_comment: bool = True
    node: str = ""


@dataclass(frozen=True)
class Changes:
    """The files that a pull request changes.

    `before` maps each changed path to the one that it had before. `same` were only moved.
    `base` is the base branch as of the last push, and `branch` its name. `unlisted` counts the
    changed files whose names GitHub did not give.
    """

    head: str
    base: str
    branch: str
    before: dict[str, str]
    removed: set[str]
    same: set[str]
    unlisted: int = 0


@dataclass(frozen=True)
class TreeEntry:
    """A file, a link or a submodule in a commit. Its `mode` is git's."""

    sha: str
    mode: str
    size: int

    @property
    def is_regular(self) -> bool:
        return self.mode not in (LINK, SUBMODULE)


class PullRequest:
    """Reads and writes one pull request through the API. It fetches each tree once."""

    def __init__(self, repository: str, number: int) -> None:
        if not re.fullmatch(r"\w[\w.-]*/(?!\.+$)[\w.-]+", repository) or number < 1:
            raise BlindspotError(
                Message("Name the pull request as OWNER/REPO NUMBER, such as acme/api 12.")
            )
        self.name, self._number, self._api = repository, number, Api()
        self.web = f"{self._api.site}/{repository}"
        self._repository = f"/repos/{repository}"
        self._pull = f"{self._repository}/pulls/{number}"
        self._comments = f"{self._repository}/issues/{number}/comments"
        self._trees: dict[str, dict[str, TreeEntry]] = {}

    def changes(self) -> Changes:
        pull, files = self._files()
        before = {f["filename"]: f.get("previous_filename", f["filename"]) for f in files}
        before |= {f["filename"]: f["filename"] for f in files if f["status"] == "copied"}
        removed = {f["filename"] for f in files if f["status"] == "removed"}
        moved = {f["filename"] for f in files if f["status"] == "renamed" and f.get("changes") == 0}
        # A binary file has no lines, so it never counts any changes.
        same = {path for path in moved if path.endswith(TEXT_SUFFIXES)}
        head, base = pull["head"]["sha"], pull.get("base") or {}
        unlisted = max(pull.get("changed_files", 0) - len(files), 0)
        listed = Changes(
            head, base.get("sha", ""), base.get("ref", ""), before, removed, same, unlisted
        )
        if unlisted:
            with suppress(GitHubError):
                return self._with_unlisted_files(listed)
        return listed

    def _files(self) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """Returns the pull request and its files.

        Their list names no commit, so the head is read before and after it.
        """
        pull = self._api.get(self._pull)
        for _ in range(_MOST_LISTINGS):
            head, files = pull["head"]["sha"], list(self._api.pages(f"{self._pull}/files"))
            if (pull := self._api.get(self._pull))["head"]["sha"] == head:
                return pull, files
        raise GitHubError(Message("The pull request kept changing while it was read; run again."))

    def tip_and_fork(self, changes: Changes) -> tuple[str, str]:
        """Returns the base branch's present commit, and its merge base with the head."""

        def compared_with(base: str) -> tuple[str, str]:
            address = f"{self._repository}/compare/{quote(base)}...{changes.head}"
            found = self._api.get(address, per_page=1)
            return found["base_commit"]["sha"], found["merge_base_commit"]["sha"]

        try:
            tip, fork = compared_with(changes.branch or changes.base)
        except GitHubError as error:
            if error.status != 404:
                raise
            return compared_with(changes.base)  # The branch has been deleted.
        is_merged = fork == changes.head
        return tip, compared_with(changes.base)[1] if is_merged else fork

    def _with_unlisted_files(self, listed: Changes) -> Changes:
        """Adds the files beyond the 3,000 that GitHub lists, by comparing two trees."""
        _, fork = self.tip_and_fork(listed)
        old, new = self.tree(fork), self.tree(listed.head)
        gone = {old[path].sha: path for path in old.keys() - new.keys()}
        before, same = dict(listed.before), set(listed.same)
        for path in sorted(new.keys() - before.keys()):
            if path not in old and new[path].sha in gone:
                before[path] = gone[new[path].sha]
                same.add(path)
            elif new[path] != old.get(path):
                before[path] = path
        removed = old.keys() - new.keys() - {*before.values()}
        before |= {path: path for path in sorted(removed)}
        removed |= listed.removed
        return replace(listed, before=before, removed=removed, same=same, unlisted=0)

    def tree(self, commit: str) -> dict[str, TreeEntry]:
        """Returns all that a commit or a branch tracks, by path. Raises rather than give a part."""
        if commit not in self._trees:
            found: dict[str, TreeEntry] = {}
            waiting = [("", commit)]
            for _ in range(_MOST_TREES):
                folder, name = waiting.pop()
                entries, folders = self._listing(name)
                found |= {folder + path: entry for path, entry in entries.items()}
                waiting += [(f"{folder}{path}/", sha) for path, sha in folders.items()]
                if not waiting:
                    break
            else:
                raise self._too_large()
            self._trees[commit] = found
        return self._trees[commit]

    def _listing(self, name: str) -> tuple[dict[str, TreeEntry], dict[str, str]]:
        """Returns a tree's entries and, if GitHub cut the list short, the folders left to list."""
        address = f"{self._repository}/git/trees/{quote(name)}"
        listing, folders = self._api.get(address, recursive=1), {}
        if listing.get("truncated"):
            if (listing := self._api.get(address)).get("truncated"):
                raise self._too_large()
            folders = {e["path"]: e["sha"] for e in listing["tree"] if e.get("type") == "tree"}
        entries = {
            e["path"]: TreeEntry(e.get("sha", ""), e.get("mode", ""), e.get("size", 0))
            for e in listing["tree"]
            if e.get("type") != "tree"
        }
        return entries, folders

    def _too_large(self) -> GitHubError:
        return GitHubError(
            Message(
                "GitHub cannot list all of this repository's files, so an ignore rule might be "
                "missed; leave out {option} and --check.",
                option=option_names.REPO,
            )
        )

    def download(self, commit: str, target: BinaryIO) -> None:
        """Writes the commit's files as a tar archive, less those marked `export-ignore`."""
        self._api.download(f"{self._repository}/tarball/{commit}", target)

    def read(self, path: str, commit: str) -> bytes:
        response = self._api.request(
            "GET",
            f"{self._repository}/contents/{quote(path)}",
            params={"ref": commit},
            accept="application/vnd.github.raw+json",
        )
        if response.headers.get("content-type", "").startswith("application/json"):
            with suppress(ValueError, LookupError, TypeError):
                return base64.b64decode(response.json()["content"])
        return response.content

    def description(self) -> PostedText:
        return PostedText(self._api.get(self._pull).get("body") or "", self._pull, is_comment=False)

    def comments(self, *, pasted: bool, any_bot: bool = False) -> list[PostedText]:
        """The comments that hold our report, oldest first. Anyone can post one that looks like it.

        With `pasted`, the first that the token's user wrote counts even if `pr` has not marked it.
        `any_bot` is for reading what an app posted, with a person's token.
        """
        with_report = [
            found
            for found in self._api.pages(self._comments)
            if report_spans((found.get("body") or "").split("\n"))
        ]
        login = self._own_login() if with_report else None
        places: list[PostedText] = []
        for found in with_report:
            author, text = (found.get("user") or {}).get("login", ""), found["body"]
            ours = author == login or ((any_bot or not login) and author.endswith("[bot]"))
            marked = OWN_COMMENT in text and (ours or author == _ACTION)
            if marked or (ours and pasted and not places):
                places.append(self._comment(found))
        return places

    def write(self, place: PostedText, text: str) -> None:
        """Saves the text in its place. A comment that is left with no text is deleted."""
        if not place.path:
            self._api.request("POST", self._comments, json={"body": text})
        elif place.is_comment and not text.strip():
            self._api.request("DELETE", place.path)
        else:
            self._api.request("PATCH", place.path, json={"body": text})

    def versions(self, place: PostedText) -> list[str]:
        """Returns a text's latest versions, newest first. GitHub's `diff` is the whole text."""
        owner, name = self.name.split("/")
        try:
            if place.is_comment:
                holder = self._api.graphql(_COMMENT_EDITS, id=place.node)["data"]["node"]
            else:
                variables = {"owner": owner, "name": name, "number": self._number}
                reply = self._api.graphql(_DESCRIPTION_EDITS, **variables)
                holder = reply["data"]["repository"]["pullRequest"]
            return [edit["diff"] or "" for edit in holder["userContentEdits"]["nodes"]]
        except (LookupError, TypeError):
            raise GitHubError(Message("GitHub gave no edit history.")) from None

    def _comment(self, found: dict[str, Any]) -> PostedText:
        path = f"{self._repository}/issues/comments/{found['id']}"
        return PostedText(found["body"], path, node=found.get("node_id", ""))

    def _own_login(self) -> str | None:
        try:
            return str(self._api.get("/user")["login"])
        except GitHubError as error:
            if error.status not in (401, 403, 404):
                raise
            return None  # A workflow's or an app's token has no user.
