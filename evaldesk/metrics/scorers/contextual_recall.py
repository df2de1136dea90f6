from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.base import REFERENCE, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge.request import Material
from evaldesk.metrics.judge_tasks.labelling import Label, judge_each
from evaldesk.metrics.models import Models

_TASK = (
    "A search returned these passages for the question. Decide for each sentence of the reference answer whether "
    "it could be written from the passages alone."
)
_LABELS = (
    Label("found", later("Found"), "the passages give all of its information", True),
    Label("missing", later("Missing"), "some of its information is in no passage", False),
)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    material: Material = {
        "question": attempt.case.input,
        "passages": "\n\n".join(attempt.case.retrieval_context),
        "reference": sentences(attempt.case.expected_output),
    }
    return await judge_each(models.judge, _TASK, _LABELS, material, REFERENCE)


METRIC = ModelMetric(
    kind="contextual_recall",
    version=2,
    title=later("Contextual recall"),
    summary=later("The share of the reference answer's sentences that the retrieved passages cover."),
    needs=(REFERENCE, "retrieval_context"),
    threshold=0.5,
    settings=Settings,
    assess=assess,
)
