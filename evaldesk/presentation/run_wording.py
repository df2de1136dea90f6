"""How a run's findings read: its headline, and the notes that go with it."""

from collections.abc import Mapping, Sequence
from typing import Any

from evaldesk.domain.cases import field_label
from evaldesk.domain.failures import FailureGroup
from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.intervals import Interval
from evaldesk.domain.outcomes import FailureCause
from evaldesk.domain.run_headlines import PassRateState, RunHeadline
from evaldesk.domain.runs import Run
from evaldesk.domain.titled_names import TitledName
from evaldesk.presentation.grade_wording import graded_text
from evaldesk.presentation.wording import pass_rate_text, titles_text

_CAUSES = {
    FailureCause.EMPTY: later("The output is empty"),
    FailureCause.DECLINED: later("It declined to answer"),
    FailureCause.ANSWER_MISSING: later("The expected answer is missing"),
    FailureCause.OTHER_NUMBER: later("It gives another number"),
    FailureCause.OTHER_ANSWER: later("It contradicts the reference"),
}


def headline_text(headline: RunHeadline) -> str:
    """What a run found, in a sentence or a few."""
    run = headline.run
    match headline.state:
        case PassRateState.NOT_STARTED:
            return tr("No case has been evaluated yet.")
        case PassRateState.ALL_ERRORED:
            return tr("Every case ended in an error, so there is no pass rate.")
        case PassRateState.UNFINISHED:
            return tr("{passed:,} of the {done:,} cases evaluated so far passed.", passed=run.passed, done=run.done)
        case PassRateState.NO_DECIDING_METRIC:
            sentences = [tr("No metric decides, so there is no pass rate.")]
        case PassRateState.NOTHING_SCORED:
            sentences = [tr("No case was scored.")]
        case PassRateState.RANGE:
            sentences = [_range_text(run)]
        case PassRateState.EXACT:
            sentences = [_passes_text(run)]
            if headline.measures_only_wording:
                sentences.append(tr("A pass means only that the wording is close to the reference's."))
    if run.grades.graded:
        sentences.append(graded_text(run.grades))
    if run.errored:
        sentences.append(trn("{n} ended in an error.", "{n} ended in errors.", run.errored))
    if headline.unmeasured_metrics:
        sentences.append(unmeasured_text(headline.unmeasured_metrics))
    return " ".join(sentences)


def _range_text(run: Run) -> str:
    return trn(
        "{rate} passed: {n} case needs a look.",
        "{rate} passed: {n} cases need a look.",
        run.unsure,
        rate=pass_rate_text(run),
    )


def _passes_text(run: Run) -> str:
    if run.repeats > 1:
        return tr(
            "{passed:,} of {count:,} outputs passed ({rate}).",
            passed=run.passed_repeats,
            count=run.total * run.repeats,
            rate=pass_rate_text(run),
        )
    return trn(
        "{passed:,} of {n} case passed ({rate}).",
        "{passed:,} of {n} cases passed ({rate}).",
        run.total,
        passed=run.passed,
        rate=pass_rate_text(run),
    )


def unmeasured_text(metrics: Sequence[TitledName]) -> str:
    """Names the metrics that the pass rate says nothing about. Empty if there are none."""
    if not metrics:
        return ""
    return tr("Not measured, for lack of a field: {metrics}.", metrics=titles_text(*metrics))


def outdated_text(metrics: Sequence[TitledName]) -> str:
    """Names the metrics that might score the run differently today. Empty if there are none."""
    if not metrics:
        return ""
    return tr(
        "An earlier version of {metrics} scored this run. Re-score it to compare it with newer runs.",
        metrics=titles_text(*metrics),
    )


def interval_text(interval: Interval) -> str:
    """The interval of a pass rate."""
    return tr("95% interval {low:.1%} to {high:.1%}", low=interval.low, high=interval.high)


def themes_credit_text(themes: Mapping[str, Any]) -> str:
    """Says which model wrote the themes of a run's failures, and from how many cases."""
    return trn(
        "Written by AI ({model}) from a sample of {n} failed case. It can be wrong.",
        "Written by AI ({model}) from a sample of {n} failed cases. It can be wrong.",
        themes["sampled"],
        model=themes["model"],
    )


def slice_name(key: str, value: str) -> str:
    """A tag, or a custom column with one of its values."""
    return value if key == "tags" else f"{field_label(key)}: {value}"


def failure_title(group: FailureGroup, *, names_metric: bool) -> str:
    """What the cases of a group have in common. `names_metric` adds the metric to a cause."""
    if group.metric is None:
        return tr("A person failed it")
    metric = titles_text(group.metric)
    if group.cause is None:
        return tr("{metric} is below its threshold", metric=metric)
    return f"{tr(_CAUSES[group.cause])} ({metric})" if names_metric else tr(_CAUSES[group.cause])
