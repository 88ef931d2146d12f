"""An OpenAI-compatible endpoint on loopback, scripted node by node."""

import json
import math
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DRAFT = """# Keep sessions in Redis

## Context

Sessions live in each web server's memory, so every deployment logs people out.

## Considered Options

- Redis
- Signed cookies

## Decision

We will keep all sessions in a single Redis instance, with no expiry.

The platform team runs it on one virtual machine.

## Consequences

If Redis is down nobody can log in; we accept that.
"""


def point(title, evidence, passage=0, quote="", severity="high"):
    return {
        "passage": passage,
        "quote": quote,
        "evidence": evidence,
        "title": title,
        "suggested_action": f"Start today on: {title.lower()}.",
        "severity": severity,
    }


MEMORY = point("Memory fills up", "Keys never expire, so eviction starts.", 4, "with no expiry")
OUTAGE = point("An outage blocks login", "One instance is a single point of failure.", 4, "single")
VAGUE = point("Documentation may be lacking", "People might not understand.", 99, "invented words")
AGAIN = point("Storage grows for ever", "Abandoned entries pile up unbounded.", 4, "no expiry")
PATCHES = point("Nobody patches the machine", "A lone host misses updates.", 5, "virtual machine")
LICENCE = point("The licence may change", "The vendor has relicensed before.", severity="low")
EXPIRY = {"passage": 4, "old": "no expiry", "new": "an expiry of 30 days"}
OBJECTIONS = {"findings": [MEMORY | {"perspective": 1}, OUTAGE, VAGUE]}
SCENARIOS = {
    "technical": [AGAIN],
    "operational": [PATCHES],
    "organisational": [],
    "external": [LICENCE],
}


def listed(prompt, tag="findings"):
    """The numbered lines that a prompt shows inside a tag."""
    block = re.findall(rf"^<{tag}>\n(.*?)\n</{tag}>", prompt, re.S | re.M)[-1]
    return {text: int(number) for number, text in re.findall(r"^(\d+)\. (.*)$", block, re.M)}


def number_of(item, prompt, tag="findings"):
    return next((n for text, n in listed(prompt, tag).items() if item["title"] in text), 0)


def kept(members, likelihood="likely", harm="severe", actionability="revise_adr"):
    return {
        "members": members,
        "likelihood": likelihood,
        "harm": harm,
        "actionability": actionability,
    }


def verdict(prompt):
    def numbers(*items):
        return [number_of(item, prompt) for item in items]

    covering = {"passage": 6, "quote": "nobody can log in; we accept that"}
    return {
        "set_aside": [
            {"members": numbers(OUTAGE), "reason": "already_covered", **covering},
            {"members": numbers(VAGUE), "reason": "generic"},
        ],
        "findings": [
            kept(numbers(MEMORY, AGAIN)),
            kept(numbers(PATCHES), "possible", "costly", "add_to_risks"),
            kept(numbers(LICENCE), "remote", "minor", "monitor"),
            kept([len(listed(prompt)) + 1]),
        ],
    }


def keep_all(prompt):
    return {"findings": [kept([n]) for _, n in sorted(listed(prompt).items())]}


def respond(status, body, kind="application/json", **headers):
    def reply(handler):
        data = body if isinstance(body, str | bytes) else json.dumps(body)
        data = data if isinstance(data, bytes) else data.encode()
        handler.send_response(status)
        handler.send_header("Content-Type", kind)
        handler.send_header("Content-Length", str(len(data)))
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(data)

    return reply


def error(status, message, headers=None, **fields):
    return respond(status, {"error": {"message": message, **fields}}, **headers or {})


def stream(content, finish="stop", delay=0, prompt_tokens=100, first=(), **delta):
    """`content` is text, an object, or a function from the prompt to an object."""

    def reply(handler):
        value = content(handler.prompt) if callable(content) else content
        text = value if isinstance(value, str) else json.dumps(value)
        pieces = [text[at : at + 80] for at in range(0, len(text), 80)]
        chunks = [*first, *({"choices": [{"delta": {"content": piece}}]} for piece in pieces)]
        if finish:
            chunks.append({"choices": [{"delta": delta, "finish_reason": finish}]})
            usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 20}
            chunks.append({"choices": [], "usage": usage})
        _begin_stream(handler)
        for chunk in chunks:
            time.sleep(delay / len(chunks))
            handler.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    return reply


def first_word(**chances):
    """A reply of one token, with the probability of each word that it might have been."""
    top = [{"token": word, "logprob": math.log(chance)} for word, chance in chances.items()]
    choice = {
        "delta": {"content": top[0]["token"]},
        "logprobs": {"content": [{"top_logprobs": top}]},
    }
    return stream("", finish="length", first=[{"choices": [choice]}])


def keep_alive(handler):
    """Bytes that never amount to an answer."""
    _begin_stream(handler)
    for _ in range(600):
        handler.wfile.write(b": waiting\n\n")
        time.sleep(0.05)


def silent(seconds, then, way="before headers"):
    """A model that reasons: also "after headers", or "between keep-alives"."""

    def reply(handler):
        if way != "before headers":
            _begin_stream(handler)
        for _ in range(10):
            time.sleep(seconds / 10)
            if way == "between keep-alives":
                handler.wfile.write(b": waiting\n\n")
        then(handler)

    return reply


def _begin_stream(handler):
    if getattr(handler, "streaming", False):
        return
    handler.streaming = True
    handler.send_response(200)
    handler.send_header("Content-Type", "text/event-stream")
    handler.end_headers()


def node_of(prompt):
    task = prompt.rsplit("</draft>", 1)[-1]
    signs = {
        "lookups": "This is batch ",
        "reply_lookups": "This is your only batch",
        "reply": "<reply>\n",
        "wording": "Propose the smallest edit",
        "sign": "Give the earliest sign",
        "facts": "The lookups are over",
        "carry": "<earlier>\n",
        "grader": "<known>\n",
        "severity": "Answer Yes or No",
        "judge": "<findings>\n",
        "ad": "<sources>\n",
        "da": "[Constitution]",
        "pm": "organisational",
    }
    other = "pm" if "six months later" in task else "plain"
    return next((node for node, sign in signs.items() if sign in task), other)


class Loopback(ThreadingHTTPServer):
    """Each has a port that no earlier one had, since Blindspot remembers an address's quirks."""

    daemon_threads = True
    request_queue_size = 256
    used_ports = set()

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        while self.server_port in self.used_ports:
            self.server_close()
            super().__init__(("127.0.0.1", 0), handler)
        self.used_ports.add(self.server_port)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def read_json(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))


class _Chat(QuietHandler):
    def do_GET(self):
        if self.server.key and self.headers["Authorization"] != f"Bearer {self.server.key}":
            error(401, "No")(self)
            return
        respond(200, {"object": "list", "data": [{"id": "mock"}, {"id": "mock-large"}]})(self)

    def do_POST(self):
        self.body = self.read_json()
        asked = [one["content"] for one in self.body["messages"] if one["role"] == "user"]
        self.prompt, self.node = "\n\n".join(asked), node_of(asked[-1])
        self.server.calls.append(self)
        script = self.server.script.get(self.node)
        if isinstance(script, list):  # One reply after another; then the usual one.
            script = script.pop(0) if script else None
        with suppress(ConnectionError):
            (self.server.intercept(self) or script or self.server.usual[self.node])(self)


class MockEndpoint(Loopback):
    def __init__(self):
        self.calls, self.script, self.key = [], {}, None
        self.intercept = lambda request: None
        self.usual = {
            "da": stream(OBJECTIONS),
            "pm": stream(SCENARIOS),
            "ad": stream({"findings": []}),
            "judge": stream(verdict),
            "severity": stream("Yes", finish="length"),
            "lookups": stream({"searches": [], "reads": []}),
            "facts": stream({"findings": []}),
            "reply_lookups": stream({"searches": [], "reads": []}),
            "reply": stream({"answer": "That leaves the cause as it is.", "stance": "holds"}),
            "wording": stream({"edits": [EXPIRY], "why": "Keys that expire free their memory."}),
            "sign": stream({"sign": "Memory use rises two weeks running"}),
            "carry": stream({"repeats": [], "addressed": []}),
            "plain": stream("1. Keys never expire, so memory fills.\n2. Costs may rise."),
        }
        super().__init__(_Chat)
        self.url = f"{self.origin}/v1"

    def asked(self, node):
        return [call for call in self.calls if call.node == node]
