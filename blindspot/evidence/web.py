"""Web search through SearXNG or Brave. One short query leaves the machine, never the draft."""

import asyncio
import html
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from blindspot.core import option_names
from blindspot.core.cache import Cache
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import Citation
from blindspot.core.retry import RemoteError
from blindspot.core.settings import Settings, check_url
from blindspot.core.text import digest, one_line, shorten, terms
from blindspot.draft.model import Draft
from blindspot.evidence.precedent import ArchiveError, Precedent, keywords

BRAVE_KEY = "BRAVE_SEARCH_API_KEY"
_BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
# Brave searches English unless told, and its code for Japanese is not the standard one:
# https://github.com/brave/brave-search-mcp-server/pull/346
_BRAVE_LANGUAGES = {"en": "en", "ja": "jp"}
_MOST_RESULTS = 3
_SECONDS = 15
_QUERY_WORDS = 6


def check_search(settings: Settings) -> None:
    """Raises if the chosen search engine lacks its address or its key."""
    if settings.search == "searxng" and not settings.search_url:
        raise BlindspotError(
            Message("SearXNG needs its address; set {option}.", option=option_names.SEARCH_URL)
        )
    if settings.search == "brave" and not re.fullmatch(r"[!-~]+", os.getenv(BRAVE_KEY, "").strip()):
        raise BlindspotError(
            Message("Brave Search needs a key; set {brave_key}.", brave_key=BRAVE_KEY)
        )
    if settings.search == "searxng" and settings.search_url:
        check_url(settings.search_url, option_names.SEARCH_URL)


def query_for(draft: Draft) -> str:
    """Returns the query: a few words of the title, or else the draft's commonest words."""
    named = re.findall(
        r"[A-Za-z][\w.+#-]*(?<![.-])|[ァ-ー]{2,}|[一-鿿]{2,}", draft.title or "", re.A
    )
    topic = [word for word in named if terms(word)] or keywords(draft)[:4]
    asked = "障害 失敗事例" if draft.language == "ja" else "postmortem lessons learned"
    return f"{' '.join(topic[:_QUERY_WORDS])[:70]} {asked}"


@dataclass(frozen=True)
class Web:
    """Finds precedents on the web. Results are cached, so that a rerun asks the same question."""

    settings: Settings
    cache: Cache

    async def find(self, draft: Draft) -> list[Precedent]:
        query = query_for(draft)
        key = digest("results", str(self.settings.search), str(self.settings.search_url), query)
        results = None
        if not self.settings.fresh:
            with suppress(ValueError, TypeError):
                results = [(str(a), str(b), str(c)) for a, b, c in await self.cache.get(key)]
        if results is None:
            results = await self._search(query, draft.language)
            await self.cache.set(key, results)
        topic = terms(" ".join(keywords(draft)[:15]))
        return [
            Precedent(Citation(title=title, link=url), f"(A web search result.) {snippet}")
            for title, url, snippet in results
            if re.fullmatch(r"https?://[^\s]{1,500}", url) and topic & terms(f"{title} {snippet}")
        ][:_MOST_RESULTS]

    async def _search(self, query: str, language: str) -> list[tuple[str, str, str]]:
        """Returns the title, the address and the snippet of each result."""
        try:
            if self.settings.search == "brave":
                items, snippet = await _search_brave(query, language), "description"
            else:
                items, snippet = await _search_searxng(query, self.settings), "content"
            return [
                (_plain(one.get("title"), 160), str(one.get("url")), _plain(one.get(snippet), 400))
                for one in items[:20]
            ]
        except RemoteError as error:
            raise ArchiveError(str(error)) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ArchiveError(
                Message(
                    "Web search did not answer with results; check {option}.",
                    option=option_names.SEARCH_URL,
                )
            ) from None


async def _search_brave(query: str, language: str) -> Any:
    params = {"q": query, "count": "10", "text_decorations": "false"}
    if language in _BRAVE_LANGUAGES:
        params["search_lang"] = _BRAVE_LANGUAGES[language]
    headers = {"X-Subscription-Token": os.environ[BRAVE_KEY].strip()}
    body = await _get_json(
        _BRAVE_URL, params, headers, Message("check {brave_key}", brave_key=BRAVE_KEY)
    )
    return (body.get("web") or {}).get("results", [])


async def _search_searxng(query: str, settings: Settings) -> Any:
    url = f"{str(settings.search_url).rstrip('/').removesuffix('/search')}/search"
    fix = Message("check that its search.formats lists json")
    body = await _get_json(url, {"q": query, "format": "json"}, {}, fix)
    # SearXNG answers 200 when its engines are blocked, and that must not be cached:
    # https://github.com/ebongard/renfield/pull/1158
    if not body["results"] and body.get("unresponsive_engines"):
        raise RemoteError(
            Message(
                "SearXNG found nothing, and some of its engines did not answer; "
                "run again later, or enable other engines there."
            )
        )
    return body["results"]


async def _get_json(url: str, params: dict[str, str], headers: dict[str, str], fix: str) -> Any:
    """Sends one request. `fix` is the advice to give if it is refused."""
    import httpx2

    from blindspot.core.network import cause_of, http_client, proxy_login_error

    headers = headers | {"Accept": "application/json"}
    client = http_client(httpx2.AsyncClient, url, headers=headers, timeout=None)
    try:
        async with asyncio.timeout(_SECONDS), client:
            response = await client.get(url, params=params)
    except (TimeoutError, httpx2.HTTPError) as error:
        unreached = RemoteError(
            Message(
                "Web search could not be reached in time; check {option}.",
                option=option_names.SEARCH_URL,
            )
        )
        raise cause_of(error, url) or unreached from None
    if response.status_code == 407:
        raise proxy_login_error()
    if response.status_code == 429:
        raise RemoteError(Message("Web search answered 429; it is limiting requests."))
    if not response.is_success:
        raise RemoteError(
            Message("Web search answered {status}; {fix}.", status=response.status_code, fix=fix)
        )
    return response.json()


def _plain(value: Any, limit: int) -> str:
    text = re.sub(r"</?(strong|b|em)>", "", str(value or "")[:4000])
    return shorten(one_line(html.unescape(text)), limit)
