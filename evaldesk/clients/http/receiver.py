"""The HTTP server to which async agents post their results."""

import asyncio
import hmac
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import NamedTuple, Protocol

from aiohttp import web
from aiohttp.typedefs import Handler

from evaldesk.domain.errors import StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.receiver_settings import CALLBACK_PATH, KEY_HEADER, ReceiverSettings, hash_of_key

MAX_BODY_BYTES = 16 * 1024 * 1024
PROBE_PATH = "/v1/receiver"
SINCE_HEADER = "Listening-Since"
_BODY_TIMEOUT_SECONDS = 60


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


class Challenge(NamedTuple):
    """Two signatures by which processes show each other that they have the same workspace and key."""

    question: str
    """Sent by the process that probes a port."""
    answer: str
    """Sent back by the receiver there."""


def challenge_for(inbox: Inbox, settings: ReceiverSettings, nonce: str) -> Challenge:
    secret = f"{inbox.workspace_location} {settings.key_hash}".encode(errors="replace")

    def sign(text: str) -> str:
        return hmac.new(secret, text.encode(errors="replace"), "sha256").hexdigest()

    return Challenge(question=sign(f"ask {nonce}"), answer=sign(f"answer {nonce}"))


class Receiver:
    """The web application that takes agents' results."""

    def __init__(self, inbox: Inbox, settings: Callable[[], ReceiverSettings]) -> None:
        """`settings` is asked on each request, so a rotated key counts at once."""
        self._inbox = inbox
        self._settings = settings
        self.listening_since = 0.0
        """From when some receiver of this workspace has listened without a break."""
        self.writer = ThreadPoolExecutor(1)
        """The one thread on which the inbox is called, since it may block."""
        self.app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[_errors_as_json])
        self.app.router.add_post(CALLBACK_PATH, self._receive)
        self.app.router.add_get(PROBE_PATH, self._identify)

    async def _receive(self, request: web.Request) -> web.Response:
        """Take a posted result, or record why it was refused."""
        try:
            return await self._take_result(request)
        except Refused as refusal:
            await self._note_refusal(request, refusal.status, str(refusal))
            raise
        except web.HTTPRequestEntityTooLarge as refusal:
            await self._note_refusal(request, refusal.status, refusal.reason)
            raise

    async def _note_refusal(self, request: web.Request, status: int, reason: str) -> None:
        token = request.match_info["testCaseId"]
        await asyncio.get_running_loop().run_in_executor(
            self.writer, self._inbox.note_refusal, token, f"HTTP {status:d}. {reason}"
        )

    async def _take_result(self, request: web.Request) -> web.Response:
        key = await self._checked_key(request)
        body = await _read_body(request)
        token = request.match_info["testCaseId"]
        status = await asyncio.get_running_loop().run_in_executor(
            self.writer, self._inbox.accept, token, body, key, self.listening_since
        )
        return web.json_response({"success": True, "data": {"testCaseId": token, "status": status}})

    async def _checked_key(self, request: web.Request) -> str:
        """The request's API key. Raises `Refused` unless it is this workspace's."""
        # Some proxies drop a header whose name has an underscore.
        key = request.headers.get(KEY_HEADER) or request.headers.get(KEY_HEADER.replace("_", "-"))
        if not key:
            raise _bad_key()
        settings = await asyncio.to_thread(self._settings)
        if not hmac.compare_digest(hash_of_key(key), settings.key_hash or ""):
            raise _bad_key()
        return key

    async def _identify(self, request: web.Request) -> web.Response:
        """Answer another process that asks whether this is its own workspace's receiver."""
        settings = await asyncio.to_thread(self._settings)
        challenge = challenge_for(self._inbox, settings, request.query.get("nonce", ""))
        question = request.query.get("proof", "").encode(errors="replace")
        if not settings.key_hash or not hmac.compare_digest(question, challenge.question.encode()):
            raise _bad_key()
        return web.Response(text=challenge.answer, headers={SINCE_HEADER: str(self.listening_since)})


async def _read_body(request: web.Request) -> bytes:
    declared_size = request.content_length or 0
    if declared_size > MAX_BODY_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, declared_size)
    try:
        async with asyncio.timeout(_BODY_TIMEOUT_SECONDS):
            return await request.read()
    except TimeoutError, ConnectionError, web.RequestPayloadError:
        raise web.HTTPBadRequest from None


def _bad_key() -> Refused:
    return Refused(
        HTTPStatus.UNAUTHORIZED, tr("The header {header} must hold this workspace's API key.", header=KEY_HEADER)
    )


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        response = await handler(request)
    except Refused as refusal:
        response = _error_response(refusal.status, str(refusal))
    except web.HTTPException as error:
        response = _error_response(error.status, error.reason)
    except StorageError:
        response = _error_response(
            HTTPStatus.SERVICE_UNAVAILABLE, tr("The result could not be saved. Post it again later.")
        )
    # Another process may be the receiver by the time of the next result.
    response.force_close()
    return response


def _error_response(status: int, message: str) -> web.Response:
    return web.json_response({"success": False, "error": message, "deprecated": False}, status=status)
