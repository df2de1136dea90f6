"""How the patterns and problems of a run read."""

from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.observations import (
    CommonError,
    NearlyAllPassed,
    NearlyNonePassed,
    Observation,
    Suspicion,
    UnscoredCases,
    UnstableCases,
    UnsureCases,
    WeakestMetric,
    WeakSlice,
)
from evaldesk.presentation.run_wording import slice_name
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import titles_text

_ADVICE = {
    Suspicion.EMPTY: later("The outputs are empty: check the key path to the output, or the model's token limit."),
    Suspicion.DECLINES: later("The app declines nearly every question: check that it can reach its documents."),
    Suspicion.SAME_OUTPUT: later("The output is nearly always the same: check that the question reaches the app."),
    Suspicion.RAW_JSON: later("The outputs are whole JSON replies: set the key path to the answer inside them."),
    Suspicion.OTHER_LANGUAGE: later("The outputs are not in the references' language."),
    Suspicion.ECHOES_QUESTION: later("The outputs repeat the question: check which field is read as the output."),
    Suspicion.COPIES_REFERENCE: later("The outputs equal the references: check that the app is not given them."),
}
# An error that ends otherwise has been cut where the cases' messages begin to differ.
_ENDINGS_OF_A_WHOLE_ERROR = (".", "…", "}")


def observation_text(observation: Observation) -> TonedText:
    match observation:
        case NearlyAllPassed():
            return TonedText(tr("Nearly everything passed.") + " " + _advice_on_high_rate(observation), Tone.WARNING)
        case NearlyNonePassed():
            return TonedText(tr("Nearly nothing passed.") + " " + _advice_on_low_rate(observation), Tone.WARNING)
        case UnsureCases():
            return TonedText(_unsure_text(observation), Tone.ACCENT)
        case WeakestMetric():
            return TonedText(_weakest_metric_text(observation), Tone.BAD)
        case WeakSlice():
            return TonedText(_weak_slice_text(observation), Tone.BAD)
        case CommonError(message, count):
            ellipsis = "" if message.endswith(_ENDINGS_OF_A_WHOLE_ERROR) else " …"
            return TonedText(common_error_text(message, count) + ellipsis, Tone.WARNING)
        case UnscoredCases(count):
            text = trn(
                "No metric applied to {n} case, so it does not count as passed.",
                "No metric applied to {n} cases, so they do not count as passed.",
                count,
            )
            return TonedText(text, Tone.MUTED)
        case UnstableCases(count):
            text = trn(
                "{n} case passed in some repeats and failed in others.",
                "{n} cases passed in some repeats and failed in others.",
                count,
            )
            return TonedText(text, Tone.WARNING)


def common_error_text(message: str, count: int) -> str:
    return trn("{n} case erred with: {error}", "{n} cases erred with: {error}", count, error=message)


def _advice_on_high_rate(rate: NearlyAllPassed) -> str:
    if rate.cause in _ADVICE:
        return tr(_ADVICE[rate.cause])
    return tr("Read a few outputs: the cases may be too easy, or the metrics too lenient.")


def _advice_on_low_rate(rate: NearlyNonePassed) -> str:
    if rate.cause in _ADVICE:
        return tr(_ADVICE[rate.cause])
    metric = titles_text(rate.strictest_metric)
    if rate.cause is Suspicion.LONGER:
        return tr(
            "The outputs are much longer than the references, which {metric} counts against them: try Answer match.",
            metric=metric,
        )
    return tr("Read a few outputs: the references may be the wrong ones, or {metric} may not suit them.", metric=metric)


def _unsure_text(unsure: UnsureCases) -> str:
    text = trn("{n} case could be right or wrong.", "{n} cases could be right or wrong.", unsure.count)
    if unsure.could_judge_settle:
        text += " " + tr("Re-score with a judge to settle them, or add other right answers to those cases.")
    return text


def _weakest_metric_text(weakest: WeakestMetric) -> str:
    return tr(
        "The weakest metric is {metric}: {short:,} of {scored:,} fall below {threshold:g}.",
        metric=titles_text(weakest.metric),
        short=weakest.failed,
        scored=weakest.scored,
        threshold=weakest.threshold,
    )


def _weak_slice_text(weak: WeakSlice) -> str:
    return tr(
        "“{slice}” does worse than the rest: {passed:,} of {cases:,} passed.",
        slice=slice_name(weak.key, weak.value),
        passed=weak.passed,
        cases=weak.total,
    )
