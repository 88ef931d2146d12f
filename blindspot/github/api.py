"""Requests to GitHub's API, and what to tell the user when one fails."""

import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import httpx2

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.network import NetworkError, cause_of, http_client, proxy_login_error
from blindspot.core.retry import RemoteError, with_retries
from blindspot.core.text import one_line, shorten

_LONGEST_WAIT = 15
_MOST_REDIRECTS = 5
_JSON = "application/vnd.github+json"


@dataclass(eq=False, kw_only=True)
class GitHubError(RemoteError, BlindspotError):
    status: int = 0


class Api:
    """Sends requests to the API that the environment names, with its token."""

    def __init__(self) -> None:
        self._token = os.environ.get("GITHUB_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]*", self._token):
            raise BlindspotError(
                Message("GITHUB_TOKEN holds a character that no token has; copy it again.")
            )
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
        return _parsed(self._send("POST", address, _JSON, json=body))

    def download(self, path: str, target: BinaryIO) -> None:
        self.request("GET", path, target=target, timeout=60)

    def request(
        self, method: str, path: str, accept: str = _JSON, **options: Any
    ) -> httpx2.Response:
        return with_retries(self._send)(method, self._api + path, accept, **options)

    def _send(
        self, method: str, url: str, accept: str, target: BinaryIO | None = None, **options: Any
    ) -> httpx2.Response:
        """Sends a request and follows its redirects. The body goes to `target`, if there is one.

        Only a read is followed to another host, and the token is not sent there.
        """
        headers = {
            "Accept": accept,
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "blindspot",
        }
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            for _ in range(1 + _MOST_REDIRECTS):
                with (
                    http_client(httpx2.Client, url, headers=headers, timeout=30) as client,
                    client.stream(method, url, **options) as response,
                ):
                    if target and response.is_success:
                        target.writelines(response.iter_bytes())
                    else:
                        response.read()
                if response.is_success:
                    return response
                if not response.next_request:
                    break
                was, moved = response.url, response.next_request.url
                if (moved.scheme, moved.netloc) != (was.scheme, was.netloc):
                    if method != "GET":
                        break
                    headers.pop("Authorization", None)
                url = str(moved)
                options.pop("params", None)  # The new address has its own query.
        except NetworkError as error:
            raise GitHubError(str(error)) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            failure = Message("GitHub cannot be reached; check the connection and GITHUB_API_URL.")
            if target:
                failure = Message("The commit could not be downloaded; run again.")
            raise GitHubError(str(cause_of(error, url) or failure)) from None
        raise self._explain(response)

    def _explain(self, response: httpx2.Response) -> GitHubError:
        status, is_read = response.status_code, response.request.method == "GET"
        if (wait := _rate_limit_wait(response)) is not None:
            # A write is never retried: its text would be stale by the time that it was sent.
            message = Message(
                "GitHub's rate limit was reached; run again in {wait} s.", wait=f"{wait:.0f}"
            )
            return GitHubError(message, retry=is_read and wait <= _LONGEST_WAIT, wait=wait)
        if status == 401:
            message = Message("GitHub needs a valid token; set GITHUB_TOKEN.")
        elif status == 407:
            return GitHubError(str(proxy_login_error()), status=status)
        elif status in (403, 404) and not is_read:
            message = Message(
                "GITHUB_TOKEN has no permission to write to this pull request; grant it "
                "`pull-requests: write`. A pull request from a fork always gets a read-only "
                "token."
            )
        elif status in (403, 404):
            message = Message(
                "GitHub answered {status} for {path}; check OWNER/REPO and NUMBER, and that "
                "GITHUB_TOKEN has permission to read contents and pull requests.",
                status=status,
                path=response.request.url.path,
            )
        else:
            said = response.text.replace(self._token, "[token]") if self._token else response.text
            message = Message(
                "GitHub answered {status} ({said}); run again later.",
                status=status,
                said=shorten(one_line(said), 160),
            )
        return GitHubError(message, status=status)


def _parsed(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise GitHubError(Message("GitHub's reply was not JSON; check GITHUB_API_URL.")) from None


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
