"""Random adds, edits, deletions, undos and redos, set against a plain model of the dataset."""

import random
from typing import NamedTuple

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.cases import list_cases
from evaldesk.services.datasets.erasure import delete_cases
from tests.support.building import dataset_with

TEXTS = ["q", " 질문\u3000", "", " \n", "x" * 50_000, "x" * 50_001, "y" * 100_001]


class Row(NamedTuple):
    order: int
    question: str
    reference: str

    @property
    def is_valid(self):
        return 0 < len(self.question) <= 50_000 and len(self.reference) <= 100_000


class Undoable(NamedTuple):
    """An edit of one case, with the row that it found and the row that it left. None is no case."""

    edit: edits.Edit
    case_id: int
    before: Row | None
    after: Row | None


class ModelledDataset:
    """Makes each change both in a real dataset and in `rows`, which say what the dataset should hold."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.dataset_id = dataset_with(workspace, [])
        self.rows = {}
        self.done = []
        self.undone = []

    def save(self, case_id, fields):
        """Edit a case, or add one if `case_id` is None."""
        before = self.rows.get(case_id)
        start = before or Row(self._next_order(), "", "")
        question = fields.get("input", start.question).strip()
        after = Row(start.order, question, fields.get("expected_output", start.reference))
        if not after.is_valid:
            with pytest.raises(InvalidInput):
                self._write(case_id, fields)
            return
        edit = self._write(case_id, fields)
        assert bool(edit.case_ids) == (after != before)
        if edit.case_ids:
            (case_id,) = edit.case_ids
            self.rows[case_id] = after
            self.done.append(Undoable(edit, case_id, before, after))
            self.undone.clear()

    def delete(self, case_id):
        delete_cases(self.workspace, self.dataset_id, [case_id])
        del self.rows[case_id]

    def undo(self):
        self._revert_last(self.done, self.undone)

    def redo(self):
        self._revert_last(self.undone, self.done)

    def check(self):
        dataset, cases = list_cases(self.workspace, self.dataset_id)
        assert dataset.total_cases == len(cases)
        stored = [(case.id, Row(case.case_order, case.content.input, case.content.expected_output)) for case in cases]
        assert stored == sorted(self.rows.items(), key=lambda entry: entry[1].order)

    def _write(self, case_id, fields):
        if case_id is None:
            return edits.add_case(self.workspace, self.dataset_id, fields)
        return edits.edit_case(self.workspace, self.dataset_id, case_id, fields)

    def _revert_last(self, source, target):
        if not source:
            return
        edit, case_id, before, after = source.pop()
        inverse = edits.revert(self.workspace, edit)
        present = self.rows.get(case_id)
        was_deleted_since = present is None and after is not None
        if was_deleted_since:
            return
        if before is None:
            del self.rows[case_id]
        else:
            # A case that comes back goes after the last one.
            order = present.order if present else self._next_order()
            self.rows[case_id] = before._replace(order=order)
        target.append(Undoable(inverse, case_id, before=after, after=before))

    def _next_order(self):
        return max((row.order for row in self.rows.values()), default=-1) + 1


@pytest.mark.parametrize("seed", range(4))
def test_random_adds_edits_deletes_and_undos_keep_the_rules(workspace, seed):
    chance = random.Random(seed)
    model = ModelledDataset(workspace)
    for _ in range(150):
        action = chance.choice(["add", "add", "edit", "edit", "delete", "undo", "undo", "redo"])
        fields = {key: chance.choice(TEXTS) for key in ("input", "expected_output") if chance.random() < 0.7}
        case_id = chance.choice(list(model.rows)) if model.rows and action != "add" else None
        match action:
            case "undo":
                model.undo()
            case "redo":
                model.redo()
            case "delete" if case_id:
                model.delete(case_id)
            case _:
                model.save(case_id, fields)
        model.check()
