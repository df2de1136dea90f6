"""What a judge made of two runs' outputs, with its reasons beside them."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.errors import NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.pairwise import PairwiseJudging, PairwiseResult, Preference, Vote
from evaldesk.domain.runs import RunCase
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.job_wording import progress_text
from evaldesk.presentation.pairwise_wording import (
    judge_conduct_text,
    pairwise_warning_texts,
    preference_badge,
    preference_text,
)
from evaldesk.presentation.tones import Tone
from evaldesk.presentation.wording import facts_text, status_text
from evaldesk.services.results.pairwise import JudgedCase, judged_case_ids, load_judged, pairwise_result
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.jobs.actions import resume
from evaldesk.ui.results.result_sections import generation_sections, question_sections
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, label, set_tone
from evaldesk.ui.widgets.chips import Chips
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import STRETCH, Views, column, filled_row, panel, row, shared_row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import Column, TableRow, case_number_column


class PairwiseView(QWidget):
    """Lists the pairs of one job by how they ended, and follows the job while it goes."""

    def __init__(self, backend: Backend, commands: Commands, beside_filters: Sequence[QWidget] = ()) -> None:
        super().__init__()
        self._backend = backend
        self._judging: PairwiseJudging | None = None
        self._is_loading = False
        self.result: PairwiseResult | None = None
        self.headline = label(kind="strong", wrap=True)
        self.conduct = label(kind="muted", wrap=True)
        self.resume = button("", self._resume, icon="play")
        self.filters = Chips({None: tr("All"), **dict.fromkeys(Preference, "")})
        self.filters.changed.connect(self._list)
        self.table = Table(tr("Judged pairs"), self._load_rows)
        self.table.current_changed.connect(self._show_current)
        self.reasons = ReadingPane(tr("The judge's reasons"))
        self.side_a = ReadingPane("A")
        self.side_b = ReadingPane("B")
        self.empty = EmptyState(
            "scales",
            tr("Which output would a judge pick?"),
            tr("A model compares the outputs case by case, in both orders. It needs no reference answers."),
            commands.button("judge_pairs", tr("Judge in Pairs…"), "scales"),
        )
        again = commands.button("judge_pairs", tr("Judge Again…"), kind="quiet")
        panes = panel(shared_row(self.reasons, self.side_a, self.side_b))
        layout = column(
            filled_row(column(self.headline, self.conduct, spacing=2), self.resume, again),
            row(*beside_filters, self.filters, STRETCH),
            Splitter("pairwise", Qt.Orientation.Vertical, (self.table, 2), (panes, 3)),
        )
        layout.setStretch(2, 1)
        self._body = panel(layout)
        self._views = Views(self.empty, self._body)
        self.setLayout(column(self._views))

    def present(self, judging: PairwiseJudging | None) -> None:
        """Show a job as it stands now, or else the offer to start one."""
        if judging == self._judging:
            return
        if not judging or not self._judging or judging.job.id != self._judging.job.id:
            self.result = None
            self.filters.choose(None)
            self.table.rows.show([], [])
        self._judging = judging
        self._views.setCurrentWidget(self._body if judging else self.empty)
        if not self._is_loading:
            self._is_loading = True
            self._load()

    @task
    async def _load(self) -> None:
        """Loads until it has caught up, so that a fast job cannot pile up queries."""
        try:
            loaded_for = None
            while (judging := self._judging) and judging != loaded_for:
                result = await self._backend.call(pairwise_result, judging.job.id)
                loaded_for = judging
                if self._judging and self._judging.job.id == judging.job.id:
                    self._present_result(result)
        except NotFound:
            pass  # The next look at the workspace takes it away.
        finally:
            self._is_loading = False

    def _present_result(self, result: PairwiseResult) -> None:
        self.result = result
        job = result.judging.job
        counts = result.counts
        if job.status is JobStatus.COMPLETED:
            self.headline.setText(preference_text(result))
        else:
            state = f"{status_text(job.status).text}: {progress_text(job, job.seconds_left)}."
            self.headline.setText(f"{state} {job.message}".strip())
        warnings = pairwise_warning_texts(counts)
        self.conduct.setText(" ".join([judge_conduct_text(counts), *warnings]).strip())
        set_tone(self.conduct, Tone.WARNING if warnings else Tone.MUTED)
        has_work = job.status is not JobStatus.COMPLETED or counts.count(Preference.ERROR) > 0
        is_going = self._backend.jobs.get(job.parent_id or job.id, job).is_active
        self.resume.setText(tr("Retry Errors") if job.status is JobStatus.COMPLETED else tr("Resume"))
        self.resume.setVisible(has_work and not is_going and job.creator == self._backend.workspace.user)
        for preference in Preference:
            self.filters.set_title(preference, preference_badge(preference, result).text)
        self.filters.set_counts({None: counts.count(*Preference), **counts.by_preference})
        self._list()

    @latest_task
    async def _list(self) -> None:
        if not (result := self.result):
            return
        case_ids = await self._backend.call(judged_case_ids, result.judging, self.filters.value())
        columns = [
            case_number_column(result.judging.job.total * 10),
            Column(field_label("input"), 30, grows=True),
            Column(tr("Result"), 26, is_badge=True),
            Column(tr("Reason"), 30, grows=True),
        ]
        self.table.rows.show(columns, case_ids)
        if case_ids and self.table.current_key() is None:
            self.table.select_position(0)
        self._show_current()

    async def _load_rows(self, case_ids: Sequence[int]) -> list[TableRow | None]:
        if not (result := self.result):
            return []
        cases = await self._backend.call(load_judged, result.judging, case_ids)
        return [_row(case, result) if case else None for case in cases]

    @latest_task
    async def _show_current(self) -> None:
        result = self.result
        case_id = self.table.current_key()
        found = await self._backend.call(load_judged, result.judging, [case_id]) if result and case_id else [None]
        if not result or not (case := found[0]):
            for pane in (self.reasons, self.side_a, self.side_b):
                pane.present([])
            return
        self.reasons.present([*question_sections(case.b), *_reason_sections(case, result)])
        self.side_a.present(_side_sections(result.a_name, case.a, is_winner=case.pair.preference is Preference.A))
        self.side_b.present(_side_sections(result.b_name, case.b, is_winner=case.pair.preference is Preference.B))

    @task
    async def _resume(self) -> None:
        if judging := self._judging:
            await resume(self, self._backend, judging.job, retry_errors=judging.job.status is JobStatus.COMPLETED)


def _row(case: JudgedCase, result: PairwiseResult) -> TableRow:
    pair = case.pair
    return TableRow(
        [
            (str(case.b.case_order), Tone.MUTED),
            one_line(case.b.content.input),
            preference_badge(pair.preference, result),
            (one_line(pair.a_first.reason), Tone.MUTED),
        ]
    )


def _reason_sections(case: JudgedCase, result: PairwiseResult) -> list[Section]:
    pair = case.pair
    if pair.preference is Preference.ERROR:
        return [Section(tr("Error"), pair.a_first.reason, Tone.WARNING)]
    votes = (result.a_name, pair.a_first), (result.b_name, pair.b_first)
    return [_vote_section(first, vote, result) for first, vote in votes if vote.pick]


def _vote_section(first: str, vote: Vote, result: PairwiseResult) -> Section:
    """A reason speaks of the first and the second answer, so its caption says which came first."""
    assert vote.pick
    caption = tr("With “{name}” shown first: {pick}", name=first, pick=preference_badge(vote.pick, result).text)
    return Section(caption, vote.reason, "accent_text")


def _side_sections(name: str, case: RunCase, *, is_winner: bool) -> list[Section]:
    heading = Section(facts_text([name, tr("Preferred")]), tone=Tone.GOOD) if is_winner else Section(name)
    return [heading, *(generation_sections(case.generation) if case.generation else ())]
