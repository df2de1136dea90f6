"""Has the judge label each of a list of items, such as sentences or passages, and makes a score of the labels."""

from collections.abc import Callable, Mapping, Sequence
from itertools import batched
from typing import Any, NamedTuple

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import one_line
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.base import OUTPUT, Attempt
from evaldesk.metrics.judge.judge import Judge, with_exchanges
from evaldesk.metrics.judge.request import (
    TEXT_SCHEMA,
    JudgeRequest,
    Material,
    ParsedReply,
    UnusableReply,
    list_schema,
    object_schema,
)

NO_FIELD = ""
"""Stands for the field of items that are not part of the case, such as instructions."""
# Judges lose count on longer lists, so those take several calls.
_MOST_ITEMS_IN_ONE_CALL = 60
_MOST_ITEMS = 3000


class Label(NamedTuple):
    """One of the things that a judge may say of an item."""

    word: str
    """What the judge writes."""
    title: str
    """What the user sees."""
    meaning: str
    """How the prompt explains it."""
    is_good: bool | None
    """None leaves the item out of the score."""


class Judgement(NamedTuple):
    """The label that the judge gave one item, and why."""

    label: Label
    reason: str


type Formula = Callable[[Sequence[Label]], float | None]
"""Makes a score of the label of each item. It gives None where they leave the score open."""


def share_of_good(labels: Sequence[Label]) -> float | None:
    counted = [label.is_good for label in labels if label.is_good is not None]
    return sum(counted) / len(counted) if counted else None


async def judge_each(
    judge: Judge, task: str, choices: Sequence[Label], material: Material, field: str, formula: Formula = share_of_good
) -> Score:
    """Scores a list of items by the label that the judge chooses for each.

    The list is the last entry of `material`, and its items are parts of the case's `field`.
    """
    list_name = list(material)[-1]
    items = material[list_name]
    if len(items) > _MOST_ITEMS:
        return Score.error(
            tr("There are {count:,} sentences to judge; the limit is {limit:,}.", count=len(items), limit=_MOST_ITEMS)
        )
    replies = []
    judgements = []
    for batch in batched(items, _MOST_ITEMS_IN_ONE_CALL):
        reply = await judge.ask(_ask_for_labels(task, choices, {**material, list_name: batch}, list_name))
        replies.append(reply)
        if reply.problem:
            return with_exchanges(Score.error(reply.problem), replies)
        judgements += reply.value
    return with_exchanges(score_from_judgements(items, judgements, choices, field, formula), replies)


async def judge_sentences(
    judge: Judge, task: str, choices: Sequence[Label], attempt: Attempt, formula: Formula = share_of_good
) -> Score:
    """Scores an output by the label that the judge chooses for each of its sentences."""
    material: Material = {"question": attempt.case.input, "answer": sentences(attempt.output)}
    return await judge_each(judge, task, choices, material, OUTPUT, formula)


def label_schema(choices: Sequence[Label]) -> dict[str, Any]:
    return {"type": "string", "enum": [label.word for label in choices]}


def explain_labels(choices: Sequence[Label]) -> str:
    return "\n".join(f'- "{label.word}": {label.meaning}' for label in choices)


def read_judgement(entry: Any, choices: Sequence[Label]) -> Judgement:
    """Reads what the judge wrote about one item. Raises `UnusableReply`."""
    word = entry.get("verdict") if isinstance(entry, Mapping) else None
    for label in choices:
        if isinstance(word, str) and word.strip().lower().replace(" ", "_") == label.word:
            return Judgement(label, one_line(as_text(entry.get("reason")), 500))
    known = ", ".join(label.word for label in choices)
    raise UnusableReply(
        tr("The judge's verdict “{verdict}” is none of: {known}.", verdict=one_line(as_text(word), 60), known=known)
    )


def score_from_judgements(
    items: Sequence[str],
    judgements: Sequence[Judgement],
    choices: Sequence[Label],
    field: str,
    formula: Formula = share_of_good,
) -> Score:
    """Applies the formula. The reason counts each label and quotes the first objection; the evidence has every item."""
    points = [
        {"text": item, "field": field, "verdict": label.title, "good": label.is_good, "reason": reason}
        for item, (label, reason) in zip(items, judgements, strict=True)
    ]
    labels = [judgement.label for judgement in judgements]
    value = formula(labels)
    if value is None:
        score = Score.unsure(judgements[0].reason)
    else:
        counts = ", ".join(
            f"{tr(label.title)} {labels.count(label)}/{len(labels)}" for label in choices if label in labels
        )
        objection = next((reason for label, reason in judgements if label.is_good is False), "")
        score = Score.of(round(value, 12), f"{counts}. {objection}".strip())
    return score._replace(evidence={"points": points})


def _ask_for_labels(task: str, choices: Sequence[Label], material: Material, list_name: str) -> JudgeRequest:
    count = len(material[list_name])
    form = (
        f"Give exactly {count} verdicts, one for each numbered entry of {list_name}, in order:\n"
        '{"verdicts": [{"n": 1, "reason": "a few words", "verdict": "…"}]}'
    )

    def read(reply: ParsedReply) -> list[Judgement]:
        entries = reply.fields["verdicts"]
        if not isinstance(entries, list) or len(entries) != count:
            given = len(entries) if isinstance(entries, list) else 0
            raise UnusableReply(tr("The judge gave {given} verdicts for {wanted} items.", given=given, wanted=count))
        judgements = [read_judgement(entry, choices) for entry in entries]
        return [judgements[position] for position in _positions_by_number(entries)]

    entry_schema = object_schema(n={"type": "integer"}, reason=TEXT_SCHEMA, verdict=label_schema(choices))
    schema = object_schema(verdicts=list_schema(entry_schema, count, count))
    return JudgeRequest(f"{task}\n{explain_labels(choices)}\n{form}", material, schema, read)


def _positions_by_number(entries: Sequence[Mapping[str, Any]]) -> Sequence[int]:
    """Where the entry for each item is. A judge may number its entries from 1, from 0, or not at all."""
    if not all("n" in entry for entry in entries):
        return range(len(entries))
    # A judge may copy the whole marker, "[2-5f3a…]", for the number.
    position_of = {str(entry["n"]).strip("[]").partition("-")[0]: position for position, entry in enumerate(entries)}
    for first in (1, 0):
        numbers = [str(number) for number in range(first, first + len(entries))]
        if position_of.keys() == set(numbers):
            return [position_of[number] for number in numbers]
    raise UnusableReply(tr("The judge's verdicts are not numbered 1 to {count}.", count=len(entries)))
