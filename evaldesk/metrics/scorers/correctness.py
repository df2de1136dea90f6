from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, ModelMetric, Settings
from evaldesk.metrics.judging.inquiry import Data
from evaldesk.metrics.judging.verdicts import Label, Verdicts, ask_about_each, sentences_of, share_of_good
from evaldesk.metrics.models import Models

_TASK = (
    "The reference is the right answer to the question. Decide for each sentence of the reference whether the "
    "answer conveys it. Wording, order and language may differ; names, numbers and conditions may not."
)
_LABELS = (
    Label("conveyed", later("Conveyed"), "the answer gives this information and does not hedge between options", True),
    Label("missing", later("Missing"), "the answer leaves it out, or gives only part of it", False),
    Label("contradicted", later("Contradicted"), "the answer says something that conflicts with it", False),
)


def conveyed_share(verdicts: Verdicts) -> float | None:
    return 0 if any(verdict.word == "contradicted" for verdict in verdicts) else share_of_good(verdicts)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    data: Data = {
        "question": attempt.case.input,
        "answer": attempt.output,
        "reference": sentences_of(attempt.case.expected_output),
    }
    return await models.judge.score(ask_about_each(_TASK, _LABELS, data, REFERENCE, conveyed_share))


METRIC = ModelMetric(
    kind="correctness",
    title=later("Correctness"),
    summary=later("The output says what the reference answer says, in any words."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.7,
    settings=Settings,
    assess=assess,
)
