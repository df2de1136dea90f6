"""The places in a model or a connection that can hold a secret."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.domain.spec.payloads import meanings_in
from evaldesk.domain.spec.sections import CallSettings

REFERENCE = re.compile(r"\$\{(?:secret:(?P<id>[\w-]+)|(?P<variable>[A-Za-z_]\w*))\}")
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
_ADDRESS = "URL"
_RANDOM_LOOKING = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
# A reference holds a colon of its own.
_USER_INFO = re.compile(r"(?<=://)((?:\$\{[^}]*\}|[^/?#:])*)(?::([^/?#]*))?(?=@)")
_URL_PARAMETER = re.compile(r"(?<=[?&])([^=&#]+=)([^&#]+)")
_PATH_START = re.compile(r"(?<![:/])/")


class Place(NamedTuple):
    """Somewhere in a section that can hold a secret."""

    url: str
    """Where the value is sent."""
    part: str
    name: str

    @property
    def is_sensitive(self) -> bool:
        """Its name says that it holds a secret. In a payload, so may the name of an object around it."""
        if self.part == "header" and _SENSITIVE_HEADER.search(self.name):
            return True
        if any(map(_is_secret_key, self.part.split(".")[1:])):
            return True
        # "code" is a key in an Azure Function's URL, and anything at all elsewhere.
        return _is_secret_key(self.name) or (self.name.lower() == "code" and self.part in ("url", "query"))

    @property
    def is_address(self) -> bool:
        return (self.part, self.name) == ("url", _ADDRESS)

    @property
    def is_harmless(self) -> bool:
        return _HARMLESS_NAME.fullmatch(self.name) is not None

    def holds_secret(self, value: str) -> bool:
        """What is sent beside the body is secret, unless it is known to be harmless."""
        if self.is_sensitive:
            return True
        if self.part.startswith("payload"):
            return " " not in value and looks_random(value)
        if self.part == "path":
            return looks_random(value) or _UUID.search(value) is not None
        return len(value) >= SHORTEST_KEY and not (self.part == "auth" or self.is_address or self.is_harmless)


def looks_random(text: str) -> bool:
    return _RANDOM_LOOKING.search(text) is not None


def _is_secret_key(name: str) -> bool:
    return SENSITIVE_NAME.search(name) is not None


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
        token_url = auth.token_url or url
        sent_to = {"token": url, "secret": url, "client_id": token_url, "client_secret": token_url}
        sent_to |= {"scope": token_url, "audience": token_url}
        changed = {
            name: change(Place(target, "auth", name), value)
            for name, target in sent_to.items()
            if (value := getattr(auth, name))
        }
        updates["auth"] = auth.model_copy(
            update=changed | {"token_url": auth.token_url and _rewrite_url(auth.token_url, change)}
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

    def user_info(match: re.Match[str]) -> str:
        # With no password, the user's name is the key.
        user = changed("user" if match[2] else "token", match[1])
        return user if match[2] is None else f"{user}:{changed('password', match[2])}"

    address, mark, query = url.partition("?")
    query = _URL_PARAMETER.sub(lambda match: match[1] + changed(match[1][:-1], match[2]), mark + query)
    host, *path = _PATH_START.split(address)
    if credentials := _USER_INFO.search(host):
        before, after = host[: credentials.start()], host[credentials.end() :]
        host = changed(_ADDRESS, before) + user_info(credentials) + changed(_ADDRESS, after)
    else:
        host = changed(_ADDRESS, host)
    steps = [
        changed(_ADDRESS, step)
        if "${" in step and "${secret:" not in step
        else change(Place(url, "path", f"{_ADDRESS} {n}"), step)
        for n, step in enumerate(path, 1)
    ]
    return "/".join([host, *steps]) + query


def _rewrite_payload(value: Any, place: Place, change: _Change) -> Any:
    if isinstance(value, dict):
        part = f"{place.part}.{place.name}"
        return {key: _rewrite_payload(item, Place(place.url, part, key), change) for key, item in value.items()}
    if isinstance(value, list):
        return [
            _rewrite_payload(item, place._replace(part=f"{place.part}.{n}"), change) for n, item in enumerate(value)
        ]
    if isinstance(value, str) and (REFERENCE.search(value) or not meanings_in(value)):
        return change(place, value)
    return value
