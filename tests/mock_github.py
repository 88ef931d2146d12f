"""GitHub's API on loopback, as far as a pull request review uses it."""

import hashlib
import io
import itertools
import tarfile
from urllib.parse import parse_qs, unquote, urlsplit

from tests.mock_endpoint import Loopback, QuietHandler, respond

TIP, FORK = "b1b1b1b1", "b0b0b0b0"  # The base branch now, and where the head left it.
BOT = {"login": "github-actions[bot]", "type": "Bot"}
NOT_FOUND = respond(404, {"message": "Not accessible"})


def _archive(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"acme-api-abc/{name}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


class _Api(QuietHandler):
    def redirected(self):
        """The repository was once called acme/old."""
        if moved := self.path.startswith("/repos/acme/old/"):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            origin = self.server.origin if self.command == "GET" else self.server.writes_go_to
            target = origin + self.path.replace("/old/", "/api/", 1)
            respond(301 if self.command == "GET" else 307, {}, Location=target)(self)
        return moved

    def do_GET(self):
        hub, address = self.server, urlsplit(self.path)
        path = unquote(address.path).removeprefix("/repos/acme/api")
        query = {name: values[0] for name, values in parse_qs(address.query).items()}
        if self.redirected():
            return
        hub.reads.append(path)
        hub.on_read(path)
        if hub.read_failures:
            hub.read_failures.pop(0)(self)
        elif path.startswith(hub.refused):
            NOT_FOUND(self)
        elif path == "/pulls/7":
            count = len(hub.changed())
            pull = {"body": hub.body, "head": {"sha": hub.head}, "changed_files": count}
            respond(200, pull | {"base": {"sha": FORK, "ref": "release/1"}})(self)
        elif path == "/pulls/7/files":
            self.page(hub.changed()[: hub.most_files], query)
        elif path.startswith("/compare/"):
            tip = TIP if path.startswith("/compare/release/1...") else FORK
            respond(200, {"base_commit": {"sha": tip}, "merge_base_commit": {"sha": FORK}})(self)
        elif path.startswith("/git/trees/") and hub.commit(path[11:].partition(":")[0]) is not None:
            respond(200, hub.tree(path[11:], "recursive" in query))(self)
        elif path.startswith("/tarball/") and hub.commit(path[9:]) is not None:
            files = hub.commit(path[9:]).items()
            kept = {name: text for name, text in files if not name.startswith(hub.export_ignore)}
            respond(200, _archive(kept), "application/x-gzip")(self)
        elif path == "/issues/7/comments":
            self.page(hub.comments, query)
        elif path.startswith("/contents/") and path[10:] in (hub.commit(query["ref"]) or {}):
            text = hub.commit(query["ref"])[path[10:]]
            respond(200, text, "application/vnd.github.raw+json")(self)
        else:
            respond(403 if path == "/user" else 404, {"message": "Not accessible"})(self)

    def page(self, items, query):
        size = min(int(query.get("per_page", 30)), 100)
        end = int(query.get("page", 1)) * size
        link = {"Link": '<http://127.0.0.1/next>; rel="next"'} if end < len(items) else {}
        respond(200, items[end - size : end], **link)(self)

    def do_PATCH(self):
        if self.redirected():
            return
        hub, sent = self.server, self.read_json()
        if self.path == "/graphql":
            self.edits(sent["variables"])
            return
        hub.before_write()
        if hub.write_failure or list(sent) != ["body"] or len(sent["body"]) > 65_536:
            (hub.write_failure or respond(422, {"message": "Validation Failed"}))(self)
            return
        hub.writes += 1
        if self.path.endswith("/pulls/7"):
            hub.body = sent["body"]
        elif self.command == "POST":
            number = next(hub.ids)
            hub.comments.append({"id": number, "node_id": f"IC_{number}", "user": BOT})
            hub.edit_comment(hub.comments[-1], sent["body"])
        else:
            hub.edit_comment(self.comment(), sent["body"])
        hub.after_write()
        respond(200, {})(self)

    do_POST = do_PATCH

    def do_DELETE(self):
        if not self.redirected():
            self.server.writes += 1
            self.server.comments.remove(self.comment())
            respond(204, "")(self)

    def comment(self):
        number = int(self.path.rsplit("/", 1)[1])
        return next(one for one in self.server.comments if one["id"] == number)

    def edits(self, variables):
        versions = self.server.versions.get(variables.get("id", "description"), [])
        holder = {"userContentEdits": {"nodes": [{"diff": text} for text in versions[::-1][:20]]}}
        data = {"node": holder} if "id" in variables else {"repository": {"pullRequest": holder}}
        refusal = {"data": None, "errors": [{"type": "FORBIDDEN"}]}
        respond(200, refusal if "/graphql" in self.server.refused else {"data": data})(self)


class MockGitHub(Loopback):
    """`files` are the head's, with None for a removed one, and all count as changed.

    `base` holds the base's files as of the last push, and `merged_since` what its branch has
    gained. `refused` and `export_ignore` are prefixes, of API paths and of files.
    """

    def __init__(self, files):
        self.versions, self.ids = {}, itertools.count(1000)
        self.files, self.body, self.comments = files, None, []
        self.base, self.merged_since, self.renamed = {}, {}, {}
        self.head, self.earlier, self.submodules = "abc", {}, []
        self.refused, self.export_ignore = (), ()
        self.most_files, self.most_entries = 3000, 100_000
        self.writes, self.write_failure, self.read_failures = 0, None, []
        self.reads, self.on_read = [], lambda path: None
        self.before_write = self.after_write = lambda: None
        super().__init__(_Api)
        self.writes_go_to = self.origin

    @property
    def body(self):
        return self.versions["description"][-1]

    @body.setter
    def body(self, text):
        self.versions.setdefault("description", []).append(text)

    def edit_comment(self, comment, text):
        comment["body"] = text
        self.versions.setdefault(comment.get("node_id"), []).append(text)

    def push(self, files):
        """A new head commit, with these files changed."""
        self.earlier[self.head] = self.commit(self.head)
        self.files, self.head = self.files | files, f"abc{len(self.earlier)}"

    def commit(self, name):
        head = {path: text for path, text in self.files.items() if text is not None}
        tip = self.base | self.merged_since
        known = {FORK: self.base, TIP: tip, "release/1": tip, self.head: head}
        return (self.earlier | known).get(name)

    def changed(self):
        files = []
        for name, text in self.files.items():
            files.append({"filename": name, "status": "removed" if text is None else "added"})
            if old := self.renamed.get(name):
                files[-1] |= {"status": "renamed", "previous_filename": old}
                files[-1]["changes"] = int(self.base.get(old) != text)
        return files

    def tree(self, name, recursive):
        """A folder's tree is named COMMIT:FOLDER/ here, in place of a hash."""
        commit, _, folder = name.partition(":")
        modules = [{"path": path, "type": "commit", "mode": "160000"} for path in self.submodules]
        entries = {one["path"]: one for one in modules if name == self.head}
        for whole, text in self.commit(commit).items():
            path, data = whole.removeprefix(folder), text.encode()
            top = path.partition("/")[0]
            if whole.startswith(folder) and top != path:
                entries[top] = {"path": top, "type": "tree", "sha": f"{commit}:{folder}{top}/"}
            if whole.startswith(folder) and (recursive or top == path):
                sha = hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
                blob = {"type": "blob", "mode": "100644", "sha": sha}
                entries[path] = {"path": path, "size": len(data), **blob}
        listed = list(entries.values())
        return {"tree": listed[: self.most_entries], "truncated": len(listed) > self.most_entries}
