"""Blind A/B: a person picks the better of two outputs without knowing which run gave which."""

from collections import Counter
from hashlib import blake2b
from itertools import batched
from typing import NamedTuple

from evaldesk.analysis.preferences import preference_conclusion
from evaldesk.analysis.statistics import SIGNIFICANCE
from evaldesk.domain.pairwise import BlindResult, PairwiseCounts, Preference
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.runs import Run
from evaldesk.services.results.comparisons import matched_cases
from evaldesk.services.results.reviews import shuffled
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import blind_picks, side_by_side
from evaldesk.store import jobs as job_store
from evaldesk.store import pairwise as pairwise_store
from evaldesk.store.database import Connection

_MOST_PAIRS = 2000
_PAIRS_AT_ONCE = 500
_OTHER_SIDE = {Preference.A: Preference.B, Preference.B: Preference.A}


class BlindPair(NamedTuple):
    case_in_a: int
    case_in_b: int
    left: Preference
    """The run whose output is shown on the left."""

    @property
    def right(self) -> Preference:
        return _OTHER_SIDE[self.left]


class BlindReview(NamedTuple):
    """Two runs, of which A is the older, with the pairs in the random order in which they are offered."""

    a: Run
    b: Run
    pairs: list[BlindPair]
    picks: dict[int, Preference]
    """The user's so far, by the case's id in B."""


def blind_review(workspace: Workspace, run_id: int, other_id: int, progress: Progress = ignore_progress) -> BlindReview:
    """The cases in which two runs gave different outputs. With repeats, those are the first."""
    a_id, b_id = sorted((run_id, other_id))
    pairs: list[BlindPair] = []
    with workspace.database.reading() as connection:
        a = existing_run(connection, a_id)
        b = existing_run(connection, b_id)
        id_in_a = {in_b: in_a for in_a, in_b in matched_cases(connection, a_id, b_id)}
        for ids_in_b in batched(shuffled(list(id_in_a)), _PAIRS_AT_ONCE):
            in_a = side_by_side.first_outputs(connection, a_id, [id_in_a[case_id] for case_id in ids_in_b])
            in_b = side_by_side.first_outputs(connection, b_id, ids_in_b)
            for case_id in ids_in_b:
                outputs = [
                    each.output for each in (in_a.get(id_in_a[case_id]), in_b.get(case_id)) if each and not each.error
                ]
                if len(set(outputs)) == 2:
                    pairs.append(BlindPair(id_in_a[case_id], case_id, _left_side(b, case_id)))
            if len(pairs) >= _MOST_PAIRS:
                break
        return BlindReview(a, b, pairs, blind_picks.own(connection, a_id, b_id, workspace.user))


def _left_side(b: Run, case_id: int) -> Preference:
    return Preference.A if blake2b(f"{b.uuid} {case_id}".encode()).digest()[0] % 2 else Preference.B


def pick_blind(workspace: Workspace, review: BlindReview, pair: BlindPair, pick: Preference | None) -> None:
    """Store the user's pick, or with None take it back."""
    with workspace.database.writing() as connection:
        existing_run(connection, review.a.id)
        existing_run(connection, review.b.id)
        blind_picks.put(connection, review.a.id, review.b.id, workspace.user, pair.case_in_b, pick)


def blind_result(workspace: Workspace, review: BlindReview) -> BlindResult:
    """What the user's picks show, and how the newest pairwise judging of the two runs agrees with them."""
    with workspace.database.reading() as connection:
        picks = blind_picks.own(connection, review.a.id, review.b.id, workspace.user)
        of_judge = _judges_picks(connection, review, [pair for pair in review.pairs if pair.case_in_b in picks])
    counts = PairwiseCounts(Counter(picks.values()), longer_wins=0, shorter_wins=0)
    return BlindResult(
        a_name=review.a.name,
        b_name=review.b.name,
        counts=counts,
        conclusion=preference_conclusion(counts, SIGNIFICANCE),
        judged=len(of_judge),
        judge_agreed=sum(pick is picks[case_id] for case_id, pick in of_judge.items()),
        judge_opposed=sum(pick is _OTHER_SIDE.get(picks[case_id]) for case_id, pick in of_judge.items()),
    )


def _judges_picks(connection: Connection, review: BlindReview, pairs: list[BlindPair]) -> dict[int, Preference]:
    """By the case's id in the review's run B. A flip is a tie."""
    judgings = pairwise_store.made_by(connection, job_store.every(connection))
    judging = next((each for each in judgings if {each.a_id, each.b_id} == {review.a.id, review.b.id}), None)
    if judging is None:
        return {}
    is_reversed = judging.b_id == review.a.id
    ours = {pair.case_in_a if is_reversed else pair.case_in_b: pair.case_in_b for pair in pairs}
    picks = {}
    for case_id, judged in pairwise_store.by_ids(connection, judging.job.id, list(ours)).items():
        if judged.preference in _OTHER_SIDE:
            picks[ours[case_id]] = _OTHER_SIDE[judged.preference] if is_reversed else judged.preference
        elif judged.preference is not Preference.ERROR:
            picks[ours[case_id]] = Preference.TIE
    return picks
