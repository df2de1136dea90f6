"""The other shape of a judge metric: one whole number on a scale."""

from collections.abc import Mapping
from math import fsum
from typing import Any

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.judging.inquiry import TEXT, Data, JudgeRequest, Reading, Unusable, object_schema

_LEAST_CHANCE = 0.01


def ask_for_rating(task: str, data: Data, lowest: int, highest: int, *, weighted: bool = False) -> JudgeRequest:
    form = (
        f"Give your reason first, then a whole number from {lowest} (worst) to {highest} (best):\n"
        '{"reason": "one or two sentences", "score": …}'
    )

    def read(reading: Reading) -> Score:
        given = reading.reply["score"]
        number = int(given) if isinstance(given, str) and given.isdecimal() and len(given) < 4 else given
        if isinstance(number, bool) or not isinstance(number, int | float) or not lowest <= number <= highest:
            raise Unusable(
                tr(
                    "The judge's score “{score}” is not a number from {low} to {high}.",
                    score=one_line(as_text(given), 40),
                    low=lowest,
                    high=highest,
                )
            )
        if weighted and reading.logprobs and reading.logprobs["token"] == number:
            number = _expected(reading.logprobs, lowest, highest, number)
        return Score.of(
            round((number - lowest) / (highest - lowest), 12), one_line(as_text(reading.reply.get("reason")), 1000)
        )

    schema = object_schema(reason=TEXT, score={"type": "integer", "minimum": lowest, "maximum": highest})
    return JudgeRequest(f"{task}\n{form}", data, schema, read, wants_chances=weighted)


def _expected(logprobs: Mapping[str, Any], lowest: int, highest: int, written: float) -> float:
    # Where each digit is a token, a rival "1" may be the start of "10".
    likely = [
        (number, chance)
        for number, chance in logprobs["rivals"]
        if chance >= _LEAST_CHANCE
        and lowest <= number <= highest
        and not (number == 1 and highest == 10 and written > 5)
    ]
    return (
        fsum(number * chance for number, chance in likely) / fsum(chance for _, chance in likely) if likely else written
    )
