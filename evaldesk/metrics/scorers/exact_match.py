from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric
from evaldesk.metrics.comparable import TextSettings, comparable
from evaldesk.metrics.reading.outputs import without_markup


def score(attempt: Attempt, settings: TextSettings) -> Score:
    reference = attempt.case.expected_output
    if comparable(attempt.output, settings) == comparable(reference, settings):
        return Score.of(1)
    # The reference keeps its brackets, since in `items[2]` they are no citation.
    if comparable(attempt.plain_output, settings) == comparable(without_markup(reference), settings):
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
