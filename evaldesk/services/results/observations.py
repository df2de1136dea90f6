"""Patterns and problems in a run that need no model to find."""

from collections.abc import Iterator
from typing import NamedTuple

from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter
from evaldesk.metrics.registry import metric_of, metric_title
from evaldesk.services.results.extreme_rates import Suspicion, is_near_all, is_near_zero
from evaldesk.services.results.reports import RunReport, slice_name

_SLICES_SHOWN = 2
_CAUSES = {
    Suspicion.EMPTY: later("The outputs are empty: check the key path to the output, or the model's token limit."),
    Suspicion.DECLINES: later("The app declines nearly every question: check that it can reach its documents."),
    Suspicion.SAME_OUTPUT: later("The output is nearly always the same: check that the question reaches the app."),
    Suspicion.RAW_JSON: later("The outputs are whole JSON replies: set the key path to the answer inside them."),
    Suspicion.OTHER_LANGUAGE: later("The outputs are not in the references' language."),
    Suspicion.ECHOES_QUESTION: later("The outputs repeat the question: check which field is read as the output."),
    Suspicion.COPIES_REFERENCE: later("The outputs equal the references: check that the app is not given them."),
}
_WHOLE_TEXT_KINDS = ("exact_match", "label_match")


class Observation(NamedTuple):
    text: str
    tone: str
    cases: ResultFilter


def observations(report: RunReport) -> list[Observation]:
    run = report.run
    found = [*_extreme_rate(report), *_unsure(report), *_weakest_metric(report)]
    for entry in report.weak_slices[:_SLICES_SHOWN]:
        text = tr(
            "“{slice}” does worse than the rest: {passed:,} of {cases:,} passed.",
            slice=slice_name(entry.key, entry.value),
            passed=round(entry.passed),
            cases=entry.cases,
        )
        found.append(Observation(text, "bad", ResultFilter(group=(entry.key, entry.value))))
    for message, count in report.errors:
        text = trn("{n} case erred with: {error}", "{n} cases erred with: {error}", count, error=message)
        text += "" if message.endswith((".", "…", "}")) else " …"
        found.append(Observation(text, "warning", ResultFilter(error=message)))
    if run.unscored and run.scored_by:
        text = trn(
            "No metric applied to {n} case, so it does not count as passed.",
            "No metric applied to {n} cases, so they do not count as passed.",
            run.unscored,
        )
        found.append(Observation(text, "muted", ResultFilter(verdict=Verdict.UNSCORED)))
    if report.unstable:
        text = trn(
            "{n} case passed in some repeats and failed in others.",
            "{n} cases passed in some repeats and failed in others.",
            report.unstable,
        )
        found.append(Observation(text, "warning", ResultFilter(unstable=True)))
    return found


def question_about_rate(report: RunReport) -> str:
    """For a pass rate near 0 or 100%, with its likely cause. Otherwise empty."""
    cause = tr(_CAUSES[Suspicion(report.suspicion)]) if report.suspicion in _CAUSES else ""
    if is_near_all(report.run):
        unknown = tr("Read a few outputs: the cases may be too easy, or the metrics too lenient.")
        return tr("Nearly everything passed.") + " " + (cause or unknown)
    if not is_near_zero(report.run):
        return ""
    strictest = min((m for m in report.metrics if m.scored and not m.informs), key=lambda m: m.passed / m.scored)
    definition = metric_of(strictest.kind)
    compares_whole_text = strictest.kind in _WHOLE_TEXT_KINDS or (definition and definition.measures_wording)
    if not cause and report.suspicion == Suspicion.LONGER and compares_whole_text:
        cause = tr(
            "The outputs are much longer than the references, which {metric} counts against them: try Answer match.",
            metric=metric_title(strictest.name),
        )
    unknown = tr(
        "Read a few outputs: the references may be the wrong ones, or {metric} may not suit them.",
        metric=metric_title(strictest.name),
    )
    return tr("Nearly nothing passed.") + " " + (cause or unknown)


def _extreme_rate(report: RunReport) -> Iterator[Observation]:
    if text := question_about_rate(report):
        yield Observation(text, "warning", ResultFilter())


def _unsure(report: RunReport) -> Iterator[Observation]:
    if count := report.run.unsure:
        text = trn("{n} case could be right or wrong.", "{n} cases could be right or wrong.", count)
        if not report.spec.judge and any(m.unsure and m.kind == "answer_match" for m in report.metrics):
            text += " " + tr("Re-score with a judge to settle them, or add other right answers to those cases.")
        yield Observation(text, "accent", ResultFilter(verdict=Verdict.UNSURE))


def _weakest_metric(report: RunReport) -> Iterator[Observation]:
    deciding = [(position, metric) for position, metric in enumerate(report.metrics) if not metric.informs]
    if len(deciding) < 2:
        return
    position, weakest = max(deciding, key=lambda entry: entry[1].scored - entry[1].passed)
    if short := weakest.scored - weakest.passed:
        text = tr(
            "The weakest metric is {metric}: {short:,} of {scored:,} fall below {threshold:g}.",
            metric=metric_title(weakest.name),
            short=short,
            scored=weakest.scored,
            threshold=weakest.threshold,
        )
        yield Observation(text, "bad", ResultFilter(score_range=(position, 0, weakest.threshold)))
