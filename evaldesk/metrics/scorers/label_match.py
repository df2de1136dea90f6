import json
from collections.abc import Mapping
from typing import Any

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text import composed, one_line
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings

_MOST_LABELS = 200


def _label(text: str) -> str:
    """Only what surrounds a label is dropped: A-, C# and C++ are labels of their own."""
    return " ".join(composed(text).casefold().split()).strip(" .!\"'`*“”‘’。")


def score(attempt: Attempt, settings: Settings) -> Score:
    expected, found = _label(attempt.case.expected_output) or attempt.case.expected_output, _label(attempt.output)
    tally = json.dumps([one_line(expected, 80), one_line(found, 80)], ensure_ascii=False)
    if expected == found:
        return Score.of(1, tally=tally)
    return Score.of(0, tr("The output is not the label “{label}”.", label=one_line(expected, 80)), tally)


def overall(tallies: Mapping[str, int]) -> dict[str, Any]:
    """`confusion` has a row per reference label, and a last column for outputs that are no label."""
    pairs = {tuple(json.loads(tally)): count for tally, count in tallies.items()}
    labels = sorted({expected for expected, _ in pairs})
    if len(labels) > _MOST_LABELS:
        return {}
    position = {label: n for n, label in enumerate(labels)}
    confusion = [[0] * (len(labels) + 1) for _ in labels]
    for (expected, found), count in pairs.items():
        confusion[position[expected]][position.get(found, -1)] += count
    figures = {}
    for label, n in position.items():
        right, cases, chosen = confusion[n][n], sum(confusion[n]), sum(row[n] for row in confusion)
        figures[label] = {
            "precision": right / chosen if chosen else None,
            "recall": right / cases,
            "f1": 2 * right / (cases + chosen),
            "cases": cases,
        }
    return {"labels": figures, "confusion": confusion}


METRIC = PlainMetric(
    kind="label_match",
    title=later("Label match"),
    summary=later("The output is the reference label, whatever its case or punctuation. Gives a confusion matrix."),
    needs=(OUTPUT, REFERENCE),
    threshold=1.0,
    settings=Settings,
    score=score,
    scores_empty=True,
    overall=overall,
)
