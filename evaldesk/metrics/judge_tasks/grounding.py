"""Asks the judge whether each sentence of an output follows from a source."""

from collections.abc import Sequence

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.base import OUTPUT
from evaldesk.metrics.judge.judge import Judge
from evaldesk.metrics.judge.request import Material
from evaldesk.metrics.judge_tasks.labelling import Label, judge_each, share_of_good

_TASK = (
    "Check each sentence of the answer against the source alone. What you know yourself is no support. "
    "Read a short sentence as a reply to the question, if one is given."
)
_LABELS = (
    Label("supported", later("Supported"), "the source states or clearly implies all that it claims", True),
    Label("unsupported", later("Unsupported"), "it claims anything that the source does not give", False),
    Label("contradicted", later("Contradicted"), "the source says otherwise", False),
    Label(
        "no_claim",
        later("No claim"),
        "it states no fact, like a greeting, a question, or saying that it has no answer",
        None,
    ),
)


async def judge_grounding(judge: Judge, output: str, source: str, question: str = "") -> Score:
    """Scores the share of the output's claims that the source supports."""
    material: Material = {"source": source, "answer": sentences(output)}
    if question:
        material = {"question": question, **material}
    return await judge_each(judge, _TASK, _LABELS, material, OUTPUT, _supported_share)


def _supported_share(labels: Sequence[Label]) -> float:
    share = share_of_good(labels)
    # An output that makes no claim makes no false one.
    return 1 if share is None else share
