"""Queries on what checking a dataset found."""

from collections.abc import Collection, Iterable, Sequence
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, delete, func, select, update

from evaldesk.domain.findings import PAIR_KINDS, Finding, FindingKind
from evaldesk.store import datasets as dataset_store
from evaldesk.store.sql import ID_BATCH, insert_rows
from evaldesk.store.tables import cases, findings

_FINDING = (
    findings.c.case_id,
    findings.c.kind,
    findings.c.field,
    findings.c.digest,
    findings.c.other_case_id,
)


class StoredFinding(NamedTuple):
    finding: Finding
    dismissed: bool


def _finding(row: Sequence[Any]) -> Finding:
    return Finding(row[0], FindingKind(row[1]), row[2], row[3], row[4])


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[StoredFinding]:
    query = select(*_FINDING, findings.c.dismissed).join_from(findings, cases).where(*conditions)
    rows = connection.execute(query.order_by(cases.c.case_order))
    return [StoredFinding(_finding(row), row[5]) for row in rows]


def of_dataset(connection: Connection, dataset_id: int, kinds: Collection[FindingKind] = ()) -> list[StoredFinding]:
    return _select(connection, findings.c.dataset_id == dataset_id, findings.c.kind.in_(kinds or list(FindingKind)))


def page(
    connection: Connection, dataset_id: int, kind: FindingKind | None, dismissed: bool, start: int, limit: int | None
) -> list[Finding]:
    seriousness = case({kind.value: rank for rank, kind in enumerate(FindingKind)}, value=findings.c.kind)
    query = select(*_FINDING).join_from(findings, cases)
    query = query.where(findings.c.dataset_id == dataset_id, findings.c.dismissed == dismissed)
    if kind:
        query = query.where(findings.c.kind == kind)
    query = query.order_by(seriousness, cases.c.case_order, findings.c.field, findings.c.digest)
    return [_finding(row) for row in connection.execute(query.offset(start).limit(limit))]


def of_cases(connection: Connection, case_ids: Iterable[int]) -> list[StoredFinding]:
    return [
        found for batch in batched(case_ids, ID_BATCH) for found in _select(connection, findings.c.case_id.in_(batch))
    ]


def counts(connection: Connection, dataset_id: int, *, dismissed: bool = False) -> dict[FindingKind, int]:
    query = select(findings.c.kind, func.count()).where(
        findings.c.dataset_id == dataset_id, findings.c.dismissed == dismissed
    )
    found = dict(connection.execute(query.group_by(findings.c.kind)).all())
    return {kind: found[kind] for kind in FindingKind if kind in found}


def replace(connection: Connection, dataset_id: int, old: Sequence[StoredFinding], new: Iterable[Finding]) -> None:
    """Swap `old` for `new`. A finding that is in both keeps its dismissal."""
    before = {stored.finding: stored.dismissed for stored in old}
    after = dict.fromkeys(new)
    if gone := [_key(finding) for finding in before if finding not in after]:
        connection.execute(delete(findings).where(*_IS_KEY), gone)
    dismissed = {finding[:4] for finding, was_dismissed in before.items() if was_dismissed}
    rows = [(*f[:4], dataset_id, f.other_case_id, f[:4] in dismissed) for f in after if f not in before]
    insert_rows(connection, findings, rows, or_ignore=True)
    recount(connection, dataset_id)


def pairs_with(connection: Connection, dataset_id: int, case_ids: Collection[int]) -> list[StoredFinding]:
    """Also the other findings against the same earlier cases."""
    pairs, chosen = of_dataset(connection, dataset_id, PAIR_KINDS) if case_ids else [], set(case_ids)
    chosen |= {finding.other_case_id or 0 for finding, _ in pairs if finding.case_id in chosen}
    return [pair for pair in pairs if pair.finding.other_case_id in chosen or pair.finding.case_id in chosen]


def set_dismissed(connection: Connection, dataset_id: int, chosen: Sequence[Finding], dismissed: bool) -> None:
    if chosen:
        statement = (
            update(findings).where(*_IS_KEY, findings.c.dataset_id + 0 == dataset_id).values(dismissed=dismissed)
        )
        connection.execute(statement, [_key(finding) for finding in chosen])
    recount(connection, dataset_id)


def recount(connection: Connection, dataset_id: int) -> None:
    dataset_store.change(connection, dataset_id, open_findings=sum(counts(connection, dataset_id).values()))


_IS_KEY = [column == bindparam(f"key_{column.name}") for column in findings.primary_key]


def _key(finding: Finding) -> dict[str, object]:
    return {f"key_{column.name}": value for column, value in zip(findings.primary_key, finding, strict=False)}
