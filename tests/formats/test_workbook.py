import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats import workbook
from tests.formats.importing import cases_in, pairs_in, table_of

HEADER = ["question", "answer"]
README_AND_FAQ = {"Read me": [["Notes"]], "FAQ": [["Title"], [], ["질문", "정답"], ["q", "a"]]}


def workbook_with(sheets, *, hidden=(), merged=()):
    """A workbook as openpyxl saves it, which gives a formula no value."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cell_range in merged:
            sheet.merge_cells(cell_range)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def test_cells_are_read_as_they_are_displayed():
    cell_of_text = {
        "7": (7, "General"),
        "0.3": (0.1 + 0.2, "General"),
        "15%": (0.15, "0%"),
        "1.10": (1.1, "0.00"),
        "04524": (4524, "00000"),
        "-1,200원": (-1200, '#,##0"원"'),
        "010-2345-6789": (1023456789, "000\\-0000\\-0000"),
        "2026-03-01": (date(2026, 3, 1), "m/d/yy"),
        "2026년 3월 1일": (date(2026, 3, 1), 'yyyy"년" m"월" d"일"'),
        "2026-03-01 09:30": (datetime(2026, 3, 1, 9, 30), "yyyy-mm-dd hh:mm"),  # noqa: DTZ001
        "TRUE": (True, "General"),
        "(1,234.50)": (-1234.5, "#,##0.00_);(#,##0.00)"),
        "30:00": (1.25, "[h]:mm"),
        "2:30 PM": (14.5 / 24, "h:mm AM/PM"),
    }
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        for row, (value, number_format) in enumerate(cell_of_text.values(), 1):
            sheet.write(row, 0, "q")
            sheet.write(row, 1, value, book.add_format({"num_format": number_format}))
    assert [case.expected_output for case in cases_in(data.getvalue(), ".xlsx")] == list(cell_of_text)


def test_the_sheet_with_a_question_column_is_read():
    assert pairs_in(workbook_with(README_AND_FAQ), ".xlsx") == [("q", "a")]


def test_the_user_is_told_of_the_other_sheets():
    table = table_of(workbook_with(README_AND_FAQ), ".xlsx")
    assert (table.sheet, table.sheets) == ("FAQ", ["Read me", "FAQ"])
    assert "Read the sheet “FAQ”. Other sheets: “Read me”." in table.notes


def test_hidden_and_empty_sheets_are_passed_over():
    data = workbook_with({"Empty": [], "Old": [HEADER], "New": [["x", "y"]]}, hidden=["Old"])
    assert table_of(data, ".xlsx").sheet == "New"


def test_a_sheet_can_be_chosen():
    assert pairs_in(workbook_with(README_AND_FAQ), ".xlsx", sheet="Read me", has_header=False) == [("Notes", "")]


def test_an_unknown_sheet_is_refused_with_the_choices():
    with pytest.raises(InvalidInput, match="Its sheets: “Read me”, “FAQ”"):
        table_of(workbook_with(README_AND_FAQ), ".xlsx", sheet="Other")


def test_an_empty_workbook_is_refused():
    with pytest.raises(InvalidInput, match="The file is empty"):
        table_of(workbook_with({"Empty": []}), ".xlsx")


def test_a_merged_cell_fills_its_rows():
    data = workbook_with({"FAQ": [HEADER, ["a", "7 days"], ["b"], ["c"]]}, merged=["B2:B3"])
    assert pairs_in(data, ".xlsx") == [("a", "7 days"), ("b", "7 days"), ("c", "")]


@pytest.mark.parametrize("cell_range", ["A2:B2", "B2:B3"], ids=["sideways", "empty"])
def test_a_merge_that_is_sideways_or_empty_fills_nothing(cell_range):
    data = workbook_with({"FAQ": [HEADER, ["a"], ["b"]]}, merged=[cell_range])
    assert pairs_in(data, ".xlsx") == [("a", ""), ("b", "")]


def test_a_formula_with_no_value_makes_a_bad_row():
    good, bad = cases_in(workbook_with({"FAQ": [HEADER, ["a", "3"], ["b", "=1+2"]]}), ".xlsx")
    assert good.expected_output == "3"
    assert bad.number == 3
    assert "no saved value" in bad.reason


def test_a_damaged_workbook_is_refused():
    with pytest.raises(InvalidInput, match="not a readable XLSX workbook"):
        table_of(workbook_with(README_AND_FAQ)[:1000], ".xlsx")


def test_a_workbook_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 10**6)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * (10**6 + 1))
    with pytest.raises(InvalidInput, match="unpacks to more than"):
        table_of(packed.getvalue(), ".xlsx")
