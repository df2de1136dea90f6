from evaldesk.services.datasets import edits
from evaldesk.services.datasets.catalog import get_dataset
from evaldesk.services.datasets.dataset_check import check_dataset, dismiss, list_findings
from evaldesk.services.datasets.erasure import (
    mask_findings,
)
from tests.support.building import (
    cases_of,
    dataset_with,
)

EMAIL = "minji.kim@corp.co.kr"


def found(workspace, dataset_id):
    details = list_findings(workspace, dataset_id)
    return [(detail.finding.kind.value, detail.case_order, detail.other_case_order) for detail in details]


def test_each_kind_of_problem_is_found(workspace):
    rows = [
        ("How long does a refund take to arrive?", "5 days"),
        ("How long does a refund take to arrive?", "5 days"),
        ("How long does a refund take to arrive?", "7 days"),
        ("how long does a refund take to arrive", "5 days"),
        ("Hwo long does a refund take to arrive?", "5 days"),
        ("What is 1234 + 5678 in base ten, please?", "x"),
        ("What is 1234 + 5679 in base ten, please?", "x"),
        ("No reference", " "),
        {"input": "q", "expected_output": "a" * 95_000, "context": [f"from {EMAIL}"]},
        ("Old wording", "a"),
        {"input": "Summarise", "expected_output": "x", "context": ["one passage"]},
        {"input": "Summarise", "expected_output": "y", "context": ["another"]},
    ]
    dataset_id = dataset_with(workspace, rows, allow_empty_reference=False)
    reworded = cases_of(workspace, dataset_id)[9].id
    edits.edit_case(workspace, dataset_id, reworded, {"input": "New wording"})
    report = check_dataset(workspace, dataset_id)
    assert found(workspace, dataset_id) == [
        ("email", 8, None),
        ("conflicting_references", 2, 0),
        ("duplicate", 1, 0),
        ("near_duplicate", 3, 0),
        ("near_duplicate", 4, 0),
        ("empty_reference", 7, None),
        ("stale_reference", 9, None),
        ("near_limit", 8, None),
    ]
    assert (report.total, report.total_cases, report.empty_references, report.longest_reference) == (12, 12, 1, 95_000)
    edits.edit_case(workspace, dataset_id, reworded, {"expected_output": "b"})
    assert get_dataset(workspace, dataset_id).open_findings == 7


def test_a_dismissal_lasts_until_the_flagged_text_changes(workspace):
    dataset_id = dataset_with(workspace, [(f"Write to {EMAIL}",)])
    check_dataset(workspace, dataset_id)
    (detail,) = list_findings(workspace, dataset_id)
    assert detail.excerpt == EMAIL
    dismiss(workspace, dataset_id, [detail.finding])
    edits.edit_case(workspace, dataset_id, detail.finding.case_id, {"input": f"Please write to {EMAIL}"})
    assert check_dataset(workspace, dataset_id).counts == {}
    assert not mask_findings(workspace, dataset_id, None).case_ids
    edits.edit_case(workspace, dataset_id, detail.finding.case_id, {"input": "Write to other@corp.co.kr"})
    assert found(workspace, dataset_id) == [("email", 0, None)]


def test_a_conflict_stays_until_it_is_mended(workspace):
    dataset_id = dataset_with(workspace, [("How long?", "3 days"), ("How long?", "5 days")])
    check_dataset(workspace, dataset_id)
    for reference, kind in (("7 days", "conflicting_references"), ("3 days", "duplicate")):
        edits.edit_case(workspace, dataset_id, cases_of(workspace, dataset_id)[1].id, {"expected_output": reference})
        assert found(workspace, dataset_id) == [(kind, 1, 0)]
