"""A grade: a person's pass or fail on one output. It outranks the metrics on quality, but not the hard checks."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from evaldesk.domain.outcomes import CaseResult, Repeat, Verdict, gravest, verdict_for


class Label(StrEnum):
    """A person's mark on an output."""

    PASS = "pass"
    FAIL = "fail"
    UNSURE = "unsure"
    """It is no grade. For several people together, it means that they disagree."""


VERDICT_OF_LABEL = {Label.PASS: Verdict.PASSED, Label.FAIL: Verdict.FAILED, Label.UNSURE: Verdict.UNSURE}


class Grade(NamedTuple):
    """What one person has said of one output."""

    by: str
    label: Label
    note: str = ""
    is_applied: bool = True
    """A label from Evaldesk 0.1.0 changes no verdict until its author applies it."""
    blind_label: Label | None = None
    """What they said in a random sample, with the verdict hidden. Only this feeds estimates."""
    given_at: float = 0.0
    tuned_at: float | None = None
    """When it first helped to tune a judge. It measures no scoring from after that."""
    has_tested: bool = False
    """It has been used to test a tuned judge, and cannot be again."""


class GradeChange(NamedTuple):
    """What a person's grade of a run's case is to be. With `Label.UNSURE` it is taken back."""

    case_id: int
    label: Label
    note: str = ""


def joint_label(grades: Iterable[Grade]) -> Label | None:
    """What the applied grades of an output say together. None if there is none."""
    labels = {grade.label for grade in grades if grade.is_applied} - {Label.UNSURE}
    if len(labels) > 1:
        return Label.UNSURE
    return next(iter(labels), None)


def graded_result(label: Label, repeats: Sequence[Repeat], hard_checks: Mapping[int, float]) -> CaseResult:
    """How a case ends under a grade. `hard_checks` has the thresholds of those that decide, by position."""
    verdicts = [
        Verdict.ERRORED
        if repeat.generation.error is not None
        else gravest([VERDICT_OF_LABEL[label], verdict_for(repeat.scores, hard_checks)])
        for repeat in repeats
    ]
    return CaseResult.of(verdicts, has_error=False)
