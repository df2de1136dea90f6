import pytest

from evaldesk.domain.spec.eval_spec import parse_spec
from evaldesk.metrics.comparability import (
    MIXED_VERSION,
    is_imported,
    measures_only_wording,
    outdated_metrics,
    roles_used,
    scoring_differences,
    scoring_key,
)

JUDGE = {"base_url": "http://127.0.0.1:1", "model": "m"}
CONTAINS = {"kind": "contains", "threshold": 1.0}
TOXICITY = {"kind": "toxicity"}


def stored(*metrics, **keys):
    return parse_spec({"name": "n", "dataset": "d", "metrics": list(metrics), **keys}, is_stored=True)


@pytest.mark.parametrize(
    ("a", "b", "differences"),
    [
        (stored(CONTAINS), stored(CONTAINS | {"name": "Other name"}), []),
        (stored(CONTAINS), stored(CONTAINS, {"kind": "chrf", "informational": True}), []),
        (stored(CONTAINS), stored(CONTAINS | {"threshold": 0.5}), ["contains"]),
        (stored(CONTAINS), stored(CONTAINS | {"ignore_case": False}), ["contains"]),
        (stored(CONTAINS), stored(CONTAINS, TOXICITY, judge=JUDGE), ["toxicity"]),
        (stored(TOXICITY, judge=JUDGE), stored(TOXICITY, judge=JUDGE | {"retries": 9}), []),
        (stored(TOXICITY, judge=JUDGE), stored(TOXICITY, judge=JUDGE | {"model": "other"}), ["judge"]),
        (stored({"kind": "answer_match"}), stored({"kind": "answer_match"}, judge=JUDGE), ["judge"]),
        (stored({"kind": "deepeval", "name": "Bias"}), stored({"kind": "deepeval", "name": "RAG"}), ["Bias", "RAG"]),
    ],
)
def test_only_what_can_change_a_verdict_is_a_difference(a, b, differences):
    assert scoring_differences(a, b) == differences
    assert (scoring_key(a) == scoring_key(b)) is (not differences)


def test_a_run_that_was_scored_two_ways_differs_even_from_itself():
    mixed = stored(CONTAINS | {"version": MIXED_VERSION})
    assert scoring_differences(mixed, mixed) == ["contains"]


def test_a_first_version_is_outdated_and_an_imported_metric_is_not():
    assert outdated_metrics(stored(CONTAINS, {"kind": "deepeval"})) == ["contains"]


def test_a_run_is_imported_if_a_metric_is():
    assert (is_imported(stored({"kind": "deepeval"})), is_imported(stored(CONTAINS))) == (True, False)


def test_rules_use_the_judge_only_if_they_can_appeal_to_it():
    assert roles_used(stored(CONTAINS, judge=JUDGE)) == set()
    assert roles_used(stored({"kind": "answer_match"}, judge=JUDGE)) == {"judge"}


def test_a_pass_is_about_wording_only_if_every_deciding_metric_is():
    assert measures_only_wording(stored({"kind": "chrf"}))
    assert not measures_only_wording(stored({"kind": "chrf"}, CONTAINS))
