"""The references that have been corrected since a run, which re-scoring it takes up."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import batched

from evaldesk.analysis.pairing import GRADING_FIELDS
from evaldesk.domain.cases import Content
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import revisions as revision_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection
from evaldesk.store.sql import ID_BATCH

# The question, and what the dataset holds of the app's own work.
_FIELDS_OF_THE_EXCHANGE = ("input", "actual_output", "retrieval_context", "tools_called")


@dataclass
class Corrections:
    """How the run's cases have been edited. An output can be graded by a new reference, but not by a new question."""

    revisions: dict[int, int] = field(default_factory=dict)
    """By case id, the current revision of each edited case that the run's output still answers."""
    references: int = 0
    """How many of those are now graded against something else."""
    reworded: int = 0
    """Cases that now ask the app something else, and so are scored as they were."""


def corrections_since(workspace: Workspace, run_id: int) -> Corrections:
    with workspace.database.reading() as connection:
        return find_corrections(connection, existing_run(connection, run_id).id)


def find_corrections(connection: Connection, run_id: int) -> Corrections:
    spec = run_store.spec_of(connection, run_id)
    fixed_fields = {*_FIELDS_OF_THE_EXCHANGE, *spec.fields_sent, spec.stored_field}
    corrections = Corrections()
    for batch in batched(run_store.edited_cases(connection, run_id), ID_BATCH):
        as_run = revision_store.contents(connection, [case.revision_in_run for case in batch])
        current = revision_store.contents(connection, [case.current_revision for case in batch])
        for case in batch:
            before = as_run[case.revision_in_run]
            after = current[case.current_revision]
            if _differ(before, after, fixed_fields):
                corrections.reworded += 1
                continue
            corrections.revisions[case.case_id] = case.current_revision
            if _differ(before, after, GRADING_FIELDS):
                corrections.references += 1
    return corrections


def _differ(before: Content, after: Content, keys: Collection[str]) -> bool:
    return any(before.field(key) != after.field(key) for key in keys)
