"""A setting in which two specs differ."""

from typing import NamedTuple


class PromptMessage(NamedTuple):
    role: str
    content: str


type SettingValue = str | tuple[PromptMessage, ...]
"""A setting as text, which is empty if it is not set, or the messages of a prompt."""


class Difference(NamedTuple):
    """One setting, with its value in spec A and in spec B."""

    key: str
    """Its path in the spec, such as `judge.base_url`."""
    a: SettingValue
    b: SettingValue
