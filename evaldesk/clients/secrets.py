"""Keeps secrets out of specs, and out of whatever a server sends back.

A spec refers to a secret as `${NAME}` (an environment variable) or `${secret:ID}` (the vault).
"""

import json
import os
import re
from collections.abc import Callable
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, unquote, urlsplit

from evaldesk.clients.vault import Vault
from evaldesk.domain.connection_spec import ConnectionSpec
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.model_spec import ModelSpec
from evaldesk.domain.payloads import meanings_in
from evaldesk.domain.sections import CallSettings
from evaldesk.domain.spec import CALLING_SECTIONS, EvalSpec

S = TypeVar("S", bound=CallSettings)
REDACTED = "[redacted]"
# Placeholder keys for local servers ("none", "EMPTY") are ordinary words in an answer.
_SHORTEST_REDACTED = 8
_REFERENCE = re.compile(r"\$\{(?:secret:(?P<id>[\w-]+)|(?P<variable>[A-Za-z_]\w*))\}")
_SENSITIVE_NAME = re.compile(
    r"auth(?!or(?!iz))|cookie|credential|pass(?:word|wd|phrase)|secret|signature|(?:token|key|jwt|\bsig|\bpwd|^code)$",
    re.I,
)
# Too loose for a payload, whose `key_phrase` or `token_type` is no secret.
_SENSITIVE_HEADER = re.compile(r"bearer|session|api.?key|(?<![a-z])(?:token|key|jwt|pat)(?![a-z])", re.I)
_SCHEME = re.compile(r"\s*(?:bearer|basic|token) +\S+\s*$", re.I)
_KEY_LIKE = re.compile(r"\S*\d\S*|\S{20,}")
_URL_PASSWORD = re.compile(r"(?<=://)([^/?#@:]*:)([^/?#]+)(?=@)")
_URL_PARAMETER = re.compile(r"(?<=[?&])([^=&#]+=)([^&#]+)")


class _Place(NamedTuple):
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
        return bool(_SENSITIVE_NAME.search(self.name)) and (
            self.name.lower() != "code" or self.part in ("url", "query")
        )


_Change = Callable[[_Place, str], str]


def protect(section: S, vault: Vault, owner: str, *, keep: bool = False) -> S:
    """Move secrets that were typed out into the vault, leaving references.

    A place keeps its reference for as long as `owner` is the same, so a paused run picks up a corrected key.
    With `keep` the secret goes to the keyring.
    """

    def hide(place: _Place, value: str) -> str:
        is_secret = place.is_sensitive or (place.part == "header" and _SCHEME.match(value))
        if not value.strip() or _REFERENCE.search(value) or not is_secret:
            return value
        secret_id = f"{owner}-{blake2b(f'{place.part} {place.name}'.encode(), digest_size=3).hexdigest()}"
        vault.put(_vault_key(place.url, secret_id), value.strip(), keep=keep)
        return f"${{secret:{secret_id}}}"

    return _rewrite(section, hide)


def protect_spec(spec: EvalSpec, vault: Vault) -> EvalSpec:
    sections = {name: protect(part, vault, name) for name in CALLING_SECTIONS if (part := getattr(spec, name))}
    return spec.model_copy(update=sections)


class Outflow(NamedTuple):
    """An environment variable or a stored secret, and where a section sends it."""

    reference: str
    url: str
    part: str
    name: str

    @property
    def vault_key(self) -> str | None:
        """None for an environment variable."""
        match = _REFERENCE.fullmatch(self.reference)
        return _vault_key(self.url, match["id"]) if match and match["id"] else None


def outflows(section: CallSettings) -> list[Outflow]:
    found: dict[Outflow, None] = {}

    def note(place: _Place, value: str) -> str:
        found.update(dict.fromkeys(Outflow(match[0], *place) for match in _REFERENCE.finditer(value)))
        return value

    _rewrite(section, note)
    return list(found)


class Secrets:
    """Looks references up, and from then on removes their values from any text."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._longest_first: list[str] = []

    def reveal(self, section: S) -> S:
        return _rewrite(section, self._reveal)

    @property
    def spellings(self) -> list[str]:
        return self._longest_first

    def redact(self, text: str) -> str:
        for spelling in self._longest_first:
            text = text.replace(spelling, REDACTED)
        return text

    def remember(self, secret: str) -> None:
        # A server may echo the token without its "Bearer", one cookie of several, or any of them escaped.
        spellings = set(self._longest_first)
        cookies = (pair.partition("=")[2].strip(' "') for pair in secret.split(";"))
        for part in (secret, *secret.split()[-1:], unquote(secret), *cookies):
            if len(part) >= _SHORTEST_REDACTED:
                escaped = json.dumps(part)[1:-1]
                spellings |= {part, escaped, escaped.replace("/", r"\/"), quote(part, safe="")}
        self._longest_first = sorted(spellings, key=len, reverse=True)

    def _reveal(self, place: _Place, template: str) -> str:
        def look_up(match: re.Match[str]) -> str:
            if variable := match["variable"]:
                if not (value := os.environ.get(variable, "").strip()):
                    raise InvalidInput(tr("The environment variable {name} is not set.", name=variable))
            elif not (value := self._vault.get(_vault_key(place.url, match["id"])) or ""):
                raise InvalidInput(
                    tr(
                        "The secret “{name}” for {host} is not stored here. Enter it again.",
                        name=place.name,
                        host=origin(place.url),
                    )
                )
            looks_secret = place.part in ("header", "query") and _KEY_LIKE.fullmatch(value)
            if not variable or place.is_sensitive or looks_secret or _SENSITIVE_NAME.search(variable):
                self.remember(value)
            return value

        return _REFERENCE.sub(look_up, template)


def origin(url: str) -> str:
    """Scheme, host and port: the part of a URL that is safe to show."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower() if parts.netloc else parts.path


def _vault_key(url: str, secret_id: str) -> str:
    return f"{origin(url)} {secret_id}"


def _rewrite(section: S, change: _Change) -> S:
    """Apply `change` to every place that can hold a secret."""
    updates: dict[str, Any]
    if isinstance(section, ConnectionSpec):
        url, updates = section.url, _connection_updates(section, change)
    else:
        assert isinstance(section, ModelSpec)
        url, updates = section.base_url, _model_updates(section, change)
    headers = {name: change(_Place(url, "header", name), value) for name, value in section.headers.items()}
    return section.model_copy(update=updates | {"headers": headers})


def _connection_updates(connection: ConnectionSpec, change: _Change) -> dict[str, Any]:
    url = connection.url
    updates: dict[str, Any] = {
        "url": _rewrite_url(url, change),
        "query": {name: change(_Place(url, "query", name), value) for name, value in connection.query.items()},
        "payload": _rewrite_payload(connection.payload, _Place(url, "payload", ""), change),
    }
    if auth := connection.auth:
        sent_to = {"token": url, "secret": url, "client_id": auth.token_url, "client_secret": auth.token_url}
        updates["auth"] = auth.model_copy(
            update={
                name: change(_Place(target or url, "auth", name), value)
                for name, target in sent_to.items()
                if (value := getattr(auth, name))
            }
        )
    return updates


def _model_updates(model: ModelSpec, change: _Change) -> dict[str, Any]:
    key = f"${{{model.api_key_env}}}" if model.api_key_env else model.api_key
    if model.api_key_env and not _REFERENCE.fullmatch(key or ""):
        raise InvalidInput(tr("api_key_env must be the name of an environment variable, not the key itself."))
    return {
        "base_url": _rewrite_url(model.base_url, change),
        "api_key_env": None,
        "api_key": change(_Place(model.base_url, "auth", "API key"), key) if key else None,
    }


def _rewrite_url(url: str, change: _Change) -> str:
    def changed(name: str, value: str) -> str:
        return change(_Place(url, "url", name), value)

    address, mark, query = url.partition("?")
    query = _URL_PARAMETER.sub(lambda match: match[1] + changed(match[1][:-1], match[2]), mark + query)
    if password := _URL_PASSWORD.search(address):
        start, end = password.span(2)
        return (
            changed("URL", address[:start]) + changed("password", password[2]) + changed("URL", address[end:]) + query
        )
    return changed("URL", address) + query


def _rewrite_payload(value: Any, place: _Place, change: _Change) -> Any:
    if isinstance(value, dict):
        part = f"{place.part}.{place.name}"
        return {key: _rewrite_payload(item, _Place(place.url, part, key), change) for key, item in value.items()}
    if isinstance(value, list):
        return [
            _rewrite_payload(item, place._replace(part=f"{place.part}.{n}"), change) for n, item in enumerate(value)
        ]
    if isinstance(value, str) and place.is_sensitive and not meanings_in(value):
        return change(place, value)
    return value
