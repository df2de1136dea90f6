"""A sheet on which someone without Evaldesk grades outputs, and reading it back however they saved it."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from evaldesk.domain.cells import as_text
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.grades import Label
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line
from evaldesk.formats.mapping import header_key, quoted_list
from evaldesk.formats.output_file import replacing, require_suffix
from evaldesk.formats.reading import BadRow, open_table, read_file
from evaldesk.formats.spreadsheet_text import split_for_cells
from evaldesk.formats.table import ReadOptions
from evaldesk.formats.table_export import new_workbook, require_fit_in_a_sheet, write_table

# Each header with its column's width. The verdict stands where it is seen without scrolling.
_WIDTHS = {
    "case": 7,
    "input": 36,
    "actual_output": 60,
    "expected_output": 36,
    "verdict": 10,
    "note": 28,
    "passages": 60,
}
_HEADERS = {
    "case": ("case", "caseorder", "케이스"),
    "input": ("input", "question", "질문"),
    "output": ("actualoutput", "output", "출력"),
    "verdict": ("verdict", "grade", "판정"),
    "note": ("note", "notes", "메모", "비고"),
}
_WORDS = {
    Label.PASS: ("pass", "passed", "p", "o", "○", "yes", "y", "true", "1", "통과", "합격", "정답"),
    Label.FAIL: ("fail", "failed", "f", "x", "×", "no", "n", "false", "0", "실패", "불합격", "오답"),
}
_LABEL_OF_WORD = {word: label for label, words in _WORDS.items() for word in words}


class SheetRow(NamedTuple):
    """One case, in the order of the sheet's columns."""

    case: int
    question: str
    output: str
    reference: str
    verdict: str
    note: str
    passages: str


class FilledRow(NamedTuple):
    """A row that has a verdict. What the sheet lacks is None."""

    number: int
    case: int | None
    question: str | None
    output: str | None
    label: Label
    note: str | None


def write_grade_sheet(path: Path, rows: Callable[[], Iterable[SheetRow]], count: int) -> None:
    """Write a workbook with a drop-down for the verdict, or a plain CSV or TSV."""
    if require_suffix(path, [".xlsx", ".csv", ".tsv"]) != ".xlsx":
        write_table(path, list(_WIDTHS), rows)
        return
    require_fit_in_a_sheet(count)
    with replacing(path) as draft, new_workbook(draft) as book:
        _write_sheet(book, rows(), count)


def _write_sheet(book: Any, rows: Iterable[SheetRow], count: int) -> None:
    sheet = book.add_worksheet()
    wrapped = {"text_wrap": True, "valign": "top", "num_format": "@"}
    read_style = book.add_format(wrapped)
    fill_style = book.add_format(wrapped | {"bg_color": "#FFF8E1", "border": 1, "border_color": "#D9D9D9"})
    styles = [fill_style if header in ("verdict", "note") else read_style for header in _WIDTHS]
    header_style = book.add_format({"bold": True, "bg_color": "#EFF1F5"})
    for column, (header, width) in enumerate(_WIDTHS.items()):
        sheet.set_column(column, column, width)
        sheet.write_string(0, column, header, header_style)
    number_style = book.add_format({"valign": "top"})
    for number, (case, *texts) in enumerate(rows, start=1):
        sheet.write_number(number, 0, case, number_style)
        for column, text in enumerate(texts, start=1):
            # A reader needs no more than one cell holds.
            sheet.write_string(number, column, next(iter(split_for_cells(text)), ""), styles[column])
    verdict_column = list(_WIDTHS).index("verdict")
    drop_down = {"validate": "list", "source": [Label.PASS.value, Label.FAIL.value]}
    sheet.data_validation(1, verdict_column, max(count, 1), verdict_column, drop_down)
    sheet.autofilter(0, 0, count, len(_WIDTHS) - 1)
    sheet.freeze_panes(1, 0)


def read_grade_sheet(path: Path) -> Iterator[FilledRow | BadRow | None]:
    """Each row of a sheet, or None for one whose verdict is blank."""
    table = open_table(read_file(path), path.suffix, ReadOptions())
    by_key = {header_key(column): column for column in reversed(table.columns)}
    columns = {name: next((by_key[key] for key in keys if key in by_key), None) for name, keys in _HEADERS.items()}
    if not columns["verdict"] or not (columns["case"] or columns["input"]):
        raise InvalidInput(
            tr(
                "A sheet of grades needs a column “verdict”, and “case” or “input”. This one has {columns}.",
                columns=quoted_list(table.columns),
            )
        )
    for number, cells, problem in table.rows():
        texts = {name: as_text(cells.get(column)) if column else None for name, column in columns.items()}
        yield BadRow(number, problem) if problem else _row_from(number, texts)


def _row_from(number: int, texts: dict[str, str | None]) -> FilledRow | BadRow | None:
    word = (texts["verdict"] or "").strip()
    if not word:
        return None
    label = _LABEL_OF_WORD.get(header_key(word) or word)
    if label is None:
        return BadRow(number, tr("The verdict “{verdict}” is neither “pass” nor “fail”.", verdict=one_line(word, 40)))
    # A spreadsheet may have given the number a separator or decimals.
    case = (texts["case"] or "").strip().removeprefix("#").replace(",", "").removesuffix(".0")
    if case and not (case.isascii() and case.isdecimal() and len(case) < 20):
        return BadRow(number, tr("“{case}” is not a case's number.", case=one_line(case, 40)))
    return FilledRow(number, int(case) if case else None, texts["input"] or None, texts["output"], label, texts["note"])
