"""What dashboards and comparisons add up over a whole run."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import takewhile
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, or_, select, union_all

from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.outcomes import ScoreState, Verdict
from evaldesk.store.results import OWN_RESULT, WITH_CONTENT
from evaldesk.store.tables import results, revisions, run_cases, scores


class Outline(NamedTuple):
    case_id: int
    revision_id: int
    verdict: str | None
    passed_repeats: int | None
    failed_repeats: int | None


class GroupedCase(NamedTuple):
    case_id: int
    passed_repeats: int
    unsure_repeats: int
    groups: list[tuple[str, str]]
    """Each a field's key and a value."""


def score_counts(connection: Connection, run_id: int) -> list[tuple[int, ScoreState, float | None, int]]:
    """How often each metric ended in each state with each value."""
    groups = (scores.c.metric, scores.c.state, scores.c.value)
    rows = connection.execute(
        select(*groups, func.count()).where(scores.c.run_id == run_id, scores.c.repeat == 0).group_by(*groups)
    )
    return [(metric, ScoreState(state), value, count) for metric, state, value, count in rows.all()]


def tally_counts(connection: Connection, run_id: int, metric: int) -> dict[str, int]:
    chosen = scores.c.run_id == run_id, scores.c.metric == metric, scores.c.tally.is_not(None)
    return dict(connection.execute(select(scores.c.tally, func.count()).where(*chosen).group_by(scores.c.tally)).all())


def cases_by_tally(connection: Connection, run_id: int, metric: int) -> list[tuple[int, str]]:
    chosen = scores.c.run_id == run_id, scores.c.metric == metric, scores.c.tally.is_not(None)
    return [
        (case_id, tally)
        for case_id, tally in connection.execute(select(scores.c.case_id, scores.c.tally).where(*chosen))
    ]


def common_errors(connection: Connection, run_id: int, limit: int) -> list[tuple[str, int]]:
    """Of the app and of the metrics, with the number of cases that each struck.

    Errors with the same first sentence count as one, under the beginning that they share.
    """
    of_app = select(results.c.case_id, results.c.error.label("message")).where(
        results.c.run_id == run_id, results.c.error.is_not(None)
    )
    of_metrics = select(scores.c.case_id, scores.c.reason).where(
        scores.c.run_id == run_id,
        scores.c.state == ScoreState.ERROR,
        scores.c.case_id.not_in(of_app.with_only_columns(results.c.case_id)),
    )
    shared: dict[str, str] = {}
    struck: defaultdict[str, set[int]] = defaultdict(set)
    for case_id, message in connection.execute(union_all(of_app, of_metrics)):
        cause = "".join(message.partition(". ")[:2]).rstrip()
        struck[cause].add(case_id)
        if not message.startswith(known := shared.setdefault(cause, message)):
            shared[cause] = max(_shared_words(known, message), cause, key=len)
    commonest = nlargest(limit, struck, key=lambda cause: len(struck[cause]))
    return [(shared[cause], len(struck[cause])) for cause in commonest]


def _shared_words(one: str, other: str) -> str:
    """The whole words that both texts begin with."""
    pairs = zip(one.split(" "), other.split(" "), strict=False)
    return " ".join(word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def latencies(connection: Connection, run_id: int) -> Sequence[float]:
    chosen = results.c.run_id == run_id, results.c.latency_ms.is_not(None)
    return connection.execute(select(results.c.latency_ms).where(*chosen)).scalars().all()


def token_totals(connection: Connection, run_id: int) -> tuple[int | None, int | None]:
    sums = func.sum(results.c.input_tokens), func.sum(results.c.output_tokens)
    given, written = connection.execute(select(*sums).where(results.c.run_id == run_id)).one()
    return given, written


def count_unstable(connection: Connection, run_id: int) -> int:
    return connection.execute(
        select(func.count()).where(run_cases.c.run_id == run_id, run_cases.c.is_unstable)
    ).scalar_one()


def outlines(connection: Connection, run_id: int) -> list[Outline]:
    query = select(*(run_cases.c[name] for name in Outline._fields))
    rows = connection.execute(query.where(run_cases.c.run_id == run_id).order_by(run_cases.c.case_order)).all()
    return list(map(Outline._make, rows))


def values_of_metric(connection: Connection, run_id: int, metric: int) -> dict[int, float]:
    chosen = scores.c.run_id == run_id, scores.c.repeat == 0, scores.c.metric == metric, scores.c.value.is_not(None)
    return dict(connection.execute(select(scores.c.case_id, scores.c.value).where(*chosen)).all())


def cases_not_applicable(connection: Connection, run_id: int, metric: int) -> set[int]:
    chosen = scores.c.run_id == run_id, scores.c.repeat == 0, scores.c.metric == metric
    query = select(scores.c.case_id).where(*chosen, scores.c.state == ScoreState.NOT_APPLICABLE)
    return set(connection.execute(query).scalars())


def unsure_outputs(connection: Connection, run_id: int) -> dict[int, int]:
    """By unsure case: a hash of what the app gave for it, which holds within this process."""
    query = select(run_cases.c.case_id, results.c.output, results.c.fields).join_from(run_cases, results, OWN_RESULT)
    rows = connection.execute(query.where(run_cases.c.run_id == run_id, run_cases.c.verdict == Verdict.UNSURE))
    return {case_id: hash((output, fields)) for case_id, output, fields in rows}


def supplied_fields(connection: Connection, run_id: int, keys: Iterable[str]) -> dict[int, dict[str, Any]]:
    """By case: the fields that the app supplied, where one of these keys may be among them."""
    has_key = or_(*(results.c.fields.contains(f'"{key}":', autoescape=True) for key in keys))
    rows = connection.execute(select(results.c.case_id, results.c.fields).where(results.c.run_id == run_id, has_key))
    found: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for case_id, fields in rows:
        found[case_id] |= json.loads(fields)
    return found


def groups_of_cases(connection: Connection, run_id: int) -> Iterator[GroupedCase]:
    """The evaluated cases that have tags or custom values."""
    columns = revisions.c.tags, revisions.c.custom_names, revisions.c.custom_values
    counts = run_cases.c.passed_repeats, run_cases.c.unsure_repeats
    query = select(run_cases.c.case_id, *counts, *columns).select_from(WITH_CONTENT)
    query = query.where(run_cases.c.verdict.is_not(None))
    query = query.where(
        run_cases.c.run_id == run_id, revisions.c.tags.is_not(None) | revisions.c.custom_names.is_not(None)
    )

    @lru_cache(maxsize=4096)
    def groups(tags: str | None, names: str | None, values: str | None) -> list[tuple[str, str]]:
        custom = zip(json.loads(names or "[]"), json.loads(values or "[]"), strict=True)
        return [
            *(("tags", tag) for tag in json.loads(tags or "[]")),
            *((CUSTOM_PREFIX + name, value) for name, value in custom),
        ]

    for rows in connection.execute(query).partitions(2000):
        for case_id, passed, unsure, tags, names, values in rows:
            yield GroupedCase(case_id, passed, unsure, groups(tags, names, values))
