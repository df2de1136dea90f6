from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Grader, Score
from evaldesk.domain.references import references_of
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judging.inquiry import Data
from evaldesk.metrics.judging.verdicts import Label, Verdicts, judge_each, share_of_good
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


def relevant_share(verdicts: Verdicts) -> float:
    return share_of_good(verdicts) or 0


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    references = references_of(attempt.case)
    if is_decline(attempt.output) and any(map(is_decline, references)):
        return Score.of(1, tr("The output declines to answer, as the reference does."))._replace(grader=Grader.RULES)
    data: Data = {"question": attempt.case.input, "answer": sentences(attempt.output)}
    score = await judge_each(models.judge, _TASK, _LABELS, data, OUTPUT, relevant_share)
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
