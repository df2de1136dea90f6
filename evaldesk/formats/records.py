"""Reads JSON or JSON Lines as a table: finds the records, and flattens each to a row with dotted column names."""

from collections.abc import Sequence
from typing import Any

from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.cells import MAX_JSON_DEPTH, as_text, check_depth, too_deep
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import composed
from evaldesk.formats.grid import GridRow, table_from_grid
from evaldesk.formats.json_values import top_level_values
from evaldesk.formats.mapping import header_key, is_question_header
from evaldesk.formats.table import ReadOptions, Row, Table, check_width

CUSTOM_COLUMNS_KEY = "custom_column_key_values"
"""The key under which DeepEval keeps a case's custom columns."""

_TOOL_HEADERS = ("toolscalled", "expectedtools")
# These name case fields that hold a list or an object, so their values are not flattened.
_STRUCTURED_HEADERS = (
    *_TOOL_HEADERS,
    "metadata",
    "additionalmetadata",
    "retrievalcontext",
    "context",
    "contexts",
    "retrievedcontexts",
)
# A longer list of objects stays in one cell, since it would make too many columns.
_LONGEST_FLATTENED_LIST = 20
# How many objects with one key, as in {"result": {"data": …}}, are opened in search of the records.
_MAX_WRAPPERS = 3


def read_records(text: str, options: ReadOptions) -> Table:
    """Reads JSON or JSON Lines, whichever the text turns out to be."""
    entries = _numbered_entries(text, options)
    if entries and all(isinstance(entry, list) for _, entry in entries):
        return _table_from_arrays(entries, options)
    chosen_paths = [column for column in options.mapping.values() if column]
    rows = [_row(number, entry, chosen_paths) for number, entry in entries]
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    check_width(columns)
    if not columns and rows and rows[0].problem:
        raise InvalidInput(tr("Row {row}: {problem}", row=rows[0].number, problem=rows[0].problem))
    return Table(columns, lambda: iter(rows), len(rows))


def _numbered_entries(text: str, options: ReadOptions) -> list[tuple[int, Any]]:
    """What each row is made from. Lines of JSON Lines keep their numbers, and a document's records are counted."""
    values = list(top_level_values(text))
    match values:
        case []:
            raise InvalidInput(tr("The file is empty."))
        case [(_, document)] if not isinstance(document, InvalidInput):
            return list(enumerate(_records_in(document, options.mapping.get("input", "")), 1))
    return values


def _table_from_arrays(arrays: Sequence[tuple[int, list[Any]]], options: ReadOptions) -> Table:
    """Reads arrays as the rows of a sheet."""
    grid = [GridRow(number, list(map(as_text, array)) or [""]) for number, array in arrays]
    return table_from_grid(lambda: iter(grid), options, len(grid), cells_can_spill=False)


def _records_in(document: Any, question_path: str, wrappers: int = 0) -> Sequence[Any]:
    """The records of a whole document: an array, an object around one, an object of columns, or records by id.

    `question_path` is the column that the user chose for the question, if any.
    """
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document or wrappers > _MAX_WRAPPERS:
        return [document]
    chosen_key = question_path.partition(".")[0]
    question_key = next((key for key in document if key == chosen_key or is_question_header(key)), "")
    if _is_one_record(document, question_key, question_path):
        return [document]
    if question_key and (records := _records_from_columns(document)) is not None:
        return records
    if (records := _only_list_of_records(document)) is not None:
        return records

    values = list(document.values())
    if question_key and len(values) == 1 and isinstance(values[0], list):
        return values[0]
    if not all(isinstance(value, dict) for value in values):
        return [document]
    if len(values) == 1:
        return _records_in(values[0], question_path, wrappers + 1)
    return [{"key": key} | record for key, record in document.items()]


def _is_one_record(document: dict[str, Any], question_key: str, question_path: str) -> bool:
    """Whether the document itself holds one question, and so is a record and not a collection of them."""
    if question_key:
        if not isinstance(document[question_key], list | dict):
            return True
        is_nested_path = question_path.startswith(question_key + ".")
        if is_nested_path and question_path in _row(1, document, [question_path]).cells:
            return True
    return bool(_last_exchange(document))


def _records_from_columns(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The records of an object with a key for each column, as pandas writes it. None for any other object."""
    columns = list(document.values())
    if len(columns) < 2:
        return None
    first = columns[0]
    if all(isinstance(column, list) and len(column) == len(first) for column in columns):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True)]
    if all(isinstance(column, dict) and column.keys() == first.keys() for column in columns):
        return [{name: column[index] for name, column in document.items()} for index in first]
    return None


def _only_list_of_records(document: dict[str, Any]) -> list[Any] | None:
    """The list of objects among the document's values, or None. Several such lists are refused."""
    lists = {key: value for key, value in document.items() if _is_list_of_objects(value)}
    if len(lists) > 1:
        raise InvalidInput(
            tr("The file holds several lists of records ({keys}). Save the wanted one alone.", keys=", ".join(lists))
        )
    return next(iter(lists.values()), None)


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and isinstance(value[0], dict)


def _row(number: int, entry: Any, chosen_paths: Sequence[str]) -> Row:
    if isinstance(entry, InvalidInput):
        return Row(number, {}, str(entry))
    if isinstance(entry, str):
        return Row(number, {"input": entry})
    if not isinstance(entry, dict):
        return Row(number, {}, tr("The entry is not a JSON object."))
    cells: dict[str, Any] = {}
    _flatten_into(cells, entry, chosen_paths)
    exchange = None if chosen_paths else _last_exchange(entry)
    if exchange and not any(map(is_question_header, cells)):
        others = {column: cell for column, cell in cells.items() if not _repeats_exchange(exchange, column, cell)}
        return Row(number, exchange | others)
    return Row(number, cells)


def _last_exchange(record: dict[str, Any]) -> dict[str, Any]:
    """The last question and its answer, of a record in the chat format of fine-tuning files. Empty for any other."""
    messages = record.get("messages")
    if not isinstance(messages, list):
        return {}
    questions = [message for message in messages if _has_role(message, "user")]
    if not questions:
        return {}
    last = messages[-1]
    return {
        "question": questions[-1].get("content"),
        "answer": last.get("content") if _has_role(last, "assistant") else None,
    }


def _has_role(message: Any, role: str) -> bool:
    return isinstance(message, dict) and message.get("role") == role


def _repeats_exchange(exchange: dict[str, Any], column: str, cell: Any) -> bool:
    """Whether a cell of a flattened chat adds nothing to its question and answer."""
    return column.startswith("messages.") and (column.endswith(".role") or cell in exchange.values())


def _flatten_into(
    cells: dict[str, Any], value: Any, chosen_paths: Sequence[str], prefix: str = "", depth: int = 1
) -> None:
    """Adds a cell for each value within an object or a list, under a dotted path such as `answers.0.text`.

    `chosen_paths` are the columns that the user mapped. Each gets a cell, however much or little it holds.
    """
    if depth > MAX_JSON_DEPTH:
        raise too_deep()
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        path = prefix + composed(str(key))
        if not isinstance(child, dict | list):
            cells[path] = child
        elif path == CUSTOM_COLUMNS_KEY and isinstance(child, dict):
            check_depth(child, depth + 1)
            cells.update({CUSTOM_PREFIX + column: cell for column, cell in child.items()})
        elif path not in chosen_paths and _is_flattened(path, child):
            _flatten_into(cells, child, chosen_paths, path + ".", depth + 1)
        else:
            check_depth(child, depth + 1)
            # An empty list of tools says that none is called. Anything else that is empty is just missing.
            is_missing = not child and header_key(path) not in _TOOL_HEADERS
            cells[path] = None if is_missing else child
            if any(chosen.startswith(path + ".") for chosen in chosen_paths):
                _flatten_into(cells, child, chosen_paths, path + ".", depth + 1)


def _is_flattened(path: str, value: dict[str, Any] | list[Any]) -> bool:
    """Whether an object or a list is spread over several columns, rather than kept in one cell."""
    has_named_parts = isinstance(value, dict) or (_is_list_of_objects(value) and len(value) <= _LONGEST_FLATTENED_LIST)
    return has_named_parts and header_key(path) not in _STRUCTURED_HEADERS
