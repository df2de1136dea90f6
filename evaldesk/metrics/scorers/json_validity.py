import json

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, PlainMetric
from evaldesk.metrics.comparable import JsonSettings, json_text, refuse_constant


def score(attempt: Attempt, settings: JsonSettings) -> Score:
    try:
        json.loads(json_text(attempt.output, settings), parse_constant=refuse_constant)
    except (ValueError, RecursionError) as error:
        return Score.of(0, tr("This is not valid JSON: {reason}", reason=error))
    return Score.of(1)


METRIC = PlainMetric(
    kind="json_validity",
    title=later("Valid JSON"),
    summary=later("The output is JSON."),
    needs=(OUTPUT,),
    threshold=1.0,
    settings=JsonSettings,
    score=score,
)
