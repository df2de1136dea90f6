"""Copies a dataset's cases, history and runs from one database to another, under new ids.

A case is known by its UUID, and a revision by its case and the moment it was written.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from evaldesk.domain.cases import Content
from evaldesk.domain.jobs import ACTIVE_STATUSES
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store
from evaldesk.store import purge as purge_store
from evaldesk.store import revisions as revision_store
from evaldesk.store.sql import insert_rows, take_ids
from evaldesk.store.tables import (
    cases,
    deleted_cases,
    evidence,
    jobs,
    labels,
    results,
    revisions,
    run_cases,
    runs,
    scores,
)

_ROWS_AT_ONCE = 2000


class ErasedCase(NamedTuple):
    case_id: int
    """In the target."""
    before: float
    erased: list[Content]
    kept: list[Content]
    """Its present content, unless it was deleted."""


@dataclass
class _Side:
    """One database's copy of the dataset."""

    current: dict[str, tuple[int, int]]
    """By case UUID, in order: the case's id and its current revision's."""
    history: dict[int, dict[float, int]]
    """By case id: each revision's id, by its moment."""
    moments: dict[int, float]
    run_ids: dict[str, int]
    deleted: set[str]

    @classmethod
    def of(cls, connection: Connection, dataset_id: int) -> _Side:
        listed = select(cases.c.uuid, cases.c.id, cases.c.revision_id).where(cases.c.dataset_id == dataset_id)
        written = select(revisions.c.id, revisions.c.case_id, revisions.c.created_at).where(
            revisions.c.dataset_id == dataset_id
        )
        side = cls(
            {
                uuid: (case_id, revision_id)
                for uuid, case_id, revision_id in connection.execute(listed.order_by(cases.c.case_order))
            },
            {},
            {},
            dict(
                connection.execute(
                    select(runs.c.uuid, runs.c.id).where(runs.c.dataset_id == dataset_id).order_by(runs.c.id)
                ).all()
            ),
            set(
                connection.execute(
                    select(deleted_cases.c.uuid).where(deleted_cases.c.dataset_id == dataset_id)
                ).scalars()
            ),
        )
        for revision_id, case_id, moment in connection.execute(written.order_by(revisions.c.id)):
            side.history.setdefault(case_id, {})[moment] = revision_id
            side.moments[revision_id] = moment
        return side


@dataclass
class Transfer:
    source: Connection
    source_id: int
    target: Connection
    target_id: int
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    """UUIDs of cases that were edited in both places."""

    def __post_init__(self) -> None:
        self._ours, self._theirs = _Side.of(self.source, self.source_id), _Side.of(self.target, self.target_id)
        ours, theirs = self._ours, self._theirs
        self._case_ids: dict[int, int] = {}
        self._purged = purge_store.purged_before(self.target, self.target_id)
        for uuid, (case_id, revision_id) in ours.current.items():
            if uuid not in theirs.current:
                if uuid not in theirs.deleted:
                    self.added.append(uuid)
                continue
            self._case_ids[case_id], their_revision = theirs.current[uuid]
            # The target may have had the revision, and erased it.
            if ours.moments[revision_id] not in (*theirs.history[self._case_ids[case_id]], self._purged.get(uuid)):
                is_ahead = theirs.moments[their_revision] in ours.history[case_id]
                (self.updated if is_ahead else self.conflicts).append(uuid)
        ended = set(self.source.execute(select(jobs.c.id).where(jobs.c.status.not_in(ACTIVE_STATUSES))).scalars())
        self.new_runs = [
            run_id for uuid, run_id in ours.run_ids.items() if uuid not in theirs.run_ids and run_id in ended
        ]
        self._pair_deleted_cases()
        self._revision_ids = {
            revision_id: known[moment]
            for case_id, history in ours.history.items()
            for known in [theirs.history.get(self._case_ids.get(case_id, 0), {})]
            for moment, revision_id in history.items()
            if moment in known
        }
        used = select(run_cases.c.revision_id).where(run_cases.c.run_id.in_(self.new_runs)).distinct()
        changed = (
            revision_id
            for uuid in self.added + self.updated
            for revision_id in ours.history[ours.current[uuid][0]].values()
        )
        self.new_revisions = sorted({*self.source.execute(used).scalars(), *changed} - self._revision_ids.keys())

    def write_cases(self, field_keys: tuple[str, ...]) -> None:
        unknown = [case_id for case_id in self._ours.history if case_id not in self._case_ids]
        self._case_ids.update(zip(unknown, take_ids(self.target, len(unknown)), strict=True))
        self._revision_ids.update(zip(self.new_revisions, take_ids(self.target, len(self.new_revisions)), strict=True))
        for start in range(0, len(self.new_revisions), _ROWS_AT_ONCE):
            rows = self.source.execute(
                select(revisions).where(revisions.c.id.in_(self.new_revisions[start : start + _ROWS_AT_ONCE]))
            )
            insert_rows(
                self.target,
                revisions,
                [(self._revision_ids[r[0]], self._case_ids[r[1]], r[2], self.target_id, *r[4:]) for r in rows],
            )
        now_is = {
            uuid: (self._case_ids[ids[0]], self._revision_ids[ids[1]])
            for uuid in self.added + self.updated
            for ids in [self._ours.current[uuid]]
        }
        first = case_store.next_order(self.target, self.target_id)
        insert_rows(
            self.target,
            cases,
            [(now_is[uuid][0], uuid, self.target_id, first + n, now_is[uuid][1]) for n, uuid in enumerate(self.added)],
        )
        if self.updated:
            statement = update(cases).where(cases.c.id == bindparam("case")).values(revision_id=bindparam("revision"))
            self.target.execute(
                statement, [dict(zip(("case", "revision"), now_is[uuid], strict=True)) for uuid in self.updated]
            )
        dataset_store.note_case_change(self.target, self.target_id, len(self.added), field_keys)

    def write_run(self, source_run_id: int, creator: str) -> None:
        (run_id,) = take_ids(self.target)
        values: dict[str, Any] = dict(
            self.source.execute(select(runs).where(runs.c.id == source_run_id)).mappings().one()
        )
        for theme in (values["themes"] or {}).get("themes", ()):
            theme["case_ids"] = [self._case_ids[case_id] for case_id in theme["case_ids"]]
        identity = {"id": run_id, "dataset_id": self.target_id, "creator": creator}
        job = self.source.execute(select(jobs).where(jobs.c.id == source_run_id)).mappings().one()
        self.target.execute(insert(jobs).values({**job, **identity}))
        self.target.execute(insert(runs).values(values | identity | {"eval_path": None}))
        for table in (run_cases, results, scores, evidence):
            for rows in self.source.execute(select(table).where(table.c.run_id == source_run_id)).partitions(
                _ROWS_AT_ONCE
            ):
                copied = [(run_id, self._case_ids[row[1]], *row[2:]) for row in rows]
                insert_rows(
                    self.target,
                    table,
                    [(*row[:3], self._revision_ids[row[3]], *row[4:]) for row in copied]
                    if table is run_cases
                    else copied,
                )

    def write_labels(self, source_user: str, user: str) -> None:
        rows = self.source.execute(
            select(labels).where(labels.c.dataset_id == self.source_id, labels.c.creator == source_user)
        )
        insert_rows(
            self.target,
            labels,
            [(self.target_id, user, self._case_ids[row[2]], *row[3:]) for row in rows if row[2] in self._case_ids],
            or_ignore=True,
        )

    def purged_twins(self) -> list[tuple[Content, Content]]:
        """The revisions that both sides have and that differ: as the source has each, and as the target does."""
        marked = set(purge_store.marked_revisions(self.target, self.target_id))
        twins = {ours: theirs for ours, theirs in self._revision_ids.items() if theirs in marked}
        here, there = revision_store.contents(self.source, twins), revision_store.contents(self.target, twins.values())
        return [(here[ours], there[theirs]) for ours, theirs in twins.items() if here[ours] != there[theirs]]

    def erased_cases(self) -> list[ErasedCase]:
        """Those whose earlier revisions the target has erased. Call it once the cases are written."""
        erased = []
        for uuid, before in self._purged.items():
            if (ids := self._ours.current.get(uuid)) and ids[0] in self._case_ids:
                old = [revision_id for moment, revision_id in self._ours.history[ids[0]].items() if moment <= before]
                kept = self._theirs.current.get(uuid, ())[1:]
                erased.append(
                    ErasedCase(
                        self._case_ids[ids[0]],
                        before,
                        list(revision_store.contents(self.source, old).values()),
                        list(revision_store.contents(self.target, kept).values()),
                    )
                )
        return erased

    def _pair_deleted_cases(self) -> None:
        """A deleted case has no UUID, but a run that both sides have holds it at the same place."""
        for uuid in self._ours.run_ids.keys() & self._theirs.run_ids.keys():
            here, there = (
                dict(
                    connection.execute(
                        select(run_cases.c.case_order, run_cases.c.case_id).where(
                            run_cases.c.run_id == side.run_ids[uuid]
                        )
                    ).all()
                )
                for connection, side in ((self.source, self._ours), (self.target, self._theirs))
            )
            self._case_ids = {
                case_id: there[order] for order, case_id in here.items() if order in there
            } | self._case_ids
