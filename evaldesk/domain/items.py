"""The named things that a workspace keeps beside its datasets and runs."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple


class ItemKind(StrEnum):
    MODEL = "model"
    CONNECTION = "connection"
    PROMPT = "prompt"
    COLLECTION = "collection"
    COMPARISON = "comparison"


@dataclass(frozen=True)
class Item:
    """A saved model, connection, prompt, metric collection or comparison. Its `body` depends on its kind."""

    id: int
    uuid: str
    kind: ItemKind
    name: str
    creator: str
    version: int
    """Rises with each change, so that saving from a stale view is noticed."""
    body: dict[str, Any]
    updated_at: datetime


class SavedVersion(NamedTuple):
    """One immutable version of a prompt."""

    number: int
    body: dict[str, Any]
    labels: list[str]
    created_at: datetime
