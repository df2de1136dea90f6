from collections.abc import Mapping
from typing import Any

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge.request import (
    TEXT_SCHEMA,
    JudgeRequest,
    ParsedReply,
    UnusableReply,
    list_schema,
    object_schema,
)
from evaldesk.metrics.judge_tasks.grounding import judge_grounding
from evaldesk.metrics.judge_tasks.labelling import (
    NO_FIELD,
    Label,
    explain_labels,
    label_schema,
    read_judgement,
    score_from_judgements,
)
from evaldesk.metrics.models import Models

_MOST_POINTS = 7
_LABELS = (
    Label("covered", later("Covered"), "a reader of the summary would learn it", True),
    Label("missing", later("Missing"), "the summary leaves it out or gets it wrong", False),
)
_TASK = (
    f"From the source alone, pick its most important points, at most {_MOST_POINTS}. "
    f"Then decide for each whether the summary covers it.\n{explain_labels(_LABELS)}\n"
    '{"points": [{"point": "one sentence", "reason": "a few words", "verdict": "…"}]}'
)
_SCHEMA = object_schema(
    points=list_schema(
        object_schema(point=TEXT_SCHEMA, reason=TEXT_SCHEMA, verdict=label_schema(_LABELS)), 1, _MOST_POINTS
    )
)


def _read_coverage(reply: ParsedReply) -> Score:
    entries = reply.fields["points"]
    points = follow(entries, ["*", "point"])
    if not isinstance(points, list) or not points or not all(points):
        raise UnusableReply(tr("The judge named no main points."))
    judgements = [read_judgement(entry, _LABELS) for entry in entries]
    return score_from_judgements(list(map(as_text, points)), judgements, _LABELS, NO_FIELD)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    """Scores the lower of two shares: the summary's claims that are supported, and the source's points that it has."""
    grounding = await judge_grounding(models.judge, attempt.output, source=attempt.case.input)
    if grounding.value is None:
        return grounding
    material = {"source": attempt.case.input, "summary": attempt.output}
    coverage = await models.judge.score(JudgeRequest(_TASK, material, _SCHEMA, _read_coverage))
    evidence = _merged(grounding.evidence or {}, coverage.evidence or {})
    if coverage.value is None:
        return coverage._replace(evidence=evidence)
    score = Score.of(min(grounding.value, coverage.value), f"{grounding.reason} {coverage.reason}")
    return score._replace(evidence=evidence)


def _merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "points": [*first["points"], *second.get("points", ())],
        "exchanges": [*first["exchanges"], *second["exchanges"]],
        "cached": first["cached"] and second["cached"],
    }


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
