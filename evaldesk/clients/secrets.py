"""Keeps secrets out of specs, and out of whatever a server sends back.

A spec refers to a secret as `${NAME}` (an environment variable) or `${secret:ID}` (the vault).
"""

import json
import os
import re
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import quote, unquote

from evaldesk.clients.secret_places import REFERENCE, SENSITIVE_NAME, Place, rewrite
from evaldesk.clients.vault import Vault
from evaldesk.domain.addresses import origin
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.sections import CallSettings
from evaldesk.domain.spec import CALLING_SECTIONS, EvalSpec

REDACTED = "[redacted]"
# Placeholder keys for local servers ("none", "EMPTY") are ordinary words in an answer.
_SHORTEST_REDACTED = 8
_SCHEME = re.compile(r"\s*(?:bearer|basic|token) +\S+\s*$", re.I)
_KEY_LIKE = re.compile(r"\S*\d\S*|\S{20,}")


def protect[S: CallSettings](section: S, vault: Vault, owner: str, *, keep: bool = False) -> S:
    """Move secrets that were typed out into the vault, leaving references.

    A place keeps its reference for as long as `owner` is the same, so a paused run picks up a corrected key.
    With `keep` the secret goes to the keyring.
    """

    def hide(place: Place, value: str) -> str:
        is_secret = place.is_sensitive or (place.part == "header" and _SCHEME.match(value))
        if not value.strip() or REFERENCE.search(value) or not is_secret:
            return value
        secret_id = f"{owner}-{blake2b(f'{place.part} {place.name}'.encode(), digest_size=3).hexdigest()}"
        vault.put(_vault_key(place.url, secret_id), value.strip(), keep=keep)
        return f"${{secret:{secret_id}}}"

    return rewrite(section, hide)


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
        match = REFERENCE.fullmatch(self.reference)
        return _vault_key(self.url, match["id"]) if match and match["id"] else None


def outflows(section: CallSettings) -> list[Outflow]:
    found: dict[Outflow, None] = {}

    def note(place: Place, value: str) -> str:
        found.update(dict.fromkeys(Outflow(match[0], *place) for match in REFERENCE.finditer(value)))
        return value

    rewrite(section, note)
    return list(found)


class Secrets:
    """Looks references up, and from then on removes their values from any text."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._longest_first: list[str] = []

    def reveal[S: CallSettings](self, section: S) -> S:
        return rewrite(section, self._reveal)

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

    def _reveal(self, place: Place, template: str) -> str:
        def look_up(match: re.Match[str]) -> str:
            if variable := match["variable"]:
                if not (value := os.environ.get(variable, "").strip()):
                    raise InvalidInput(tr("The environment variable {name} is not set.", name=variable))
            elif not (value := self._vault.get(_vault_key(place.url, match["id"])) or ""):
                raise InvalidInput(
                    tr(
                        "The secret “{name}” for {host} is not stored here. Enter it again.",
                        name=tr(place.name),
                        host=origin(place.url),
                    )
                )
            looks_secret = place.part in ("header", "query") and _KEY_LIKE.fullmatch(value)
            if not variable or place.is_sensitive or looks_secret or SENSITIVE_NAME.search(variable):
                self.remember(value)
            return value

        return REFERENCE.sub(look_up, template)


def _vault_key(url: str, secret_id: str) -> str:
    return f"{origin(url)} {secret_id}"
