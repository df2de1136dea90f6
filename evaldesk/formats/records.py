"""Reads JSON and JSON Lines, whichever the text turns out to be."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.cells import MAX_JSON_DEPTH, WrittenNumber, as_text, check_depth, too_deep
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import composed
from evaldesk.formats.grid import table_from_grid
from evaldesk.formats.mapping import header_key, is_question_header
from evaldesk.formats.table import ReadOptions, Row, Table, check_width

CUSTOM_COLUMNS_KEY = "custom_column_key_values"
_KEPT_WHOLE = (
    "metadata",
    "additionalmetadata",
    "toolscalled",
    "expectedtools",
    "retrievalcontext",
    "context",
    "contexts",
    "retrievedcontexts",
)
_TOOL_HEADERS = ("toolscalled", "expectedtools")
_LONGEST_SPREAD_LIST = 20
_SPACE = re.compile(r"\s*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs) and (clash := next((k for k, value in pairs if record[k] != value), None)):
        raise InvalidInput(tr("The key “{key}” appears twice in one object, with different values.", key=clash))
    return record


_DECODER = json.JSONDecoder(
    parse_float=WrittenNumber,
    # pandas writes a missing cell as NaN.
    parse_constant=lambda name: None if name == "NaN" else name,
    object_pairs_hook=_unique_keys,
    strict=False,
)


def read_records(text: str, options: ReadOptions) -> Table:
    values = list(_values(text))
    if not values:
        raise InvalidInput(tr("The file is empty."))
    if len(values) == 1 and not isinstance(values[0][1], InvalidInput):
        values = list(enumerate(_items(values[0][1], options), 1))
    if values and all(isinstance(value, list) for _, value in values):
        grid = [(number, [as_text(cell) for cell in value] or [""]) for number, value in values]
        return table_from_grid(lambda: iter(grid), options, len(grid), cells_can_spill=False)
    paths = [column for column in options.mapping.values() if column]
    rows = [_row(number, value, paths) for number, value in values]
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    check_width(columns)
    if not columns and rows and rows[0].problem:
        raise InvalidInput(tr("Row {row}: {problem}", row=rows[0].number, problem=rows[0].problem))
    return Table(columns, lambda: iter(rows), len(rows))


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line. A broken line of JSON Lines gives its error in place of a value."""
    position, line, counted = 0, 1, 0
    line_end = "\n" if "\n" in text else "\r"
    while (position := _match_end(_SPACE, text, position)) < len(text):
        line += text.count(line_end, counted, position)
        counted = position
        end_of_line = _match_end(_REST_OF_LINE, text, position)
        first_line = text[position:end_of_line].rstrip()
        # A line that opens a value and nothing more starts a document that spans lines.
        spans_lines = first_line.endswith(("{", "[")) or (first_line[0] == "[" and first_line[-1] != "]")
        try:
            if spans_lines:
                value, position = _DECODER.raw_decode(text, position)
            else:
                value, length = _DECODER.raw_decode(first_line)
                position += length
        except RecursionError:
            raise too_deep() from None
        except json.JSONDecodeError as error:
            if spans_lines:
                raise InvalidInput(
                    tr(
                        "Line {line}, column {column} is not valid JSON: {reason}.",
                        line=error.lineno,
                        column=error.colno,
                        reason=error.msg,
                    )
                ) from None
            value, position = _spanning_value(text, position, end_of_line, error, is_first=counted == 0)
        except (InvalidInput, ValueError) as error:
            if spans_lines:
                raise InvalidInput(str(error)) from None
            value, position = InvalidInput(str(error)), end_of_line
        yield line, value
        if text.startswith(",", position):
            position += 1


def _spanning_value(
    text: str, start: int, end_of_line: int, error: json.JSONDecodeError, *, is_first: bool
) -> tuple[Any, int]:
    """A first value may go on past its line; a later one that does not parse is a bad row."""
    if is_first:
        try:
            return _DECODER.raw_decode(text, start)
        except ValueError, RecursionError:
            pass
    return InvalidInput(
        tr("Not valid JSON at column {column}: {reason}.", column=error.colno, reason=error.msg)
    ), end_of_line


def _match_end(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _items(document: Any, options: ReadOptions, depth: int = 0) -> Sequence[Any]:
    """The records of a whole document: an array, an object around one, or an object of columns."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document or depth > 3:
        return [document]
    wanted = options.mapping.get("input", "").split(".")[0]
    question = next((key for key in document if key == wanted or is_question_header(key)), None)
    parts = list(document.values())
    path = options.mapping.get("input", "")
    if question and path.startswith(question + ".") and path in _row(1, document, [path]).cells:
        return [document]
    if (question and not isinstance(document[question], list | dict)) or _last_exchange(document):
        return [document]
    if question and len(parts) > 1:
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return [dict(zip(document, cells, strict=True)) for cells in zip(*parts, strict=True)]
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
            return [{column: part[index] for column, part in document.items()} for index in parts[0]]
    lists = [key for key, part in document.items() if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) > 1:
        raise InvalidInput(
            tr("The file holds several lists of records ({keys}). Save the wanted one alone.", keys=", ".join(lists))
        )
    if lists or (question and len(parts) == 1 and isinstance(parts[0], list)):
        return list(document[lists[0] if lists else question])
    if all(isinstance(part, dict) for part in parts):
        return (
            _items(parts[0], options, depth + 1) if len(parts) == 1 else [{"key": k} | v for k, v in document.items()]
        )
    return [document]


def _row(number: int, value: Any, paths: Sequence[str]) -> Row:
    if isinstance(value, InvalidInput):
        return Row(number, {}, str(value))
    if isinstance(value, str):
        return Row(number, {"input": value})
    if not isinstance(value, dict):
        return Row(number, {}, tr("The entry is not a JSON object."))
    cells: dict[str, Any] = {}
    _flatten(value, "", cells, paths, 1)
    if not paths and (exchange := _last_exchange(value)) and not any(map(is_question_header, cells)):
        cells = exchange | {column: cell for column, cell in cells.items() if not _is_repeat_of(exchange, column, cell)}
    return Row(number, cells)


def _last_exchange(record: dict[str, Any]) -> dict[str, Any]:
    """The question and answer of a record in the chat format of fine-tuning files."""
    turns = record.get("messages")
    roles = [turn.get("role") if isinstance(turn, dict) else None for turn in turns] if isinstance(turns, list) else []
    if "user" not in roles or not isinstance(turns, list):
        return {}
    asked = len(roles) - 1 - roles[::-1].index("user")
    return {
        "question": turns[asked].get("content"),
        "answer": turns[-1].get("content") if roles[-1] == "assistant" else None,
    }


def _is_repeat_of(exchange: dict[str, Any], column: str, cell: Any) -> bool:
    return column.startswith("messages.") and (column.endswith(".role") or cell in exchange.values())


def _flatten(value: Any, prefix: str, cells: dict[str, Any], paths: Sequence[str], depth: int) -> None:
    if depth > MAX_JSON_DEPTH:
        raise too_deep()
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        path = prefix + composed(str(key))
        if not isinstance(item, dict | list):
            cells[path] = item
        elif path == CUSTOM_COLUMNS_KEY and isinstance(item, dict):
            check_depth(item, depth + 1)
            cells.update({CUSTOM_PREFIX + column: cell for column, cell in item.items()})
        else:
            nests = isinstance(item, dict) or (0 < len(item) <= _LONGEST_SPREAD_LIST and isinstance(item[0], dict))
            keep_whole = path in paths or not nests or header_key(path) in _KEPT_WHOLE
            if keep_whole:
                check_depth(item, depth + 1)
                # An empty list of tools says that none is called.
                cells[path] = item if item or header_key(path) in _TOOL_HEADERS else None
            if not keep_whole or any(wanted.startswith(path + ".") for wanted in paths):
                _flatten(item, path + ".", cells, paths, depth + 1)
