from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judging.grounding import judge_grounding
from evaldesk.metrics.judging.inquiry import TEXT, JudgeRequest, Reading, Unusable, list_schema, object_schema
from evaldesk.metrics.judging.verdicts import Label, explained, label_schema, score_of
from evaldesk.metrics.models import Models

_MOST_POINTS = 7
_LABELS = (
    Label("covered", later("Covered"), "a reader of the summary would learn it", True),
    Label("missing", later("Missing"), "the summary leaves it out or gets it wrong", False),
)
_TASK = (
    f"From the source alone, pick its most important points, at most {_MOST_POINTS}. "
    f"Then decide for each whether the summary covers it.\n{explained(_LABELS)}\n"
    '{"points": [{"point": "one sentence", "reason": "a few words", "verdict": "…"}]}'
)
_SCHEMA = object_schema(
    points=list_schema(object_schema(point=TEXT, reason=TEXT, verdict=label_schema(_LABELS)), 1, _MOST_POINTS)
)


def _read_coverage(reading: Reading) -> Score:
    given = reading.reply["points"]
    if not isinstance(points := follow(given, ["*", "point"]), list) or not points or not all(points):
        raise Unusable(tr("The judge named no main points."))
    return score_of(list(map(as_text, points)), given, _LABELS, "")


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    grounded = await judge_grounding(models.judge, attempt.output, attempt.case.input)
    if grounded.value is None:
        return grounded
    data = {"source": attempt.case.input, "summary": attempt.output}
    covered = await models.judge.score(JudgeRequest(_TASK, data, _SCHEMA, _read_coverage))
    first, second = grounded.evidence or {}, covered.evidence or {}
    evidence = {key: [*first.get(key, ()), *second.get(key, ())] for key in ("points", "exchanges")}
    if covered.value is not None:
        covered = Score.of(min(grounded.value, covered.value), f"{grounded.reason} {covered.reason}")
    return covered._replace(evidence={**evidence, "cached": first["cached"] and second["cached"]})


METRIC = ModelMetric(
    kind="summarization",
    version=2,
    title=later("Summarization"),
    summary=later("The output is true to the text in the question, and keeps its main points."),
    needs=(OUTPUT,),
    threshold=0.5,
    settings=Settings,
    assess=assess,
)
