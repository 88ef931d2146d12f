"""Requests to GitHub's API, and what to tell the user when one fails."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import httpx2

from blindspot.core.errors import BlindspotError
from blindspot.core.network import NetworkError, blocking_client_for, cause_of
from blindspot.core.text import one_line, shorten

_LONGEST_WAIT = 15
_MOST_REDIRECTS = 5
_JSON = "application/vnd.github+json"


class GitHubError(BlindspotError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Api:
    """The API that the environment names, with its token."""

    def __init__(self) -> None:
        self._token = os.environ.get("GITHUB_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]*", self._token):
            raise BlindspotError("GITHUB_TOKEN holds a character that no token has; copy it again.")
        self._api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        site = self._api.replace("//api.", "//").removesuffix("/api/v3")
        self.site = (os.environ.get("GITHUB_SERVER_URL") or site).rstrip("/")

    def get(self, path: str, **params: object) -> Any:
        return _parsed(self.request("GET", path, params=params))

    def pages(self, path: str) -> Iterator[dict[str, Any]]:
        # Pages are counted here, so that the token never follows a link to somewhere else.
        for page in range(1, 301):
            response = self.request("GET", path, params={"per_page": 100, "page": page})
            yield from _parsed(response)
            if "next" not in response.links:
                return

    def graphql(self, query: str, **variables: object) -> Any:
        address = f"{self._api.removesuffix('/v3')}/graphql"  # Enterprise has it beside /api/v3.
        body = {"query": query, "variables": variables}
        return _parsed(self._request("POST", address, _JSON, json=body))

    def download(self, path: str, target: BinaryIO) -> None:
        # The client drops the token when it is sent on to another host.
        with (
            self._client(_JSON, "The commit could not be downloaded; run again.") as client,
            client.stream("GET", self._api + path, timeout=60, follow_redirects=True) as response,
        ):
            if not response.is_success:
                response.read()
                raise self._explain(response, _rate_limit_wait(response))
            target.writelines(response.iter_bytes())

    def request(
        self, method: str, path: str, accept: str = _JSON, **options: Any
    ) -> httpx2.Response:
        return self._request(method, self._api + path, accept, **options)

    def _request(self, method: str, address: str, accept: str, **options: Any) -> httpx2.Response:
        # A write does not wait: its text would be stale by the time that it was sent.
        for last_try in (method != "GET", True):
            response = self._send(method, address, accept, **options)
            if response.is_success:
                return response
            wait = _rate_limit_wait(response)
            if last_try or wait is None or wait > _LONGEST_WAIT:
                break
            time.sleep(wait)
        raise self._explain(response, wait)

    def _send(self, method: str, address: str, accept: str, **options: Any) -> httpx2.Response:
        """A redirected write is repeated as it was, and only on the same host."""
        failure = "GitHub cannot be reached; check the connection and GITHUB_API_URL."
        with self._client(accept, failure) as client:
            response = client.request(method, address, follow_redirects=method == "GET", **options)
            for _ in range(_MOST_REDIRECTS):
                moved, was = response.next_request, response.request.url
                if not moved or (moved.url.scheme, moved.url.netloc) != (was.scheme, was.netloc):
                    break
                response = client.request(method, moved.url, **options)
            return response

    @contextmanager
    def _client(self, accept: str, failure: str) -> Iterator[httpx2.Client]:
        """`failure` is what to say of a lost connection, unless its cause is known."""
        headers = {
            "Accept": accept,
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "blindspot",
        }
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            with blocking_client_for(self._api, headers=headers, timeout=30) as client:
                yield client
        except NetworkError as error:
            raise GitHubError(str(error)) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise GitHubError(str(cause_of(error, self._api) or failure)) from None

    def _explain(self, response: httpx2.Response, wait: float | None) -> GitHubError:
        status = response.status_code
        if wait is not None:
            return GitHubError(f"GitHub's rate limit was reached; run again in {wait:.0f} s.")
        if status == 401:
            message = "GitHub needs a valid token; set GITHUB_TOKEN."
        elif status in (403, 404) and response.request.method != "GET":
            message = (
                "GITHUB_TOKEN has no permission to write to this pull request; grant it "
                "`pull-requests: write`. A pull request from a fork always gets a read-only token."
            )
        elif status in (403, 404):
            message = (
                f"GitHub answered {status} for {response.request.url.path}; check OWNER/REPO and "
                "NUMBER, and that GITHUB_TOKEN has permission to read contents and pull requests."
            )
        else:
            said = response.text.replace(self._token, "[token]") if self._token else response.text
            message = f"GitHub answered {status} ({shorten(one_line(said), 160)}); run again later."
        return GitHubError(message, status)


def _parsed(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise GitHubError("GitHub's reply was not JSON; check GITHUB_API_URL.") from None


def _rate_limit_wait(response: httpx2.Response) -> float | None:
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return int(headers["retry-after"])
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and headers.get("x-ratelimit-reset", "").isdigit()
    ):
        return max(int(headers["x-ratelimit-reset"]) - time.time(), 0)
    return 60 if response.status_code == 429 or "rate limit" in response.text.lower() else None
