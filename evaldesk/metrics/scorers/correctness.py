from collections.abc import Sequence

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Grader, Score
from evaldesk.domain.references import references_of
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge_tasks.labelling import Label, judge_each, share_of_good
from evaldesk.metrics.models import Models
from evaldesk.metrics.reading.declines import is_decline

_TASK = (
    "The reference is the right answer to the question. Decide for each sentence of the reference whether the "
    "answer conveys it. Wording, order and language may differ; names, numbers and conditions may not."
)
_TASK_FOR_OTHER_ANSWERS = "An answer that gives one of the other right answers conveys every sentence."
_LABELS = (
    Label("conveyed", later("Conveyed"), "the answer gives this information and does not hedge between options", True),
    Label("missing", later("Missing"), "the answer leaves it out, or gives only part of it", False),
    Label("contradicted", later("Contradicted"), "the answer says something that conflicts with it", False),
)


def _conveyed_share(labels: Sequence[Label]) -> float | None:
    """The share of the reference that the output conveys. One contradiction makes it 0."""
    if any(label.word == "contradicted" for label in labels):
        return 0
    return share_of_good(labels)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    references = references_of(attempt.case)
    if is_decline(attempt.output) and any(map(is_decline, references)):
        return Score.of(1, tr("The output declines to answer, as the reference does."))._replace(grader=Grader.RULES)
    reference, *other_answers = references
    task = _TASK
    material: dict[str, str | list[str]] = {"question": attempt.case.input, "answer": attempt.output}
    if other_answers:
        task = f"{_TASK} {_TASK_FOR_OTHER_ANSWERS}"
        material["other_right_answers"] = other_answers
    material["reference"] = sentences(reference)
    return await judge_each(models.judge, task, _LABELS, material, REFERENCE, _conveyed_share)


METRIC = ModelMetric(
    kind="correctness",
    version=2,
    title=later("Correctness"),
    summary=later("The output says what the reference answer says, in any words."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.7,
    settings=Settings,
    assess=assess,
)
