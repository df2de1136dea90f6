"""Keeps the receiver listening, on a thread of its own.

A window, a waiting run and `evaldesk serve` may all do so. Where the system allows it they share the port, so that
no result is refused when one of them ends. Elsewhere each waits for the port to come free.
"""

import asyncio
import secrets
import socket
import ssl
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import httpx
from aiohttp import web

from evaldesk.clients.http.receiver import PROBE_PATH, SINCE_HEADER, Inbox, Receiver, proof
from evaldesk.domain.errors import Conflict, EvaldeskError, InvalidInput, system_reason
from evaldesk.domain.i18n import tr
from evaldesk.domain.receiver_settings import ReceiverSettings

_SHARES_PORT = sys.platform != "win32"
_DRAINING_STEPS = 100
_LOOK_SECONDS = 0.5 if _SHARES_PORT else 0.1


class ReceiverHost:
    def __init__(self, inbox: Inbox, settings: Callable[[], ReceiverSettings]) -> None:
        self._inbox = inbox
        self._settings = settings
        self._receiver = Receiver(inbox, settings)
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="receiver", daemon=True)
        self._stopping, self._nudged = threading.Event(), threading.Event()
        self._looked = threading.Condition()
        self._looks = 0
        self._listening: tuple[socket.socket, ssl.SSLContext | None] | None = None
        self._problem: EvaldeskError | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *details: object) -> None:
        self._stopping.set()
        self._nudged.set()
        self._thread.join()

    def require_answering(self) -> None:
        """Raises unless this workspace's receiver is the one at its address."""
        with self._looked:
            # A look that is under way may have read older settings.
            for wanted in (self._looks + 1, self._looks + 2):
                self._nudged.set()
                self._looked.wait_for(lambda: self._looks >= wanted, timeout=20)  # noqa: B023
        if self._problem:
            raise self._problem
        if not self._is_ours(settings := self._settings()):
            raise _taken(settings)

    async def _serve(self) -> None:
        runner = web.AppRunner(self._receiver.app, access_log=None, shutdown_timeout=5)
        await runner.setup()
        bound = None
        while not self._stopping.is_set():
            self._nudged.clear()
            try:
                settings = await asyncio.to_thread(self._settings)
                if (wanted := settings.model_dump(exclude={"key_hash", "public_url"})) != bound:
                    await self._stop_listening(runner)
                    bound = None
                    bound = wanted if await self._listen(runner, settings) else None
                self._problem = None
            except EvaldeskError as error:
                self._problem = error
            with self._looked:
                self._looks += 1
                self._looked.notify_all()
            await asyncio.to_thread(self._nudged.wait, _LOOK_SECONDS)
        await self._stop_listening(runner)
        # Cleaning up would drop a connection whose request has not been read yet.
        for _ in range(_DRAINING_STEPS):
            await asyncio.sleep(0.02)
            if not (runner.server and runner.server.connections):
                break
        await runner.cleanup()
        self._receiver.writer.shutdown()

    async def _listen(self, runner: web.AppRunner, settings: ReceiverSettings) -> bool:
        is_ours = await asyncio.to_thread(self._is_ours, settings)
        if is_ours is False:
            raise _taken(settings)
        if is_ours and not _SHARES_PORT:
            return False
        try:
            family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
            tls = _tls(settings)
            listener = socket.create_server((settings.host, settings.port), family=family, reuse_port=_SHARES_PORT)
        except (OSError, UnicodeError, TypeError) as error:
            reason = system_reason(error) if isinstance(error, OSError) else error
            raise InvalidInput(
                tr("The receiver cannot listen at {url}: {reason}.", url=settings.url_at(settings.host), reason=reason)
            ) from None
        if not is_ours:
            self._receiver.listening_since = time.time()
        await web.SockSite(runner, listener, ssl_context=tls, backlog=1024).start()
        self._listening = listener, tls
        return True

    async def _stop_listening(self, runner: web.AppRunner) -> None:
        """Closing a listener resets the connections in its queue, and those that asyncio is still taking up."""
        loop, queued, tls = asyncio.get_running_loop(), [], None
        if self._listening and _SHARES_PORT:
            listener, tls = self._listening
            loop.remove_reader(listener)
            await asyncio.sleep(0.02)
            with suppress(OSError):
                while True:
                    queued.append(listener.accept()[0])
        self._listening = None
        for site in list(runner.sites):
            await site.stop()
        if server := runner.server:
            taken_up = (loop.connect_accepted_socket(server, each, ssl=tls) for each in queued)
            await asyncio.gather(*taken_up, return_exceptions=True)

    def _is_ours(self, settings: ReceiverSettings) -> bool | None:
        """None if nothing listens there. If another of ours does, its time of listening counts as this one's."""
        nonce = secrets.token_hex(8)
        query = {"nonce": nonce, "proof": proof(self._inbox, settings, f"ask {nonce}")}
        try:
            # The proof identifies the receiver, whatever name its certificate is for.
            reply = httpx.get(settings.own_url + PROBE_PATH, params=query, verify=False, trust_env=False, timeout=5)
        except httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, UnicodeError:
            return None
        except httpx.HTTPError:
            return False
        is_ours = reply.text == proof(self._inbox, settings, f"answer {nonce}")
        if is_ours:
            self._receiver.listening_since = float(reply.headers.get(SINCE_HEADER, time.time()))
        return is_ours


def _tls(settings: ReceiverSettings) -> ssl.SSLContext | None:
    if not settings.certificate_file:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    # An empty password keeps OpenSSL from asking for one on a terminal that may not exist.
    context.load_cert_chain(settings.certificate_file, settings.private_key_file, password="")
    return context


def _taken(settings: ReceiverSettings) -> Conflict:
    return Conflict(
        tr(
            "Another program, workspace or key answers at {url}. Give this workspace's receiver another port.",
            url=settings.own_url,
        )
    )
