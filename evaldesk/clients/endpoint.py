"""The one place that sends requests."""

import asyncio
import json
import random
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
import truststore
from httpx_aiohttp import AiohttpTransport

from evaldesk import __version__
from evaldesk.clients.failures import CallFailed, refusal
from evaldesk.clients.secrets import origin
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec import CallSettings

MAX_REPLY_BYTES = 16 * 1024 * 1024
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 8.0
_LONGEST_REQUESTED_WAIT_SECONDS = 120.0
_CONNECT_SECONDS = 10.0


class Reply(NamedTuple):
    text: str
    latency_ms: float


class Endpoint:
    """Requests go straight to the aiohttp transport: httpx's own client and pool cost more than the call."""

    def __init__(
        self, url: str, headers: Mapping[str, str], settings: CallSettings, redact: Callable[[str], str]
    ) -> None:
        self.host = origin(url)
        self._settings = settings
        self._redact = redact
        self._url = _parsed_url(url)
        self._headers = _request_headers(self._url, headers)
        self._url = self._url.copy_with(userinfo=b"")
        self._extensions = {"timeout": {"connect": min(_CONNECT_SECONDS, settings.timeout_seconds * 0.9)}}
        self._transport = AiohttpTransport(
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            limits=httpx.Limits(max_connections=None),
            proxy=_proxy_for(self._url),
        )

    async def post(self, body: Any) -> Reply:
        """Send JSON, retrying what is temporary. The latency is that of the last attempt alone."""
        content = json.dumps(body, ensure_ascii=False).encode()
        attempt = 0
        while True:
            try:
                return await self._attempt(content)
            except CallFailed as failure:
                if not failure.temporary or attempt >= self._settings.retries:
                    raise
                backoff = min(_FIRST_WAIT_SECONDS * 2**attempt, _LONGEST_BACKOFF_SECONDS)
                requested = min(failure.wait_seconds or 0.0, _LONGEST_REQUESTED_WAIT_SECONDS)
                await asyncio.sleep(max(requested, backoff * random.uniform(0.75, 1.0)))
                attempt += 1

    async def close(self) -> None:
        await self._transport.aclose()

    async def _attempt(self, content: bytes) -> Reply:
        request = httpx.Request("POST", self._url, headers=self._headers, content=content, extensions=self._extensions)
        started = time.perf_counter()
        try:
            async with asyncio.timeout(self._settings.timeout_seconds):
                response = await self._transport.handle_async_request(request)
                try:
                    body = await self._read(response)
                finally:
                    await response.aclose()
        except TimeoutError:
            seconds = self._settings.timeout_seconds
            message = tr("{host} did not finish answering within {seconds:g} s.", host=self.host, seconds=seconds)
            raise CallFailed(message, temporary=True) from None
        except (httpx.HTTPError, aiohttp.ClientError, OSError) as error:
            raise self._network_failure(error) from None
        latency_ms = (time.perf_counter() - started) * 1000
        encoding = response.encoding or "utf-8"
        if not response.is_success:
            text = self._redact(body.decode(encoding, "replace"))
            raise refusal(response.status_code, response.headers, text, self.host)
        try:
            return Reply(body.decode(encoding).removeprefix("\ufeff"), latency_ms)
        except UnicodeDecodeError:
            raise CallFailed(tr("The reply is not valid {encoding} text.", encoding=encoding)) from None

    async def _read(self, response: httpx.Response) -> bytearray:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise CallFailed(tr("The reply is larger than {limit} MB.", limit=MAX_REPLY_BYTES >> 20))
        return body

    def _network_failure(self, error: Exception) -> CallFailed:
        cause = error.__cause__ or error
        if isinstance(cause, aiohttp.ClientSSLError):
            detail = getattr(cause, "certificate_error", None) or cause.os_error
            reason = tr("The secure connection failed: {detail}", detail=detail)
        elif isinstance(cause, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
            reason = tr("The proxy refused the connection.")
        elif isinstance(cause, aiohttp.ClientConnectorDNSError):
            reason = tr("The host name was not found.")
        elif isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            reason = tr("Nothing accepts connections there. Check the URL, and that the app is running.")
        else:
            message = tr("The connection to {host} broke ({kind}).", host=self.host, kind=type(cause).__name__)
            return CallFailed(message, temporary=True)
        message = tr("Cannot reach {host}. {reason}", host=self.host, reason=reason)
        return CallFailed(message, temporary=True, blocks_run=True)


def _parsed_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) <= 65535:
            return parsed
    except httpx.InvalidURL:
        pass
    raise InvalidInput(tr("The URL must start with http:// or https:// and name a host."))


def _request_headers(url: httpx.URL, given: Mapping[str, str]) -> httpx.Headers:
    headers = httpx.Headers({"Content-Type": "application/json", "User-Agent": f"Evaldesk/{__version__}"}, "utf-8")
    if url.userinfo:
        headers["Authorization"] = "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
    for name, value in given.items():
        if not (name.isascii() and name.replace("-", "").replace("_", "").replace(".", "").isalnum()):
            raise InvalidInput(tr("“{name}” is not a valid header name.", name=name))
        if not value.strip().replace("\t", " ").isprintable():
            raise InvalidInput(tr("The header “{name}” holds a line break or a control character.", name=name))
        headers[name] = value.strip()
    return headers


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    try:
        is_local = ip_address(url.host).is_loopback
    except ValueError:
        is_local = url.host == "localhost"
    address = getproxies().get(url.scheme)
    if is_local or not address or proxy_bypass(url.host):
        return None
    return httpx.Proxy(address if "://" in address else f"http://{address}")
