"""Cases with several right answers, from import through scoring to export and purging."""

import json

import pytest

from evaldesk.domain.datasets import CaseFilter
from evaldesk.formats.table import ReadOptions
from evaldesk.services.datasets import erasure
from evaldesk.services.datasets.cases import case_ids, export_cases
from evaldesk.services.datasets.catalog import DatasetDetails
from evaldesk.services.datasets.file_import import import_file, preview_file
from evaldesk.services.results.runs import cases_with_wrong_field
from tests.support.building import cases_of, dataset_with, evaluate, verdicts_of, workspace_holds


def imported(workspace, path, name="Set", **options):
    return import_file(workspace, path, DatasetDetails(name), ReadOptions(**options)).dataset.id


def from_records(workspace, tmp_path, *records):
    (tmp_path / "cases.json").write_text(json.dumps(records))
    return imported(workspace, tmp_path / "cases.json")


@pytest.mark.parametrize(
    ("text", "separator"),
    [
        ('question,answer\nq,"[""Lisbon"", ""Lisboa""]"', None),
        ("question,answer\nq,\"['Lisbon', 'Lisboa']\"", None),
        ("question,answer\nq,\" ['Lisbon', 'Lisboa'] \"", None),
        ("question,answer,accepted_outputs\nq,Lisbon,Lisboa", None),
        ("question,answer\nq,Lisbon / Lisboa", "/"),
    ],
)
def test_several_answers_give_the_reference_and_the_others(workspace, tmp_path, text, separator):
    (tmp_path / "cases.csv").write_text(text)
    (case,) = cases_of(workspace, imported(workspace, tmp_path / "cases.csv", answer_separator=separator))
    assert (case.content.expected_output, case.content.accepted_outputs) == ("Lisbon", ("Lisboa",))


def test_a_separator_is_only_suggested(workspace, tmp_path):
    (tmp_path / "cases.csv").write_text("question,answer\nq,25 km/h")
    assert preview_file(workspace, tmp_path / "cases.csv", ReadOptions()).likely_separator == "/"
    assert cases_of(workspace, imported(workspace, tmp_path / "cases.csv"))[0].content.expected_output == "25 km/h"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_an_export_gives_them_back(workspace, tmp_path, suffix):
    dataset_id = from_records(
        workspace,
        tmp_path,
        {"input": "q", "expected_output": ["서울", "Seoul, Korea"]},
        {"input": "r", "expected_output": "a", "accepted_outputs": ["b\nc"], "expected_tools": []},
    )
    export_cases(workspace, dataset_id, tmp_path / f"out{suffix}")
    again = imported(workspace, tmp_path / f"out{suffix}", "Again")
    exported = [case.content for case in cases_of(workspace, dataset_id)]
    assert [case.content for case in cases_of(workspace, again)] == exported


@pytest.mark.parametrize("kind", ["answer_match", "exact_match", "contains", "label_match", "token_f1", "chrf"])
@pytest.mark.database("file")
def test_the_best_score_counts(workspace, kind):
    case = {"input": "q", "expected_output": "Lisbon", "accepted_outputs": ["Olisipo"], "actual_output": "Olisipo"}
    assert evaluate(workspace, dataset_with(workspace, [case]), metrics=[kind]).metrics[0].mean == 1


@pytest.mark.parametrize(
    ("kind", "whole", "part"), [("json_match", '["A", "C"]', '["A"]'), ("label_match", "C and A", "A")]
)
def test_json_and_labels_see_a_list_whole(workspace, tmp_path, kind, whole, part):
    records = [{"input": "q", "expected_output": ["A", "C"], "actual_output": output} for output in (whole, part)]
    run = evaluate(workspace, from_records(workspace, tmp_path, *records), metrics=[kind]).run
    assert verdicts_of(workspace, run.id) == ["passed", "failed"]


def test_search_finds_them_and_a_purge_erases_them(workspace):
    case = {"input": "q", "expected_output": "a", "accepted_outputs": ["kim@example.com"], "actual_output": "b"}
    dataset_id = dataset_with(workspace, [case, ("r", "a", "b")])
    evaluate(workspace, dataset_id, metrics=["answer_match", "reference_coverage"])
    found = case_ids(workspace, dataset_id, CaseFilter(search="kim@"))
    assert len(found) == 1
    erasure.delete_cases(workspace, dataset_id, found, purge=True)
    assert not workspace_holds(workspace, "kim@example")


def test_json_match_shows_which_fields_fail_most(workspace):
    reference = json.dumps({"city": "Porto", "stay": {"nights": 2}, "note": None})
    outputs = [
        '```json\n{"stay": {"nights": 2.0}, "city": "Porto"}\n```',
        '{"city": "Porto", "stay": {"nights": 3}}',
        '{"city": "Faro", "stay": {"nights": "2"}}',
        "Porto, two nights",
    ]
    dataset_id = dataset_with(workspace, [("q", reference, output) for output in outputs])
    report = evaluate(workspace, dataset_id, metrics=["json_match"])
    assert verdicts_of(workspace, report.run.id) == ["passed", "failed", "failed", "failed"]
    assert report.metrics[0].overall["fields"] == {"stay.nights": 2, "city": 1, "$": 1}
    assert len(cases_with_wrong_field(workspace, report.run.id, 0, "stay.nights")) == 2
