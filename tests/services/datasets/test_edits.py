import random
import subprocess
import sys

import pytest

from evaldesk.domain.datasets import CaseFilter, Scope
from evaldesk.domain.errors import Conflict, Forbidden, InvalidInput, NotFound
from evaldesk.services.datasets import catalog, edits
from evaldesk.services.datasets.cases import case_history, case_ids, copy_range, get_case, list_cases, runs_keeping
from evaldesk.services.datasets.catalog import DatasetDetails
from evaldesk.services.datasets.erasure import delete_cases
from evaldesk.services.results.runs import delete_run
from tests.support.building import as_user, cases_of, dataset_with, evaluate, pairs_of, results_of


def revision_count(workspace):
    with workspace.database.reading() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM revisions").scalar()


@pytest.mark.parametrize("seed", range(4))
def test_random_adds_edits_deletes_and_undos_keep_the_rules(workspace, seed):
    chance = random.Random(seed)
    dataset_id = dataset_with(workspace, [])
    texts = ["q", " 질문\u3000", "", " \n", "x" * 50_000, "x" * 50_001, "y" * 100_001]
    model = {}  # id → [order, question, reference]
    done, undone = [], []  # (edit, id, the values that reverting brings back or None)

    def next_order():
        return max((order for order, _, _ in model.values()), default=-1) + 1

    for _ in range(150):
        action = chance.choice(["add", "add", "edit", "edit", "delete", "undo", "undo", "redo"])
        fields = {key: chance.choice(texts) for key in ("input", "expected_output") if chance.random() < 0.7}
        case_id = chance.choice(list(model)) if model and action != "add" else None
        if action in ("undo", "redo"):
            source, target = (done, undone) if action == "undo" else (undone, done)
            if source:
                edit, case_id, values = source.pop()
                inverse = edits.revert(workspace, edit)
                if case_id in model or (values and values[0] == "absent"):
                    target.append(
                        (
                            inverse,
                            case_id,
                            ["present" if values else "absent", *model[case_id][1:]] if case_id in model else None,
                        )
                    )
                    if values is None:
                        del model[case_id]
                    else:
                        model[case_id] = [model[case_id][0] if case_id in model else next_order(), *values[1:]]
        elif action == "delete" and case_id:
            delete_cases(workspace, dataset_id, [case_id])
            del model[case_id]
        else:
            order, question, reference = model.get(case_id, [next_order(), "", ""])
            wanted = [order, fields.get("input", question).strip(), fields.get("expected_output", reference)]
            try:
                edit = (
                    edits.edit_case(workspace, dataset_id, case_id, fields)
                    if case_id
                    else edits.add_case(workspace, dataset_id, fields)
                )
            except InvalidInput:
                assert not 0 < len(wanted[1]) <= 50_000 or len(wanted[2]) > 100_000
            else:
                assert 0 < len(wanted[1]) <= 50_000 and len(wanted[2]) <= 100_000
                assert bool(edit.case_ids) == (wanted != model.get(case_id))
                if edit.case_ids:
                    done.append((edit, edit.case_ids[0], ["present", question, reference] if case_id else None))
                    undone.clear()
                    model[edit.case_ids[0]] = wanted
        dataset, cases = list_cases(workspace, dataset_id)
        assert dataset.total_cases == len(cases)
        assert [(case.id, [case.case_order, *case.content[:2]]) for case in cases] == sorted(
            model.items(), key=lambda item: item[1][0]
        )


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


def test_a_case_of_another_dataset_or_of_a_trashed_one_is_not_found(workspace):
    first, second = dataset_with(workspace, [("a",)], "A"), dataset_with(workspace, [("b",)], "B")
    (case,) = cases_of(workspace, first)
    for attempt in (
        lambda: edits.edit_case(workspace, second, case.id, {}),
        lambda: delete_cases(workspace, second, [case.id]),
    ):
        with pytest.raises(NotFound):
            attempt()
    catalog.trash_dataset(workspace, first)
    with pytest.raises(NotFound):
        get_case(workspace, first, case.id)
    catalog.create_dataset(workspace, DatasetDetails("A"))
    assert catalog.restore_dataset(workspace, first).name == "A (2)"
    assert cases_of(workspace, first) == [case]


@pytest.mark.database("file")
def test_only_the_creator_changes_a_dataset_but_others_read_evaluate_copy_and_can_take_it(workspace):
    dataset_id = dataset_with(workspace, [("q", "a", "a")], scope=Scope.PERSONAL)
    (case,) = cases_of(workspace, dataset_id)
    with as_user(workspace) as other:
        for attempt in (
            lambda: edits.add_case(other, dataset_id, {"input": "q"}),
            lambda: edits.edit_case(other, dataset_id, case.id, {"input": "r"}),
            lambda: delete_cases(other, dataset_id, [case.id]),
            lambda: catalog.update_dataset(other, dataset_id, DatasetDetails("Mine")),
            lambda: catalog.trash_dataset(other, dataset_id),
        ):
            with pytest.raises(Forbidden):
                attempt()
        assert evaluate(other, dataset_id).run.passed == 1
        copy = catalog.duplicate_dataset(other, dataset_id)
        assert (copy.name, copy.creator, pairs_of(other, copy.id)) == ("Set", "someone-else", [("q", "a")])
        assert catalog.take_ownership(other, dataset_id).name == "Set (2)"
        assert edits.add_case(other, dataset_id, {"input": "q"}).case_ids


def test_a_name_is_unique_per_creator(workspace):
    dataset_with(workspace, [], "FAQ")
    with pytest.raises(Conflict, match="already have"):
        catalog.create_dataset(workspace, DatasetDetails(" FAQ "))
    assert len(catalog.list_datasets(workspace)) == 1


def test_a_run_keeps_its_revision_and_deleting_removes_the_rest(workspace):
    dataset_id = dataset_with(workspace, [("first", "a", "a")])
    (case,) = cases_of(workspace, dataset_id)
    run = evaluate(workspace, dataset_id, name="baseline").run
    edits.edit_case(workspace, dataset_id, case.id, {"input": "second"})
    history = case_history(workspace, dataset_id, case.id)
    assert [(entry.content.input, entry.run_names) for entry in history] == [("second", []), ("first", ["baseline"])]
    assert results_of(workspace, run.id)[0].edited_since
    assert runs_keeping(workspace, dataset_id, [case.id]) == ["baseline"]
    delete_cases(workspace, dataset_id, [case.id])
    assert (results_of(workspace, run.id)[0].content.input, revision_count(workspace)) == ("first", 1)
    delete_run(workspace, run.id)
    assert revision_count(workspace) == 0


def test_an_edit_or_undo_from_a_stale_view_is_refused(workspace):
    dataset_id = dataset_with(workspace, [("q", "a")])
    (case,) = cases_of(workspace, dataset_id)
    mine = edits.edit_case(workspace, dataset_id, case.id, {"input": "mine"})
    edits.edit_case(workspace, dataset_id, case.id, {"input": "theirs"})
    with pytest.raises(Conflict):
        edits.revert(workspace, mine)
    with pytest.raises(Conflict):
        edits.edit_case(workspace, dataset_id, case.id, {"input": "late"}, seen=case.content)
    edits.edit_case(workspace, dataset_id, case.id, {"expected_output": "b"}, seen=case.content)
    assert pairs_of(workspace, dataset_id) == [("theirs", "b")]


def test_paste_overwrites_then_adds_and_is_one_undo(workspace):
    dataset_id = dataset_with(workspace, [("1", "a"), ("2", "b")])
    ids, keys = [case.id for case in cases_of(workspace, dataset_id)], ["input", "expected_output"]
    edit = edits.paste(workspace, dataset_id, ids[1:], keys, 'x\t"two\nlines"\r\ny\tz\r\n')
    assert pairs_of(workspace, dataset_id) == [("1", "a"), ("x", "two\nlines"), ("y", "z")]
    assert copy_range(workspace, dataset_id, ids[1:], keys) == 'x\t"two\nlines"\n'
    edits.revert(workspace, edit)
    for text, message in (("ok\ta\n \tb\n", "Pasted row 2: The question is empty"), ("a\tb\tc\n", "3 columns")):
        with pytest.raises(InvalidInput, match=message):
            edits.paste(workspace, dataset_id, ids[1:], keys, text)
    edits.paste(workspace, dataset_id, [], keys, "답변\t질문\nc\t3\n")
    assert pairs_of(workspace, dataset_id) == [("1", "a"), ("2", "b"), ("3", "c")]


def test_replace_is_literal_and_all_or_nothing(workspace):
    dataset_id = dataset_with(workspace, [("a.c and A.C", "abc"), ("a.c", "")])
    ids, keys = [case.id for case in cases_of(workspace, dataset_id)], ["input", "expected_output"]
    with pytest.raises(InvalidInput, match="Case 1: The question is empty"):
        edits.replace_text(workspace, dataset_id, ids, keys, "a.c", "", True)
    edits.replace_text(workspace, dataset_id, ids, keys, "a.c", r"\1", False)
    assert pairs_of(workspace, dataset_id) == [(r"\1 and \1", "abc"), (r"\1", "")]


def test_search_filter_and_sort(workspace):
    rows = [
        {"input": "b 100%", "tags": ["ko"], "custom.Level": "10"},
        {"input": "A_é", "tags": ["KO", "korean"], "custom.Level": "9"},
        {"input": "c \u1112\u1161\u11ab", "context": ['say "hi"']},
    ]
    dataset_id = dataset_with(workspace, rows)
    order = {case.id: case.case_order for case in cases_of(workspace, dataset_id)}

    def listed(**wanted):
        return [order[case_id] for case_id in case_ids(workspace, dataset_id, CaseFilter(**wanted))]

    assert [listed(search=text) for text in ("%", "a_É", "한", '"hi"', "Level", "' OR 1")] == [
        [0],
        [1],
        [2],
        [2],
        [],
        [],
    ]
    assert listed(tag="ko") == [0]
    assert [listed(sort_by="input"), listed(sort_by="custom.Level"), listed(descending=True)] == [
        [1, 0, 2],
        [1, 0, 2],
        [2, 1, 0],
    ]
