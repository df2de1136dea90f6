"""Finds the system's proxy for a URL."""

from urllib.request import getproxies, proxy_bypass

import httpx

from evaldesk.domain.addresses import is_loopback
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr


def proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """The proxy that calls to this URL go through, or None if they go direct."""
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or _is_exempt(url):
        return None
    try:
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
        if proxy.url.scheme in ("http", "https"):
            return proxy
    except ValueError, httpx.InvalidURL:
        pass
    raise InvalidInput(tr("The system's proxy is not an http:// or https:// address."))


def _is_exempt(url: httpx.URL) -> bool:
    """Whether the host is this computer, or is listed in `no_proxy` with or without its port."""
    default_port = 443 if url.scheme == "https" else 80
    host_and_port = f"{url.host}:{url.port or default_port}"
    return bool(is_loopback(url.host) or proxy_bypass(url.host) or proxy_bypass(host_and_port))
