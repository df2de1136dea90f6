"""How the settings of a spec read, in the words of the forms."""

from collections.abc import Sequence
from typing import NamedTuple

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.spec.differences import Difference, SettingValue
from evaldesk.domain.spec.eval_spec import CALLING_SECTIONS
from evaldesk.domain.spec.model_roles import MODEL_ROLES
from evaldesk.domain.spec.model_spec import ROLE_TITLES
from evaldesk.presentation.wording import version_name

_TITLES = {
    "dataset": later("Dataset"),
    "concurrency": later("Cases at once"),
    "repeats": later("Repeats per case"),
    "cases": later("Cases"),
    "search": later("Search"),
    "tag": later("Tag"),
    "sample": later("Size"),
    "seed": later("Seed"),
    "connection": later("AI connection"),
    "prompt": later("Prompt"),
    **{role.key: role.title for role in MODEL_ROLES.values()},
    "addresses": later("Fingerprint of the address"),
    "metrics": later("Metrics"),
    "language": later("Language"),
    "saved": later("Name"),
    "saved_model": later("Saved model"),
    "provider": later("Provider"),
    "auth": later("Authentication"),
    "template": later("Text"),
    "messages": later("Text"),
    "variables": later("Variables"),
}


class DifferenceText(NamedTuple):
    """A setting's title, with its value in A and in B."""

    title: str
    a: str
    b: str


def difference_text(difference: Difference) -> DifferenceText:
    key = difference.key
    return DifferenceText(setting_title(key), _value_text(key, difference.a), _value_text(key, difference.b))


def setting_title(key: str) -> str:
    """The title of a key of the spec: `judge.model` reads “Judge model: Model”."""
    section, _, setting = key.partition(".")
    section_title = tr(_TITLES[section]) if section in _TITLES else section
    if not setting:
        return section_title
    title = _title_within(section, setting)
    return title if title == section_title else f"{section_title}: {title}"


def _title_within(section: str, setting: str) -> str:
    """The title that the section's form gives the setting, or else a general one, or else its key."""
    fields = CALLING_SECTIONS[section].model_fields if section in CALLING_SECTIONS else {}
    own_title = fields[setting].title if setting in fields else None
    title = own_title or _TITLES.get(setting)
    return tr(title) if title else setting


def _value_text(key: str, value: SettingValue) -> str:
    if isinstance(value, tuple):
        return "\n\n".join(f"[{tr(ROLE_TITLES[message.role])}]\n{message.content}" for message in value)
    return version_name(value) if key.endswith(".saved") else value


def spec_changes_text(keys: Sequence[str]) -> str:
    """Names the settings that were edited since a run began."""
    return tr(
        "A run keeps the set-up that it began with, so only a new run would use these changes: {changes}.",
        changes=", ".join(map(setting_title, keys)),
    )
