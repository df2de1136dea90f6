import pytest

from evaldesk.domain.comparisons import Change, FlipCause, GateFailure
from evaldesk.domain.reviews import Disagreement
from evaldesk.presentation.comparison_wording import (
    change_badge,
    conclusion_text,
    conclusion_tone,
    evidence_text,
    gate_failure_text,
    warning_texts,
)
from evaldesk.presentation.review_wording import disagreement_text
from evaldesk.presentation.tones import Tone
from tests.domain.examples import F1, comparison_with

DISAGREEMENT = Disagreement("A", agreed=0, labelled=4)


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"conclusion": "better"}, "“B” is better than “A”."),
        (
            {"conclusion": "worse", "measures_only_wording": True},
            "“B” is further from the references' wording than “A”.",
        ),
        (
            {"conclusion": "equivalent", "fallen_scores": [F1]},
            "“B” passes as often as “A”, but scores lower on: Token F1.",
        ),
        ({"conclusion": "worse", "matched": 49}, "Only 49 of 100 cases can be compared. “B” is worse than “A”."),
        ({"conclusion": "worse", "matched": 50}, "“B” is worse than “A”."),
        ({"matched": 0}, "These runs have no cases in common."),
        ({"matched": 0, "changes": {Change.EDITED: 1}}, "Every case in common was edited between the runs."),
        ({"scored_differently": [F1]}, "Cannot tell yet: the runs were not scored alike (Token F1)."),
        (
            {"scored_unevenly": [F1]},
            "Cannot tell yet: these metrics applied in one run and not in the other: Token F1.",
        ),
        ({"decided": 0, "changes": {Change.UNSURE: 2}}, "Cannot tell yet: 2 unsure cases could change the verdict."),
        ({"decided": 0}, "Cannot tell yet: the cases with an error or no result could change the verdict."),
        ({}, "Cannot tell yet: about 620 cases would show a gap this size."),
    ],
)
def test_the_headline_gives_the_conclusion_or_what_keeps_it_open(fields, text):
    assert conclusion_text(comparison_with(**fields)) == text


@pytest.mark.parametrize(
    ("fields", "tone"),
    [
        ({"conclusion": "better"}, Tone.GOOD),
        ({"conclusion": "worse"}, Tone.BAD),
        ({"conclusion": "equivalent"}, Tone.PLAIN),
        ({"conclusion": "better", "measures_only_wording": True}, Tone.PLAIN),
        ({"conclusion": "better", "disagreements": [DISAGREEMENT]}, Tone.PLAIN),
    ],
)
def test_a_winner_has_a_tone_only_where_a_pass_can_be_trusted(fields, tone):
    assert conclusion_tone(comparison_with(**fields)) is tone


def test_the_evidence_gives_the_flips_and_the_gap():
    comparison = comparison_with(changes={Change.REGRESSED: 2, Change.IMPROVED: 3}, pass_to_fail=1, fail_to_pass=3)
    assert evidence_text(comparison.result) == (
        "1 pass → fail, 3 fail → pass. 1 more moved in score alone. On 100 cases that both runs decided, the pass rate "
        "went from 50.0% to 52.0%: +2.0 points (95% interval -8.0 to +12.0; p\u00a0=\u00a00.250)."
    )


def test_a_review_that_speaks_against_both_runs_is_one_warning():
    assert warning_texts(comparison_with(disagreements=[DISAGREEMENT] * 2)) == [disagreement_text(DISAGREEMENT)]


@pytest.mark.parametrize(
    ("conclusion", "warnings"),
    [("better", ["These scores fell by more than chance: Token F1."]), ("equivalent", []), ("worse", [])],
)
def test_fallen_scores_are_a_warning_unless_the_headline_has_the_bad_news(conclusion, warnings):
    assert warning_texts(comparison_with(conclusion, fallen_scores=[F1])) == warnings


@pytest.mark.parametrize(
    ("failure", "text"),
    [
        (GateFailure.WORSE, "“B” is worse than “A”."),
        (GateFailure.LOST_PASSES, "9 cases passed in A and do not in B."),
        (
            GateFailure.MAY_BE_WORSE,
            "B is worse, or may be: it has errors, unsure cases or no result where A did better.",
        ),
        (GateFailure.UNFINISHED, "A run has not finished."),
    ],
)
def test_a_failed_gate_says_why(failure, text):
    assert gate_failure_text(comparison_with("worse", lost_passes=9), failure) == text


def test_the_cause_of_a_flip_takes_the_place_of_the_changes_title():
    assert change_badge(Change.REGRESSED, FlipCause.JUDGE_NOISE) == ("▼ Judge noise", Tone.WARNING)


def test_a_change_with_no_sign_keeps_its_title_beside_the_cause_of_a_flip():
    assert change_badge(Change.EDITED, FlipCause.OTHER_SCORING) == ("Edited · Same output", Tone.WARNING)
