import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats.grid import GridRow, table_from_grid
from evaldesk.formats.table import MAX_COLUMNS, ReadOptions
from tests.formats.importing import cases_in, pairs_in, table_of


def test_blank_and_repeated_headers_get_names():
    [case] = cases_in("q,Level,Level,\nx,1,2,3\n")
    assert case.custom == {"Level": "1", "Level (2)": "2", "Column 4": "3"}


def test_without_a_header_columns_are_named_by_position():
    pairs = pairs_in("a,b,c\nd,e,f\n", has_header=False, mapping={"input": "3", "expected_output": "1"})
    assert pairs == [("c", "a"), ("f", "d")]


def test_a_skipped_title_is_noted():
    assert table_of("Our FAQ\nSpring\nq,a\n1,2\n").notes == ["Skipped 2 rows above the header: Our FAQ"]


@pytest.mark.parametrize("above", ["Our FAQ\n", "# made, today\n"])
def test_a_header_without_known_names_is_found_by_its_shape(above):
    assert table_of(above + "x,y,z\n1,2,3\n4,5,6\n").columns == ["x", "y", "z"]


def test_the_chosen_question_column_marks_the_header():
    assert pairs_in("made,by,hand\nAsk,answer\n1,2\n", mapping={"input": "ask"}) == [("1", "2")]


def test_a_stray_delimiter_makes_a_bad_row():
    [bad] = cases_in("q,a\nHello, you,2\n")
    assert "has 3 cells" in bad.reason


def test_short_rows_are_noted_once():
    table = table_of("q,a\n1,2\n3\n4\n")
    list(table.rows())
    list(table.rows())
    [note] = table.notes
    assert note.startswith("Row 3 has fewer cells than the header.")


def test_in_a_sheet_a_late_cell_past_the_header_gets_a_column():
    cells = [["q"], *[["x"]] * 40, ["y", "late"]]
    rows = [GridRow(number, row) for number, row in enumerate(cells, 1)]
    *_, last = table_from_grid(lambda: iter(rows), ReadOptions(), len(rows), cells_can_spill=False).rows()
    assert last.cells == {"q": "y", "Column 2": "late"}


@pytest.mark.parametrize(
    ("text", "message"),
    [(" \n\n", "The file is empty"), ("q" + ",x" * MAX_COLUMNS, "more than 1,000 columns")],
    ids=["empty", "too wide"],
)
def test_a_grid_that_holds_no_usable_table_is_refused(text, message):
    with pytest.raises(InvalidInput, match=message):
        table_of(text)
