"""The usual shape of a judge metric: one verdict for each of a list of things, and a formula over them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import batched
from typing import Any, NamedTuple

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import one_line
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.base import OUTPUT, Attempt
from evaldesk.metrics.judging.inquiry import TEXT, Data, JudgeRequest, Reading, Unusable, list_schema, object_schema
from evaldesk.metrics.judging.judge import Judge, with_exchanges

# Judges lose count on longer lists, so those take several calls.
_MOST_IN_ONE_CALL = 60
_MOST_THINGS = 3000


class Label(NamedTuple):
    word: str
    """As the judge writes it."""
    title: str
    meaning: str
    is_good: bool | None
    """None leaves the thing out of the score."""


Verdicts = Sequence[Label]
Formula = Callable[[Verdicts], float | None]
"""Gives None where the verdicts leave the score open."""


def share_of_good(verdicts: Verdicts) -> float | None:
    counted = [verdict.is_good for verdict in verdicts if verdict.is_good is not None]
    return sum(counted) / len(counted) if counted else None


async def judge_each(
    judge: Judge, task: str, labels: Sequence[Label], data: Data, field: str, formula: Formula = share_of_good
) -> Score:
    """The last entry of `data` lists the things to judge, which are parts of the case's `field`."""
    name, things = list(data.items())[-1]
    if len(things) > _MOST_THINGS:
        return Score.error(
            tr("There are {count:,} sentences to judge; the limit is {limit:,}.", count=len(things), limit=_MOST_THINGS)
        )
    rulings = []
    for part in batched(things, _MOST_IN_ONE_CALL):
        rulings.append(await judge.ask(_ask_about_each(task, labels, {**data, name: part})))
        if rulings[-1].problem:
            return with_exchanges(Score.error(rulings[-1].problem), rulings)
    given = [entry for ruling in rulings for entry in ruling.value]
    return with_exchanges(score_of(things, given, labels, field, formula), rulings)


async def judge_sentences(judge: Judge, task: str, labels: Sequence[Label], attempt: Attempt) -> Score:
    data: Data = {"question": attempt.case.input, "answer": sentences(attempt.output)}
    return await judge_each(judge, task, labels, data, OUTPUT)


def _ask_about_each(task: str, labels: Sequence[Label], data: Data) -> JudgeRequest:
    name, things = list(data.items())[-1]
    form = (
        f"Give exactly {len(things)} verdicts, one for each numbered entry of {name}, in order:\n"
        '{"verdicts": [{"n": 1, "reason": "a few words", "verdict": "…"}]}'
    )
    entry = object_schema(n={"type": "integer"}, reason=TEXT, verdict=label_schema(labels))

    def read(reading: Reading) -> list[Any]:
        given = reading.reply["verdicts"]
        if not isinstance(given, list) or len(given) != len(things):
            count = len(given) if isinstance(given, list) else 0
            raise Unusable(tr("The judge gave {given} verdicts for {wanted} items.", given=count, wanted=len(things)))
        for each in given:
            _label_of(each, labels)
        return _in_order(given)

    schema = object_schema(verdicts=list_schema(entry, len(things), len(things)))
    return JudgeRequest(f"{task}\n{explained(labels)}\n{form}", data, schema, read)


def label_schema(labels: Sequence[Label]) -> dict[str, Any]:
    return {"type": "string", "enum": [label.word for label in labels]}


def explained(labels: Sequence[Label]) -> str:
    return "\n".join(f'- "{label.word}": {label.meaning}' for label in labels)


def score_of(
    things: Sequence[str],
    given: Sequence[Any],
    labels: Sequence[Label],
    field: str,
    formula: Formula = share_of_good,
) -> Score:
    verdicts = [_label_of(entry, labels) for entry in given]
    points: list[dict[str, Any]] = [
        {
            "text": thing,
            "field": field,
            "verdict": label.title,
            "good": label.is_good,
            "reason": one_line(as_text(entry.get("reason")), 500),
        }
        for thing, label, entry in zip(things, verdicts, given, strict=True)
    ]
    if (value := formula(verdicts)) is None:
        return Score.unsure(points[0]["reason"])._replace(evidence={"points": points})
    counts = ", ".join(
        f"{tr(label.title)} {count}/{len(verdicts)}" for label in labels if (count := verdicts.count(label))
    )
    objection = next((point["reason"] for point in points if point["good"] is False), "")
    return Score.of(round(value, 12), f"{counts}. {objection}".strip())._replace(evidence={"points": points})


def _in_order(given: list[Any]) -> list[Any]:
    if not all(isinstance(entry, Mapping) and "n" in entry for entry in given):
        return given
    # A judge may copy the whole marker, "2-5f3a…", for the number.
    by_number = {str(entry["n"]).strip("[]").partition("-")[0]: entry for entry in given}
    for first in (1, 0):
        if by_number.keys() == {str(first + n) for n in range(len(given))}:
            return [by_number[str(first + n)] for n in range(len(given))]
    raise Unusable(tr("The judge's verdicts are not numbered 1 to {count}.", count=len(given)))


def _label_of(entry: Any, labels: Sequence[Label]) -> Label:
    word = entry.get("verdict") if isinstance(entry, Mapping) else None
    for label in labels:
        if isinstance(word, str) and word.strip().lower().replace(" ", "_") == label.word:
            return label
    known = ", ".join(label.word for label in labels)
    raise Unusable(
        tr("The judge's verdict “{verdict}” is none of: {known}.", verdict=one_line(as_text(word), 60), known=known)
    )
