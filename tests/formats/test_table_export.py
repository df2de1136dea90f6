import json
from itertools import repeat

import openpyxl
import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats.table_export import write_table

HEADERS = ["name", "score"]
ROWS = [["=가", 0.5], ["b", None]]


def sheet_values(path):
    return list(openpyxl.load_workbook(path).active.values)


@pytest.mark.parametrize(("suffix", "delimiter"), [(".csv", ","), (".tsv", "\t")])
def test_delimited_text_quotes_every_cell(tmp_path, suffix, delimiter):
    path = tmp_path / f"table{suffix}"
    write_table(path, HEADERS, lambda: ROWS)
    assert path.read_text("utf-8-sig") == '"name","score"\n"\'=가","0.5"\n"b",""\n'.replace(",", delimiter)


@pytest.mark.parametrize(
    ("rows", "records"), [(ROWS, [{"name": "=가", "score": 0.5}, {"name": "b", "score": None}]), ([], [])]
)
def test_json_has_an_object_for_each_row(tmp_path, rows, records):
    write_table(tmp_path / "table.json", HEADERS, lambda: rows)
    assert json.loads((tmp_path / "table.json").read_bytes()) == records


def test_a_workbook_keeps_numbers_as_numbers(tmp_path):
    write_table(tmp_path / "table.xlsx", HEADERS, lambda: ROWS)
    assert sheet_values(tmp_path / "table.xlsx") == [("name", "score"), ("=가", 0.5), ("b", None)]


def test_long_text_goes_on_in_columns_at_the_right(tmp_path):
    write_table(tmp_path / "table.xlsx", ["a", "b"], lambda: [["x" * 70_000, "y" * 40_000]])
    headers, row = sheet_values(tmp_path / "table.xlsx")
    assert headers == ("a", "b", "a (continued 2)", "a (continued 3)", "b (continued 2)")
    assert [cell[0] for cell in row] == ["x", "y", "x", "x", "y"]


def test_more_rows_than_a_sheet_has_are_refused(tmp_path):
    with pytest.raises(InvalidInput, match="at most 1,048,575"):
        write_table(tmp_path / "table.xlsx", [], lambda: repeat((), 1_048_576))
