"""How several runs rank, and what to do about it."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from evaldesk.domain.comparisons import Conclusion
from evaldesk.domain.intervals import Estimate, Interval
from evaldesk.domain.pairwise import PairwiseResult
from evaldesk.domain.reviews import Disagreement
from evaldesk.domain.runs import Run
from evaldesk.domain.titled_names import TitledName


class AdviceCause(StrEnum):
    """What a ranking's first sentence rests on, or what keeps it from naming a variant."""

    BEST = auto()
    """One variant passes more than each other one."""
    CHEAPER = auto()
    """A variant is about as good as the best, and costs less."""
    EQUIVALENT = auto()

    TOO_FEW_CASES = auto()
    UNSURE_CASES = auto()
    MISSING_VERDICTS = auto()
    NO_COMMON_CASES = auto()
    SCORED_DIFFERENTLY = auto()
    SCORED_UNEVENLY = auto()
    NOTHING_SCORED = auto()
    NEARLY_NOTHING_PASSED = auto()
    ONE_VARIANT = auto()
    UNFINISHED = auto()


class Advice(NamedTuple):
    """What a ranking shows. Variants are known by their position among the ranked runs."""

    cause: AdviceCause
    variants: tuple[int, ...] = ()
    """The one to ship, or those that cannot be told apart."""
    rival: int | None = None
    """What the one to ship is measured against."""
    gap: float = 0.0
    """The lead of the best, or the most by which a variant that is as good may fall short."""
    cost_share: float = 1.0
    """The cost of the one to ship, as a share of its rival's."""
    cases: int = 0
    """The further cases that would settle it, or the unsure or errored ones that keep it open."""


class Standing(NamedTuple):
    """One variant's place in a ranking."""

    position: int
    """Among the ranked runs."""
    rank: int | None
    """Variants that cannot be told apart share one. None if nothing of it was scored."""
    cases: int
    pass_rate: float
    highest_pass_rate: float
    """If every unsure output turned out right."""
    interval: Interval
    gap: Estimate | None
    """Its pass rate minus the leader's, on the cases that both ran. None for the leader."""


class Expense(NamedTuple):
    """What one output of a variant takes. Each is None if it is not known."""

    cost: float | None
    latency_ms: float | None
    """The median."""


@dataclass(frozen=True)
class Leaderboard:
    """Ranked runs, with all that bears on how to read the ranking."""

    runs: list[Run]
    standings: list[Standing]
    """The best first."""
    expenses: list[Expense]
    """In the order of `runs`."""
    advice: Advice
    cases: int
    """That all the runs have, unedited. The ranking is of these."""
    unfair_metrics: list[TitledName]
    """The metrics and model roles that did not treat the runs alike."""
    measures_only_wording: bool
    disagreements: list[Disagreement]
    pairwise: list[PairwiseResult]

    @property
    def cases_left_out(self) -> int:
        return max(run.total for run in self.runs) - self.cases

    @property
    def has_ranks(self) -> bool:
        """Whether the ranks say anything. If the runs were not scored alike, they all share the first."""
        return not self.unfair_metrics and any(standing.rank for standing in self.standings)

    @property
    def goes_by_preferences(self) -> bool:
        """Whether the first sentence is about pairwise judging, since that says more than the pass rates do."""
        cause = self.advice.cause
        if not self.pairwise or cause in (AdviceCause.BEST, AdviceCause.UNFINISHED):
            return False
        winners = [result for result in self.pairwise if result.conclusion is Conclusion.BETTER]
        losers = {result.judging.b_id for result in self.pairwise if result.conclusion is Conclusion.WORSE}
        has_a_candidate_lost = any(self.runs[position].id in losers for position in self.advice.variants)
        return cause is AdviceCause.NOTHING_SCORED or bool(winners) or has_a_candidate_lost

    @property
    def variant_to_ship(self) -> int | None:
        """Its position among the runs, if the pass rates give one and may be taken at their word."""
        is_named = self.advice.cause in (AdviceCause.BEST, AdviceCause.CHEAPER)
        if not is_named or self.measures_only_wording or self.disagreements or self.goes_by_preferences:
            return None
        return self.advice.variants[0]
