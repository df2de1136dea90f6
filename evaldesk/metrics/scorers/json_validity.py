from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, PlainMetric
from evaldesk.metrics.comparable import JsonSettings, output_as_json


def score(attempt: Attempt, settings: JsonSettings) -> Score:
    try:
        output_as_json(attempt.output, settings)
    except ValueError as error:
        return Score.of(0, str(error))
    return Score.of(1)


METRIC = PlainMetric(
    kind="json_validity",
    version=2,
    title=later("Valid JSON"),
    summary=later("The output is JSON."),
    needs=(OUTPUT,),
    threshold=1.0,
    is_hard_check=True,
    settings=JsonSettings,
    score=score,
    is_instant=True,
)
