import subprocess
import sys

import pytest

from evaldesk.domain.errors import Conflict, InvalidInput, NotFound
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.cases import copy_range, list_cases
from evaldesk.services.datasets.erasure import delete_cases
from tests.support.building import cases_of, dataset_with, pairs_of

KEYS = ["input", "expected_output"]


def dataset_and_ids(workspace, rows):
    dataset_id = dataset_with(workspace, rows)
    return dataset_id, [case.id for case in cases_of(workspace, dataset_id)]


def test_concurrent_writers_keep_order_and_total_right(workspace):
    dataset_id = dataset_with(workspace, [])
    script = (
        "import pathlib, sys; from evaldesk.services import workspace;"
        "from evaldesk.services.datasets import edits;"
        "w = workspace.Workspace(sys.argv[1]);"
        "[edits.add_case(w, int(sys.argv[2]), {'input': 'q'}) for _ in range(40)]"
    )
    writers = [
        subprocess.Popen([sys.executable, "-P", "-c", script, workspace.database.address, str(dataset_id)])
        for _ in range(4)
    ]
    assert [writer.wait() for writer in writers] == [0] * 4
    dataset, cases = list_cases(workspace, dataset_id)
    assert (dataset.total_cases, [case.case_order for case in cases]) == (160, list(range(160)))


def test_a_case_of_another_dataset_is_not_found(workspace):
    (case,) = cases_of(workspace, dataset_with(workspace, [("a",)], "A"))
    other_id = dataset_with(workspace, [("b",)], "B")
    with pytest.raises(NotFound):
        edits.edit_case(workspace, other_id, case.id, {})
    with pytest.raises(NotFound):
        delete_cases(workspace, other_id, [case.id])


def test_an_undo_is_refused_once_its_field_has_changed_again(workspace):
    dataset_id, (case_id,) = dataset_and_ids(workspace, [("q", "a")])
    mine = edits.edit_case(workspace, dataset_id, case_id, {"input": "mine"})
    edits.edit_case(workspace, dataset_id, case_id, {"input": "theirs"})
    with pytest.raises(Conflict):
        edits.revert(workspace, mine)
    assert pairs_of(workspace, dataset_id) == [("theirs", "a")]


def test_an_edit_from_a_stale_view_is_refused_only_for_a_field_that_has_changed(workspace):
    dataset_id = dataset_with(workspace, [("q", "a")])
    (case,) = cases_of(workspace, dataset_id)
    edits.edit_case(workspace, dataset_id, case.id, {"input": "theirs"})
    with pytest.raises(Conflict):
        edits.edit_case(workspace, dataset_id, case.id, {"input": "late"}, seen=case.content)
    edits.edit_case(workspace, dataset_id, case.id, {"expected_output": "b"}, seen=case.content)
    assert pairs_of(workspace, dataset_id) == [("theirs", "b")]


def test_paste_overwrites_then_adds_and_is_one_undo(workspace):
    dataset_id, ids = dataset_and_ids(workspace, [("1", "a"), ("2", "b")])
    edit = edits.paste(workspace, dataset_id, ids[1:], KEYS, 'x\t"two\nlines"\r\ny\tz\r\n')
    assert pairs_of(workspace, dataset_id) == [("1", "a"), ("x", "two\nlines"), ("y", "z")]
    assert copy_range(workspace, dataset_id, ids[1:], KEYS) == 'x\t"two\nlines"\n'
    edits.revert(workspace, edit)
    assert pairs_of(workspace, dataset_id) == [("1", "a"), ("2", "b")]


@pytest.mark.parametrize(
    ("text", "message"), [("ok\ta\n \tb\n", "Pasted row 2: The question is empty"), ("a\tb\tc\n", "3 columns")]
)
@pytest.mark.database("file")
def test_a_paste_that_breaks_a_rule_changes_nothing(workspace, text, message):
    dataset_id, ids = dataset_and_ids(workspace, [("1", "a")])
    with pytest.raises(InvalidInput, match=message):
        edits.paste(workspace, dataset_id, ids, KEYS, text)
    assert pairs_of(workspace, dataset_id) == [("1", "a")]


@pytest.mark.database("file")
def test_new_rows_that_are_pasted_with_a_header_go_to_the_fields_that_it_names(workspace):
    dataset_id = dataset_with(workspace, [("1", "a")])
    edits.paste(workspace, dataset_id, [], KEYS, "답변\t질문\nc\t3\n")
    assert pairs_of(workspace, dataset_id) == [("1", "a"), ("3", "c")]


def test_replacing_is_literal(workspace):
    dataset_id, ids = dataset_and_ids(workspace, [("a.c and A.C", "abc"), ("a.c", "")])
    edits.replace_text(workspace, dataset_id, ids, KEYS, "a.c", r"\1", match_case=False)
    assert pairs_of(workspace, dataset_id) == [(r"\1 and \1", "abc"), (r"\1", "")]


@pytest.mark.database("file")
def test_a_replacement_that_one_case_refuses_changes_none(workspace):
    rows = [("a.c and A.C", "abc"), ("a.c", "")]
    dataset_id, ids = dataset_and_ids(workspace, rows)
    with pytest.raises(InvalidInput, match="Case 1: The question is empty"):
        edits.replace_text(workspace, dataset_id, ids, KEYS, "a.c", "", match_case=True)
    assert pairs_of(workspace, dataset_id) == rows
