"""Has the judge rate a case with one whole number on a scale."""

from math import fsum
from typing import Any

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.judge.replies import MOST_DIGITS_OF_RATING
from evaldesk.metrics.judge.request import (
    TEXT_SCHEMA,
    JudgeRequest,
    Material,
    NumberLogprobs,
    ParsedReply,
    UnusableReply,
    object_schema,
)

# A less likely rating is left out of the weighted mean.
_LEAST_PROBABILITY = 0.01


def ask_for_rating(task: str, material: Material, lowest: int, highest: int, *, weighted: bool = False) -> JudgeRequest:
    """A request for a rating, which it scales to a score from 0 to 1.

    If `weighted`, the rating is the mean of the likely ones by their probabilities, where the server gives those.
    """
    form = (
        f"Give your reason first, then a whole number from {lowest} (worst) to {highest} (best):\n"
        '{"reason": "one or two sentences", "score": …}'
    )

    def read(reply: ParsedReply) -> Score:
        rating = _checked_rating(reply.fields["score"], lowest, highest)
        if weighted and reply.logprobs and reply.logprobs.written == rating:
            rating = _weighted_mean(reply.logprobs, lowest, highest)
        value = (rating - lowest) / (highest - lowest)
        return Score.of(round(value, 12), one_line(as_text(reply.fields.get("reason")), 1000))

    schema = object_schema(reason=TEXT_SCHEMA, score={"type": "integer", "minimum": lowest, "maximum": highest})
    return JudgeRequest(f"{task}\n{form}", material, schema, read, wants_logprobs=weighted)


def _checked_rating(given: Any, lowest: int, highest: int) -> float:
    is_quoted_number = isinstance(given, str) and given.isdecimal() and len(given) <= MOST_DIGITS_OF_RATING
    rating = int(given) if is_quoted_number else given
    if isinstance(rating, int | float) and not isinstance(rating, bool) and lowest <= rating <= highest:
        return rating
    raise UnusableReply(
        tr(
            "The judge's score “{score}” is not a number from {low} to {high}.",
            score=one_line(as_text(given), 40),
            low=lowest,
            high=highest,
        )
    )


def _weighted_mean(logprobs: NumberLogprobs, lowest: int, highest: int) -> float:
    # Where each digit is a token, a "1" beside a high rating is more likely the start of "10".
    one_may_start_ten = highest == 10 and logprobs.written > 5
    likely = [
        (rating, probability)
        for rating, probability in logprobs.probabilities
        if probability >= _LEAST_PROBABILITY and lowest <= rating <= highest and not (rating == 1 and one_may_start_ten)
    ]
    if not likely:
        return logprobs.written
    total = fsum(probability for _, probability in likely)
    return fsum(rating * probability for rating, probability in likely) / total
