"""The HTTP server to which async agents post their results."""

import asyncio
import hmac
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Protocol

from aiohttp import web
from aiohttp.typedefs import Handler

from evaldesk.domain.errors import StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.receiver_settings import CALLBACK_PATH, KEY_HEADER, ReceiverSettings, hash_of_key

MAX_BODY_BYTES = 16 * 1024 * 1024
PROBE_PATH = "/v1/receiver"
SINCE_HEADER = "Listening-Since"
_BODY_SECONDS = 60


class Refused(Exception):
    """A post that is answered with an error status."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class Inbox(Protocol):
    """Where the receiver puts what is posted. Its methods may block."""

    workspace_location: str

    def accept(self, token: str, body: bytes, api_key: str, listening_since: float) -> str:
        """Save a result, and return the status to report. Raises `Refused`."""

    def note_refusal(self, token: str, reason: str) -> None:
        """Record why a post was turned away."""


def proof(inbox: Inbox, settings: ReceiverSettings, words: str) -> str:
    """Sign some words, as only a process with the same workspace and key can."""
    secret = f"{inbox.workspace_location} {settings.key_hash}"
    return hmac.new(secret.encode(errors="replace"), words.encode(errors="replace"), "sha256").hexdigest()


class Receiver:
    """The web application that takes agents' results."""

    def __init__(self, inbox: Inbox, settings: Callable[[], ReceiverSettings]) -> None:
        """`settings` is asked on each request, so a rotated key counts at once."""
        self._inbox = inbox
        self._settings = settings
        self.listening_since = 0.0
        """From when some receiver of this workspace has listened without a break."""
        self.writer = ThreadPoolExecutor(1)
        self.app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[_errors_as_json])
        self.app.router.add_post(CALLBACK_PATH, self._receive)
        self.app.router.add_get(PROBE_PATH, self._identify)

    async def _receive(self, request: web.Request) -> web.Response:
        try:
            return await self._take_result(request)
        except (Refused, web.HTTPRequestEntityTooLarge) as refusal:
            reason = f"HTTP {refusal.status:d}. {refusal if isinstance(refusal, Refused) else refusal.reason}"
            await asyncio.get_running_loop().run_in_executor(
                self.writer, self._inbox.note_refusal, request.match_info["testCaseId"], reason
            )
            raise

    async def _take_result(self, request: web.Request) -> web.Response:
        key = request.headers.get(KEY_HEADER) or request.headers.get(KEY_HEADER.replace("_", "-")) or ""
        if not key or not hmac.compare_digest(
            hash_of_key(key), (await asyncio.to_thread(self._settings)).key_hash or ""
        ):
            raise _bad_key()
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                body = await request.read()
        except TimeoutError, ConnectionError, web.RequestPayloadError:
            raise web.HTTPBadRequest from None
        token = request.match_info["testCaseId"]
        status = await asyncio.get_running_loop().run_in_executor(
            self.writer, self._inbox.accept, token, body, key, self.listening_since
        )
        return web.json_response({"success": True, "data": {"testCaseId": token, "status": status}})

    async def _identify(self, request: web.Request) -> web.Response:
        settings, nonce = await asyncio.to_thread(self._settings), request.query.get("nonce", "")
        given = request.query.get("proof", "").encode(errors="replace")
        if not settings.key_hash or not hmac.compare_digest(
            given, proof(self._inbox, settings, f"ask {nonce}").encode()
        ):
            raise _bad_key()
        return web.Response(
            text=proof(self._inbox, settings, f"answer {nonce}"), headers={SINCE_HEADER: str(self.listening_since)}
        )


def _bad_key() -> Refused:
    return Refused(
        HTTPStatus.UNAUTHORIZED, tr("The header {header} must hold this workspace's API key.", header=KEY_HEADER)
    )


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        response = await handler(request)
    except Refused as refusal:
        response = _error(refusal.status, str(refusal))
    except web.HTTPException as error:
        response = _error(error.status, error.reason)
    except StorageError:
        response = _error(HTTPStatus.SERVICE_UNAVAILABLE, tr("The result could not be saved. Post it again later."))
    # Another process may be the receiver by the time of the next result.
    response.force_close()
    return response


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"success": False, "error": message, "deprecated": False}, status=status)
