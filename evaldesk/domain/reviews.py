"""A review, in which a person labels a sample of a run blind, and what it can find."""

from enum import StrEnum, auto
from typing import NamedTuple

from evaldesk.domain.grades import Label

# The lowest values of Cohen's kappa that Landis and Koch call "almost perfect" and "substantial".
_CLOSE_KAPPA = 0.8
_FAIR_KAPPA = 0.6


class LabelledCase(NamedTuple):
    case_id: int
    judge_passed: bool
    label: Label
    note: str


class Trust(StrEnum):
    """How far a review shows that a run's verdicts can be trusted."""

    HIGH = auto()
    FAIR = auto()
    LOW = auto()

    @classmethod
    def of_kappa(cls, kappa: float) -> Trust:
        if kappa >= _CLOSE_KAPPA:
            return cls.HIGH
        if kappa >= _FAIR_KAPPA:
            return cls.FAIR
        return cls.LOW


class Disagreement(NamedTuple):
    """A review in which the person disagreed so often that the verdicts cannot be relied on."""

    run_name: str
    agreed: int
    """The cases whose label matched their verdict."""
    labelled: int
