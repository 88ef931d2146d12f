"""Proxies, certificates and web search. Every address is a mock's own, taken for a remote one."""

import os
import socket
import socketserver
from urllib.parse import parse_qs, urlsplit

import pytest

from blindspot import Settings, review
from blindspot.core import network
from blindspot.evidence import web
from blindspot.github.api import Api, GitHubError
from tests.mock_endpoint import DRAFT, Loopback, QuietHandler, respond
from tests.mock_github import MockGitHub


@pytest.fixture(autouse=True)
def remote(monkeypatch):
    monkeypatch.setattr(network, "_LOOPBACK", ())
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def failure(**settings):
    node = review(DRAFT, settings=Settings(**settings)).nodes["premortem"]
    assert node.lasting and "secret" not in node.error
    return node.error


class Socks(socketserver.BaseRequestHandler):
    """Accepts any request for a tunnel, and then lets the mock endpoint answer."""

    def handle(self):
        for answer in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
            self.request.recv(512)
            self.request.sendall(answer)
        self.server.tunnels += 1
        self.server.endpoint.finish_request(self.request, self.client_address)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_is_used(endpoint, monkeypatch, scheme):
    with Loopback(Socks) as proxy:
        proxy.endpoint, proxy.tunnels = endpoint, 0
        monkeypatch.setenv("ALL_PROXY", proxy.origin.replace("http", scheme))
        assert review(DRAFT).status == "complete" and proxy.tunnels == 3


def test_github_is_reached_through_the_proxy_too(endpoint, cli, monkeypatch):
    with Loopback(Socks) as proxy, MockGitHub({}) as github:
        proxy.endpoint, proxy.tunnels = github, 0
        monkeypatch.setenv("GITHUB_API_URL", github.origin)
        monkeypatch.setenv("ALL_PROXY", proxy.origin.replace("http", "socks"))
        assert cli("pr", "acme/api", 7)[0] == 0 and proxy.tunnels
        monkeypatch.setenv("ALL_PROXY", proxy.origin.replace("http", "gopher"))
        assert "proxy's address cannot be used" in cli("pr", "acme/api", 7)[2]


@pytest.mark.parametrize(("method", "requests"), [("GET", 4), ("POST", 1), ("PATCH", 1)])
def test_only_a_read_is_sent_to_github_again(monkeypatch, method, requests):
    class Limited(QuietHandler):
        def do_GET(self):
            self.server.requests += 1
            respond(429, {}, retry_after="0")(self)

        do_POST = do_PATCH = do_GET

    with Loopback(Limited) as github:
        github.requests = 0
        monkeypatch.setenv("GITHUB_API_URL", github.origin)
        with pytest.raises(GitHubError, match="rate limit"):
            Api().request(method, "/user")
        assert github.requests == requests


def test_a_redirect_to_another_host_gets_no_token_and_no_write(monkeypatch):
    class Elsewhere(QuietHandler):
        def do_GET(self):
            self.server.seen.append((self.command, self.path, self.headers["Authorization"]))
            respond(200, {})(self)

        do_POST = do_GET

    with Loopback(Elsewhere) as elsewhere:
        elsewhere.seen = []

        class Moved(QuietHandler):
            do_GET = do_POST = respond(307, {}, Location=f"{elsewhere.origin}/file?signed=1")

        with Loopback(Moved) as github:
            monkeypatch.setenv("GITHUB_API_URL", github.origin)
            monkeypatch.setenv("GITHUB_TOKEN", "secret")
            Api().get("/file", ref="main")
            with pytest.raises(GitHubError, match="307"):
                Api().request("POST", "/file")
        assert elsewhere.seen == [("GET", "/file?signed=1", None)]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_login_is_named(endpoint, monkeypatch, scheme):
    class Proxy(QuietHandler):
        do_POST = do_CONNECT = respond(407, "")

    with Loopback(Proxy) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.origin.replace("//", "//me:secret@"))
        assert "login (407)" in failure(base_url=endpoint.url.replace("http", scheme), model="m")


def test_a_proxy_that_is_away_or_miswritten_is_named(endpoint, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"me:secret@127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("ALL_PROXY", f"http://{address}")
        assert "proxy gave no connection" in failure()
        monkeypatch.setenv("ALL_PROXY", f"socks4://{address}")
        assert "address cannot be used" in failure()
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert review(DRAFT).status == "complete"
        monkeypatch.setenv("ALL_PROXY", f"http://{address}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
        assert review(DRAFT, settings=Settings(fresh=True)).status == "complete"


@pytest.mark.parametrize("name", ["absent.pem", "draft.md", "."])
def test_a_wrong_certificate_file_is_named_where_it_matters(
    endpoint, monkeypatch, draft_file, name
):
    monkeypatch.setenv("SSL_CERT_FILE", name)
    assert "SSL_CERT_FILE" in failure(base_url=endpoint.url.replace("http", "https"), model="m")
    assert review(DRAFT).status == "complete"


class Search(QuietHandler):
    def do_GET(self):
        self.server.asked.append(parse_qs(urlsplit(self.path).query))
        respond(200, self.server.body)(self)


def test_a_search_whose_engines_failed_is_a_warning_and_is_not_cached(endpoint):
    with Loopback(Search) as search:
        search.asked, search.body = [], {"results": [], "unresponsive_engines": [["a", "CAPTCHA"]]}
        settings = Settings(search="searxng", search_url=search.origin)
        assert "engines did not answer" in review(DRAFT, settings=settings).warnings[0]
        search.body = {"results": [], "unresponsive_engines": []}
        assert not any(review(DRAFT, settings=settings).warnings for _ in range(2))
        assert len(search.asked) == 2


def test_brave_is_asked_in_the_drafts_language(endpoint, monkeypatch):
    japanese = (
        "# セッションを Redis に置く\n\n" + "すべてのセッションを一台のサーバーに保存します。" * 9
    )
    with Loopback(Search) as search:
        search.asked, search.body = [], {}
        monkeypatch.setattr(web, "_BRAVE_URL", search.origin)
        monkeypatch.setenv(web.BRAVE_KEY, "key")
        for draft in (DRAFT, japanese):
            review(draft, settings=Settings(search="brave"))
        assert [query["search_lang"] for query in search.asked] == [["en"], ["jp"]]
