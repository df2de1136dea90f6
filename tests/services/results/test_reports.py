import csv
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import openpyxl
import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.runs import ResultFilter
from evaldesk.formats.deepeval_run import DirectionUnknown
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.erasure import purge_history
from evaldesk.services.results.comparisons import compare_runs, load_pairs
from evaldesk.services.results.deepeval_import import import_run
from evaldesk.services.results.exports import export_comparison, export_run
from evaldesk.services.results.observations import observations
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.reviews import Label, review_of, set_label
from evaldesk.services.results.runs import load_in_full, result_ids
from tests.support.app_server import Raw, chat_reply
from tests.support.building import cases_of, dataset_with, evaluate, results_of
from tests.support.judge import approving, model_at, objecting

HOSTILE = "=1+1 <script>x</script> ]]> \x07 | @all [a](b)"


def test_slices_and_observations_lead_to_their_cases(workspace):
    rows = [
        {
            "input": f"q{n}",
            "expected_output": "a",
            "actual_output": "b" if n < 10 else "a",
            "tags": ["ko" if n < 10 else "en"],
            "custom.id": str(n),
            "custom.via": "ab"[n % 2],
        }
        for n in range(40)
    ]
    report = evaluate(workspace, dataset_with(workspace, rows))
    assert [entry[:4] for entry in report.slices] == [
        ("tags", "ko", 10, 0),
        ("custom.via", "a", 20, 15),
        ("custom.via", "b", 20, 15),
        ("tags", "en", 30, 30),
    ]
    (observation,) = observations(report)
    assert observation.text == "“ko” does worse than the rest: 0 of 10 passed."
    counts = [
        len(result_ids(workspace, report.run.id, wanted))
        for wanted in (observation.cases, ResultFilter(group=("custom.via", "b")))
    ]
    assert counts == [10, 20]


def test_a_label_metric_has_a_confusion_matrix(workspace):
    rows = [
        ("q", *pair) for pair in [("spam", "Spam"), ("spam", "ham"), ("ham", "ham"), ("ham", "ham"), ("ham", "no idea")]
    ]
    overall = evaluate(workspace, dataset_with(workspace, rows), metrics=["label_match"]).metrics[0].overall
    assert overall["confusion"] == [[2, 0, 1], [1, 1, 0]]
    assert overall["labels"]["spam"] == {"precision": 1, "recall": 0.5, "f1": 2 / 3, "cases": 2}


@pytest.mark.parametrize(
    ("reply", "case_orders"),
    [
        (chat_reply('{"themes": [{"title": "T", "description": "All 99 fail", "cases": [2, 2, 3]}]}'), [2, 3]),
        (chat_reply('{"themes": [{"title": "T", "cases": [4]}]}'), None),
        (Raw(status=401), None),
    ],
)
def test_the_ai_summary_links_real_cases_and_never_fails_the_run(workspace, server, reply, case_orders):
    server.answer = lambda request: reply
    dataset_id = dataset_with(workspace, [("q", "a", output) for output in "abcd"])
    report = evaluate(workspace, dataset_id, judge=model_at(server))
    assert (report.run.status, report.run.failed, report.themes["sampled"]) == ("completed", 3, 3)
    if case_orders:
        assert report.themes["themes"][0]["case_ids"] == [
            cases_of(workspace, dataset_id)[order].id for order in case_orders
        ]
    else:
        assert report.themes["problem"] and not report.themes["themes"]


def test_a_changed_verdict_on_the_same_output_is_judge_noise_and_another_judge_is_a_warning(workspace, server):
    dataset_id, runs = dataset_with(workspace, [("q", "a", "a")]), []
    for server.answer, model in ((approving, "m"), (objecting, "m"), (objecting, "other")):
        runs.append(
            evaluate(workspace, dataset_id, metrics=["bias"], judge=model_at(server, model=model), cache=False).run.id
        )
    noisy, unlike = (compare_runs(workspace, runs[0], other) for other in runs[1:])
    (pair,) = load_pairs(workspace, *runs[:2], [noisy.result.pair(0)[1:]])
    assert (noisy.remark_on(pair), noisy.warnings, noisy.setup) == ("Judge noise", [], [])
    assert "Judge model" in unlike.headline and unlike.setup == [("judge.model", "m", "other")]


def test_errors_in_b_never_pass_a_gate_on_the_strength_of_the_rest(workspace, server):
    dataset_id = dataset_with(workspace, [(str(n), "a") for n in range(60)])
    server.answer = lambda request: {"output": "a" if int(request.json["input"]) >= 8 else "b"}
    a = evaluate(workspace, dataset_id, connection={"url": server.url}).run
    server.answer = lambda request: Raw(status=400) if int(request.json["input"]) >= 20 else {"output": "a"}
    comparison = compare_runs(workspace, a.id, evaluate(workspace, dataset_id, connection={"url": server.url}).run.id)
    assert (comparison.result.fail_to_pass, comparison.result.conclusion) == (
        8,
        "inconclusive",
    ) and "error" in comparison.headline
    assert comparison.gate_failure(on_regression=True, on_worse=False) and comparison.gate_failure(
        on_regression=False, on_worse=True
    )


def test_labels_belong_to_the_exact_output_and_correct_the_pass_rate(workspace):
    dataset_id = dataset_with(workspace, [(f"q{n}", "a", "a" if n % 4 else "b") for n in range(200)])
    run = evaluate(workspace, dataset_id).run
    sample = review_of(workspace, run.id).sample
    assert sorted(sample) != sample and review_of(workspace, run.id).corrected is None
    for case in (load_in_full(workspace, run.id, case_id) for case_id in sample[:80]):
        set_label(workspace, run, case, Label.PASS if case.case_order % 4 > 1 else Label.FAIL, "note")
    review = review_of(workspace, run.id)
    assert review.corrected.interval[0] < 0.5 < review.corrected.interval[1] < run.pass_rate
    assert (review.agreement.rejected_good, run_report(workspace, run.id).run) == (0, run)
    edits.edit_case(workspace, dataset_id, sample[30], {"actual_output": "c"})
    assert len(review_of(workspace, evaluate(workspace, dataset_id).run.id).labelled) == 30


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("is_comparison", [False, True])
def test_users_text_stays_text_in_every_export(workspace, tmp_path, is_comparison):
    dataset_id = dataset_with(
        workspace,
        [{"input": HOSTILE, "expected_output": "a", "actual_output": "a", "tags": [HOSTILE]}, ("r", "a", "a")],
    )
    a = evaluate(workspace, dataset_id, name=HOSTILE.replace("\x07", "")).run
    long_output = HOSTILE + "가" * 99_000
    edits.edit_case(workspace, dataset_id, cases_of(workspace, dataset_id)[0].id, {"actual_output": long_output})
    b = evaluate(workspace, dataset_id, name=a.name, metrics=[{"kind": "exact_match", "name": "<i>m"}]).run
    for suffix in ("html", "md", "xml", "csv", "xlsx", "json"):
        path = tmp_path / f"out.{suffix}"
        export_comparison(workspace, a.id, b.id, path) if is_comparison else export_run(workspace, b.id, path)
    page = Page(tmp_path / "out.html")
    assert HOSTILE in page.text and not page.tags & {"script", "i", "src", "href", "link"}
    markdown = (tmp_path / "out.md").read_text("utf-8")
    assert r"\<script\>" in markdown and not any(live in markdown for live in ("<script>", "@all", "[a](b)"))
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), len(suite.findall("testcase/failure"))) == ("2", "1", 1)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {f"'{HOSTILE}", f"'{long_output}"} <= set(list(csv.reader(file))[1])
    assert {cell.data_type for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row} == {
        "s",
        "n",
    }
    assert long_output in json.loads((tmp_path / "out.json").read_text("utf-8"))["cases"][0].values()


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
    assert run_report(workspace, import_run(workspace, path, True)).metrics[0].mean == 1
    path.write_text('{"testRunLink": "elsewhere"}')
    with pytest.raises(InvalidInput, match="no single-turn test cases"):
        import_run(workspace, path)


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (" ", "The outputs are empty"),
        ("Sorry, I don't know.", "declines nearly every question"),
        ("Please sign in.", "nearly always the same"),
        ('{{"answer": "town{n}"}}', "whole JSON replies"),
        ("정답은 {n}번 도시", "not in the references' language"),
        ("The answer that you are looking for is town{n}.", "much longer than the references"),
        ("city{n}", "the references may be the wrong ones"),
        ("town{n}", "The outputs equal the references"),
    ],
)
@pytest.mark.database("file")
def test_a_rate_near_0_or_100_is_questioned_with_its_likely_cause(workspace, output, cause):
    rows = [(f"Where is stop {n}?", f"town{n}", output.format(n=n)) for n in range(25)]
    assert cause in observations(evaluate(workspace, dataset_with(workspace, rows)))[0].text


def test_a_run_whose_address_was_purged_still_opens_compares_and_exports(workspace, server, tmp_path):
    dataset_id = dataset_with(workspace, [("q", "q")])
    run = evaluate(workspace, dataset_id, connection={"url": server.url}).run
    purge_history(workspace, dataset_id, [server.url.removeprefix("http://")])
    assert "[PURGED]" in run_report(workspace, run.id).spec.connection.url
    assert compare_runs(workspace, run.id, run.id).setup == []
    export_run(workspace, run.id, tmp_path / "run.json")
    assert json.loads((tmp_path / "run.json").read_text("utf-8"))["passed"] == 1
