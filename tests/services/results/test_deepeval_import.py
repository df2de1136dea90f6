import json

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats.deepeval_run import DirectionUnknown
from evaldesk.services.results.comparisons import compare_runs
from evaldesk.services.results.deepeval_import import import_run
from evaldesk.services.results.reports import run_report
from tests.support.building import results_of


def deepeval_file(folder, *metric_rows):
    cases = [
        {
            "input": f"q{n}",
            "actualOutput": "out",
            "order": n,
            "toolsCalled": [{"name": "t"}],
            "metricsData": [
                dict(zip(("name", "score", "threshold", "success", "error"), entry, strict=False)) for entry in row
            ],
        }
        for n, row in enumerate(metric_rows)
    ]
    (folder / "run.json").write_text(json.dumps({"testRunData": {"testCases": cases[::-1], "identifier": "nightly"}}))
    return folder / "run.json"


def test_a_deepeval_run_is_imported_with_old_scales_turned_round(workspace, tmp_path):
    path = deepeval_file(
        tmp_path,
        [("Bias", 0.1, 0.3, True), ("Faithfulness", 0.9, 0.5, True)],
        [("Bias", 0.8, 0.3, False)],
        [("Faithfulness", None, 0.5, False, "timed out")],
    )
    report = run_report(workspace, import_run(workspace, path))
    cases = results_of(workspace, report.run.id)
    assert [(case.verdict, case.scores[0].value) for case in cases] == [
        ("passed", 0.9),
        ("failed", 0.2),
        ("errored", None),
    ]
    assert (report.run.name, report.metrics[0].threshold, cases[0].content.tools_called) == (
        "nightly",
        0.7,
        ({"name": "t"},),
    )
    assert compare_runs(workspace, report.run.id, import_run(workspace, path)).result.matched == 3


def test_a_deepeval_run_whose_scale_is_unclear_asks(workspace, tmp_path):
    path = deepeval_file(tmp_path, [("Toxicity", 0, 0, True)])
    with pytest.raises(DirectionUnknown):
        import_run(workspace, path)
    assert run_report(workspace, import_run(workspace, path, lower_was_better=True)).metrics[0].mean == 1


@pytest.mark.database("file")
def test_a_file_with_no_cases_is_refused(workspace, tmp_path):
    path = tmp_path / "run.json"
    path.write_text('{"testRunLink": "elsewhere"}')
    with pytest.raises(InvalidInput, match="no single-turn test cases"):
        import_run(workspace, path)
