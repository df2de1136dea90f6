from typing import TYPE_CHECKING

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import FailureCause, Score
from evaldesk.domain.references import references_of
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.matching.answers import match_answer
from evaldesk.metrics.matching.match import Match, Strength, reason_if_too_long

if TYPE_CHECKING:
    from evaldesk.metrics.models import Models


def score(attempt: Attempt, settings: Settings) -> Score:
    if too_long := reason_if_too_long(attempt.output):
        return Score.unsure(too_long)
    case = attempt.case
    # An output that is identical to a list of answers gives one of them too.
    references = [case.expected_output] if attempt.output == case.expected_output else references_of(case)
    result = match_answer(case.input, references, attempt.output)
    return _score_of(result).marking(result.in_output, result.in_reference)


def _score_of(result: Match) -> Score:
    match result.strength:
        case Strength.PASSED:
            return Score.of(1, result.reason)
        case Strength.UNSURE:
            return Score.unsure(result.reason)
        case Strength.NOT_FOUND:
            return Score.of(0, result.reason)._replace(is_tentative=True, cause=_cause_of(result))
        case Strength.CONTRADICTED:
            return Score.of(0, result.reason)._replace(cause=_cause_of(result))


def _cause_of(failure: Match) -> FailureCause:
    if failure.strength is Strength.NOT_FOUND:
        return FailureCause.ANSWER_MISSING
    are_numbers = all(any(map(str.isdecimal, text)) for text in (failure.in_output, failure.in_reference))
    return FailureCause.OTHER_NUMBER if are_numbers else FailureCause.OTHER_ANSWER


async def appeal(attempt: Attempt, settings: Settings, models: Models) -> Score:
    # Only now, so that scoring by rules alone loads no model client.
    from evaldesk.metrics.judge_tasks.answers import judge_answer

    return await judge_answer(models.judge, attempt.case.input, references_of(attempt.case), attempt.output)


METRIC = PlainMetric(
    kind="answer_match",
    title=later("Answer match"),
    summary=later("The output gives the reference's answer. Where rules cannot tell, the case is unsure."),
    needs=(OUTPUT, REFERENCE),
    threshold=1.0,
    settings=Settings,
    score=score,
    takes_all_references=True,
    appeal=appeal,
)
