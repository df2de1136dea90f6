"""Keeps secrets out of specs, and out of whatever a server sends back.

A spec refers to a secret as `${NAME}` (an environment variable) or `${secret:ID}` (the vault).
"""

import json
import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from uuid import uuid4

from evaldesk.clients.vault import Vault
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec import EvalSpec, ModelSpec
from evaldesk.domain.templates import payload_tokens

REDACTED = "[redacted]"
# Placeholder keys for local servers ("none", "EMPTY") are ordinary words in an answer.
_SHORTEST_REDACTED = 8

_REFERENCE = re.compile(r"\$\{(?:secret:(?P<id>[\w-]+)|(?P<variable>[A-Za-z_]\w*))\}")
_SENSITIVE_NAME = re.compile(
    r"auth(?!or(?!iz))|cookie|credential|pass(?:word|wd|phrase)|secret|signature|(?:token|key|jwt|\bsig|\bpwd)$",
    re.I,
)
_URL_PASSWORD = re.compile(r"(?<=://)([^/?#@:]*:)([^/?#]+)(?=@)")
_URL_PARAMETER = re.compile(r"(?<=[?&])([^=&#]+=)([^&#]+)")

_Change = Callable[[str, str, str], str]


def protect(spec: EvalSpec, vault: Vault, *, stable_ids: bool = False) -> EvalSpec:
    """Move secrets that were typed out into the vault, leaving references.

    With `stable_ids` the same spec gives the same references, so reading an eval file again
    refills the vault for a run that is resumed.
    """
    count = 0

    def hide(url: str, name: str, value: str) -> str:
        nonlocal count
        if not value.strip() or _REFERENCE.search(value) or not _SENSITIVE_NAME.search(name):
            return value
        count += 1
        secret_id = f"{re.sub(r'[^a-z0-9]', '', name.lower())}-{count}" if stable_ids else uuid4().hex[:12]
        vault.put(_vault_key(url, secret_id), value)
        return f"${{secret:{secret_id}}}"

    return _rewrite(spec, hide)


class Secrets:
    """The values behind one spec's references."""

    def __init__(self, spec: EvalSpec, vault: Vault) -> None:
        self._vault = vault
        self._spellings: set[str] = set()
        self.revealed_spec = _rewrite(spec, self._reveal)
        self._longest_first = sorted(self._spellings, key=len, reverse=True)

    def redact(self, text: str) -> str:
        for spelling in self._longest_first:
            text = text.replace(spelling, REDACTED)
        return text

    def _reveal(self, url: str, name: str, template: str) -> str:
        def look_up(match: re.Match[str]) -> str:
            if variable := match["variable"]:
                value = os.environ.get(variable, "").strip()
                if not value:
                    raise InvalidInput(tr("The environment variable {name} is not set.", name=variable))
            elif (held := self._vault.get(_vault_key(url, match["id"]))) is not None:
                value = held
            else:
                raise InvalidInput(
                    tr(
                        "The secret “{name}” for {host} is not stored here. Enter it again.",
                        name=name,
                        host=origin(url),
                    )
                )
            if _SENSITIVE_NAME.search(name) or _SENSITIVE_NAME.search(variable or ""):
                self._remember(value)
            return value

        return _REFERENCE.sub(look_up, template)

    def _remember(self, secret: str) -> None:
        # A server may echo the token without its "Bearer", or escaped for JSON or a URL.
        for part in (secret, secret.split()[-1], unquote(secret)):
            if len(part) >= _SHORTEST_REDACTED:
                escaped = json.dumps(part)[1:-1]
                self._spellings |= {part, escaped, escaped.replace("/", r"\/"), quote(part, safe="")}


def origin(url: str) -> str:
    """Scheme, host and port: the part of a URL that is safe to show."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower() if parts.netloc else parts.path


def _vault_key(url: str, secret_id: str) -> str:
    return f"{origin(url)} {secret_id}"


def _rewrite(spec: EvalSpec, change: _Change) -> EvalSpec:
    """Apply `change(url, name, value)` to every place in a spec that can hold a secret."""
    updates: dict[str, Any] = {}
    if connection := spec.connection:
        url = connection.url
        updates["connection"] = connection.model_copy(
            update={
                "url": _rewrite_url(url, change),
                "headers": {name: change(url, name, value) for name, value in connection.headers.items()},
                "payload": _rewrite_payload(connection.payload, url, change),
            }
        )
    for section, model in (("prompt", spec.prompt), ("judge", spec.judge)):
        if model:
            updates[section] = _rewrite_model(model, change)
    return spec.model_copy(update=updates)


def _rewrite_model(model: ModelSpec, change: _Change) -> ModelSpec:
    key = f"${{{model.api_key_env}}}" if model.api_key_env else model.api_key
    if model.api_key_env and not _REFERENCE.fullmatch(key or ""):
        raise InvalidInput(tr("api_key_env must be the name of an environment variable, not the key itself."))
    return model.model_copy(
        update={
            "base_url": _rewrite_url(model.base_url, change),
            "api_key_env": None,
            "api_key": change(model.base_url, "API key", key) if key else None,
        }
    )


def _rewrite_url(url: str, change: _Change) -> str:
    rewritten = _URL_PASSWORD.sub(lambda match: match[1] + change(url, "password", match[2]), url, count=1)
    rewritten = _URL_PARAMETER.sub(lambda match: match[1] + change(url, match[1][:-1], match[2]), rewritten)
    address, mark, query = rewritten.partition("?")
    return change(url, "URL", address) + mark + query


def _rewrite_payload(value: Any, url: str, change: _Change, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _rewrite_payload(item, url, change, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_rewrite_payload(item, url, change, name) for item in value]
    if isinstance(value, str) and _SENSITIVE_NAME.search(name) and not payload_tokens(value):
        return change(url, name, value)
    return value
