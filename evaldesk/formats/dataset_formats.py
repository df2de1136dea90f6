"""The file formats that datasets are imported from and exported to, in one table.

To add a format, write its reader and its writer in a module of their own, and add a row here.
"""

from collections.abc import Callable
from typing import NamedTuple

from evaldesk.domain.i18n import later
from evaldesk.formats.table import ReadOptions, Table
from evaldesk.formats.table_export import Writer, write_csv, write_json, write_json_lines, write_tsv, write_xlsx
from evaldesk.formats.table_import import read_any_table, read_json, read_tsv

type Reader = Callable[[bytes, ReadOptions], Table]
"""Reads a file's bytes, and raises `InvalidInput` if they hold no table."""


class DatasetFormat(NamedTuple):
    """A kind of dataset file, with its reader and its writer."""

    name: str
    """For a file dialog, after `tr`."""
    suffix: str
    read: Reader
    write: Writer
    other_suffixes: tuple[str, ...] = ()
    """Files with these are read too, but never written."""


DATASET_FORMATS = (
    DatasetFormat("CSV", ".csv", read_any_table, write_csv),
    DatasetFormat("TSV", ".tsv", read_tsv, write_tsv, other_suffixes=(".txt",)),
    DatasetFormat(later("Excel workbook"), ".xlsx", read_any_table, write_xlsx),
    DatasetFormat("JSON", ".json", read_json, write_json),
    DatasetFormat("JSON Lines", ".jsonl", read_json, write_json_lines, other_suffixes=(".ndjson",)),
)

READER_OF_SUFFIX = {
    suffix: file_format.read
    for file_format in DATASET_FORMATS
    for suffix in (file_format.suffix, *file_format.other_suffixes)
}
WRITER_OF_SUFFIX = {file_format.suffix: file_format.write for file_format in DATASET_FORMATS}
