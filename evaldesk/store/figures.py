"""What dashboards and comparisons add up over a whole run."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select, union_all

from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.grades import Label
from evaldesk.domain.outcomes import ScoreState, Verdict
from evaldesk.domain.text.privacy import PURGED
from evaldesk.store.graded_cases import FAILED_REPEATS, OWN_GRADE, PASSED_REPEATS, UNSURE_REPEATS, VERDICT
from evaldesk.store.results import CASE_SCORE, IS_OUTPUTS_SCORE, OWN_RESULT, WITH_CONTENT
from evaldesk.store.tables import graded_cases, results, revisions, run_cases, scores

# Many cases have the same tags and custom values, so their JSON is parsed once.
_CACHED_GROUPINGS = 4096
_ROWS_PER_FETCH = 2000


class CaseVerdict(NamedTuple):
    """How one revision of a case ended in a run. The last three fields are None while it is pending."""

    case_id: int
    revision_id: int
    verdict: str | None
    passed_repeats: int | None
    failed_repeats: int | None


class GroupedCase(NamedTuple):
    """An evaluated case, with the tags and custom values that put it in slices."""

    case_id: int
    passed_repeats: int
    unsure_repeats: int
    groups: list[tuple[str, str]]
    """Each is a field's key and a value."""


class ErrorCount(NamedTuple):
    message: str
    cases: int


class TokenTotals(NamedTuple):
    """The tokens that the app under test used. None if it reported none."""

    input: int | None
    output: int | None


def score_counts(connection: Connection, run_id: int) -> list[tuple[int, ScoreState, float | None, int]]:
    """Each combination of a metric's position, a state and a value, with the number of cases that have it."""
    combination = scores.c.metric, scores.c.state, scores.c.value
    query = select(*combination, func.count()).where(scores.c.run_id == run_id, CASE_SCORE).group_by(*combination)
    return [
        (metric, ScoreState(state), value, count) for metric, state, value, count in connection.execute(query).all()
    ]


def tally_counts(connection: Connection, run_id: int, metric: int) -> dict[str, int]:
    """How often a metric noted each tally, such as a pair of classes."""
    query = select(scores.c.tally, func.count()).where(_has_tally(run_id, metric)).group_by(scores.c.tally)
    return dict(connection.execute(query).all())


def cases_by_tally(connection: Connection, run_id: int, metric: int) -> list[tuple[int, str]]:
    """Each tally of a metric, after the id of its case."""
    query = select(scores.c.case_id, scores.c.tally).where(_has_tally(run_id, metric))
    return [(case_id, tally) for case_id, tally in connection.execute(query)]


def _has_tally(run_id: int, metric: int) -> ColumnElement[bool]:
    # A purge may have left its marker in place of a tally. A missing one fails this test too.
    return and_(scores.c.run_id == run_id, scores.c.metric == metric, scores.c.tally != PURGED)


def common_errors(connection: Connection, run_id: int, limit: int) -> list[ErrorCount]:
    """The errors, of the app and of the metrics, that struck the most cases.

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
    # Both are by first sentence.
    beginnings: dict[str, str] = {}
    case_ids: defaultdict[str, set[int]] = defaultdict(set)
    for case_id, message in connection.execute(union_all(of_app, of_metrics)):
        sentence = _first_sentence(message)
        case_ids[sentence].add(case_id)
        beginning = beginnings.setdefault(sentence, message)
        if not message.startswith(beginning):
            beginnings[sentence] = max(_shared_words(beginning, message), sentence, key=len)
    commonest = nlargest(limit, case_ids, key=lambda sentence: len(case_ids[sentence]))
    return [ErrorCount(beginnings[sentence], len(case_ids[sentence])) for sentence in commonest]


def _first_sentence(text: str) -> str:
    sentence, full_stop, _ = text.partition(". ")
    return (sentence + full_stop).rstrip()


def _shared_words(one: str, other: str) -> str:
    """The whole words that both texts begin with."""
    shared = []
    for word, other_word in zip(one.split(" "), other.split(" "), strict=False):
        if word != other_word:
            break
        shared.append(word)
    return " ".join(shared)


def failure_counts(connection: Connection, run_id: int, metric: int, threshold: float) -> dict[str | None, int]:
    """By cause: the failed cases in which a metric fell short of its threshold."""
    failed = select(run_cases.c.case_id).outerjoin_from(run_cases, graded_cases, OWN_GRADE)
    failed = failed.where(run_cases.c.run_id == run_id, VERDICT == Verdict.FAILED)
    query = select(scores.c.cause, func.count(scores.c.case_id.distinct())).group_by(scores.c.cause)
    falls_short = scores.c.run_id == run_id, scores.c.metric == metric, scores.c.value < threshold
    return dict(connection.execute(query.where(*falls_short, IS_OUTPUTS_SCORE, scores.c.case_id.in_(failed))).all())


def count_failed_by_people(connection: Connection, run_id: int) -> int:
    query = select(func.count()).where(graded_cases.c.run_id == run_id, graded_cases.c.label == Label.FAIL)
    return connection.execute(query).scalar_one()


def graded_case_ids(connection: Connection, run_id: int) -> set[int]:
    return set(connection.execute(select(graded_cases.c.case_id).where(graded_cases.c.run_id == run_id)).scalars())


def latencies(connection: Connection, run_id: int) -> Sequence[float]:
    """How long each timed call to the app took, in milliseconds."""
    query = select(results.c.latency_ms).where(results.c.run_id == run_id, results.c.latency_ms.is_not(None))
    return connection.execute(query).scalars().all()


def token_totals(connection: Connection, run_id: int) -> TokenTotals:
    sums = select(func.sum(results.c.input_tokens), func.sum(results.c.output_tokens))
    return TokenTotals._make(connection.execute(sums.where(results.c.run_id == run_id)).one())


def count_unstable(connection: Connection, run_id: int) -> int:
    """How many cases passed in some repeats and failed in others."""
    query = select(func.count()).where(run_cases.c.run_id == run_id, run_cases.c.is_unstable)
    return connection.execute(query).scalar_one()


def case_verdicts(connection: Connection, run_id: int) -> list[CaseVerdict]:
    """Every case of a run, in order."""
    query = select(run_cases.c.case_id, run_cases.c.revision_id, VERDICT, PASSED_REPEATS, FAILED_REPEATS)
    query = query.outerjoin_from(run_cases, graded_cases, OWN_GRADE)
    rows = connection.execute(query.where(run_cases.c.run_id == run_id).order_by(run_cases.c.case_order)).all()
    return list(map(CaseVerdict._make, rows))


def values_of_metric(connection: Connection, run_id: int, metric: int) -> dict[int, float]:
    """By case: its score on one metric, if it has one."""
    query = select(scores.c.case_id, scores.c.value).where(
        scores.c.run_id == run_id, CASE_SCORE, scores.c.metric == metric, scores.c.value.is_not(None)
    )
    return dict(connection.execute(query).all())


def cases_not_applicable(connection: Connection, run_id: int, metric: int) -> set[int]:
    query = select(scores.c.case_id).where(
        scores.c.run_id == run_id, CASE_SCORE, scores.c.metric == metric, scores.c.state == ScoreState.NOT_APPLICABLE
    )
    return set(connection.execute(query).scalars())


def unsure_outputs(connection: Connection, run_id: int) -> dict[int, int]:
    """By unsure case: a hash of what the app gave for it, which holds within this process."""
    query = select(run_cases.c.case_id, results.c.output, results.c.fields).join_from(run_cases, results, OWN_RESULT)
    query = query.outerjoin(graded_cases, OWN_GRADE)
    rows = connection.execute(query.where(run_cases.c.run_id == run_id, VERDICT == Verdict.UNSURE))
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
    has_groups = revisions.c.tags.is_not(None) | revisions.c.custom_names.is_not(None)
    query = (
        select(run_cases.c.case_id, PASSED_REPEATS, UNSURE_REPEATS)
        .add_columns(revisions.c.tags, revisions.c.custom_names, revisions.c.custom_values)
        .select_from(WITH_CONTENT.outerjoin(graded_cases, OWN_GRADE))
        .where(run_cases.c.verdict.is_not(None), run_cases.c.run_id == run_id, has_groups)
    )
    # The cache goes with this call, so that it keeps no text of a case that is purged later.
    groups_in = lru_cache(maxsize=_CACHED_GROUPINGS)(_groups_in)
    for rows in connection.execute(query).partitions(_ROWS_PER_FETCH):
        for case_id, passed, unsure, tags, names, values in rows:
            yield GroupedCase(case_id, passed, unsure, groups_in(tags, names, values))


def _groups_in(tags: str | None, custom_names: str | None, custom_values: str | None) -> list[tuple[str, str]]:
    """The groups that a revision's JSON columns put it in."""
    groups = [("tags", tag) for tag in json.loads(tags or "[]")]
    custom = zip(json.loads(custom_names or "[]"), json.loads(custom_values or "[]"), strict=True)
    return groups + [(CUSTOM_PREFIX + name, value) for name, value in custom]
