from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric
from evaldesk.metrics.comparable import TextSettings, readings


def score(attempt: Attempt, settings: TextSettings) -> Score:
    if any(output == reference for output, reference in readings(attempt, settings)):
        return Score.of(1)
    return Score.of(0, tr("The output differs from the reference answer."))


METRIC = PlainMetric(
    kind="exact_match",
    version=2,
    title=later("Exact match"),
    summary=later("The output is the reference answer, apart from outer spaces, markup and citation marks."),
    needs=(OUTPUT, REFERENCE),
    threshold=1.0,
    settings=TextSettings,
    score=score,
    is_instant=True,
)
