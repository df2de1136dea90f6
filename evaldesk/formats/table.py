"""What every reader of dataset files takes and produces: options, and a table of named columns and numbered rows."""

from collections.abc import Callable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr

GIGABYTE = 1024**3
MAX_FILE_BYTES = 2 * GIGABYTE
MAX_COLUMNS = 1000


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices on how a file is read. What is left open is detected."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    """The column for a field, in place of the suggested one. An empty column leaves the field unmapped."""
    has_header: bool = True
    encoding: str | None = None
    sheet: str | None = None
    answer_separator: str | None = None
    """What stands between several right answers in one cell."""


class Row(NamedTuple):
    """One row of a table."""

    number: int
    """As the user's editor shows it: the line of a text file, the row of a sheet, the item of an array."""
    cells: Mapping[str, Any]
    """By column. A cell is text or, in a JSON file, any JSON value."""
    problem: str | None = None
    """Why the row could not be read, if so."""


@dataclass
class Table:
    """The columns and rows of a dataset file, with what was found out while opening it."""

    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    """Gives the rows from the top each time it is called."""
    expected_rows: int
    """An estimate, for progress."""
    encoding: str | None = None
    non_ascii_line: str | None = None
    """A line by which the user can see whether the encoding is right."""
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    """The one of a workbook's `sheets` that was read."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the user, such as that a title was skipped. Reading the rows may add to them."""


def check_width(columns: Sized) -> None:
    """Refuses a file with too many columns."""
    if len(columns) > MAX_COLUMNS:
        raise InvalidInput(tr("The file has more than {limit:,} columns.", limit=MAX_COLUMNS))
