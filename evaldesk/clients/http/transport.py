"""The one place that sends requests."""

import asyncio
import errno
import re
import ssl
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, NamedTuple, cast

import aiohttp
import httpx
import truststore
from httpx_aiohttp import AiohttpTransport

from evaldesk import __version__
from evaldesk.clients.http.bodies import ACCEPTED_ENCODINGS, decompressed, require_size_within_limit, text_of
from evaldesk.clients.http.failures import CallFailed, FailureScope, failure_from_status
from evaldesk.clients.http.proxies import proxy_for
from evaldesk.domain.addresses import origin
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.secrets.references import Secrets

# How long an async agent has to refuse a request that it has been sent in full.
_ACKNOWLEDGEMENT_SECONDS = 3.0
# 524 is Cloudflare's.
_GATEWAY_TIMEOUTS = (504, 524)
_CONNECT_SECONDS = 10.0
# Connecting gives up before the call's deadline, so that a host that is down is not reported as a slow one.
_CONNECT_SHARE_OF_TIMEOUT = 0.9
# Under the five seconds after which many servers close an idle connection.
_KEEP_ALIVE_SECONDS = 4
# A server may keep the stream open after this.
_END_OF_STREAM = re.compile(rb"[\r\n]data: ?\[DONE\][\r\n]")
# The mark may begin in the chunk before, at most this far back.
_END_OF_STREAM_BYTES = 16
_HEADER_NAME = re.compile(r"[_.-]*[A-Za-z0-9][A-Za-z0-9_.-]*")
_HIGHEST_PORT = 65535
_NETWORK_ERRORS = (httpx.HTTPError, aiohttp.ClientError, OSError)


class Reply(NamedTuple):
    """The body of a 2xx reply, as text."""

    text: str
    latency_ms: float | None
    content_type: str = ""


class TimedOut(CallFailed):
    """The reply was not complete by the call's deadline."""


class Transport:
    """Sends requests to one URL, one attempt each, and turns whatever goes wrong into `CallFailed`.

    Requests go straight to the aiohttp transport: httpx's own client and pool cost more than the call.
    """

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        timeout_seconds: float,
        secrets: Secrets,
        transcript: list[str] | None,
    ) -> None:
        """`transcript` collects each request and reply as text, with secrets removed."""
        self.host = origin(url)
        self._timeout_seconds = timeout_seconds
        self._redact = secrets.redact
        self._transcript = transcript

        parsed_url = _parsed_url(url)
        self._headers = _request_headers(parsed_url, headers)
        if parsed_url.userinfo:
            secrets.remember(self._headers["Authorization"])
        self._url = parsed_url.copy_with(userinfo=b"")
        connect_seconds = min(_CONNECT_SECONDS, timeout_seconds * _CONNECT_SHARE_OF_TIMEOUT)
        self._extensions = {"timeout": {"connect": connect_seconds}}

        tls = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        proxy = proxy_for(self._url)
        self._pooled = _aiohttp_transport(tls, proxy, keepalive_timeout=_KEEP_ALIVE_SECONDS)
        # For `hand_over`. On a reused connection that the server has dropped, a request would seem sent
        # and reach nobody.
        self._unpooled = _aiohttp_transport(tls, proxy, force_close=True)

    async def exchange(self, content: bytes | None, headers: Mapping[str, str]) -> Reply:
        """POST the content, or GET without any, within one deadline for the whole call."""
        request = self._build_request(content, headers)
        started = time.perf_counter()
        try:
            async with asyncio.timeout(self._timeout_seconds):
                response = await self._pooled.handle_async_request(request)
                body = await self._read_body(response)
        except TimeoutError:
            raise self._timed_out() from None
        except _NETWORK_ERRORS as error:
            raise self._network_failure(error) from None
        latency_ms = (time.perf_counter() - started) * 1000
        return self._checked_reply(response, body, latency_ms)

    async def hand_over(self, content: bytes, headers: Mapping[str, str], on_sent: Callable[[], None]) -> None:
        """POST without waiting for an answer. Once all is sent, only a refusal counts as a failure."""
        is_sent = False

        async def send_then_shorten_deadline() -> AsyncIterator[bytes]:
            nonlocal is_sent
            yield content
            # aiohttp asks for more only after it has written the content.
            is_sent = True
            deadline.reschedule(asyncio.get_running_loop().time() + _ACKNOWLEDGEMENT_SECONDS)
            on_sent()

        with_length = {**headers, "Content-Length": str(len(content))}
        request = self._build_request(content, with_length, send_then_shorten_deadline())
        response = None
        error_body = b""
        try:
            async with asyncio.timeout(self._timeout_seconds) as deadline:
                response = await self._unpooled.handle_async_request(request)
                if response.is_success:
                    await response.aclose()
                else:
                    error_body = await self._read_body(response)
        except TimeoutError:
            if not is_sent and response is None:
                raise self._timed_out() from None
        except _NETWORK_ERRORS as error:
            if not is_sent and response is None:
                raise self._network_failure(error) from None
        if response is None:
            return
        # A gateway that gave up waiting does not show that the agent refused.
        if is_sent and response.status_code in _GATEWAY_TIMEOUTS:
            return
        self._checked_reply(response, error_body, latency_ms=None)

    async def close(self) -> None:
        await self._pooled.aclose()
        await self._unpooled.aclose()

    def _build_request(
        self, content: bytes | None, extra_headers: Mapping[str, str], stream: AsyncIterator[bytes] | None = None
    ) -> httpx.Request:
        """Build a request, and add it to the transcript. A `stream` yields the same bytes as `content`."""
        headers = self._headers
        if extra_headers:
            headers = headers.copy()
            headers.update(extra_headers)
        method = "GET" if content is None else "POST"
        if stream:
            request = httpx.Request(method, self._url, headers=headers, content=stream, extensions=self._extensions)
        else:
            # Given a `ByteStream`, httpx leaves the framing headers to aiohttp, which saves time on each call.
            body = httpx.ByteStream(content or b"")
            request = httpx.Request(method, self._url, headers=headers, stream=body, extensions=self._extensions)
            request.read()
        if self._transcript is not None:
            text = (content or b"").decode()
            self._transcript.append(self._transcript_entry(f"{method} {self._url}", request.headers, text))
        return request

    async def _read_body(self, response: httpx.Response) -> bytes:
        """Read the body as it came, perhaps compressed, up to its end or to a stream's end mark."""
        body = bytearray()
        try:
            async for chunk in cast(httpx.AsyncByteStream, response.stream):
                search_from = max(0, len(body) - _END_OF_STREAM_BYTES)
                body += chunk
                require_size_within_limit(body)
                if _END_OF_STREAM.search(body, search_from):
                    break
        finally:
            await response.aclose()
        return bytes(body)

    def _checked_reply(self, response: httpx.Response, body: bytes, latency_ms: float | None) -> Reply:
        """Decode a reply, and add it to the transcript. Raises `CallFailed` unless its status is 2xx."""
        status = response.status_code
        content_type = response.headers.get("content-type", "")
        if body:
            body = decompressed(body, response.headers.get("content-encoding", ""))
        if self._transcript is not None:
            status_line = f"HTTP {status} {response.reason_phrase}"
            text = text_of(body, content_type, "replace")
            self._transcript.append(self._transcript_entry(status_line, response.headers, text))
        if not 200 <= status < 300:
            text = self._redact(text_of(body, content_type, "replace"))
            raise failure_from_status(status, response.headers, text, self.host)
        return Reply(text_of(body, content_type, "strict"), latency_ms, content_type)

    def _transcript_entry(self, first_line: str, headers: httpx.Headers, body: str) -> str:
        header_lines = [f"{name}: {value}" for name, value in headers.multi_items()]
        return self._redact("\n".join([first_line, *header_lines, "", body]))

    def _timed_out(self) -> TimedOut:
        message = tr(
            "{host} did not finish answering within {seconds:g} s.", host=self.host, seconds=self._timeout_seconds
        )
        return TimedOut(message, FailureScope.MAYBE_ALL, temporary=True)

    def _network_failure(self, error: Exception) -> CallFailed:
        """Explain a network error. A host that cannot be reached strikes every case; a broken connection may not."""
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


def _aiohttp_transport(tls: ssl.SSLContext, proxy: httpx.Proxy | None, **pooling: Any) -> AiohttpTransport:
    def open_client() -> aiohttp.ClientSession:
        # The rate limiter bounds the connections. Without cookies, no case can affect the next.
        connector = aiohttp.TCPConnector(ssl=tls, limit=0, **pooling)
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())

    return AiohttpTransport(verify=tls, proxy=proxy, client=open_client)


def _parsed_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) <= _HIGHEST_PORT:
            return parsed
    except httpx.InvalidURL:
        pass
    raise InvalidInput(tr("The URL must start with http:// or https:// and name a host."))


def _request_headers(url: httpx.URL, given: Mapping[str, str]) -> httpx.Headers:
    """The headers for every request to a URL: the defaults, the URL's own login, and those given, once checked."""
    headers = httpx.Headers({"Content-Type": "application/json", "User-Agent": f"Evaldesk/{__version__}"}, "utf-8")
    if url.userinfo:
        headers["Authorization"] = "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
    for name, value in given.items():
        if not _HEADER_NAME.fullmatch(name):
            raise InvalidInput(tr("“{name}” is not a valid header name.", name=name))
        if not value.strip().replace("\t", " ").isprintable():
            raise InvalidInput(tr("The header “{name}” holds a line break or a control character.", name=name))
        headers[name] = value.strip()
    headers["Accept-Encoding"] = ACCEPTED_ENCODINGS
    return headers
