"""What a check, a purge and a copy to another workspace report when they are done."""

from dataclasses import dataclass, field
from pathlib import Path

from evaldesk.domain.findings import FindingKind


@dataclass(frozen=True)
class PurgeReport:
    """Where a purged text still is. It is gone from everywhere else in the workspace."""

    datasets: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    is_in_others_settings: bool = False
    backups: list[Path] = field(default_factory=list)
    servers: list[str] = field(default_factory=list)
    """Team workspaces that datasets were copied to or from. They are not searched."""
    log_emptied: bool = True
    """Whether the database's write-ahead log, which keeps old rows, could be emptied."""
    is_on_server: bool = False
    other_edits: int = 0
    """How many cases have a history that keeps other wording, which was not asked to be purged."""

    @property
    def is_in_file_log(self) -> bool:
        """Whether a workspace file keeps old rows for as long as another program is reading it."""
        return not self.log_emptied and not self.is_on_server

    @property
    def is_gone(self) -> bool:
        """Whether no known place holds the text. A server's own logs and backups are not counted."""
        holders = [*self.datasets, *self.runs, *self.items, *self.backups, *self.servers]
        return not (holders or self.is_in_others_settings or self.is_in_file_log)


@dataclass(frozen=True)
class TransferReport:
    """What copying a dataset to another workspace brought there."""

    name: str
    """The name of the copy, which is numbered if the original's was taken."""
    location: str
    new_cases: int
    edited_cases: int
    new_runs: int


@dataclass(frozen=True)
class CheckReport:
    """The figures of a full check, and the number of open findings of each kind."""

    total: int
    """The cases that the check counted."""
    total_cases: int
    """The count that the dataset itself keeps, which should be the same."""
    empty_references: int
    longest_question: int
    longest_reference: int
    active_run: str | None
    counts: dict[FindingKind, int]
