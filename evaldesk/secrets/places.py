"""The places in a model or a connection that can hold a secret."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.spec.connection_spec import AuthSpec, ConnectionSpec
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.domain.spec.payloads import meanings_in
from evaldesk.domain.spec.sections import CallSettings

# `${secret:ID}` refers to the vault, and `${NAME}` to an environment variable.
REFERENCE = re.compile(r"\$\{(?:secret:(?P<id>[\w-]+)|(?P<variable>[A-Za-z_]\w*))\}")
# The first part matches "auth" and "authorization", but not "author".
SENSITIVE_NAME = re.compile(
    r"auth(?!or(?!iz))|cookie|credential|pass(?:word|wd|phrase)|secret|signature|(?:token|key|jwt|\bsig|\bpwd)$",
    re.I,
)
# Too loose for a payload, whose `key_phrase` or `token_type` is no secret.
_SENSITIVE_HEADER = re.compile(r"bearer|session|api.?key|(?<![a-z])(?:token|key|jwt|pat)(?![a-z])", re.I)
# Under these names, a header or a parameter says how to answer, and not who is asking.
_HARMLESS_NAME = re.compile(
    r"(?:x-)?(?:accept.*|content-\w+|cache-control|pragma|priority|user-agent|origin|referer|http-referer|title|sec-.*"
    r"|requested-with|.*version|.*-beta|lang(?:uage)?|locale|model|mode|variant|format|stream(?:ing)?|env(?:ironment)?)",
    re.I,
)
SHORTEST_KEY = 8
# The name of the places in a URL that say where the server is.
_ADDRESS_NAME = "URL"
# Sixteen characters of a word that mixes letters and digits.
_RANDOM_LOOKING = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
# The `user:password` before a host. A reference, which may be the user, holds a colon of its own.
_USER_INFO = re.compile(r"(?<=://)(?P<user>(?:\$\{[^}]*\}|[^/?#:])*)(?::(?P<password>[^/?#]*))?(?=@)")
_URL_PARAMETER = re.compile(r"(?<=[?&])(?P<name>[^=&#]+)=(?P<value>[^&#]+)")
# Any slash but the two after the scheme.
_PATH_SEPARATOR = re.compile(r"(?<![:/])/")


class Place(NamedTuple):
    """Somewhere in a section that can hold a secret."""

    url: str
    """Where the value is sent."""
    part: str
    """One of "header", "query", "auth", "url" and "path"; or "payload", then the dotted keys around the value."""
    name: str
    """Together with `part`, this decides a stored secret's id, so it is never in a translated form."""

    @property
    def is_sensitive(self) -> bool:
        """Whether its name says that it holds a secret. In a payload, so may the name of an object around it."""
        if self.part == "header" and _SENSITIVE_HEADER.search(self.name):
            return True
        _, *enclosing_keys = self.part.split(".")
        if any(map(_is_sensitive_name, enclosing_keys)):
            return True
        # "code" is a key in an Azure Function's URL, and anything at all elsewhere.
        return _is_sensitive_name(self.name) or (self.name.lower() == "code" and self.part in ("url", "query"))

    @property
    def is_address(self) -> bool:
        """Whether it is the scheme and host of a URL, or a step of its path that a variable fills in."""
        return self.part == "url" and self.name == _ADDRESS_NAME

    @property
    def is_harmless(self) -> bool:
        return _HARMLESS_NAME.fullmatch(self.name) is not None

    def holds_secret(self, value: str) -> bool:
        """Whether a value that was typed here is to be treated as a secret."""
        if self.is_sensitive:
            return True
        if self.part.startswith("payload"):
            return " " not in value and looks_random(value)
        if self.part == "path":
            return looks_random(value) or _UUID.search(value) is not None
        if self.part == "auth" or self.is_address or self.is_harmless:
            return False
        # Any other header or parameter is secret by default.
        return len(value) >= SHORTEST_KEY


def looks_random(text: str) -> bool:
    return _RANDOM_LOOKING.search(text) is not None


def _is_sensitive_name(name: str) -> bool:
    return SENSITIVE_NAME.search(name) is not None


type _Change = Callable[[Place, str], str]
"""Given a place and its value, returns the value to put there."""


def rewrite[S: CallSettings](section: S, change: _Change) -> S:
    """A copy of a model or a connection, with `change` applied to every place that can hold a secret."""
    if isinstance(section, ConnectionSpec):
        url = section.url
        updates = _connection_updates(section, change)
    else:
        assert isinstance(section, ModelSpec)
        url = section.base_url
        updates = _model_updates(section, change)
    updates["headers"] = {name: change(Place(url, "header", name), value) for name, value in section.headers.items()}
    return section.model_copy(update=updates)


def _connection_updates(connection: ConnectionSpec, change: _Change) -> dict[str, Any]:
    url = connection.url
    updates: dict[str, Any] = {
        "url": _rewrite_url(url, change),
        "query": {name: change(Place(url, "query", name), value) for name, value in connection.query.items()},
        "payload": _rewrite_payload(connection.payload, Place(url, "payload", ""), change),
    }
    if connection.auth:
        updates["auth"] = _rewrite_auth(connection.auth, url, change)
    return updates


def _rewrite_auth(auth: AuthSpec, app_url: str, change: _Change) -> AuthSpec:
    token_url = auth.token_url or app_url
    destinations = {
        "token": app_url,
        "secret": app_url,
        "client_id": token_url,
        "client_secret": token_url,
        "scope": token_url,
        "audience": token_url,
    }
    updates: dict[str, str | None] = {}
    for name, destination in destinations.items():
        if value := getattr(auth, name):
            updates[name] = change(Place(destination, "auth", name), value)
    updates["token_url"] = _rewrite_url(auth.token_url, change) if auth.token_url else auth.token_url
    return auth.model_copy(update=updates)


def _model_updates(model: ModelSpec, change: _Change) -> dict[str, Any]:
    """The model's rewritten fields. `api_key_env` becomes a reference in `api_key`."""
    key = model.api_key
    if model.api_key_env:
        key = "${" + model.api_key_env + "}"
        if not REFERENCE.fullmatch(key):
            raise InvalidInput(tr("api_key_env must be the name of an environment variable, not the key itself."))
    return {
        "base_url": _rewrite_url(model.base_url, change),
        "api_key_env": None,
        "api_key": change(Place(model.base_url, "auth", later("API key")), key) if key else None,
    }


def _rewrite_url(url: str, change: _Change) -> str:
    """Rewrite a URL part by part. It is split by hand, since `urlsplit` would misread a reference's colon."""

    def rewrite_parameter(match: re.Match[str]) -> str:
        name = match["name"]
        return f"{name}={change(Place(url, 'url', name), match['value'])}"

    address, question_mark, query = url.partition("?")
    query = _URL_PARAMETER.sub(rewrite_parameter, question_mark + query)
    scheme_and_host, *steps = _PATH_SEPARATOR.split(address)
    parts = [_rewrite_scheme_and_host(scheme_and_host, url, change)]
    for number, step in enumerate(steps, start=1):
        has_variable = "${" in step and "${secret:" not in step
        place = Place(url, "url", _ADDRESS_NAME) if has_variable else Place(url, "path", f"{_ADDRESS_NAME} {number}")
        parts.append(change(place, step))
    return "/".join(parts) + query


def _rewrite_scheme_and_host(text: str, url: str, change: _Change) -> str:
    """Rewrite what comes before a URL's path, which may hold a user and a password."""

    def changed(name: str, value: str) -> str:
        return change(Place(url, "url", name), value)

    login = _USER_INFO.search(text)
    if not login:
        return changed(_ADDRESS_NAME, text)
    scheme = changed(_ADDRESS_NAME, text[: login.start()])
    # With no password, the user's name is the key.
    user_info = changed("user" if login["password"] else "token", login["user"])
    if login["password"] is not None:
        user_info += ":" + changed("password", login["password"])
    host = changed(_ADDRESS_NAME, text[login.end() :])
    return scheme + user_info + host


def _rewrite_payload(value: Any, place: Place, change: _Change) -> Any:
    """Rewrite each text in a payload, except those that only a case fills in."""
    if isinstance(value, dict):
        part = f"{place.part}.{place.name}"
        return {key: _rewrite_payload(item, Place(place.url, part, key), change) for key, item in value.items()}
    if isinstance(value, list):
        return [
            _rewrite_payload(item, place._replace(part=f"{place.part}.{index}"), change)
            for index, item in enumerate(value)
        ]
    if isinstance(value, str) and (REFERENCE.search(value) or not meanings_in(value)):
        return change(place, value)
    return value
