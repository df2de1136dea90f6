"""The leaderboard: one sentence, the ranking and a chart. While the experiment goes, each variant's progress."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.jobs import Job, JobStatus
from evaldesk.domain.rankings import AdviceCause, Leaderboard
from evaldesk.domain.runs import Run
from evaldesk.presentation import ranking_wording as wording
from evaldesk.presentation.job_wording import calls_text, progress_text, spent_money_text
from evaldesk.presentation.ranking_tables import Rows, pairwise_rows, standing_rows
from evaldesk.presentation.tones import Tone
from evaldesk.presentation.wording import status_text
from evaldesk.ui.charts.tradeoff import Tradeoff
from evaldesk.ui.commands import Commands
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import button, label, set_tone
from evaldesk.ui.widgets.dialogs import show_sections
from evaldesk.ui.widgets.layouts import STRETCH, below_tabs, column, filled_row, panel, row, scrolling
from evaldesk.ui.widgets.reading_pane import Section
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import LEFT, RIGHT, Column, TableRow, cell_text

_MOST_ROWS_IN_VIEW = 12
# The command that would lift each obstacle to a ranking, with the title of its button.
_REMEDIES = {
    AdviceCause.UNSURE_CASES: ("rescore", later("Let a Judge Settle Them…")),
    AdviceCause.SCORED_DIFFERENTLY: ("rescore", later("Score Them Alike…")),
    AdviceCause.NOTHING_SCORED: ("judge_pairs", later("Judge in Pairs…")),
}


class LeaderboardTab(QWidget):
    run_chosen = Signal(object)
    judging_chosen = Signal(int)

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self._remedy_id = ""
        self.headline = label(kind="heading", wrap=True)
        self.second = label(wrap=True)
        self.warnings = label(wrap=True)
        set_tone(self.warnings, Tone.WARNING)
        self.remedy = button("", self._apply_remedy, kind="link")
        self._method = button(tr("How was this worked out?"), self._explain, kind="link")
        self.settles = commands.button("settle", tr("Settle This…"), kind="link")
        links = row(self.settles, self.remedy, self._method, STRETCH, spacing=16)
        card = column(self.headline, self.second, self.warnings, links, spacing=4)
        card.setContentsMargins(16, 12, 16, 8)
        self.table = Table(tr("Leaderboard"))
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.table.activated.connect(self._open_run)
        self.table.addActions([commands.actions["compare"]])
        self.dropped = label(kind="muted", wrap=True)
        self.finish = commands.button("finish_variant", tr("Finish It"), "play")
        compare = commands.button("compare", tr("Open in A|B"), "git-diff")
        self._actions = panel(filled_row(self.dropped, self.finish, compare))
        self._pairwise_title = label(kind="strong", wrap=True)
        self.pairwise = Table(tr("Pairwise judging"))
        self.pairwise.activated.connect(self._open_judging)
        self._pairwise_part = panel(column(self._pairwise_title, self.pairwise))
        self.chart = Tradeoff()
        self.chart.clicked.connect(self.run_chosen)
        parts = panel(card, "card"), self.table, self._actions, self._pairwise_part, self.chart
        self._parts = below_tabs(*parts, STRETCH)
        self.setLayout(column(scrolling(self._parts)))
        self.say(tr("Loading…"))

    def say(self, text: str, tone: Tone = Tone.MUTED) -> None:
        """Show a sentence in place of everything else."""
        self.headline.setText(text)
        set_tone(self.headline, tone)
        for part in (self.second, self.warnings, self.settles, self.remedy, self._method, self.table, self._actions):
            part.hide()
        self._pairwise_part.hide()
        self.chart.hide()

    def present_progress(self, runs: Sequence[Run], judgings: Sequence[Job]) -> None:
        """Counts only, since a ranking that is looked at again and again would name a winner by chance."""
        if self._actions.isVisibleTo(self) or self.table.isHidden():
            self.say(tr("The variants go through the cases side by side. They are ranked when all have finished."))
        columns = [
            Column(tr("Variant"), 24, grows=True),
            Column(tr("Status"), 12, is_badge=True),
            Column(tr("Progress"), 17, alignment=RIGHT),
            Column(tr("Passed"), 8, alignment=RIGHT),
            Column(tr("Errors"), 7, alignment=RIGHT),
            Column(tr("Calls"), 8, alignment=RIGHT),
            Column(tr("Cost"), 10, alignment=RIGHT),
            Column(tr("Note"), 20, grows=True),
        ]
        rows = {run.id: _progress_row(run.job, f"{run.passed:,}", f"{run.errored:,}") for run in runs}
        rows |= {job.id: _progress_row(job, "", "") for job in judgings}
        self.table.rows.show_rows(columns, rows)
        self.table.fit_height(_MOST_ROWS_IN_VIEW)
        self.table.show()

    def present(self, board: Leaderboard) -> None:
        self.headline.setText(wording.advice_text(board))
        set_tone(self.headline, wording.advice_tone(board))
        texts = {
            self.second: wording.second_finding_text(board),
            self.warnings: "\n".join(wording.warning_texts(board)),
        }
        for part, text in texts.items():
            part.setText(text)
            part.setVisible(bool(text))
        self._remedy_id, title = _REMEDIES.get(board.advice.cause, ("", ""))
        self.remedy.setText(tr(title) if title else "")
        self.remedy.setVisible(bool(title) and not board.goes_by_preferences)
        self.settles.setVisible(board.advice.cause is AdviceCause.UNSURE_CASES)
        run_ids = [board.runs[standing.position].id for standing in board.standings]
        _show(self.table, standing_rows(board), run_ids, name_column=1)
        if not self.table.selected_keys():
            self.table.select_position(0)
        self.dropped.setText("\n".join(wording.dropped_texts(board)) or tr("Select any two variants to compare them."))
        self.finish.setVisible(any(run.status is JobStatus.DROPPED for run in board.runs))
        self._present_pairwise(board)
        has_rates = any(standing.rank for standing in board.standings)
        if has_rates:
            self.chart.present(board)
        self.chart.setVisible(has_rates)
        for shown in (self._method, self.table, self._actions):
            shown.show()

    def _present_pairwise(self, board: Leaderboard) -> None:
        # The table that the first sentence is about comes first.
        self._parts.removeWidget(self._pairwise_part)
        neighbour = self.table if board.goes_by_preferences else self.chart
        self._parts.insertWidget(self._parts.indexOf(neighbour), self._pairwise_part)
        self._pairwise_part.setVisible(bool(board.pairwise))
        if board.pairwise:
            first = board.pairwise[0]
            self._pairwise_title.setText(
                tr("Against “{name}”, as judged by {judge}", name=first.a_name, judge=first.judge)
            )
            job_ids = [result.judging.job.id for result in board.pairwise]
            _show(self.pairwise, pairwise_rows(board.pairwise), job_ids, name_column=0)

    def _open_run(self) -> None:
        if job_id := self.table.current_key():
            self.run_chosen.emit(job_id)

    def _open_judging(self) -> None:
        if job_id := self.pairwise.current_key():
            self.judging_chosen.emit(job_id)

    def _apply_remedy(self) -> None:
        self._commands.actions[self._remedy_id].trigger()

    @task
    async def _explain(self) -> None:
        sections = [Section(title, text, "accent_text") for title, text in wording.method_texts()]
        await show_sections(self, tr("How was this worked out?"), sections)


def _show(table: Table, shown: Rows, keys: Sequence[int], name_column: int) -> None:
    """The column of names takes the spare room. Notes and results are badges, and all else is a figure."""
    columns = []
    for position, title in enumerate(shown.headers):
        width = max(len(cell_text(cells[position])) for cells in shown.rows)
        if position == name_column:
            columns.append(Column(title, 24, grows=True))
        elif title in (tr("Note"), tr("Result")):
            columns.append(Column(title, 18, is_badge=True))
        else:
            columns.append(Column(title, width + 1, alignment=RIGHT if position else LEFT))
    table.rows.show_rows(columns, dict(zip(keys, map(TableRow, shown.rows), strict=True)))
    table.fit_height(_MOST_ROWS_IN_VIEW)


def _progress_row(job: Job, passed: str, errors: str) -> TableRow:
    figures = progress_text(job, None), passed, errors, calls_text(job), spent_money_text(job)
    return TableRow([job.name, status_text(job.status), *figures, (job.message, Tone.MUTED)])
