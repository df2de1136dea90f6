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
from enum import Enum, auto
from typing import Any, NamedTuple, Self

import httpx
from aiohttp import web

from evaldesk.clients.http.receiver import PROBE_PATH, SINCE_HEADER, Inbox, Receiver, challenge_for
from evaldesk.domain.errors import Conflict, EvaldeskError, InvalidInput, system_reason
from evaldesk.domain.i18n import tr
from evaldesk.domain.receiver_settings import ReceiverSettings

_SHARES_PORT = sys.platform != "win32"
# Where the port is not shared, results are refused from when one process lets it go until the next one checks.
_SECONDS_BETWEEN_CHECKS = 0.5 if _SHARES_PORT else 0.1
_CHECK_TIMEOUT_SECONDS = 20
_PROBE_TIMEOUT_SECONDS = 5
_SHUTDOWN_TIMEOUT_SECONDS = 5
# Long enough for asyncio to take up a connection that it has accepted.
_SETTLING_SECONDS = 0.02
_MOST_DRAINING_STEPS = 100
# A whole run's agents may post at the same moment.
_BACKLOG = 1024


class _Occupant(Enum):
    """Who listens at the receiver's address."""

    NOBODY = auto()
    THIS_WORKSPACE = auto()
    STRANGER = auto()


class _Listener(NamedTuple):
    server_socket: socket.socket
    tls: ssl.SSLContext | None


class ReceiverHost:
    """A context manager that runs the receiver. It checks the settings regularly, and moves when they change."""

    def __init__(self, inbox: Inbox, settings: Callable[[], ReceiverSettings]) -> None:
        self._inbox = inbox
        self._settings = settings
        self._receiver = Receiver(inbox, settings)
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="receiver", daemon=True)
        self._stopping = threading.Event()
        self._check_requested = threading.Event()
        self._check_finished = threading.Condition()
        self._checks_done = 0
        self._listener: _Listener | None = None
        self._applied_settings: dict[str, Any] | None = None
        """The address and certificate with which this process listens."""
        self._problem: EvaldeskError | None = None
        """What went wrong in the last check."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *details: object) -> None:
        self._stopping.set()
        self._check_requested.set()
        self._thread.join()

    def require_answering(self) -> None:
        """Raise unless this workspace's receiver is the one at its address."""
        with self._check_finished:
            # A check that is under way may have read older settings, so wait for the one after it too.
            checks_before = self._checks_done
            self._wait_for_check(checks_before + 1)
            self._wait_for_check(checks_before + 2)
        if self._problem:
            raise self._problem
        settings = self._settings()
        if self._probe(settings) is not _Occupant.THIS_WORKSPACE:
            raise _port_taken(settings)

    def _wait_for_check(self, number: int) -> None:
        self._check_requested.set()
        self._check_finished.wait_for(lambda: self._checks_done >= number, timeout=_CHECK_TIMEOUT_SECONDS)

    async def _serve(self) -> None:
        runner = web.AppRunner(self._receiver.app, access_log=None, shutdown_timeout=_SHUTDOWN_TIMEOUT_SECONDS)
        await runner.setup()
        while not self._stopping.is_set():
            self._check_requested.clear()
            try:
                await self._apply_settings(runner)
                self._problem = None
            except EvaldeskError as error:
                self._problem = error
            with self._check_finished:
                self._checks_done += 1
                self._check_finished.notify_all()
            await asyncio.to_thread(self._check_requested.wait, _SECONDS_BETWEEN_CHECKS)
        await self._stop_listening(runner)
        await _drain(runner)
        await runner.cleanup()
        self._receiver.writer.shutdown()

    async def _apply_settings(self, runner: web.AppRunner) -> None:
        """Listen as the current settings say, unless this process already does."""
        settings = await asyncio.to_thread(self._settings)
        wanted = settings.model_dump(exclude={"key_hash", "public_url"})
        if wanted == self._applied_settings:
            return
        await self._stop_listening(runner)
        self._applied_settings = None
        if await self._listen(runner, settings):
            self._applied_settings = wanted

    async def _listen(self, runner: web.AppRunner, settings: ReceiverSettings) -> bool:
        """Start listening. Returns False if another of this workspace's processes has a port that cannot be shared."""
        occupant = await asyncio.to_thread(self._probe, settings)
        if occupant is _Occupant.STRANGER:
            raise _port_taken(settings)
        if occupant is _Occupant.THIS_WORKSPACE and not _SHARES_PORT:
            return False
        listener = _open_listener(settings)
        if occupant is _Occupant.NOBODY:
            self._receiver.listening_since = time.time()
        await web.SockSite(runner, listener.server_socket, ssl_context=listener.tls, backlog=_BACKLOG).start()
        self._listener = listener
        return True

    async def _stop_listening(self, runner: web.AppRunner) -> None:
        """Close the listener, but still serve the connections in its queue, which closing would reset."""
        listener = self._listener
        queued = await _accept_queued(listener.server_socket) if listener and _SHARES_PORT else []
        self._listener = None
        for site in list(runner.sites):
            await site.stop()
        if listener and runner.server:
            loop = asyncio.get_running_loop()
            adoptions = [
                loop.connect_accepted_socket(runner.server, connection, ssl=listener.tls) for connection in queued
            ]
            await asyncio.gather(*adoptions, return_exceptions=True)

    def _probe(self, settings: ReceiverSettings) -> _Occupant:
        """Ask who listens at the address. If this workspace's receiver does, take over its `listening_since`."""
        nonce = secrets.token_hex(8)
        challenge = challenge_for(self._inbox, settings, nonce)
        try:
            reply = httpx.get(
                settings.own_url + PROBE_PATH,
                params={"nonce": nonce, "proof": challenge.question},
                # The challenge identifies the receiver, whatever name its certificate is for.
                verify=False,
                trust_env=False,
                timeout=_PROBE_TIMEOUT_SECONDS,
            )
        except httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, UnicodeError:
            return _Occupant.NOBODY
        except httpx.HTTPError:
            return _Occupant.STRANGER
        if reply.text != challenge.answer:
            return _Occupant.STRANGER
        self._receiver.listening_since = float(reply.headers.get(SINCE_HEADER, time.time()))
        return _Occupant.THIS_WORKSPACE


def _open_listener(settings: ReceiverSettings) -> _Listener:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        tls = _tls_context(settings)
        server_socket = socket.create_server((settings.host, settings.port), family=family, reuse_port=_SHARES_PORT)
    except (OSError, UnicodeError, TypeError) as error:
        reason = system_reason(error) if isinstance(error, OSError) else error
        raise InvalidInput(
            tr("The receiver cannot listen at {url}: {reason}.", url=settings.url_at(settings.host), reason=reason)
        ) from None
    return _Listener(server_socket, tls)


async def _accept_queued(server_socket: socket.socket) -> list[socket.socket]:
    """Stop asyncio from accepting on a socket, and accept the connections that still wait there."""
    asyncio.get_running_loop().remove_reader(server_socket)
    await asyncio.sleep(_SETTLING_SECONDS)
    queued = []
    # The socket does not block, so `accept` raises once the queue is empty.
    with suppress(OSError):
        while True:
            connection, _address = server_socket.accept()
            queued.append(connection)
    return queued


async def _drain(runner: web.AppRunner) -> None:
    """Wait briefly for open connections to end. Cleaning up would drop one whose request has not been read yet."""
    for _ in range(_MOST_DRAINING_STEPS):
        await asyncio.sleep(_SETTLING_SECONDS)
        if not (runner.server and runner.server.connections):
            return


def _tls_context(settings: ReceiverSettings) -> ssl.SSLContext | None:
    if not settings.certificate_file:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    # An empty password keeps OpenSSL from asking for one on a terminal that may not exist.
    context.load_cert_chain(settings.certificate_file, settings.private_key_file, password="")
    return context


def _port_taken(settings: ReceiverSettings) -> Conflict:
    return Conflict(
        tr(
            "Another program, workspace or key answers at {url}. Give this workspace's receiver another port.",
            url=settings.own_url,
        )
    )
