"""Labelling a random sample of a run blind, to learn how far its verdicts can be trusted."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from hashlib import blake2b
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from evaldesk.analysis.calibration import Agreement, Estimate, corrected_pass_rate
from evaldesk.analysis.pairing import identity_of
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter, Run, RunCase
from evaldesk.domain.text.normalization import storable
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import labels as label_store
from evaldesk.store import results as result_store

_MOST_SAMPLED = 2000
_CLOSE_KAPPA, _FAIR_KAPPA = 0.8, 0.6


class Label(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNSURE = "unsure"


class Labelled(NamedTuple):
    case_id: int
    judge_passed: bool
    label: Label
    note: str


@dataclass(frozen=True)
class Review:
    run: Run
    sample: list[int]
    """Passed and failed cases, in the random order in which they are offered."""
    labelled: list[Labelled]
    """The sample up to its first gap. A label beyond that was not drawn at random for this run."""

    def cell(self, label: Label, judge_passed: bool) -> list[int]:
        return [entry.case_id for entry in self.labelled if (entry.label, entry.judge_passed) == (label, judge_passed)]

    @property
    def agreement(self) -> Agreement:
        return Agreement(
            *(len(self.cell(label, passed)) for label in (Label.PASS, Label.FAIL) for passed in (True, False))
        )

    @property
    def trust(self) -> tuple[str, str]:
        """Whether the judge can be trusted, and the tone to say it in."""
        kappa = self.agreement.kappa
        if not self.corrected or not kappa:
            return "", ""
        if kappa.value >= _CLOSE_KAPPA:
            return tr("The judge agrees with you closely."), "good"
        if kappa.value >= _FAIR_KAPPA:
            return tr("The judge mostly agrees with you."), ""
        return tr("The judge often disagrees with you: do not rely on its verdicts."), "bad"

    @property
    def doubt(self) -> str:
        """For wherever the run's figures are shown."""
        if self.trust[1] != "bad":
            return ""
        return tr(
            "Do not rely on these verdicts: when “{run}” was reviewed, this way of scoring agreed with a person "
            "on only {share:.0%} of {count:,} cases.",
            run=self.run.name,
            share=self.agreement.accuracy,
            count=self.agreement.labels,
        )

    @property
    def corrected(self) -> Estimate | None:
        """Of all the run's cases, like the raw pass rate. Its interval allows for every unsure case.

        None while there are too few labels.
        """
        agreement, decided = self.agreement, self.run.decided
        if not agreement.is_enough and not 0 < agreement.labels == decided:
            return None
        other_passes = self.run.passed - agreement.both_pass - agreement.let_through
        value, (low, high) = corrected_pass_rate(agreement, decided - agreement.labels, other_passes)
        share = decided / self.run.total
        return Estimate(value * share, (low * share, high * share + self.run.unsure / self.run.total))


def review_of(workspace: Workspace, run_id: int) -> Review:
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        decided = [
            result_store.matching_ids(connection, run_id, ResultFilter(verdict=verdict))
            for verdict in (Verdict.PASSED, Verdict.FAILED)
        ]
    return with_known_labels(workspace, Review(run, _shuffled(np.concatenate(decided).astype(np.uint64)), []))


def with_known_labels(workspace: Workspace, review: Review) -> Review:
    """With the labels that already exist for the next cases of the sample."""
    run, labelled = review.run, list(review.labelled)
    with workspace.database.reading() as connection:
        known = label_store.of_dataset(connection, run.dataset_id, workspace.user)
        has_any = {case_id for case_id, _ in known}
        upcoming = takewhile(has_any.__contains__, review.sample[len(labelled) :])
        for case in result_store.by_ids(connection, run.id, upcoming, repeats=run.repeats):
            if not (found := known.get((case.case_id, _digest(case)))):
                break
            labelled.append(Labelled(case.case_id, case.verdict is Verdict.PASSED, Label(found[0]), found[1]))
    return Review(run, review.sample, labelled)


def set_label(workspace: Workspace, run: Run, case: RunCase, label: Label, note: str) -> None:
    """`case` is loaded in full. No score changes."""
    with workspace.database.writing() as connection:
        label_store.put(connection, run.dataset_id, workspace.user, case.case_id, _digest(case), label, storable(note))


def _digest(case: RunCase) -> str:
    outputs: list[tuple[str | None, Mapping[str, object] | None]] = [
        (r.generation.output, r.generation.fields) for r in case.repeats
    ]
    return blake2b(json.dumps([identity_of(case.content), outputs]).encode(), digest_size=16).hexdigest()


def _shuffled(case_ids: np.ndarray[tuple[int], np.dtype[np.uint64]]) -> list[int]:
    """By a hash of the id (SplitMix64), so that every run of a dataset offers the same cases, and labels carry over."""
    keys = case_ids + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return list(map(int, case_ids[np.argsort(keys)[:_MOST_SAMPLED]]))
