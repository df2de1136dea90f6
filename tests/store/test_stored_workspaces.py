"""`workspaces/` holds a small workspace as each schema version wrote it. These files never change."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from evaldesk.services.cases import case_history
from evaldesk.services.comparing import compare_runs
from evaldesk.services.datasets import list_datasets
from evaldesk.services.library import list_items
from evaldesk.services.prompts import find_version
from evaldesk.services.reports import run_report
from evaldesk.services.reviewing import review_of
from evaldesk.services.runs import list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.store.tables import SCHEMA_VERSION
from tests.support.building import cases_of, pairs_of, results_of

STORED = sorted((Path(__file__).parent / "workspaces").glob("*.sqlite"))


def test_the_present_version_has_a_stored_workspace():
    assert STORED[-1].stem == SCHEMA_VERSION


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_workspace_opens_whole(path, tmp_path):
    with closing(Workspace(shutil.copy(path, tmp_path / "old.evaldesk"), user="analyst")) as workspace:
        (dataset,) = list_datasets(workspace)
        assert pairs_of(workspace, dataset.id) == [("환불은 언제 되나요?", "7일 이내"), ("Is it free?", "Yes")]
        first = cases_of(workspace, dataset.id)[0]
        assert (first.content.tags, first.content.field("custom.channel")) == (("환불",), "007")
        assert len(case_history(workspace, dataset.id, first.id)) == 2
        judged, plain = list_runs(workspace)
        assert [(run.name, run.passed, run.total) for run in (plain, judged)] == [("plain", 1, 2), ("judged", 2, 2)]
        assert [metric.mean for metric in run_report(workspace, plain.id).metrics] == [0.5]
        assert results_of(workspace, judged.id)[0].repeats[0].scores[0].evidence["points"]
        assert compare_runs(workspace, plain.id, judged.id).result.matched == 2
        assert [entry.note for entry in review_of(workspace, judged.id).labelled] == ["Too short"]
        assert sorted(item.name for item in list_items(workspace)) == ["App", "Checks", "Judge", "Reply"]
        assert find_version(workspace, "Reply@1")[1].body["template"] == "{{question}}"
