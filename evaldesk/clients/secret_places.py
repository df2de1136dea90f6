"""The places in a model or a connection that can hold a secret."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from evaldesk.domain.connection_spec import ConnectionSpec
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.model_spec import ModelSpec
from evaldesk.domain.payloads import meanings_in
from evaldesk.domain.sections import CallSettings

REFERENCE = re.compile(r"\$\{(?:secret:(?P<id>[\w-]+)|(?P<variable>[A-Za-z_]\w*))\}")
SENSITIVE_NAME = re.compile(
    r"auth(?!or(?!iz))|cookie|credential|pass(?:word|wd|phrase)|secret|signature|(?:token|key|jwt|\bsig|\bpwd|^code)$",
    re.I,
)
# Too loose for a payload, whose `key_phrase` or `token_type` is no secret.
_SENSITIVE_HEADER = re.compile(r"bearer|session|api.?key|(?<![a-z])(?:token|key|jwt|pat)(?![a-z])", re.I)
_URL_PASSWORD = re.compile(r"(?<=://)([^/?#@:]*:)([^/?#]+)(?=@)")
_URL_PARAMETER = re.compile(r"(?<=[?&])([^=&#]+=)([^&#]+)")


class Place(NamedTuple):
    """Somewhere in a section that can hold a secret."""

    url: str
    """Where the value is sent."""
    part: str
    name: str

    @property
    def is_sensitive(self) -> bool:
        if self.part == "header" and _SENSITIVE_HEADER.search(self.name):
            return True
        # "code" is a key in an Azure Function's URL, and anything at all elsewhere.
        return bool(SENSITIVE_NAME.search(self.name)) and (self.name.lower() != "code" or self.part in ("url", "query"))


_Change = Callable[[Place, str], str]


def rewrite[S: CallSettings](section: S, change: _Change) -> S:
    """Apply `change` to every place that can hold a secret."""
    updates: dict[str, Any]
    if isinstance(section, ConnectionSpec):
        url, updates = section.url, _connection_updates(section, change)
    else:
        assert isinstance(section, ModelSpec)
        url, updates = section.base_url, _model_updates(section, change)
    headers = {name: change(Place(url, "header", name), value) for name, value in section.headers.items()}
    return section.model_copy(update=updates | {"headers": headers})


def _connection_updates(connection: ConnectionSpec, change: _Change) -> dict[str, Any]:
    url = connection.url
    updates: dict[str, Any] = {
        "url": _rewrite_url(url, change),
        "query": {name: change(Place(url, "query", name), value) for name, value in connection.query.items()},
        "payload": _rewrite_payload(connection.payload, Place(url, "payload", ""), change),
    }
    if auth := connection.auth:
        sent_to = {"token": url, "secret": url, "client_id": auth.token_url, "client_secret": auth.token_url}
        updates["auth"] = auth.model_copy(
            update={
                name: change(Place(target or url, "auth", name), value)
                for name, target in sent_to.items()
                if (value := getattr(auth, name))
            }
        )
    return updates


def _model_updates(model: ModelSpec, change: _Change) -> dict[str, Any]:
    key = f"${{{model.api_key_env}}}" if model.api_key_env else model.api_key
    if model.api_key_env and not REFERENCE.fullmatch(key or ""):
        raise InvalidInput(tr("api_key_env must be the name of an environment variable, not the key itself."))
    return {
        "base_url": _rewrite_url(model.base_url, change),
        "api_key_env": None,
        "api_key": change(Place(model.base_url, "auth", later("API key")), key) if key else None,
    }


def _rewrite_url(url: str, change: _Change) -> str:
    def changed(name: str, value: str) -> str:
        return change(Place(url, "url", name), value)

    address, mark, query = url.partition("?")
    query = _URL_PARAMETER.sub(lambda match: match[1] + changed(match[1][:-1], match[2]), mark + query)
    if password := _URL_PASSWORD.search(address):
        start, end = password.span(2)
        return (
            changed("URL", address[:start]) + changed("password", password[2]) + changed("URL", address[end:]) + query
        )
    return changed("URL", address) + query


def _rewrite_payload(value: Any, place: Place, change: _Change) -> Any:
    if isinstance(value, dict):
        part = f"{place.part}.{place.name}"
        return {key: _rewrite_payload(item, Place(place.url, part, key), change) for key, item in value.items()}
    if isinstance(value, list):
        return [
            _rewrite_payload(item, place._replace(part=f"{place.part}.{n}"), change) for n, item in enumerate(value)
        ]
    if isinstance(value, str) and place.is_sensitive and not meanings_in(value):
        return change(place, value)
    return value
