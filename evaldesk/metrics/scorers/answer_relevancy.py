from collections.abc import Sequence

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Grader, Score
from evaldesk.domain.references import references_of
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge_tasks.labelling import Label, judge_sentences, share_of_good
from evaldesk.metrics.models import Models
from evaldesk.metrics.reading.declines import is_decline
from evaldesk.metrics.reading.outputs import plain_text

_TASK = (
    "Decide whether each sentence of the answer helps to answer the question. Whether it is true does not matter here."
)
_LABELS = (
    Label("relevant", later("Relevant"), "it answers the question, or explains or qualifies the answer", True),
    Label("irrelevant", later("Irrelevant"), "it is about something else, is filler, or avoids the question", False),
    Label("courtesy", later("Courtesy"), "it only greets, thanks or offers further help", None),
)


def _relevant_share(labels: Sequence[Label]) -> float:
    # An output that is all courtesy answers nothing.
    return share_of_good(labels) or 0


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    references = references_of(attempt.case)
    if is_decline(attempt.output) and any(map(is_decline, references)):
        return Score.of(1, tr("The output declines to answer, as the reference does."))._replace(grader=Grader.RULES)
    score = await judge_sentences(models.judge, _TASK, _LABELS, attempt, _relevant_share)
    # The reference may decline in words that no rule knows, and it is what the app should say.
    if score.value is not None and score.value < 1 and attempt.plain_output in map(plain_text, references):
        return score._replace(value=1.0, reason=tr("The output is the reference answer."), grader=Grader.RULES)
    return score


METRIC = ModelMetric(
    kind="answer_relevancy",
    version=2,
    title=later("Answer relevancy"),
    summary=later("The share of the output's sentences that address the question."),
    needs=(OUTPUT,),
    threshold=0.5,
    settings=Settings,
    assess=assess,
)
