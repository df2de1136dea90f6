"""The grid of several runs: cases down, runs across."""

from collections.abc import Iterator, Sequence
from itertools import batched, chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaldesk.analysis.comparison import Flags, Numbers
from evaldesk.analysis.result_matrix import VERDICTS
from evaldesk.domain.cases import Content
from evaldesk.domain.errors import NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.pairwise import PairwiseResult, Preference
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
from evaldesk.domain.runs import ResultFilter
from evaldesk.formats.table_export import Cell, write_table
from evaldesk.presentation.variant_names import unused_name
from evaldesk.services.results.leaderboards import Ranking
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import require_not_workspace
from evaldesk.store import pairwise as pairwise_store
from evaldesk.store import results as result_store
from evaldesk.store import revisions as revision_store
from evaldesk.store import side_by_side
from evaldesk.store.database import Connection
from evaldesk.store.side_by_side import FirstOutput

_ROWS_AT_ONCE = 500
_NO_OUTPUT = FirstOutput(None, None)


class GridCell(NamedTuple):
    """What one run made of a case. With repeats, the output is the first."""

    verdict: Verdict | None
    output: str | None
    error: str | None


class GridRow(NamedTuple):
    case_order: int
    content: Content
    cells: list[GridCell]
    """The best run's first."""


def load_rows(
    workspace: Workspace, ranking: Ranking, columns: Sequence[int], most_characters: int | None = None
) -> list[GridRow]:
    """The cases at these columns of a ranking's matrix, with outputs cut to `most_characters`."""
    with workspace.database.reading() as connection:
        return _rows(connection, ranking, columns, most_characters)


def _rows(
    connection: Connection, ranking: Ranking, columns: Sequence[int], most_characters: int | None
) -> list[GridRow]:
    board = ranking.board
    case_ids = ranking.matrix.case_ids[:, list(columns)].tolist()
    verdict_codes = ranking.matrix.verdict_codes[:, list(columns)].tolist()
    states = side_by_side.case_states(connection, board.runs[0].id, case_ids[0])
    contents = revision_store.contents(connection, [state.revision_id for state in states.values()])
    # The run may have been deleted since it was ranked.
    if len(states) < len(columns):
        raise NotFound(tr("The run has been deleted."))
    rows = [GridRow(states[case_id].case_order, contents[states[case_id].revision_id], []) for case_id in case_ids[0]]
    for standing in board.standings:
        line = standing.position
        outputs = side_by_side.first_outputs(connection, board.runs[line].id, case_ids[line], most_characters)
        for row, case_id, code in zip(rows, case_ids[line], verdict_codes[line], strict=True):
            row.cells.append(GridCell(VERDICTS[code], *outputs.get(case_id, _NO_OUTPUT)))
    return rows


def cases_holding(workspace: Workspace, ranking: Ranking, text: str) -> Flags:
    """For each of a ranking's cases: whether it, or any run's output for it, holds a text."""
    case_ids = ranking.matrix.case_ids
    first, *others = ranking.board.runs
    with workspace.database.reading() as connection:
        holds = np.isin(case_ids[0], result_store.matching_ids(connection, first.id, ResultFilter(search=text)))
        for line, run in enumerate(others, 1):
            holds |= np.isin(case_ids[line], side_by_side.cases_with_output_holding(connection, run.id, text))
    return holds


def export_grid(
    workspace: Workspace,
    ranking: Ranking,
    path: Path,
    columns: Numbers | None = None,
    progress: Progress = ignore_progress,
) -> None:
    """Write the grid as a table, with each run's output and verdict. `columns` limits it to those cases."""
    require_not_workspace(workspace, path)
    chosen = range(ranking.matrix.case_count) if columns is None else columns.tolist()
    headers = ["case_order", "input", "expected_output"]
    names: list[str] = []
    for standing in ranking.board.standings:
        name = unused_name(ranking.board.runs[standing.position].name, [*headers, *names])
        names.append(name)
        headers += [name, f"{name}: status"]
    for result in ranking.board.pairwise:
        pair = f"{result.a_name} | {result.b_name}"
        headers += [f"{pair}: preferred", f"{pair}: reasons"]
    with workspace.database.reading() as connection:

        def rows() -> Iterator[list[Cell]]:
            for batch in batched(with_progress(chosen, len(chosen), progress), _ROWS_AT_ONCE):
                preferences = [_preferences(connection, ranking, result, batch) for result in ranking.board.pairwise]
                for row, *judged in zip(
                    _rows(connection, ranking, batch, most_characters=None), *preferences, strict=True
                ):
                    yield [*_cells(row), *chain(*judged)]

        write_table(path, headers, rows)


def _preferences(
    connection: Connection, ranking: Ranking, result: PairwiseResult, columns: Sequence[int]
) -> list[list[Cell]]:
    """For each case: the run that the judge preferred, or else how the pair ended, and the judge's reasons."""
    line = [run.id for run in ranking.board.runs].index(result.judging.b_id)
    case_ids = ranking.matrix.case_ids[line, list(columns)].tolist()
    names = {Preference.A: result.a_name, Preference.B: result.b_name}
    cells: dict[int, list[Cell]] = {}
    for case_id, pair in pairwise_store.by_ids(connection, result.judging.job.id, case_ids).items():
        reasons = "\n".join(filter(None, [pair.a_first.reason, pair.b_first.reason]))
        cells[case_id] = [names.get(pair.preference, pair.preference), reasons]
    return [cells.get(case_id, [None, None]) for case_id in case_ids]


def _cells(row: GridRow) -> list[Cell]:
    cells: list[Cell] = [row.case_order, row.content.input, row.content.expected_output]
    for cell in row.cells:
        cells += [cell.error if cell.output is None else cell.output, cell.verdict or "not_run"]
    return cells
