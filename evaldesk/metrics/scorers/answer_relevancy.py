from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judging.verdicts import Label, ask_about_sentences
from evaldesk.metrics.models import Models

_TASK = (
    "Decide whether each sentence of the answer helps to answer the question. Whether it is true does not matter here."
)
_LABELS = (
    Label("relevant", later("Relevant"), "it answers the question, or explains or qualifies the answer", True),
    Label("irrelevant", later("Irrelevant"), "it is about something else, is filler, or avoids the question", False),
)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    return await models.judge.score(ask_about_sentences(_TASK, _LABELS, attempt))


METRIC = ModelMetric(
    kind="answer_relevancy",
    title=later("Answer relevancy"),
    summary=later("The share of the output's sentences that address the question."),
    needs=(OUTPUT,),
    threshold=0.5,
    settings=Settings,
    assess=assess,
)
