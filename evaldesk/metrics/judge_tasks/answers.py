"""Asks the judge whether an output gives the reference's answer, where rules could not tell."""

from collections.abc import Sequence

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.judge.judge import Judge
from evaldesk.metrics.judge.request import Material
from evaldesk.metrics.judge_tasks.labelling import NO_FIELD, Label, judge_each

_TASK = (
    "Each reference is a right answer to the question. Decide whether someone who reads the answer learns what one "
    "of the references says. Wording, language, politeness and further detail may differ, and a minor detail of a "
    "long reference may be left out. Go by the references, not by what you know yourself."
)
_LABELS = (
    Label("right", later("Right"), "it gives the main point of a reference, and nothing in it conflicts", True),
    Label("wrong", later("Wrong"), "it gives another answer, misses the point, hedges or declines", False),
    Label("unclear", later("Unclear"), "the references do not settle it", None),
)


async def judge_answer(judge: Judge, question: str, references: Sequence[str], output: str) -> Score:
    material: Material = {"question": question, "references": references, "answer": [output]}
    score = await judge_each(judge, _TASK, _LABELS, material, NO_FIELD)
    evidence = dict(score.evidence or {})
    # There is one judgement, so its reason is the score's.
    if points := evidence.pop("points", None):
        return score._replace(reason=points[0]["reason"], evidence=evidence)
    return score
