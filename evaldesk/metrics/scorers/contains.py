from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric
from evaldesk.metrics.comparable import TextSettings, comparable


def score(attempt: Attempt, settings: TextSettings) -> Score:
    if comparable(attempt.case.expected_output, settings) in comparable(attempt.output, settings):
        return Score.of(1)
    return Score.of(0, tr("The reference answer does not appear in the output."))


METRIC = PlainMetric(
    kind="contains",
    title=later("Contains"),
    summary=later("The reference answer appears somewhere in the output."),
    needs=(
        OUTPUT,
        REFERENCE,
    ),
    threshold=1.0,
    settings=TextSettings,
    score=score,
)
