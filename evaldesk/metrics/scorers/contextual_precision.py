from collections.abc import Sequence

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import REFERENCE, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge.request import Material
from evaldesk.metrics.judge_tasks.labelling import Label, judge_each
from evaldesk.metrics.models import Models

_TASK = (
    "A search returned these passages for the question. Decide for each passage, on its own, whether it helps to "
    "reach the reference answer."
)
_LABELS = (
    Label("useful", later("Useful"), "it gives information that the reference answer uses", True),
    Label("useless", later("Not useful"), "the reference answer owes nothing to it", False),
)


def _average_precision(labels: Sequence[Label]) -> float:
    """The mean, over the useful passages, of the share of useful ones down to that rank."""
    useful_ranks = [rank for rank, label in enumerate(labels, 1) if label.is_good]
    precisions = [useful_so_far / rank for useful_so_far, rank in enumerate(useful_ranks, 1)]
    return sum(precisions) / len(precisions) if precisions else 0


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    material: Material = {
        "question": attempt.case.input,
        "reference": attempt.case.expected_output,
        "passages": attempt.case.retrieval_context,
    }
    return await judge_each(models.judge, _TASK, _LABELS, material, "retrieval_context", _average_precision)


METRIC = ModelMetric(
    kind="contextual_precision",
    version=2,
    title=later("Contextual precision"),
    summary=later("Useful passages are ranked above useless ones."),
    needs=(REFERENCE, "retrieval_context"),
    threshold=0.5,
    settings=Settings,
    assess=assess,
)
