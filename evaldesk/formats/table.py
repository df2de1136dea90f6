"""What every file reader produces: named columns and numbered rows."""

from collections.abc import Callable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr

MAX_FILE_BYTES = 2 * 1024**3
MAX_COLUMNS = 1000


@dataclass(frozen=True)
class ReadOptions:
    mapping: Mapping[str, str] = field(default_factory=dict)
    """Field → column, over the suggested ones. An empty column leaves the field unmapped."""
    has_header: bool = True
    encoding: str | None = None
    sheet: str | None = None
    answer_separator: str | None = None
    """What stands between several right answers in one cell."""


class Row(NamedTuple):
    number: int
    """As the user's editor shows it: the line of a text file, the row of a sheet, the item of an array."""
    cells: Mapping[str, Any]
    problem: str | None = None


@dataclass
class Table:
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    expected_rows: int
    """An estimate, for progress."""
    encoding: str | None = None
    non_ascii_line: str | None = None
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)


def check_width(columns: Sized) -> None:
    if len(columns) > MAX_COLUMNS:
        raise InvalidInput(tr("The file has more than {limit:,} columns.", limit=MAX_COLUMNS))
