from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Grader, Score
from evaldesk.domain.references import references_of
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, ModelMetric, Settings
from evaldesk.metrics.judging.inquiry import Data
from evaldesk.metrics.judging.verdicts import Label, Verdicts, judge_each, share_of_good
from evaldesk.metrics.models import Models
from evaldesk.metrics.reading.declines import is_decline

_TASK = (
    "The reference is the right answer to the question. Decide for each sentence of the reference whether the "
    "answer conveys it. Wording, order and language may differ; names, numbers and conditions may not."
)
_OTHERS = "An answer that gives one of the other right answers conveys every sentence."
_LABELS = (
    Label("conveyed", later("Conveyed"), "the answer gives this information and does not hedge between options", True),
    Label("missing", later("Missing"), "the answer leaves it out, or gives only part of it", False),
    Label("contradicted", later("Contradicted"), "the answer says something that conflicts with it", False),
)


def conveyed_share(verdicts: Verdicts) -> float | None:
    return 0 if any(verdict.word == "contradicted" for verdict in verdicts) else share_of_good(verdicts)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    reference, *others = references_of(attempt.case)
    if is_decline(attempt.output) and any(map(is_decline, [reference, *others])):
        return Score.of(1, tr("The output declines to answer, as the reference does."))._replace(grader=Grader.RULES)
    data: Data = {
        "question": attempt.case.input,
        "answer": attempt.output,
        **({"other_right_answers": others} if others else {}),
        "reference": sentences(reference),
    }
    task = f"{_TASK} {_OTHERS}" if others else _TASK
    return await judge_each(models.judge, task, _LABELS, data, REFERENCE, conveyed_share)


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
