"""The result receiver's address and key, and hosting it."""

import os
import random
import secrets
import socket
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from evaldesk.domain.errors import EvaldeskError, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.receiver_settings import CALLBACK_PATH, KEY_HEADER, ReceiverSettings, hash_of_key
from evaldesk.domain.spec.sections import parse
from evaldesk.secrets.redactor import RedactorFactory
from evaldesk.secrets.references import Secrets
from evaldesk.services.evaluation.specs import spec_to_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.secret_fingerprints import fingerprint_redactor
from evaldesk.services.workspace.settings import load_setting
from evaldesk.store import runs as run_store
from evaldesk.store import settings as setting_store

if TYPE_CHECKING:
    from evaldesk.clients.http.receiver_host import ReceiverHost

_SETTING = "receiver"
# Below the ports that systems hand out for outgoing connections.
_PORTS = range(20_000, 30_000)
_MOST_PORTS_TRIED = 100
# Looking a route up needs a port. This one is the discard service's.
_ANY_PORT = 9


def stored_settings(workspace: Workspace) -> ReceiverSettings:
    """The user's settings for the receiver. Its port is chosen on first use, and then kept."""
    return parse(ReceiverSettings, load_setting(workspace, _SETTING) or _update(workspace, {}))


def receiver_settings(workspace: Workspace) -> ReceiverSettings:
    """The settings in force: the stored ones, with the environment's overrides."""
    overrides: dict[str, Any] = {}
    if port := os.environ.get("EVALDESK_RECEIVER_PORT", "").strip():
        if not (port.isdecimal() and 0 < int(port) < 65536):
            raise InvalidInput(tr("EVALDESK_RECEIVER_PORT must be a port number."))
        overrides["port"] = int(port)
    if key := os.environ.get("EVALDESK_API_KEY", "").strip():
        overrides["key_hash"] = hash_of_key(key)
    return stored_settings(workspace).model_copy(update=overrides)


def is_set_up(workspace: Workspace) -> bool:
    """Whether the receiver has been used, and has a key."""
    stored = load_setting(workspace, _SETTING)
    return bool(stored and (stored.get("key_hash") or os.environ.get("EVALDESK_API_KEY")))


def change_settings(workspace: Workspace, changes: Mapping[str, Any]) -> None:
    _update(workspace, changes)


def rotate_key(workspace: Workspace) -> str:
    """Make a new key, which ends the old one at once. Only its hash is kept, so it can be shown only now."""
    key = "evaldesk_" + secrets.token_urlsafe(32)
    _update(workspace, {"key_hash": hash_of_key(key)})
    return key


def open_to_agent(workspace: Workspace, agent_url: str) -> None:
    """Listen on the address of this computer that leads to the agent."""
    _update(workspace, {"host": _address_towards(agent_url)})


def callback_url(settings: ReceiverSettings) -> str:
    host = socket.gethostname() if settings.host in ("0.0.0.0", "::") else settings.host
    return (settings.public_url or settings.url_at(host)).rstrip("/") + CALLBACK_PATH


def curl_example(settings: ReceiverSettings) -> str:
    url = callback_url(settings).replace("{testCaseId}", "$TEST_CASE_ID")
    return (
        f'curl -X POST "{url}" \\\n  -H "{KEY_HEADER}: $EVALDESK_API_KEY" -H "Content-Type: application/json" \\\n'
        '  -d \'{"actualOutput": "…", "retrievalContext": ["…"]}\''
    )


def receiver_host(workspace: Workspace) -> ReceiverHost:
    """The receiver, which listens within a `with` block."""
    from evaldesk.clients.http.receiver_host import ReceiverHost
    from evaldesk.runner.agents.inbox import ResultInbox

    if not receiver_settings(workspace).key_hash:
        raise InvalidInput(
            tr(
                "The result receiver has no key yet. Make one in Settings or with `evaldesk workspace new-key`, "
                "or set EVALDESK_API_KEY."
            )
        )
    redactor = lru_cache(maxsize=16)(partial(_redactor, workspace))
    return ReceiverHost(ResultInbox(workspace.database, redactor), partial(receiver_settings, workspace))


def check_receiver(workspace: Workspace) -> None:
    """Raise unless the receiver can listen and answers at its address."""
    with receiver_host(workspace) as host:
        host.require_answering()


def _redactor(workspace: Workspace, run_id: int, key: str) -> RedactorFactory:
    """How to remove a run's secrets from a post: by their values, or by fingerprints if this process lacks them."""
    known = Secrets(workspace.vault)
    known.remember(key)
    try:
        if connection := spec_to_run(workspace, run_id).connection:
            known.reveal(connection)
    except EvaldeskError:
        with workspace.database.reading() as reading:
            run_uuid = run_store.detail(reading, run_id, "uuid")

        def redactor_except(open_texts: Callable[[], Iterable[str]]) -> Callable[[str], str]:
            by_value = known.redactor_except(open_texts)
            by_fingerprint = fingerprint_redactor(run_uuid, open_texts)
            return lambda text: by_fingerprint(by_value(text))

        return redactor_except
    return known.redactor_except


def _update(workspace: Workspace, changes: Mapping[str, Any]) -> dict[str, Any]:
    with workspace.database.writing() as connection:
        stored = setting_store.get(connection, workspace.user, _SETTING) or {"port": _free_port()}
        values = parse(ReceiverSettings, stored | dict(changes), by_title=True).model_dump()
        setting_store.put(connection, workspace.user, _SETTING, values)
    return values


def _free_port() -> int:
    for port in random.sample(_PORTS, _MOST_PORTS_TRIED):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            break
    return port


def _address_towards(url: str) -> str:
    try:
        family, _, _, _, address = socket.getaddrinfo(urlsplit(url).hostname, _ANY_PORT, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            # This only looks the route up; nothing is sent.
            probe.connect(address)
            return str(probe.getsockname()[0])
    except OSError, UnicodeError:
        raise InvalidInput(
            tr("No network leads to the agent's host. Set the receiver's address in Settings.")
        ) from None
