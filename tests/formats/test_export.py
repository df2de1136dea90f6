import csv
import json

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaldesk.domain.cases import make_content
from evaldesk.domain.errors import InvalidInput, StorageError
from evaldesk.formats.export import EXPORT_SUFFIXES, export_cases
from tests.formats.awkward_text import AWKWARD_TEXT
from tests.formats.importing import cases_in

CASES = st.lists(
    st.fixed_dictionaries(
        {"input": AWKWARD_TEXT.filter(str.strip)},
        optional={
            "expected_output": AWKWARD_TEXT,
            "actual_output": AWKWARD_TEXT,
            "context": st.lists(AWKWARD_TEXT, max_size=3),
            "tags": st.lists(AWKWARD_TEXT, max_size=2),
            "tools_called": st.just([{"name": "search", "input_parameters": {"k": 1.5}}]),
            "metadata": st.dictionaries(AWKWARD_TEXT, AWKWARD_TEXT, max_size=2),
            **{f"custom.{name}": AWKWARD_TEXT for name in ("Level", "answer", "name", "=x", "a.b")},
        },
    ).map(make_content),
    min_size=1,
    max_size=4,
)
LIKE_FORMULAS = [
    make_content({"input": "=1+1", "expected_output": text}) for text in ("@SUM(A1)", "-5", "접수 완료 ✅")
]


def export(path, cases):
    field_keys = list(dict.fromkeys(key for case in cases for key in case.filled_keys()))
    export_cases(path, lambda: cases, field_keys)
    return path


def round_trip(path, cases):
    return cases_in(export(path, cases).read_bytes(), path.suffix)


@pytest.mark.parametrize("suffix", EXPORT_SUFFIXES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(cases=CASES)
def test_export_then_import_gives_the_same_cases(tmp_path, suffix, cases):
    assert round_trip(tmp_path / f"cases{suffix}", cases) == cases


@pytest.mark.parametrize("suffix", EXPORT_SUFFIXES)
def test_the_longest_texts_and_lookalike_rows_survive(tmp_path, suffix):
    rows = [
        ("😀" * 50_000, "가 \n" * 33_333 + "끝"),
        ("x" * 32_767, " " * 40_000 + "y"),
        ("---", "---"),
        ("input", "expected_output"),
    ]
    cases = [make_content({"input": question, "expected_output": answer}) for question, answer in rows]
    assert round_trip(tmp_path / f"cases{suffix}", cases) == cases


def test_csv_has_the_byte_order_mark_that_korean_excel_needs(tmp_path):
    assert export(tmp_path / "a.csv", LIKE_FORMULAS).read_text("utf-8").startswith("\ufeff")


def test_no_cell_of_a_csv_file_becomes_a_formula(tmp_path):
    _header, *rows = csv.reader(export(tmp_path / "a.csv", LIKE_FORMULAS).read_text("utf-8").splitlines())
    assert rows == [["'=1+1", "'@SUM(A1)"], ["'=1+1", "-5"], ["'=1+1", "접수 완료 ✅"]]


def test_no_cell_of_a_workbook_becomes_a_formula(tmp_path):
    sheet = openpyxl.load_workbook(export(tmp_path / "a.xlsx", LIKE_FORMULAS)).active
    assert {cell.data_type for row in sheet for cell in row} == {"s"}


def test_json_uses_the_names_that_deepeval_reads(tmp_path):
    case = make_content({"input": "q", "metadata": {"k": 1}, "custom.Level": "2"})
    assert json.loads(export(tmp_path / "a.json", [case]).read_text()) == [
        {
            "input": "q",
            "expected_output": "",
            "additional_metadata": {"k": 1},
            "custom_column_key_values": {"Level": "2"},
        }
    ]


def test_a_suffix_that_is_only_read_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match=r"must end in one of: \.csv \.tsv"):
        export(tmp_path / "a.txt", LIKE_FORMULAS)


def test_a_failed_export_leaves_the_old_file(tmp_path):
    def cases():
        yield make_content({"input": "q"})
        raise OSError(28, "No space left on device")

    (tmp_path / "old.csv").write_text("kept")
    with pytest.raises(StorageError, match="the disk is full"):
        export_cases(tmp_path / "old.csv", cases, [])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.csv", "kept")]
