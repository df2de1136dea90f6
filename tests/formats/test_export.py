import csv

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaldesk.domain.cases import make_content
from evaldesk.domain.errors import StorageError
from evaldesk.formats.clipboard import range_to_text, text_to_range
from evaldesk.formats.export import EXPORT_SUFFIXES, export_cases
from evaldesk.formats.mapping import resolve_mapping
from evaldesk.formats.reading import open_table, read_cases
from evaldesk.formats.table import ReadOptions

PIECES = [
    "a",
    "가",
    "😀",
    "=1+1",
    "'",
    "-5",
    "@",
    '"',
    ",",
    "|",
    "\t",
    "\n",
    "\r\n",
    " ",
    "_x000D_",
    "\x07",
    "007",
    "[",
    "<r>",
    "</r>",
    "---",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
CASES = st.lists(
    st.fixed_dictionaries(
        {"input": TEXT.filter(str.strip)},
        optional={
            "expected_output": TEXT,
            "actual_output": TEXT,
            "context": st.lists(TEXT, max_size=3),
            "tags": st.lists(TEXT, max_size=2),
            "tools_called": st.just([{"name": "search", "input_parameters": {"k": 1.5}}]),
            "metadata": st.dictionaries(TEXT, TEXT, max_size=2),
            **{f"custom.{name}": TEXT for name in ("Level", "answer", "name", "=x", "a.b")},
        },
    ).map(make_content),
    min_size=1,
    max_size=4,
)


def round_trip(path, cases):
    export_cases(path, lambda: cases, list(dict.fromkeys(key for case in cases for key in case.filled_keys())))
    table = open_table(path.read_bytes(), path.suffix, ReadOptions())
    return list(read_cases(table, resolve_mapping(table.columns, {})))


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


def test_no_cell_becomes_a_formula_and_csv_opens_in_korean_excel(tmp_path):
    cases = [make_content({"input": "=1+1", "expected_output": text}) for text in ("@SUM(A1)", "-5", "접수 완료 ✅")]
    round_trip(tmp_path / "a.csv", cases)
    round_trip(tmp_path / "a.xlsx", cases)
    text = (tmp_path / "a.csv").read_text("utf-8")
    assert text.startswith("\ufeff")
    assert list(csv.reader(text.splitlines()))[1:] == [
        ["'=1+1", "'@SUM(A1)"],
        ["'=1+1", "-5"],
        ["'=1+1", "접수 완료 ✅"],
    ]
    assert {cell.data_type for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row} == {"s"}


def test_a_failed_export_leaves_the_old_file(tmp_path):
    def cases():
        yield make_content({"input": "q"})
        raise OSError(28, "No space left on device")

    (tmp_path / "old.csv").write_text("kept")
    with pytest.raises(StorageError, match="the disk is full"):
        export_cases(tmp_path / "old.csv", cases, [])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.csv", "kept")]


@given(st.integers(1, 3).flatmap(lambda width: st.lists(st.lists(TEXT, min_size=width, max_size=width), min_size=1)))
def test_a_copied_range_pastes_back(rows):
    assert text_to_range(range_to_text(rows)) == rows


def test_excels_clipboard():
    text = '"two\nlines ""x"""\t"Hello"\r\n"Go," he said\t5" nail\r\n'
    assert text_to_range(text) == [['two\nlines "x"', '"Hello"'], ['"Go," he said', '5" nail']]
