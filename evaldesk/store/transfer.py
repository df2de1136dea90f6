"""Copies a dataset's cases, history and runs from one database to another, under new ids.

A case is known by its UUID, and a revision by its case and the moment it was written.
"""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Table, bindparam, insert, select, update

from evaldesk.domain.cases import Content
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store
from evaldesk.store import labels as label_store
from evaldesk.store import purge as purge_store
from evaldesk.store import revisions as revision_store
from evaldesk.store.job_transfer import JobTransfer, ended_jobs
from evaldesk.store.sql import ID_BATCH, insert_rows, take_ids
from evaldesk.store.tables import (
    cases,
    deleted_cases,
    evidence,
    results,
    revisions,
    run_cases,
    runs,
    scores,
)

# A large run is copied in parts, so that it is never in memory whole.
_ROWS_AT_ONCE = 2000


class ErasedCase(NamedTuple):
    """A case whose earlier revisions the target has erased."""

    case_id: int
    """In the target."""
    before: float
    """The revisions up to this moment were erased."""
    erased: list[Content]
    """Those revisions, as the source still has them."""
    kept: list[Content]
    """Its present content in the target, unless it was deleted."""


class PurgedRevision(NamedTuple):
    """A revision that both databases have, and from which the target has purged text."""

    in_source: Content
    in_target: Content


class _DatasetIndex:
    """The ids under which one database holds the dataset's cases, revisions and runs, before anything is copied."""

    def __init__(self, connection: Connection, dataset_id: int) -> None:
        self.case_ids: dict[str, int] = {}
        """By UUID, in the dataset's order."""
        self.current_revisions: dict[str, int] = {}
        """By case UUID."""
        query = select(cases.c.uuid, cases.c.id, cases.c.revision_id).where(cases.c.dataset_id == dataset_id)
        for uuid, case_id, revision_id in connection.execute(query.order_by(cases.c.case_order)):
            self.case_ids[uuid] = case_id
            self.current_revisions[uuid] = revision_id

        self.history: dict[int, dict[float, int]] = {}
        """By case id: each revision's id, by the moment it was written."""
        self.moments: dict[int, float] = {}
        """By revision id: the moment it was written."""
        written = select(revisions.c.id, revisions.c.case_id, revisions.c.created_at)
        written = written.where(revisions.c.dataset_id == dataset_id).order_by(revisions.c.id)
        for revision_id, case_id, moment in connection.execute(written):
            self.history.setdefault(case_id, {})[moment] = revision_id
            self.moments[revision_id] = moment

        oldest_first = select(runs.c.uuid, runs.c.id).where(runs.c.dataset_id == dataset_id).order_by(runs.c.id)
        self.run_ids: dict[str, int] = dict(connection.execute(oldest_first).all())
        """By UUID."""

        deleted = select(deleted_cases.c.uuid).where(deleted_cases.c.dataset_id == dataset_id)
        self.deleted_uuids: set[str] = set(connection.execute(deleted).scalars())


class Transfer:
    """One copy of a dataset. Making it works out what the target lacks, and its `write_` methods copy that."""

    def __init__(self, source: Connection, source_id: int, target: Connection, target_id: int) -> None:
        """`source_id` and `target_id` are the dataset's id in each database."""
        self.source = source
        self.source_id = source_id
        self.target = target
        self.target_id = target_id
        self._in_source = _DatasetIndex(source, source_id)
        self._in_target = _DatasetIndex(target, target_id)
        self._purged_before = purge_store.purged_before(target, target_id)

        self.added: list[str] = []
        """UUIDs of cases that the target has never had."""
        self.updated: list[str] = []
        """UUIDs of cases that were edited in the source alone."""
        self.conflicts: list[str] = []
        """UUIDs of cases that were edited in both places."""
        self._classify_cases()

        # Both map an id in the source to the id in the target.
        self._case_ids = self._pair_cases()
        self._revision_ids = self._pair_revisions()

        self.new_runs = self._find_new_runs()
        self.new_revisions = self._find_new_revisions()

    def write_cases(self, field_keys: tuple[str, ...]) -> None:
        """Copy the new revisions, add the new cases at the end, and bring the edited ones up to date."""
        unpaired = [case_id for case_id in self._in_source.history if case_id not in self._case_ids]
        self._case_ids.update(zip(unpaired, take_ids(self.target, len(unpaired)), strict=True))
        self._revision_ids.update(zip(self.new_revisions, take_ids(self.target, len(self.new_revisions)), strict=True))
        self._write_revisions()
        self._write_added_cases()
        self._write_updated_cases()
        dataset_store.note_case_change(self.target, self.target_id, len(self.added), field_keys)

    def write_run(self, source_run_id: int, creator: str) -> None:
        """Copy a run with its job and its results, as the work of `creator`."""
        run_id = self._jobs(creator).write_job(source_run_id)
        identity: dict[str, Any] = {"id": run_id, "dataset_id": self.target_id, "creator": creator}

        run = self._source_row(runs, source_run_id) | identity
        run["eval_path"] = None
        for theme in (run["themes"] or {}).get("themes", ()):
            theme["case_ids"] = [self._case_ids[case_id] for case_id in theme["case_ids"]]
        self.target.execute(insert(runs).values(run))

        for rows in self._source_rows_of_run(run_cases, source_run_id):
            copies = [
                (run_id, self._case_ids[case_id], case_order, self._revision_ids[revision_id], *outcome)
                for _, case_id, case_order, revision_id, *outcome in rows
            ]
            insert_rows(self.target, run_cases, copies)
        for table in (results, scores, evidence):
            for rows in self._source_rows_of_run(table, source_run_id):
                copies = [(run_id, self._case_ids[case_id], *values) for _, case_id, *values in rows]
                insert_rows(self.target, table, copies)

    def write_experiments(self, creator: str) -> None:
        """Copy the experiments and the pairwise judging of the runs that the target has, once those are written."""
        self._jobs(creator).write_experiments(self._case_ids)

    def _jobs(self, creator: str) -> JobTransfer:
        return JobTransfer(self.source, self.source_id, self.target, self.target_id, creator)

    def write_labels(self, source_user: str, user: str) -> None:
        """Copy the grades of `source_user` as those of `user`. One that the target has stays, unless it is older."""
        known = label_store.own(self.target, self.target_id, user)
        copies = {}
        for (case_id, digest), grade in label_store.own(self.source, self.source_id, source_user).items():
            key = self._case_ids.get(case_id, 0), digest
            if case_id in self._case_ids and (key not in known or known[key].given_at < grade.given_at):
                copies[key] = grade
        label_store.put(self.target, self.target_id, user, copies)

    def purged_revisions(self) -> list[PurgedRevision]:
        """The revisions that both sides have, and that a purge has changed in the target."""
        marked = set(purge_store.marked_revisions(self.target, self.target_id))
        ids = {source_id: target_id for source_id, target_id in self._revision_ids.items() if target_id in marked}
        in_source = revision_store.contents(self.source, ids.keys())
        in_target = revision_store.contents(self.target, ids.values())
        return [
            PurgedRevision(in_source[source_id], in_target[target_id])
            for source_id, target_id in ids.items()
            if in_source[source_id] != in_target[target_id]
        ]

    def erased_cases(self) -> list[ErasedCase]:
        """The cases whose earlier revisions the target has erased. Call it once the cases are written."""
        found = []
        for uuid, before in self._purged_before.items():
            case_id = self._in_source.case_ids.get(uuid)
            if case_id is None or case_id not in self._case_ids:
                continue
            history = self._in_source.history[case_id]
            erased_ids = [revision_id for moment, revision_id in history.items() if moment <= before]
            current_id = self._in_target.current_revisions.get(uuid)
            kept_ids = [] if current_id is None else [current_id]
            erased = list(revision_store.contents(self.source, erased_ids).values())
            kept = list(revision_store.contents(self.target, kept_ids).values())
            found.append(ErasedCase(self._case_ids[case_id], before, erased, kept))
        return found

    def _classify_cases(self) -> None:
        """Fill `added`, `updated` and `conflicts`."""
        source = self._in_source
        target = self._in_target
        for uuid, case_id in source.case_ids.items():
            if uuid not in target.case_ids:
                if uuid not in target.deleted_uuids:
                    self.added.append(uuid)
                continue
            source_moment = source.moments[source.current_revisions[uuid]]
            target_has_it = source_moment in target.history[target.case_ids[uuid]]
            target_erased_it = source_moment == self._purged_before.get(uuid)
            if target_has_it or target_erased_it:
                continue
            target_moment = target.moments[target.current_revisions[uuid]]
            if target_moment in source.history[case_id]:
                self.updated.append(uuid)
            else:
                self.conflicts.append(uuid)

    def _pair_cases(self) -> dict[int, int]:
        """The target's id of each case that both sides have, by the source's."""
        source = self._in_source
        target = self._in_target
        pairs = {case_id: target.case_ids[uuid] for uuid, case_id in source.case_ids.items() if uuid in target.case_ids}
        # A deleted case has no UUID, but a run that both sides have holds it at the same place.
        for uuid in source.run_ids.keys() & target.run_ids.keys():
            target_ids = _case_ids_by_order(self.target, target.run_ids[uuid])
            for case_order, case_id in _case_ids_by_order(self.source, source.run_ids[uuid]).items():
                if case_order in target_ids:
                    pairs.setdefault(case_id, target_ids[case_order])
        return pairs

    def _pair_revisions(self) -> dict[int, int]:
        """The target's id of each revision that both sides have, by the source's."""
        pairs = {}
        for case_id, history in self._in_source.history.items():
            if case_id not in self._case_ids:
                continue
            target_history = self._in_target.history.get(self._case_ids[case_id], {})
            for moment, revision_id in history.items():
                if moment in target_history:
                    pairs[revision_id] = target_history[moment]
        return pairs

    def _find_new_runs(self) -> list[int]:
        """The source's runs that the target lacks, and that are not going."""
        ended = ended_jobs(self.source, self.source_id)
        return [
            run_id
            for uuid, run_id in self._in_source.run_ids.items()
            if uuid not in self._in_target.run_ids and run_id in ended
        ]

    def _find_new_revisions(self) -> list[int]:
        """The revisions that the target lacks, of those that the new runs and the new or edited cases need."""
        source = self._in_source
        used_by_runs = select(run_cases.c.revision_id).where(run_cases.c.run_id.in_(self.new_runs)).distinct()
        needed = set(self.source.execute(used_by_runs).scalars())
        for uuid in self.added + self.updated:
            needed.update(source.history[source.case_ids[uuid]].values())
        return sorted(needed - self._revision_ids.keys())

    def _write_revisions(self) -> None:
        query = select(revisions.c.id, revisions.c.case_id, revisions.c.created_at, *revision_store.CONTENT_COLUMNS)
        for batch in batched(self.new_revisions, ID_BATCH):
            rows = self.source.execute(query.where(revisions.c.id.in_(batch)))
            copies = [
                (self._revision_ids[revision_id], self._case_ids[case_id], created_at, self.target_id, *content)
                for revision_id, case_id, created_at, *content in rows
            ]
            insert_rows(self.target, revisions, copies)

    def _write_added_cases(self) -> None:
        rows = []
        for case_order, uuid in enumerate(self.added, start=case_store.next_order(self.target, self.target_id)):
            case_id = self._case_ids[self._in_source.case_ids[uuid]]
            revision_id = self._revision_ids[self._in_source.current_revisions[uuid]]
            rows.append((case_id, uuid, self.target_id, case_order, revision_id))
        insert_rows(self.target, cases, rows)

    def _write_updated_cases(self) -> None:
        changes = []
        for uuid in self.updated:
            revision_id = self._revision_ids[self._in_source.current_revisions[uuid]]
            changes.append({"case": self._in_target.case_ids[uuid], "revision": revision_id})
        if changes:
            statement = update(cases).where(cases.c.id == bindparam("case")).values(revision_id=bindparam("revision"))
            self.target.execute(statement, changes)

    def _source_row(self, table: Table, row_id: int) -> dict[str, Any]:
        return dict(self.source.execute(select(table).where(table.c.id == row_id)).mappings().one())

    def _source_rows_of_run(self, table: Table, run_id: int) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
        """A run's rows of a table, in batches. Each row starts with the run's id and the case's."""
        return self.source.execute(select(table).where(table.c.run_id == run_id)).partitions(_ROWS_AT_ONCE)


def _case_ids_by_order(connection: Connection, run_id: int) -> dict[int, int]:
    query = select(run_cases.c.case_order, run_cases.c.case_id).where(run_cases.c.run_id == run_id)
    return dict(connection.execute(query).all())
