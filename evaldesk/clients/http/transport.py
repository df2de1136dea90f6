"""The one place that sends requests."""

import asyncio
import errno
import re
import ssl
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, NamedTuple, cast
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
import truststore
from httpx_aiohttp import AiohttpTransport

from evaldesk import __version__
from evaldesk.clients.http.bodies import ACCEPTED_ENCODINGS, decompressed, require_size, text_of
from evaldesk.clients.http.failures import CallFailed, FailureScope, refusal
from evaldesk.domain.addresses import is_loopback, origin
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.secrets.references import Secrets

ACKNOWLEDGEMENT_SECONDS = 3.0
_GATEWAY_TIMEOUTS = (504, 524)
_CONNECT_SECONDS = 10.0
# Under the five seconds after which many servers close an idle connection.
_KEEP_ALIVE_SECONDS = 4
# A server may keep the stream open after this.
_END_OF_STREAM = re.compile(rb"[\r\n]data: ?\[DONE\][\r\n]")
_END_OF_STREAM_BYTES = 16


class Reply(NamedTuple):
    text: str
    latency_ms: float | None
    content_type: str = ""


class TimedOut(CallFailed):
    pass


class Transport:
    """Requests go straight to the aiohttp transport: httpx's own client and pool cost more than the call."""

    def __init__(
        self, url: str, headers: Mapping[str, str], seconds: float, secrets: Secrets, transcript: list[str] | None
    ) -> None:
        """`transcript` collects each request and reply as text, with secrets removed."""
        self.host = origin(url)
        self._seconds, self._redact, self._transcript = seconds, secrets.redact, transcript
        self._url = _parsed_url(url)
        self._headers = _request_headers(self._url, headers)
        if self._url.userinfo:
            secrets.remember(self._headers["Authorization"])
        self._url = self._url.copy_with(userinfo=b"")
        self._extensions = {"timeout": {"connect": min(_CONNECT_SECONDS, seconds * 0.9)}}
        context, proxy = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT), _proxy_for(self._url)
        self._transport = _transport(context, proxy, keepalive_timeout=_KEEP_ALIVE_SECONDS)
        # On a reused connection that the server has dropped, a request would seem sent and reach nobody.
        self._one_way_transport = _transport(context, proxy, force_close=True)

    async def exchange(self, content: bytes | None, headers: Mapping[str, str]) -> Reply:
        """POST the content, or GET without any, within one deadline for the whole call."""
        request = self._request(content, headers)
        started = time.perf_counter()
        try:
            async with asyncio.timeout(self._seconds):
                response = await self._transport.handle_async_request(request)
                body = await self._read(response)
        except TimeoutError:
            raise self._timed_out() from None
        except (httpx.HTTPError, aiohttp.ClientError, OSError) as error:
            raise self._network_failure(error) from None
        return self._reply(response, body, (time.perf_counter() - started) * 1000)

    async def hand_over(self, content: bytes, headers: Mapping[str, str], on_sent: Callable[[], None]) -> None:
        """POST without waiting for an answer. Once all is sent, only a refusal counts as a failure."""
        is_sent = False

        async def body() -> AsyncIterator[bytes]:
            nonlocal is_sent
            yield content
            is_sent = True
            deadline.reschedule(asyncio.get_running_loop().time() + ACKNOWLEDGEMENT_SECONDS)
            on_sent()

        request = self._request(content, {**headers, "Content-Length": str(len(content))}, body())
        response, text = None, b""
        try:
            async with asyncio.timeout(self._seconds) as deadline:
                response = await self._one_way_transport.handle_async_request(request)
                if response.is_success:
                    await response.aclose()
                else:
                    text = await self._read(response)
        except (httpx.HTTPError, aiohttp.ClientError, OSError) as error:
            if not is_sent and response is None:
                raise self._timed_out() if isinstance(error, TimeoutError) else self._network_failure(error) from None
        # A gateway that gave up waiting does not show that the agent refused.
        if response is not None and not (is_sent and response.status_code in _GATEWAY_TIMEOUTS):
            self._reply(response, text, None)

    async def close(self) -> None:
        await self._transport.aclose()
        await self._one_way_transport.aclose()

    def _request(
        self, content: bytes | None, headers: Mapping[str, str], stream: AsyncIterator[bytes] | None = None
    ) -> httpx.Request:
        merged = self._headers
        if headers:
            merged = merged.copy()
            merged.update(headers)
        method = "GET" if content is None else "POST"
        # Given a stream, httpx leaves the framing headers to aiohttp, and does not work them out for each call.
        body = None if stream else httpx.ByteStream(content or b"")
        request = httpx.Request(
            method, self._url, headers=merged, content=stream, stream=body, extensions=self._extensions
        )
        if not stream:
            request.read()
        self._record(lambda: (f"{method} {self._url}", request.headers, (content or b"").decode()))
        return request

    async def _read(self, response: httpx.Response) -> bytes:
        """As it came, perhaps compressed."""
        body = bytearray()
        try:
            async for chunk in cast(httpx.AsyncByteStream, response.stream):
                body += chunk
                require_size(body)
                if _END_OF_STREAM.search(body, max(0, len(body) - len(chunk) - _END_OF_STREAM_BYTES)):
                    break
        finally:
            await response.aclose()
        return bytes(body)

    def _reply(self, response: httpx.Response, body: bytes, latency_ms: float | None) -> Reply:
        content_type, status = response.headers.get("content-type", ""), response.status_code
        body = decompressed(body, response.headers.get("content-encoding", "")) if body else body
        first_line = f"HTTP {status} {response.reason_phrase}"
        self._record(lambda: (first_line, response.headers, text_of(body, content_type, "replace")))
        if not 200 <= status < 300:
            raise refusal(status, response.headers, self._redact(text_of(body, content_type, "replace")), self.host)
        return Reply(text_of(body, content_type, "strict"), latency_ms, content_type)

    def _record(self, message: Callable[[], tuple[str, httpx.Headers, str]]) -> None:
        if self._transcript is not None:
            first_line, headers, body = message()
            lines = [first_line, *(f"{name}: {value}" for name, value in headers.multi_items()), "", body]
            self._transcript.append(self._redact("\n".join(lines)))

    def _timed_out(self) -> TimedOut:
        message = tr("{host} did not finish answering within {seconds:g} s.", host=self.host, seconds=self._seconds)
        return TimedOut(message, FailureScope.MAYBE_ALL, temporary=True)

    def _network_failure(self, error: Exception) -> CallFailed:
        cause = error.__cause__ or error
        if getattr(cause, "errno", None) in (errno.EMFILE, errno.ENFILE):
            reason = tr("This computer allows no more open files. Lower the number of calls at once.")
        elif isinstance(cause, aiohttp.ClientSSLError):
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
            return CallFailed(message, FailureScope.MAYBE_ALL, temporary=True)
        message = tr("Cannot reach {host}. {reason}", host=self.host, reason=reason)
        return CallFailed(message, FailureScope.ALL, temporary=True)


def _transport(context: ssl.SSLContext, proxy: httpx.Proxy | None, **pooling: Any) -> AiohttpTransport:
    def session() -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(ssl=context, limit=0, **pooling)
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())

    return AiohttpTransport(verify=context, proxy=proxy, client=session)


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
    headers["Accept-Encoding"] = ACCEPTED_ENCODINGS
    return headers


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    port = url.port or (443 if url.scheme == "https" else 80)
    if not address or is_loopback(url.host) or proxy_bypass(url.host) or proxy_bypass(f"{url.host}:{port}"):
        return None
    try:
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
        if proxy.url.scheme in ("http", "https"):
            return proxy
    except ValueError, httpx.InvalidURL:
        pass
    raise InvalidInput(tr("The system's proxy is not an http:// or https:// address."))
