"""Which model answers for a node, where, and with which key."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from blindspot.core import option_names
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.report import NodeName
from blindspot.core.settings import NodeSettings, Settings, check_url

EMBEDDED = "embedded"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OLLAMA_CLOUD = "ollama.com"
_CLOUD_TAG = re.compile(r":(?:.*[-:])?cloud$", re.I)


@dataclass(frozen=True)
class Provider:
    """A row of providers.toml. `embedded` marks the embedded server, which cuts no prompt."""

    label: str = ""
    base_url: str = ""
    host_suffixes: list[str] = field(default_factory=list)
    key_env: str = ""
    model: str = ""
    cap: str = "max_completion_tokens"
    body: dict[str, Any] = field(default_factory=dict)
    list_headers: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    ignores_effort: bool = False
    charges_cache_writes: bool = False
    embedded: bool = False


PROVIDERS = {
    name: Provider(**row)
    for name, row in tomllib.loads(
        Path(__file__).with_name("providers.toml").read_text("utf-8")
    ).items()
}


@dataclass(frozen=True)
class Endpoint:
    """One model at one address, with the key and the reasoning effort to send it."""

    model: str
    base_url: str
    key: str = field(default="", repr=False)
    small: bool = False
    provider: Provider = field(default_factory=Provider, compare=False)
    effort: str = ""

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc or EMBEDDED

    @property
    def is_local(self) -> bool:
        """True if the server is on this machine, and is not known to pass the model's calls on."""
        return urlsplit(self.base_url).hostname in _LOOPBACK and not self._in_ollamas_cloud

    @property
    def recipient(self) -> str:
        """Who gets the text, as far as the settings show."""
        relayed = self._in_ollamas_cloud and self.host != _OLLAMA_CLOUD
        return f"{self.host} → {_OLLAMA_CLOUD}" if relayed else self.host

    @property
    def _in_ollamas_cloud(self) -> bool:
        return bool(_CLOUD_TAG.search(self.model))


def provider_at(base_url: str) -> Provider:
    address = urlsplit(base_url.replace("//127.0.0.1", "//localhost"))
    for provider in PROVIDERS.values():
        within = (address.hostname or "").endswith(tuple(provider.host_suffixes))
        if within or address.netloc == urlsplit(provider.base_url).netloc:
            return provider
    return Provider()


def endpoint_for(settings: Settings, node: NodeName, *, need_model: bool = True) -> Endpoint:
    """Returns a node's endpoint. It gets the shared model and key only at the shared address."""
    own = settings.nodes.get(node, NodeSettings())
    shared_url, shared_key = _shared_endpoint(settings)
    url = (own.base_url or shared_url).strip().rstrip("/")
    inherits = url == shared_url.strip().rstrip("/")
    model = own.model or (settings.model if inherits else None)
    if url == EMBEDDED:
        return Endpoint(model or "", EMBEDDED)
    check_url(url)
    provider = provider_at(url)
    model = model or provider.model
    if need_model and not model:
        raise BlindspotError(
            Message(
                "No model is named for {host}; "
                "set {option} ({doctor} lists the endpoint's models).",
                host=urlsplit(url).netloc,
                option=option_names.MODEL,
                doctor=option_names.DOCTOR,
            )
        )
    key = _key_of(own) or (shared_key if inherits else "") or _preset_key(url, provider)
    key = key.strip()
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise BlindspotError(
            Message("The API key holds a space or a character that no key has; copy it again.")
        )
    effort = own.reasoning_effort or settings.reasoning_effort or ""
    return Endpoint(model, url, key, bool(settings.compact), provider, effort)


def _shared_endpoint(settings: Settings) -> tuple[str, str]:
    if settings.base_url:
        return settings.base_url, _key_of(settings)
    if settings.api_key or settings.api_key_env:
        raise BlindspotError(
            Message(
                "A key is set but no endpoint for it; set {base_url}, or use {openai} for OpenAI.",
                openai=option_names.OPENAI,
                base_url=option_names.BASE_URL,
            )
        )
    if os.environ.get("OPENAI_API_KEY", "").strip():
        return _openai_url(), os.environ["OPENAI_API_KEY"]
    return EMBEDDED, ""


def _openai_url() -> str:
    return os.environ.get("OPENAI_BASE_URL", "").strip() or PROVIDERS["openai"].base_url


def _preset_key(url: str, provider: Provider) -> str:
    """Returns the key in a provider's usual variable, unless it is for a proxy or plain HTTP."""
    for_proxy = provider is PROVIDERS["openai"] and _openai_url().rstrip("/") != url
    usable = provider.key_env and url.startswith("https://") and not for_proxy
    return os.environ.get(provider.key_env, "") if usable else ""


def _key_of(settings: NodeSettings) -> str:
    if settings.api_key:
        return settings.api_key.get_secret_value()
    if not settings.api_key_env:
        return ""
    if not os.environ.get(settings.api_key_env):
        raise BlindspotError(
            Message(
                "The settings name the key variable {variable}, which is not set; "
                "set it, or change {option}.",
                variable=settings.api_key_env,
                option=option_names.KEY_VARIABLE,
            )
        )
    return os.environ[settings.api_key_env]
