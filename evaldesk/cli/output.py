"""Results go to standard output, and everything else to standard error."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence

from evaldesk.cli import BROKEN_PIPE
from evaldesk.domain.text.normalization import one_line

# Users' text must not reach a terminal as commands.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LONGEST_CELL = 60


def plain(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def say(text: str) -> None:
    _print(plain(text))


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


def print_json(value: object) -> None:
    _print(json.dumps(value, ensure_ascii=sys.stdout.encoding.lower() != "utf-8"))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len

    lines = [list(headers), *([_cell_text(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    padded = (
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        for line in lines
    )
    say("\n".join(map(str.rstrip, padded)))


def _cell_text(cell: object) -> str:
    # A text may come with the tone that the window shows it in.
    text = cell[0] if isinstance(cell, tuple) else cell
    return one_line(str(text), _LONGEST_CELL)


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # A reader such as `head` has had enough. Typer would exit with 1, which means that a gate failed.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE)
