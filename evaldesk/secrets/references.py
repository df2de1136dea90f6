"""Keeps secrets out of specs, and out of whatever a server sends back.

A spec refers to a secret as `${NAME}` (an environment variable) or `${secret:ID}` (the vault).
"""

import json
import os
import re
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from evaldesk.domain.addresses import origin
from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import CALLING_SECTIONS, EvalSpec, OutputSource
from evaldesk.domain.spec.payloads import meanings_in
from evaldesk.domain.spec.sections import CallSettings, Section
from evaldesk.secrets.places import REFERENCE, SENSITIVE_NAME, SHORTEST_KEY, Place, looks_random, rewrite
from evaldesk.secrets.redactor import Redactor
from evaldesk.secrets.vault import Vault

_OWNER_OF_SECRET = re.compile(r"(?<=\$\{secret:)[\w-]+-")
# A run keeps the fields of `variables` under other names than they are written.
_BESIDE_THE_SETUP = {*CallSettings.model_fields, "variables", "input_price", "output_price", "cached_input_price"} - {
    "headers"
}
_SCHEME = re.compile(r"\s*(?:bearer|basic|token) +\S+\s*$", re.I)
# Beside a reference: a run of characters that is no scheme, and no cookie's name.
_LITERAL_KEY = re.compile(rf"{REFERENCE.pattern}|(?P<literal>[^\s;,=${{}}]{{{SHORTEST_KEY},}}+(?!=[^=;\s]))")


def protect[S: CallSettings](section: S, vault: Vault, owner: str, *, keep: bool = False) -> S:
    """Move secrets that were typed out into the vault, leaving references. With `keep` they go to the keyring."""

    def store(place: Place, secret: str, position: str = "") -> str:
        """Put a secret in the vault, and return its reference."""
        # A key keeps its reference, so that a paused run picks up a corrected one. Another value, such as a
        # tenant's name, may change the answers, and so gets another reference.
        identity = f"{place.part} {place.name}{position}"
        if not _is_key(place, secret):
            identity += f" {secret}"
        secret_id = f"{owner}-{blake2b(identity.encode(), digest_size=3).hexdigest()}"
        vault.put(_vault_key(place.url, secret_id), secret, keep=keep)
        return f"${{secret:{secret_id}}}"

    def protect_part(place: Place, match: re.Match[str]) -> str:
        """A reference, or a literal beside one, within a value that mixes them."""
        if literal := match["literal"]:
            is_secret = not meanings_in(match.string) and place.holds_secret(literal)
            return store(place, literal, f" {match.start()}") if is_secret else literal
        # A duplicate gets a copy of its own, so that changing or deleting one item leaves the other as it was.
        is_anothers = keep and match["id"] and not match["id"].startswith(owner)
        if is_anothers and (secret := vault.get(_vault_key(place.url, match["id"]))):
            return store(place, secret, f" {match.start()}" if match[0] != match.string else "")
        return match[0]

    def hide(place: Place, value: str) -> str:
        if REFERENCE.search(value):
            return _LITERAL_KEY.sub(partial(protect_part, place), value)
        is_secret = value.strip() and (_is_key(place, value) or place.holds_secret(value))
        return store(place, value.strip()) if is_secret else value

    return rewrite(section, hide)


def _is_key(place: Place, value: str) -> bool:
    return place.is_sensitive or (place.part == "header" and _SCHEME.match(value) is not None)


def protect_spec(spec: EvalSpec, vault: Vault) -> EvalSpec:
    protected = _with_protected_sections(spec, vault, suffix="")
    if not spec.variants:
        return protected
    # Two variants may send different keys to one host, so each has references of its own. They go by its set-up,
    # since a name that was made up changes with the order of the variants.
    setups = [setup_digest(variant) for variant in spec.variants]
    variants = []
    for variant, setup in zip(spec.variants, setups, strict=True):
        identity = f"{setup} {variant.name}" if setups.count(setup) > 1 else setup
        suffix = "-" + blake2b(identity.encode(), digest_size=4).hexdigest()
        variants.append(_with_protected_sections(variant, vault, suffix))
    return protected.model_copy(update={"variants": variants})


def setup_digest(source: OutputSource) -> str:
    """The same for sources that ask the same of the same app or model, whatever their keys, limits and prices."""
    section = source.source
    if not section:
        return source.stored_field.removeprefix(CUSTOM_PREFIX)
    setup = protect(section, Vault(), "any").model_dump(exclude=_BESIDE_THE_SETUP, exclude_none=True)
    # What is left of a reference tells its place and, unless it is a key, its value.
    written = _OWNER_OF_SECRET.sub("", json.dumps(setup, sort_keys=True))
    return blake2b(written.encode(), digest_size=16).hexdigest()


def _with_protected_sections[S: Section](holder: S, vault: Vault, suffix: str) -> S:
    sections = {name: section for name in CALLING_SECTIONS if (section := getattr(holder, name, None))}
    return holder.model_copy(
        update={name: protect(section, vault, name + suffix) for name, section in sections.items()}
    )


class SecretDestination(NamedTuple):
    """An environment variable or a stored secret, and where a section sends it."""

    reference: str
    url: str
    part: str
    name: str

    @property
    def vault_key(self) -> str | None:
        """Where the vault keeps it. None for an environment variable."""
        match = REFERENCE.fullmatch(self.reference)
        return _vault_key(self.url, match["id"]) if match and match["id"] else None


def secret_destinations(section: CallSettings) -> list[SecretDestination]:
    """Every secret that a section refers to, with where it is sent."""
    found: dict[SecretDestination, None] = {}

    def note(place: Place, value: str) -> str:
        found.update(dict.fromkeys(SecretDestination(match[0], *place) for match in REFERENCE.finditer(value)))
        return value

    rewrite(section, note)
    return list(found)


def without_typed_secrets(spec: EvalSpec) -> EvalSpec:
    """A stored spec, fit to be shown or exported. Evaldesk 0.1.0 took fewer values for secrets, and stored them."""
    return protect_spec(spec, Vault())


class Secrets(Redactor):
    """Looks references up, and from then on removes their values from any text."""

    def __init__(self, vault: Vault) -> None:
        super().__init__()
        self._vault = vault

    def reveal[S: CallSettings](self, section: S) -> S:
        return rewrite(section, self._reveal)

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
            is_key = place.is_sensitive or bool(variable and SENSITIVE_NAME.search(variable))
            if variable and place.is_address and not (is_key and "://" not in value):
                self._remember_address(value, is_whole=match.start() == 0 and "://" in value)
            elif is_key or not place.is_harmless:
                self.remember(value, is_key=is_key)
            return value

        return REFERENCE.sub(look_up, template)

    def _remember_address(self, value: str, *, is_whole: bool) -> None:
        """Hide an address's parts, which a server's error may echo. The host is left, for messages to name."""
        if not is_whole:
            if looks_random(value) or "." not in value:
                self.remember(value, is_key=False)
            return
        with suppress(ValueError):
            parts = urlsplit(value)
            steps = [step for step in parts.path.split("/") if not step.replace("-", "").isalpha()]
            for part in (parts.username, parts.password, parts.path, *steps, *dict(parse_qsl(parts.query)).values()):
                self.remember(part or "", is_key=False)


def _vault_key(url: str, secret_id: str) -> str:
    return f"{origin(url)} {secret_id}"
