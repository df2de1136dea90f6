"""Takes a file's content through the whole import, as the tests of every reader need."""

from evaldesk.formats.mapping import resolve_mapping
from evaldesk.formats.reading import open_table, read_cases
from evaldesk.formats.table import ReadOptions


def table_of(content, suffix=".csv", **options):
    data = content if isinstance(content, bytes) else content.encode()
    return open_table(data, suffix, ReadOptions(**options))


def cases_in(content, suffix=".csv", **options):
    table = table_of(content, suffix, **options)
    chosen = ReadOptions(**options)
    mapping = resolve_mapping(table.columns, chosen.mapping, has_header=chosen.has_header)
    return list(read_cases(table, mapping, chosen.answer_separator))


def pairs_in(content, suffix=".csv", **options):
    """The question and the reference answer of each case."""
    return [(case.input, case.expected_output) for case in cases_in(content, suffix, **options)]
