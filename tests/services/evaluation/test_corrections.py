"""Re-scoring a run after its cases have been edited."""

import pytest

from evaldesk.services.datasets import edits, erasure
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import rescore_run
from tests.support.building import cases_of, dataset_with, evaluate, results_of, spec_with, verdicts_of


@pytest.fixture
def dataset_id(workspace):
    return dataset_with(workspace, [("q0", "typo", "q0"), ("q1", "typo", "q1"), ("q2", "q2", "q2")])


def edit(workspace, dataset_id, position, **changes):
    edits.edit_case(workspace, dataset_id, cases_of(workspace, dataset_id)[position].id, changes)


def rescore(workspace, run):
    told = []
    return rescore_run(workspace, run.id, spec_with("again"), Observer(told=told.append)), told


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_corrected_reference_is_used_and_counted(workspace, dataset_id, server, repeats):
    run = evaluate(workspace, dataset_id, connection={"url": server.url}, repeats=repeats).run
    edit(workspace, dataset_id, 0, expected_output="q0")
    again, told = rescore(workspace, run)
    assert verdicts_of(workspace, again) == ["passed", "failed", "passed"]
    assert told == ["1 corrected reference is used."]


def test_the_first_run_keeps_the_reference_that_it_saw(workspace, dataset_id):
    run = evaluate(workspace, dataset_id).run
    edit(workspace, dataset_id, 0, expected_output="q0")
    rescore(workspace, run)
    assert results_of(workspace, run.id)[0].content.expected_output == "typo"


def test_an_output_is_not_graded_against_a_question_that_it_never_answered(workspace, dataset_id):
    run = evaluate(workspace, dataset_id).run
    edit(workspace, dataset_id, 2, input="another question", expected_output="another answer")
    again, told = rescore(workspace, run)
    assert results_of(workspace, again)[2].content[:2] == ("q2", "q2")
    assert told == ["1 case now asks something else, so it is scored as it was."]


def test_a_context_that_the_app_was_sent_stays_as_it_was_sent(workspace, dataset_id, server):
    run = evaluate(workspace, dataset_id, connection={"url": server.url}).run
    edit(workspace, dataset_id, 0, context=["a new passage"])
    assert results_of(workspace, rescore(workspace, run)[0])[0].content.context == ()


def test_a_new_tag_is_no_corrected_reference(workspace, dataset_id):
    run = evaluate(workspace, dataset_id).run
    edit(workspace, dataset_id, 0, tags=["refunds"])
    again, told = rescore(workspace, run)
    assert results_of(workspace, again)[0].content.tags == ("refunds",)
    assert told == []


def test_a_deleted_case_is_scored_as_the_run_saw_it(workspace, dataset_id):
    run = evaluate(workspace, dataset_id).run
    erasure.delete_cases(workspace, dataset_id, [cases_of(workspace, dataset_id)[2].id], False)
    assert verdicts_of(workspace, rescore(workspace, run)[0]) == ["failed", "failed", "passed"]
