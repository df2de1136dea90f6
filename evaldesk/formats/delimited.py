"""Reads CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.formats.grid import HEAD_ROWS, GridRow, filled, named_header_index, table_from_grid
from evaldesk.formats.table import MAX_FILE_BYTES, ReadOptions, Table

csv.field_size_limit(MAX_FILE_BYTES - 1)

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[ \t]*(?=[\r\n])', re.I)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# A spreadsheet quotes every cell that holds a quote, so one inside a bare cell means quotes are text.
_QUOTE_IN_BARE_CELL = re.compile(r'(?:^|\t)[^"\t\r\n]+"', re.M)
_QUOTED_HEADER = re.compile(r'"[^"\t\r\n]*"(?:\t"[^"\t\r\n]*")+[\r\n]')
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    literal_quotes: bool = False
    space_after_delimiter: bool = False


def read_delimited(text: str, options: ReadOptions, *, prefer_tabs: bool) -> Table:
    if stated := _SEPARATOR_LINE.match(text):
        text, delimiters = text[stated.end() :], stated[1]
    else:
        delimiters = "\t,;|" if prefer_tabs else ",\t;|"
    dialect = _detect_dialect(text, delimiters, options)
    lines = max(text.count("\n"), text.count("\r"))
    return table_from_grid(lambda: _parse(text, dialect), options, lines, cells_can_spill=True)


def _parse(text: str, dialect: _Dialect) -> Iterator[GridRow]:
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
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InvalidInput(
            tr(
                "Line {line}: a cell opens with a double quote that is not closed at the cell's end. "
                "Put the whole cell in double quotes, and double each quote inside it.",
                line=line,
            )
        ) from None


def _head(text: str, dialect: _Dialect) -> list[GridRow]:
    rows: list[GridRow] = []
    with suppress(InvalidInput):
        for row in islice((row for row in _parse(text, dialect) if filled(row[1])), HEAD_ROWS):
            rows.append(row)
    return rows


def _detect_dialect(text: str, delimiters: str, options: ReadOptions) -> _Dialect:
    candidates = [_Dialect(delimiter) for delimiter in delimiters]
    if "\t" in delimiters:
        candidates.append(_Dialect("\t", literal_quotes=True))
    dialect = max(candidates, key=lambda candidate: _fit(_head(text, candidate), options))
    head = _head(text, dialect)
    if not head:
        return dialect
    index = named_header_index(head, options) if options.has_header else None
    header = head[index or 0][1]
    if len(header) == 1 and (index is not None or sum(len(cells) > 1 for _, cells in head) * 2 <= len(head)):
        # One column: a comma in a question is just a comma.
        dialect = _Dialect(_NO_SEPARATOR)
    elif dialect.delimiter == "\t":
        dialect = _Dialect("\t")
    else:
        spaced = options.has_header and len(header) > 1 and all(cell[:1] in ("", " ") for cell in header[1:])
        return replace(dialect, space_after_delimiter=spaced and bool(filled(header[1:])))
    return replace(dialect, literal_quotes=_quotes_are_literal(text, dialect))


def _fit(head: list[GridRow], options: ReadOptions) -> tuple[bool, bool, int]:
    """How well a delimiter explains the first rows; greater is better."""
    if not head:
        return False, False, 0
    index = named_header_index(head, options) if options.has_header else None
    width, rows = Counter(len(cells) for _, cells in head).most_common(1)[0]
    if index is not None:
        return True, len(head[index][1]) > 1, 0
    return False, width > 1, rows


def _quotes_are_literal(text: str, dialect: _Dialect) -> bool:
    """Programs often write tab-separated text with no quoting at all."""
    if '"' not in text or _QUOTED_HEADER.match(text):
        return False
    literal_rows = _parse(text, replace(dialect, literal_quotes=True))
    widths = [len(cells) for _, cells in literal_rows if filled(cells)]
    title_rows = next((n for n, width in enumerate(widths[:10]) if width == widths[-1]), 0)
    if len(set(widths[title_rows:])) > 1:
        return False
    try:
        quoted_rows = [len(cells) for _, cells in _parse(text, dialect) if filled(cells)]
    except InvalidInput:
        return True
    if dialect.delimiter != "\t":
        return False
    return len(set(quoted_rows[title_rows:])) > 1 or bool(_QUOTE_IN_BARE_CELL.search(text))
