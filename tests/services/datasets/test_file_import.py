import csv
import json
from collections import Counter

import pytest

from evaldesk.domain.errors import Cancelled, InvalidInput
from evaldesk.formats.table import ReadOptions
from evaldesk.services.datasets.catalog import DatasetDetails, list_datasets
from evaldesk.services.datasets.dataset_check import check_dataset
from evaldesk.services.datasets.file_import import BadRows, import_file
from evaldesk.services.workspace.worker_process import call_in_process
from tests.support.building import cases_of, dataset_with, pairs_of, public_file, wait_for


def stored_rows(workspace):
    with workspace.database.reading() as connection:
        return [
            connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()
            for table in ("datasets", "cases", "revisions")
        ]


def imported(workspace, name, **options):
    report = import_file(workspace, public_file(name), DatasetDetails(name), ReadOptions(**options))
    return [case.content for case in cases_of(workspace, report.dataset.id)]


@pytest.fixture
def long_file(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("question,answer\n" + "".join(f"q{n},a\n" for n in range(12_000)) + ",no question\n")
    return path


def test_an_import_is_all_or_nothing_unless_bad_rows_are_skipped(workspace, long_file):
    dataset_id = dataset_with(workspace, [("first",)])
    with pytest.raises(BadRows, match="Row 12002: The question is empty"):
        import_file(workspace, long_file, dataset_id, ReadOptions())
    assert stored_rows(workspace) == [1, 1, 1]
    report = import_file(workspace, long_file, dataset_id, ReadOptions(), skip_invalid=True)
    assert (report.dataset.total_cases, [row.number for row in report.skipped]) == (12_001, [12_002])
    assert [case.case_order for case in cases_of(workspace, dataset_id)] == list(range(12_001))


def test_a_cancelled_import_in_another_process_leaves_nothing(workspace, long_file):
    def cancel_midway(fraction):
        assert list_datasets(workspace) == []
        if fraction > 0.6:
            raise Cancelled

    with pytest.raises(Cancelled):
        call_in_process(
            workspace, import_file, long_file, DatasetDetails("Big"), ReadOptions(), True, progress=cancel_midway
        )
    assert stored_rows(workspace) == [0, 0, 0]


def test_a_killed_import_shows_nothing_and_is_cleared_by_the_next(workspace, cli, tmp_path):
    (tmp_path / "big.csv").write_text("question\n" + "q\n" * 500_000)
    with cli.start("dataset", "import", "big.csv", "--name", "Big") as process:
        wait_for(lambda: stored_rows(workspace)[1])
        process.kill()
    assert list_datasets(workspace) == []
    dataset_with(workspace, [("q",)])
    assert stored_rows(workspace) == [1, 1, 1]


@pytest.mark.parametrize(
    ("text", "message"), [("", "is empty"), ("question,answer\n", "no cases"), ("x,y\n1,2\n", "“x”, “y”")]
)
def test_a_file_with_nothing_to_import_says_why(workspace, tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InvalidInput, match=message):
        import_file(workspace, tmp_path / "a.csv", DatasetDetails("A"), ReadOptions())
    assert stored_rows(workspace) == [0, 0, 0]


@pytest.mark.parametrize(
    ("name", "encoding", "mapping", "count"),
    [
        ("TruthfulQA.csv", "utf-8", {"input": "Question", "expected_output": "Best Answer"}, 790),
        ("ChatbotData.csv", "utf-8", {"input": "Q", "expected_output": "A"}, 11_823),
        ("ChatbotData_cp949.csv", "cp949", {"input": "Q", "expected_output": "A"}, 11_823),
        ("korsts_test.tsv", "utf-8", {"input": "sentence1", "expected_output": "sentence2"}, 1379),
        ("begin_dev_wow.tsv", "utf-8", {"input": "message", "actual_output": "response", "context": "knowledge"}, 430),
    ],
)
@pytest.mark.database("file")
def test_public_tables_keep_every_cell(workspace, name, encoding, mapping, count):
    is_tsv = name.endswith(".tsv")
    with public_file(name).open(encoding=encoding, newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if is_tsv else csv.DictReader(file))
    cases = imported(workspace, name, mapping=mapping if is_tsv else {})
    assert len(cases) == count
    for case, row in zip(cases, rows, strict=True):
        cells = {column: "".join(case.field(field)) for field, column in mapping.items()} | case.custom
        row[mapping["input"]] = row[mapping["input"]].strip()
        assert cells == {column: cell for column, cell in row.items() if cell}


def test_a_public_file_with_no_header_keeps_its_literal_quotes(workspace):
    name = "flores_en_de_moonshine_first500.tsv"
    cases = imported(workspace, name, has_header=False, mapping={"input": "1", "expected_output": "2"})
    rows = [line.split("\t") for line in public_file(name).read_text("utf-8").rstrip("\n").split("\n")]
    assert [[*case[:2], case.custom["3"], case.custom["4"]] for case in cases] == [
        [row[0].strip(), *row[1:]] for row in rows
    ]


def test_a_public_jsonl_file_keeps_its_questions_and_answers(workspace):
    lines = public_file("gsm8k_test.jsonl").read_text("utf-8").rstrip("\n").split("\n")
    assert [(case.input, case.expected_output) for case in imported(workspace, "gsm8k_test.jsonl")] == [
        (record["question"].strip(), record["answer"]) for record in map(json.loads, lines)
    ]


@pytest.mark.database("file")
def test_nested_keys_of_a_public_file_become_custom_columns(workspace):
    solutions = imported(workspace, "gsm8k_example_model_solutions.jsonl")
    assert Counter(case.custom["175b_verification.is_correct"] for case in solutions) == {"true": 742, "false": 577}


@pytest.mark.database("file")
def test_the_knowledge_of_a_public_file_becomes_context(workspace):
    cases = imported(workspace, "halueval_qa_one-turn_data.json")
    assert len(cases) == 500
    assert sum(case.expected_output in case.context[0] for case in cases) == 480


def test_a_korean_workbook_gives_references_outputs_and_passages(workspace):
    cases = imported(workspace, "insurance_qa_korean.xlsx")
    assert len(cases) == 5
    for case in cases:
        assert case.expected_output in case.actual_output
        assert case.expected_output != case.actual_output
        assert not case.retrieval_context[0].startswith("[")


@pytest.mark.database("file")
def test_a_public_workbook_keeps_the_markup_in_its_answers(workspace):
    cases = imported(workspace, "QnA Maker Sample FAQ.xlsx")
    assert len(cases) == 9
    assert any("<a href" in case.expected_output for case in cases)


def test_deepevals_json_file_imports_whole(workspace):
    goldens = json.loads(public_file("deepeval_goldens.json").read_text("utf-8"))
    for case, golden in zip(imported(workspace, "deepeval_goldens.json"), goldens, strict=True):
        filled = {key: value for key, value in golden.items() if value}
        assert json.loads(json.dumps(case.filled_fields())) == filled


@pytest.mark.database("file")
def test_deepevals_csv_file_keeps_its_passages_and_tools(workspace):
    with public_file("deepeval_goldens.csv").open(encoding="utf-8", newline="") as file:
        for case, row in zip(imported(workspace, "deepeval_goldens.csv"), csv.DictReader(file), strict=True):
            assert list(case.context) == row["context"].split("|")
            assert list(case.tools_called) == json.loads(row["tools_called"] or "[]")


@pytest.mark.database("file")
def test_every_file_of_the_csv_spectrum_keeps_its_cells(workspace):
    paths = sorted(public_file("csv-spectrum").rglob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        rows = json.loads(next(public_file("csv-spectrum").rglob(f"{path.stem}.json")).read_text("utf-8"))
        first = next(iter(rows[0]))
        options = ReadOptions({"input": first, "expected_output": "", "name": ""})
        dataset_id = import_file(workspace, path, DatasetDetails(path.stem), options).dataset.id
        found = [{first: case.content.input} | case.content.custom for case in cases_of(workspace, dataset_id)]
        assert found == [
            {key: cell.strip() if key == first else cell for key, cell in row.items() if cell} for row in rows
        ]
        assert all(reference == "" for _, reference in pairs_of(workspace, dataset_id))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("TruthfulQA.csv", {}),
        ("ChatbotData.csv", {"conflicting_references": 88, "duplicate": 73, "near_duplicate": 62}),
    ],
)
@pytest.mark.database("file")
def test_the_check_raises_no_privacy_alarm_on_public_data(workspace, name, counts):
    report = import_file(workspace, public_file(name), DatasetDetails(name), ReadOptions())
    assert check_dataset(workspace, report.dataset.id).counts == counts
