"""Queries on what checking a dataset found."""

from collections.abc import Collection, Iterable, Sequence
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, delete, func, select, update

from evaldesk.domain.findings import PAIR_KINDS, Finding, FindingKind
from evaldesk.store import datasets as dataset_store
from evaldesk.store.sql import ID_BATCH, insert_rows
from evaldesk.store.tables import cases, findings

_FINDING_COLUMNS = tuple(findings.c[name] for name in Finding._fields)
# Picks out one row by the parameters that `_key_parameters` gives.
_HAS_KEY = [column == bindparam(f"key_{column.name}") for column in findings.primary_key]


class StoredFinding(NamedTuple):
    """A finding, and whether the user has dismissed it."""

    finding: Finding
    dismissed: bool


def of_dataset(connection: Connection, dataset_id: int, kinds: Collection[FindingKind] = ()) -> list[StoredFinding]:
    """List a dataset's findings of the given kinds, or of every kind, in the order of its cases."""
    return _select(connection, findings.c.dataset_id == dataset_id, findings.c.kind.in_(kinds or list(FindingKind)))


def of_cases(connection: Connection, case_ids: Iterable[int]) -> list[StoredFinding]:
    return [
        found for batch in batched(case_ids, ID_BATCH) for found in _select(connection, findings.c.case_id.in_(batch))
    ]


def pairs_with(connection: Connection, dataset_id: int, case_ids: Collection[int]) -> list[StoredFinding]:
    """List the findings that pair these cases with others, and all other findings against the same earlier cases."""
    if not case_ids:
        return []
    pairs = of_dataset(connection, dataset_id, PAIR_KINDS)
    chosen = set(case_ids)
    earlier = {finding.other_case_id for finding, _ in pairs if finding.case_id in chosen}
    involved = chosen | earlier
    return [pair for pair in pairs if pair.finding.case_id in involved or pair.finding.other_case_id in involved]


def page(
    connection: Connection, dataset_id: int, kind: FindingKind | None, dismissed: bool, start: int, limit: int | None
) -> list[Finding]:
    """List one page of findings: the most serious kinds first, and within a kind in the order of the cases."""
    seriousness = case({each.value: rank for rank, each in enumerate(FindingKind)}, value=findings.c.kind)
    query = select(*_FINDING_COLUMNS).join_from(findings, cases)
    query = query.where(findings.c.dataset_id == dataset_id, findings.c.dismissed == dismissed)
    if kind:
        query = query.where(findings.c.kind == kind)
    query = query.order_by(seriousness, cases.c.case_order, findings.c.field, findings.c.digest)
    return [_finding(row) for row in connection.execute(query.offset(start).limit(limit))]


def counts(connection: Connection, dataset_id: int, *, dismissed: bool = False) -> dict[FindingKind, int]:
    """Count the open or the dismissed findings by kind, the most serious kind first."""
    query = select(findings.c.kind, func.count()).where(
        findings.c.dataset_id == dataset_id, findings.c.dismissed == dismissed
    )
    found = dict(connection.execute(query.group_by(findings.c.kind)).all())
    return {kind: found[kind] for kind in FindingKind if kind in found}


def replace(connection: Connection, dataset_id: int, old: Sequence[StoredFinding], new: Iterable[Finding]) -> None:
    """Swap `old` for `new`. A finding that is in both keeps its dismissal."""
    before = {stored.finding: stored.dismissed for stored in old}
    after = dict.fromkeys(new)
    gone = [_key_parameters(finding) for finding in before if finding not in after]
    if gone:
        connection.execute(delete(findings).where(*_HAS_KEY), gone)
    # By primary key, so that a dismissal outlasts a change of the other case.
    dismissed_keys = {_primary_key(finding) for finding, dismissed in before.items() if dismissed}
    rows = []
    for finding in after:
        if finding not in before:
            key = _primary_key(finding)
            rows.append((*key, dataset_id, finding.other_case_id, key in dismissed_keys))
    insert_rows(connection, findings, rows, or_ignore=True)
    recount(connection, dataset_id)


def set_dismissed(connection: Connection, dataset_id: int, chosen: Sequence[Finding], dismissed: bool) -> None:
    if chosen:
        # Adding zero keeps SQLite from scanning the dataset's index instead of looking the key up.
        statement = update(findings).where(*_HAS_KEY, findings.c.dataset_id + 0 == dataset_id)
        connection.execute(statement.values(dismissed=dismissed), [_key_parameters(finding) for finding in chosen])
    recount(connection, dataset_id)


def recount(connection: Connection, dataset_id: int) -> None:
    """Bring the dataset's own count of open findings up to date."""
    dataset_store.change(connection, dataset_id, open_findings=sum(counts(connection, dataset_id).values()))


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[StoredFinding]:
    query = select(*_FINDING_COLUMNS, findings.c.dismissed).join_from(findings, cases).where(*conditions)
    rows = connection.execute(query.order_by(cases.c.case_order))
    return [StoredFinding(_finding(values), dismissed) for *values, dismissed in rows]


def _finding(row: Sequence[Any]) -> Finding:
    case_id, kind, field, digest, other_case_id = row
    return Finding(case_id, FindingKind(kind), field, digest, other_case_id)


def _primary_key(finding: Finding) -> tuple[int, FindingKind, str, str]:
    return finding.case_id, finding.kind, finding.field, finding.digest


def _key_parameters(finding: Finding) -> dict[str, object]:
    return {f"key_{column.name}": getattr(finding, column.name) for column in findings.primary_key}
