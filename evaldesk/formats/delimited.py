"""Reads CSV and TSV, working out which delimiter and quoting the text uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.formats.grid import (
    HEAD_ROWS,
    MAX_TITLE_ROWS,
    GridRow,
    count_filled,
    named_header_index,
    table_from_grid,
)
from evaldesk.formats.table import MAX_FILE_BYTES, ReadOptions, Table

# A cell that is too long becomes a bad row later; it must not stop the parser. The limit has to fit a 32-bit integer.
csv.field_size_limit(MAX_FILE_BYTES - 1)

# Excel's way of stating the delimiter: a first line such as sep=;
_DELIMITER_LINE = re.compile(r'"?sep=(?P<delimiter>.)"?[ \t]*(?=[\r\n])', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# A spreadsheet quotes every cell that holds a quote, so one inside a bare cell means quotes are text.
_QUOTE_IN_BARE_CELL = re.compile(r'(?:^|\t)[^"\t\r\n]+"', re.MULTILINE)
_QUOTED_TSV_HEADER = re.compile(r'"[^"\t\r\n]*"(?:\t"[^"\t\r\n]*")+[\r\n]')
# The `csv` module needs a delimiter even for one column, so it gets a control character that nobody types.
_NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class _Dialect:
    """How a text separates and quotes its cells."""

    delimiter: str
    literal_quotes: bool = False
    space_after_delimiter: bool = False


class _Fit(NamedTuple):
    """How well a dialect explains the first rows. Greater is better, and an earlier field counts for more."""

    finds_header: bool = False
    has_several_columns: bool = False
    rows_of_equal_width: int = 0


def read_delimited(text: str, options: ReadOptions, *, prefer_tabs: bool) -> Table:
    """Reads delimited text. `prefer_tabs` decides where tabs and commas explain it equally well."""
    if stated := _DELIMITER_LINE.match(text):
        text = text[stated.end() :]
        delimiters = stated["delimiter"]
    else:
        delimiters = "\t,;|" if prefer_tabs else ",\t;|"
    dialect = _detect_dialect(text, delimiters, options)
    line_count = max(text.count("\n"), text.count("\r"))
    return table_from_grid(lambda: _parse(text, dialect), options, line_count, cells_can_spill=True)


def _parse(text: str, dialect: _Dialect) -> Iterator[GridRow]:
    """The rows of the text, each numbered by the line that it starts on."""
    reader = csv.reader(
        (match[0] for match in _LINE.finditer(text)),
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_NONE if dialect.literal_quotes else csv.QUOTE_MINIMAL,
        skipinitialspace=dialect.space_after_delimiter,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield GridRow(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InvalidInput(
            tr(
                "Line {line}: a cell opens with a double quote that is not closed at the cell's end. "
                "Put the whole cell in double quotes, and double each quote inside it.",
                line=line,
            )
        ) from None


def _readable_head(text: str, dialect: _Dialect) -> list[GridRow]:
    """The first rows that are not blank, as far as the dialect can parse them."""
    head: list[GridRow] = []
    with suppress(InvalidInput):
        for row in _parse(text, dialect):
            if count_filled(row.cells):
                head.append(row)
            if len(head) == HEAD_ROWS:
                break
    return head


def _detect_dialect(text: str, delimiters: str, options: ReadOptions) -> _Dialect:
    """The dialect that fits the text best. Of delimiters that fit equally, the first wins."""
    candidates = [_Dialect(delimiter) for delimiter in delimiters]
    if "\t" in delimiters:
        candidates.append(_Dialect("\t", literal_quotes=True))
    best = max(candidates, key=lambda candidate: _fit(_readable_head(text, candidate), options))
    head = _readable_head(text, best)
    if not head:
        return best

    header_index = _header_index(head, options)
    header = head[header_index or 0].cells
    most_rows_are_split = sum(len(row.cells) > 1 for row in head) > len(head) / 2
    if len(header) == 1 and (header_index is not None or not most_rows_are_split):
        # One column: a comma in a question is just a comma.
        return _with_detected_quoting(text, _NO_DELIMITER)
    if best.delimiter == "\t":
        return _with_detected_quoting(text, "\t")
    return replace(best, space_after_delimiter=options.has_header and _has_space_after_delimiter(header))


def _fit(head: list[GridRow], options: ReadOptions) -> _Fit:
    if not head:
        return _Fit()
    header_index = _header_index(head, options)
    if header_index is not None:
        return _Fit(finds_header=True, has_several_columns=len(head[header_index].cells) > 1)
    [(commonest_width, row_count)] = Counter(len(row.cells) for row in head).most_common(1)
    return _Fit(has_several_columns=commonest_width > 1, rows_of_equal_width=row_count)


def _header_index(head: list[GridRow], options: ReadOptions) -> int | None:
    return named_header_index(head, options) if options.has_header else None


def _has_space_after_delimiter(header: list[str]) -> bool:
    """Whether the header is written like `question, answer`."""
    later_cells = header[1:]
    return count_filled(later_cells) > 0 and all(cell.startswith(" ") for cell in later_cells if cell)


def _with_detected_quoting(text: str, delimiter: str) -> _Dialect:
    return _Dialect(delimiter, literal_quotes=_quotes_are_literal(text, delimiter))


def _quotes_are_literal(text: str, delimiter: str) -> bool:
    """Whether quotes are part of the cells' text. Programs often write tab-separated text with no quoting at all."""
    if '"' not in text or _QUOTED_TSV_HEADER.match(text):
        return False
    literal_widths = _row_widths(text, _Dialect(delimiter, literal_quotes=True))
    title_rows = _count_title_rows(literal_widths)
    if _is_ragged(literal_widths[title_rows:]):
        return False
    try:
        quoted_widths = _row_widths(text, _Dialect(delimiter))
    except InvalidInput:
        return True
    if delimiter != "\t":
        return False
    return _is_ragged(quoted_widths[title_rows:]) or bool(_QUOTE_IN_BARE_CELL.search(text))


def _row_widths(text: str, dialect: _Dialect) -> list[int]:
    return [len(cells) for _, cells in _parse(text, dialect) if any(map(str.strip, cells))]


def _count_title_rows(widths: list[int]) -> int:
    """How many rows stand above the first that is as wide as the last."""
    for index, width in enumerate(widths[:MAX_TITLE_ROWS]):
        if width == widths[-1]:
            return index
    return 0


def _is_ragged(widths: list[int]) -> bool:
    return len(set(widths)) > 1
