"""The one HTTP set-up, with the proxy and the certificates that the environment names."""

import functools
import os
import ssl
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from blindspot.core.messages import Message
from blindspot.core.retry import RemoteError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
_Client = TypeVar("_Client", httpx2.Client, httpx2.AsyncClient)


class NetworkError(RemoteError):
    """The proxy or a certificate stands in the way of a request."""


def http_client(kind: type[_Client], url: str, **options: Any) -> _Client:
    """Returns a client for this address's host only. It follows no redirect."""
    # Plain HTTP needs no certificates, so a wrong setting for them is no obstacle to it.
    variables = ("SSL_CERT_FILE", "SSL_CERT_DIR") if urlsplit(url).scheme == "https" else ()
    verify = _certificates(*(os.environ.get(name, "") for name in variables))
    try:
        return kind(verify=verify, **_proxy_options(url), **options)
    except (ValueError, httpx2.InvalidURL):
        raise NetworkError(
            Message(
                "The proxy's address cannot be used; check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and "
                "NO_PROXY, and write a proxy like http://host:3128 or socks5://host:1080."
            )
        ) from None


def cause_of(error: BaseException | None, url: str) -> NetworkError | None:
    """Returns why a connection failed, if a certificate or the proxy is to blame."""
    host = urlsplit(url).netloc
    if "CERTIFICATE" in str(error).upper():
        return NetworkError(
            Message("The certificate of {host} is not trusted; set SSL_CERT_FILE.", host=host)
        )
    refused = isinstance(error, httpx2.ProxyError)
    if refused and any(sign in str(error) for sign in ("407", "password", "from proxy server")):
        return proxy_login_error()
    unreached = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
    if refused or (unreached and _proxy_for(url)):
        return NetworkError(
            Message(
                "The proxy gave no connection to {host}; "
                "check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY, or list the host in NO_PROXY.",
                host=host,
            ),
            retry=True,
        )
    return None


def proxy_login_error() -> NetworkError:
    return NetworkError(
        Message(
            "The proxy asks for a login (407); put the user and the password in its address, in "
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY."
        )
    )


def _proxy_options(url: str) -> dict[str, Any]:
    if urlsplit(url).hostname in _LOOPBACK:
        return {"trust_env": False}
    named = [proxy for kind, proxy in getproxies().items() if kind in ("http", "https", "all")]
    if all(proxy.partition("://")[0] in _PROXY_SCHEMES for proxy in named):
        return {}
    # The library fails on any proxy that it does not know, even one that it would not use.
    return {"trust_env": False, "proxy": _proxy_for(url)}


def _proxy_for(url: str) -> str | None:
    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or address.hostname in _LOOPBACK or proxy_bypass(address.netloc):
        return None
    # Desktops write socks:// (https://github.com/hiyouga/LlamaFactory/issues/8928).
    return proxy.replace("socks://", "socks5://", 1) if "://" in proxy else f"http://{proxy}"


@functools.cache
def _certificates(file: str = "", folder: str = "") -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context(trust_env=bool(file or folder))
    except OSError:
        raise NetworkError(
            Message("SSL_CERT_FILE names no readable file of certificates; correct it or unset it.")
        ) from None
