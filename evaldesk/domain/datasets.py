"""A dataset, and the ways of looking at its cases."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Scope(StrEnum):
    """Who sees a dataset in a team workspace: its creator alone, or every member."""

    PERSONAL = "personal"
    WORKSPACE = "workspace"


@dataclass(frozen=True)
class Dataset:
    """A named set of cases, described without the cases themselves."""

    id: int
    uuid: str
    name: str
    description: str
    creator: str
    scope: Scope
    allow_empty_reference: bool
    total_cases: int
    last_order: int
    """The highest case number, which deletions leave above the total."""
    field_keys: tuple[str, ...]
    """Every field that a case of this dataset has used, in order of first use."""
    version: int
    """Rises with each change, so that a window knows when to reload."""
    open_findings: int
    checked_at: datetime | None
    updated_at: datetime
    deleted_at: datetime | None


@dataclass(frozen=True)
class CaseFilter:
    """Which of a dataset's cases to list, and in what order."""

    search: str = ""
    tag: str | None = None
    problem: str | None = None
    """A finding's kind, or `ANY_PROBLEM`."""
    sort_by: str | None = None
    """A field key. None keeps the dataset's own order."""
    descending: bool = False


ANY_PROBLEM = "any"
