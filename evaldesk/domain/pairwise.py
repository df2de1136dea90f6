"""Pairwise judging: which of two runs' outputs a judge prefers, case by case."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from evaldesk.domain.comparisons import Conclusion
from evaldesk.domain.jobs import Job


class Preference(StrEnum):
    """How a pair of outputs ended. The judge itself only ever says one of the first three."""

    B = "b"
    A = "a"
    TIE = "tie"
    FLIP = "flip"
    """The judge's answer changed with the order of the outputs. It counts as a tie."""
    IDENTICAL = "identical"
    """The outputs are the same, so the judge was not asked. It counts as a tie."""
    ERROR = "error"


class Vote(NamedTuple):
    """What the judge said of a pair in one order."""

    pick: Preference | None
    reason: str


_NO_VOTE = Vote(None, "")


class JudgedPair(NamedTuple):
    """One case, after the judge has seen its two outputs in both orders."""

    case_in_a: int
    case_in_b: int
    preference: Preference
    a_first: Vote = _NO_VOTE
    """If the pair ended in an error, this has the cause as its reason."""
    b_first: Vote = _NO_VOTE
    longer_won: bool | None = None
    """None if neither won, or if they are equally long."""


def preference_from(a_first: Vote, b_first: Vote) -> Preference:
    return a_first.pick if a_first.pick and a_first.pick is b_first.pick else Preference.FLIP


@dataclass(frozen=True)
class PairwiseJudging:
    """The job that compares run B's outputs with run A's."""

    job: Job
    a_id: int
    b_id: int


@dataclass(frozen=True)
class PairwiseCounts:
    """How the pairs of one job have ended so far."""

    by_preference: Mapping[Preference, int]
    longer_wins: int
    shorter_wins: int

    def count(self, *preferences: Preference) -> int:
        return sum(self.by_preference.get(preference, 0) for preference in preferences)

    @property
    def ties(self) -> int:
        return self.count(Preference.TIE, Preference.FLIP, Preference.IDENTICAL)

    @property
    def judged(self) -> int:
        """The pairs on which the judge gave both votes."""
        return self.count(Preference.A, Preference.B, Preference.TIE, Preference.FLIP)

    @property
    def flip_rate(self) -> float | None:
        return self.count(Preference.FLIP) / self.judged if self.judged else None

    @property
    def longer_win_rate(self) -> float | None:
        wins = self.longer_wins + self.shorter_wins
        return self.longer_wins / wins if wins else None


@dataclass(frozen=True)
class PairwiseResult:
    """What a job of pairwise judging has found."""

    judging: PairwiseJudging
    a_name: str
    b_name: str
    judge: str
    criteria: str | None
    counts: PairwiseCounts
    conclusion: Conclusion
    """About B."""
    p_value: float


@dataclass(frozen=True)
class BlindResult:
    """What a person's blind picks between two runs show."""

    a_name: str
    b_name: str
    counts: PairwiseCounts
    conclusion: Conclusion
    """About B."""
    judged: int
    """The person's pairs that a judge has seen too."""
    judge_agreed: int
    judge_opposed: int
    """It picked the other output, and not just a tie."""
