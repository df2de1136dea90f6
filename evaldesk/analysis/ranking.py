"""Ranks several runs on the same cases. A run ranks below another only if that one is ahead by more than chance."""

from collections.abc import Collection, Sequence

from evaldesk.analysis.pass_gap import gap_interval
from evaldesk.analysis.result_matrix import ResultMatrix
from evaldesk.analysis.score_gaps import Values, shift_p_value
from evaldesk.analysis.statistics import SIGNIFICANCE, range_interval
from evaldesk.domain.intervals import Estimate
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.rankings import Standing


def level_for_pairs(level: float, run_count: int) -> float:
    """The level of each test. It allows for every pair, since the same cases also choose the leader."""
    return level / max(1, run_count * (run_count - 1) // 2)


def is_ahead(leads: Values, level: float) -> bool:
    """Whether these leads, one for each case, are more than chance. Both the test and the interval must say so."""
    return len(leads) > 0 and gap_interval(leads, level).low > 0 and shift_p_value(leads) < level


def rank(matrix: ResultMatrix, level: float = SIGNIFICANCE, dropped: Collection[int] = ()) -> list[Standing]:
    """The standings, best first. The `dropped` runs have already lost a test of their own."""
    lines = range(matrix.run_count)
    scored = [line for line in lines if matrix.has(line, Verdict.PASSED, Verdict.FAILED, Verdict.UNSURE).any()]
    unranked = [_standing(matrix, line, None, None) for line in lines if line not in scored]
    if not scored:
        return unranked
    leader = _leader(matrix, [line for line in scored if line not in dropped] or scored)
    behind = {line: _distance(matrix, leader, line) for line in scored}
    waiting = sorted(scored, key=lambda line: (line != leader, behind[line]))
    level = level_for_pairs(level, matrix.run_count)

    def is_below(line: int, head: int) -> bool:
        has_lost_early = head == leader and line in dropped and behind[line] > 0
        return has_lost_early or is_ahead(matrix.least_leads(head, line), level)

    standings: list[Standing] = []
    while waiting:
        head, *rest = waiting
        waiting = [line for line in rest if is_below(line, head)]
        shared_rank = len(standings) + 1
        standings += [_standing(matrix, line, shared_rank, leader) for line in (head, *rest) if line not in waiting]
    return standings + unranked


def _leader(matrix: ResultMatrix, lines: Sequence[int]) -> int:
    """The run that passes most on the cases that all of these have run."""
    is_common = matrix.ran(lines[0])
    for line in lines:
        is_common &= matrix.ran(line)
    return max(lines, key=lambda line: matrix.lowest[line][is_common].sum())


def _distance(matrix: ResultMatrix, leader: int, line: int) -> float:
    """How far a run's pass rate is below the leader's, on the cases that both have run."""
    leads = matrix.leads(leader, line)
    return float(leads.mean()) if len(leads) else 0.0


def _standing(matrix: ResultMatrix, line: int, rank: int | None, leader: int | None) -> Standing:
    ran = matrix.ran(line)
    cases = int(ran.sum())
    passes = float(matrix.lowest[line][ran].sum())
    unsure = float(matrix.unsure[line][ran].sum())
    pass_rate = passes / max(cases, 1)
    highest = (passes + unsure) / max(cases, 1)
    gap = None
    if leader not in (None, line) and len(leads := matrix.leads(line, leader)):
        gap = Estimate(float(leads.mean()), gap_interval(leads, SIGNIFICANCE))
    return Standing(line, rank, cases, pass_rate, highest, range_interval(pass_rate, highest, cases), gap)
