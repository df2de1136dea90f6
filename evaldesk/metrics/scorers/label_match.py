import json
import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.references import reference_list, references_of
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.matching.match import differs
from evaldesk.metrics.reading.labels import chosen_labels, declared_label, label_set, normal_label
from evaldesk.metrics.reading.outputs import plain_text

# With more, the references are hardly labels, and a confusion matrix could not be read.
_MOST_LABELS = 200
_FEWEST_WORDS_OF_SENTENCE = 3
_DENIAL_OR_CHOICE = re.compile(r"\b(?:not|or|either)\b|n't|또는|혹은|아니|아닙")


def score(attempt: Attempt, settings: Settings) -> Score:
    # A reference that is a list asks for all of its labels at once.
    whole_list = reference_list(attempt.case)
    references = [", ".join(whole_list)] if whole_list else references_of(attempt.case)
    accepted = [normal_label(plain_text(reference)) for reference in references]
    candidates = [normal_label(attempt.output), *chosen_labels(attempt.output)]
    for found, expected in product(candidates, accepted):
        if found == expected or label_set(found) == label_set(expected):
            reason = tr("The output gives “{answer}”.", answer=one_line(expected, 80))
            return Score.of(1, reason, _tally(expected, expected))
    expected = accepted[0]
    shown = one_line(expected, 80)
    if _is_mentioned(expected, declared_label(attempt.output) or attempt.plain_output):
        reason = tr("The output mentions “{label}”, but does not clearly choose it.", label=shown)
        return Score.unsure(reason)._replace(tally=_tally(expected, normal_label(attempt.plain_output)))
    # The shortest candidate is the likeliest to be another label, which the confusion matrix then shows.
    found = min(candidates, key=len)
    return Score.of(0, differs(f"“{shown}”", f"“{one_line(found, 60)}”").reason, _tally(expected, found))


def _is_mentioned(label: str, output: str) -> bool:
    """Whether the label is in a sentence that neither denies it nor offers another. One letter does not count."""
    text = output.casefold()
    if len(label) == 1 or len(text.split()) < _FEWEST_WORDS_OF_SENTENCE or _DENIAL_OR_CHOICE.search(text):
        return False
    return re.search(rf"(?<![\w-]){re.escape(label)}(?![0-9a-z_-])", text) is not None


def _tally(expected: str, found: str) -> str:
    return json.dumps([one_line(expected, 80), one_line(found, 80)], ensure_ascii=False)


def overall(tallies: Mapping[str, int]) -> dict[str, Any]:
    """Precision, recall and F1 for each label, and the confusion matrix.

    The matrix has a row per reference label, and a last column for outputs that are no label.
    """
    pairs = {tuple(json.loads(tally)): count for tally, count in tallies.items()}
    labels = sorted({expected for expected, _ in pairs})
    if len(labels) > _MOST_LABELS:
        return {}
    index_of = {label: index for index, label in enumerate(labels)}
    no_label_column = len(labels)
    confusion = [[0] * (len(labels) + 1) for _ in labels]
    for (expected, found), count in pairs.items():
        confusion[index_of[expected]][index_of.get(found, no_label_column)] += count
    figures = {}
    for label, index in index_of.items():
        right = confusion[index][index]
        cases = sum(confusion[index])
        chosen = sum(row[index] for row in confusion)
        figures[label] = {
            "precision": right / chosen if chosen else None,
            "recall": right / cases,
            "f1": 2 * right / (cases + chosen),
            "cases": cases,
        }
    return {"labels": figures, "confusion": confusion}


METRIC = PlainMetric(
    kind="label_match",
    version=2,
    title=later("Label match"),
    summary=later("The output chooses the reference label, however it is written. Gives a confusion matrix."),
    needs=(OUTPUT, REFERENCE),
    threshold=1.0,
    settings=Settings,
    score=score,
    takes_all_references=True,
    scores_empty=True,
    overall=overall,
)
