import csv
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import openpyxl
import pytest

from evaldesk.services.datasets import edits
from evaldesk.services.datasets.erasure import purge_history
from evaldesk.services.results.comparisons import compare_runs
from evaldesk.services.results.exports import export_comparison, export_run
from evaldesk.services.results.reports import run_report
from tests.support.building import cases_of, dataset_with, evaluate, returns_set

HOSTILE = "=1+1 <script>x</script> ]]> \x07 | @all [a](b)"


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
        if is_comparison:
            export_comparison(workspace, a.id, b.id, path)
        else:
            export_run(workspace, b.id, path)
    page = Page(tmp_path / "out.html")
    assert HOSTILE in page.text
    assert not page.tags & {"script", "i", "src", "href", "link"}
    markdown = (tmp_path / "out.md").read_text("utf-8")
    assert r"\<script\>" in markdown
    assert not any(live in markdown for live in ("<script>", "@all", "[a](b)"))
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), len(suite.findall("testcase/failure"))) == ("2", "1", 1)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {f"'{HOSTILE}", f"'{long_output}"} <= set(list(csv.reader(file))[1])
    assert {cell.data_type for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row} == {
        "s",
        "n",
    }
    assert long_output in json.loads((tmp_path / "out.json").read_text("utf-8"))["cases"][0].values()


def test_every_export_says_unsure_and_junit_does_not_let_it_pass(workspace, tmp_path):
    run = evaluate(workspace, returns_set(workspace), metrics=["answer_match"]).run
    for suffix in ("json", "csv", "xml", "html"):
        export_run(workspace, run.id, tmp_path / f"run.{suffix}")
    record = json.loads((tmp_path / "run.json").read_text("utf-8"))
    assert (record["unsure"], record["pass_rate"], record["cases"][3]["status"]) == (1, 0.25, "unsure")
    with (tmp_path / "run.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["status"] for row in csv.DictReader(file)][3] == "unsure"
    suite = ElementTree.parse(tmp_path / "run.xml").find("testsuite")
    assert (suite.get("failures"), "Unsure" in suite[3].find("failure").get("message")) == ("3", True)
    assert "25% to 50% passed" in (tmp_path / "run.html").read_text("utf-8")


def test_a_run_whose_address_was_purged_still_opens_compares_and_exports(workspace, server, tmp_path):
    dataset_id = dataset_with(workspace, [("q", "q")])
    run = evaluate(workspace, dataset_id, connection={"url": server.url}).run
    purge_history(workspace, dataset_id, [server.url.removeprefix("http://")])
    assert "[PURGED]" in run_report(workspace, run.id).spec.connection.url
    assert compare_runs(workspace, run.id, run.id).setup == []
    export_run(workspace, run.id, tmp_path / "run.json")
    assert json.loads((tmp_path / "run.json").read_text("utf-8"))["passed"] == 1
