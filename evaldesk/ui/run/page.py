"""A run's page, live while the run goes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QProgressBar, QTabWidget

from evaldesk.domain.errors import NotFound, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import PauseCause
from evaldesk.domain.runs import ResultFilter, Run, RunStatus
from evaldesk.presentation.job_wording import progress_text
from evaldesk.presentation.wording import (
    case_count,
    duration_text,
    moment_text,
    source_text,
    standing_text,
    status_text,
)
from evaldesk.services.results.reports import RunReport, doubt_about, run_report
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.compare.tab import CompareTab
from evaldesk.ui.library.copy_dialog import copy_with_dialog
from evaldesk.ui.library.run_actions import RunActions
from evaldesk.ui.run.cases_tab import CasesTab
from evaldesk.ui.run.overview_tab import OverviewTab
from evaldesk.ui.run.review_tab import ReviewTab
from evaldesk.ui.run.summary_dialog import sum_up_with_dialog
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, label, set_tone
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import Views, column, filled_row, panel
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.page import Destination, Offer, Page


class RunPage(Page):
    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self._run_actions = RunActions(self)
        self._run_id = 0
        self.report: RunReport | None = None
        self._is_loading = False
        self.progress_text = label(kind="strong")
        self.waiting = label(kind="muted", wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName(tr("Progress"))
        words = filled_row(self.progress_text, self.waiting, spacing=16, fill=1)
        self._progress_card, self.state = panel(column(words, self.progress, margin=14), "card"), Notice()
        self.overview, self.cases = OverviewTab(backend, commands), CasesTab(backend)
        self.compare, self.review = CompareTab(backend, commands), ReviewTab(backend)
        self.tabs = QTabWidget()
        self.loading = EmptyState("hourglass", tr("Loading…"), "")
        self.failed = EmptyState(
            "warning", tr("The run could not be read"), "", button(tr("Try Again"), self._follow_run)
        )
        self._views = Views(self.tabs, self.loading, self.failed)
        self.buttons = {
            "retry_errors": commands.button("retry_errors", tr("Retry Errors"), "arrow-clockwise"),
            "stop_waiting": commands.button("stop_waiting", tr("Stop Waiting…"), "hourglass"),
            "pause": commands.button("pause", tr("Pause"), "pause"),
            "stop": commands.button("stop", tr("Stop"), "stop"),
            "resume": commands.button("resume", tr("Resume"), "play", "primary"),
            "evaluate": commands.button("evaluate", tr("Evaluate Again"), "play", "primary"),
        }
        more = self.more_button("evaluate", "rescore", "rename_run", "-", "open_case", "copy_cases", "-", "delete_run")
        self.arrange(
            [more, commands.button("export", tr("Export"), "export"), *self.buttons.values()],
            self._views,
            notices=[self._progress_card, self.state],
        )
        # Last, since Qt styles a tab anew each time one of its containers gets a parent.
        for tab, title in (
            (self.overview, tr("Overview")),
            (self.cases, tr("Cases")),
            (self.compare, tr("A|B Regression")),
            (self.review, tr("Review")),
        ):
            self.tabs.addTab(tab, title)
        self._connect()

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        self._run_id, self.report = destination.subject or 0, None
        self.cases.set_filter(ResultFilter())
        self.compare.set_baseline(destination.detail)
        self._views.setCurrentWidget(self.loading)
        self.tabs.setCurrentIndex(self.tabs.indexOf(self.compare) if destination.detail else destination.tab or 0)
        self.overview.scroll_area.verticalScrollBar().setValue(0)
        self._follow_run()

    def place(self, arrived_at: Destination) -> Destination:
        is_comparing = self.tabs.currentWidget() is self.compare
        baseline_id = self.compare.baseline.currentData() if is_comparing else None
        return Destination("run", self._run_id, baseline_id, self.tabs.currentIndex())

    def recover(self) -> None:
        super().recover()
        self._follow_run()

    async def settle(self) -> bool:
        await self.review.settle()
        return True

    def offers(self) -> dict[str, Offer]:
        if not (run := self.backend.runs.get(self._run_id)):
            return {}
        tab = self.tabs.currentWidget()
        offers = self._run_actions.offers(run) | {
            "compare": Offer(partial(self.tabs.setCurrentWidget, self.compare)),
            "find": Offer(self._find),
            "summarize": Offer(
                partial(self._summarize, run),
                self._run_actions.obstacle_to_changing(run) or ("" if run.failed else tr("No case failed.")),
            ),
            "copy_cases": Offer(
                partial(self._copy_cases, run),
                "" if tab is self.cases and self.cases.table.rows.keys else tr("Select some cases first."),
            ),
            "new_regression_test": Offer(
                self._new_test, "" if len(self.backend.runs) > 1 else tr("Nothing to compare with yet")
            ),
        }
        if tab is self.compare and len(self.backend.runs) > 1:
            offers["next_regression"] = Offer(partial(self.compare.step_to_regression, 1))
            offers["previous_regression"] = Offer(partial(self.compare.step_to_regression, -1))
            offers["export"] = Offer(self._export_comparison)
        offers["open_case"] = Offer(partial(self._open_case, run), offers["evaluate"].obstacle)
        return offers

    def _connect(self) -> None:
        actions = self.commands.actions
        for source in (self.overview, self.review.results):
            source.cases_wanted.connect(self._show_cases)
        self.overview.update_wanted.connect(self._bring_up_to_date)
        self.review.labelled.connect(self._note_label)
        self.compare.pair_chosen.connect(self._show_pair)
        self.tabs.currentChanged.connect(self._present_tab)
        for table in (self.cases.table, self.compare.pairs.table):
            table.current_changed.connect(self.offers_changed)
            table.activated.connect(actions["open_case"].trigger)
            table.addAction(actions["open_case"])
        self.cases.table.addAction(actions["copy_cases"])
        self.cases.table.exporter = self._export_listed
        self.compare.pairs.table.exporter = partial(self._export_comparison, True)
        self.backend.runs_changed.connect(self._follow_run)

    def _follow_run(self) -> None:
        if self.isHidden():
            return
        if not (run := self.backend.runs.get(self._run_id)):
            self.navigate.emit(Destination("runs"))
            return
        self.title.setText(run.name)
        facts = [
            run.dataset_name,
            case_count(run.total) + f" × {run.repeats}" * (run.repeats > 1),
            source_text(run),
            moment_text(run.created_at),
        ]
        facts += [run.creator] if run.creator != self.backend.workspace.user else []
        is_complete = run.status is RunStatus.COMPLETED
        self.subtitle.setText(
            "  ·  ".join(facts + [tr("took {time}", time=duration_text(run.job.active_seconds))] * is_complete)
        )
        self._progress_card.setVisible(run.is_active)
        self.progress_text.setText(progress_text(run.job, run.seconds_left))
        advice = " " + tr("Once the agent is mended, choose Stop Waiting to send them again.")
        self.waiting.setText(run.message + advice * bool(run.refused))
        set_tone(self.waiting, "bad" if run.refused else "muted")
        self.progress.setMaximum(run.total)
        self.progress.setValue(run.done)
        standing = "" if run.is_active else run.message if is_complete else standing_text(run)
        self.state.say(standing, status_text(run.status)[1], self._remedy_for(run))
        shown = ["pause", "stop"] if run.is_active else ["evaluate" if is_complete else "resume"]
        shown += ["retry_errors"] * bool(run.with_errors and not run.is_active) + ["stop_waiting"] * bool(run.awaited)
        for command_id, made in self.buttons.items():
            made.setVisible(command_id in shown)
        if not self._is_loading:
            self._is_loading = True
            self._load_report()

    @task
    async def _load_report(self) -> None:
        """Loads until it has caught up, so that a fast run cannot pile up queries."""
        try:
            loaded_for = None
            while (run := self.backend.runs.get(self._run_id)) and (run != loaded_for or not self.report):
                loaded_for, report = run, await self.backend.call(run_report, run.id)
                if run.id == self._run_id:
                    self.report = report
                    self._present_tab()
                    self._reveal()
        except NotFound:
            pass  # The next look at the workspace leaves this page.
        except StorageError as error:
            if not self.report:
                self.failed.text.setText(str(error))
                self._views.setCurrentWidget(self.failed)
        finally:
            self._is_loading = False

    def _reveal(self) -> None:
        if self._views.currentWidget() is not self.tabs:
            self._views.setCurrentWidget(self.tabs)
            (self.compare.pairs.table if self.tabs.currentWidget() is self.compare else self.tabs).setFocus()

    @latest_task
    async def _note_label(self) -> None:
        report, review = self.report, self.review.review
        if not report or not review or review.doubt == report.doubt:
            return
        # Until this review can tell, that of another run still counts.
        doubt = await self.backend.call(doubt_about, review.run)
        if self.report and self.report.run.id == review.run.id and doubt != self.report.doubt:
            self.report = replace(self.report, doubt=doubt)
            self.compare.forget()

    def _present_tab(self) -> None:
        tab = self.tabs.currentWidget()
        if self.report and isinstance(tab, OverviewTab | CasesTab):
            tab.present(self.report)
        elif self.report and isinstance(tab, CompareTab | ReviewTab):
            tab.present(self.report.run)
        self.offers_changed.emit()

    def _show_cases(self, wanted: ResultFilter, title: str) -> None:
        self.cases.set_filter(wanted, title)
        self.tabs.setCurrentWidget(self.cases)

    def _bring_up_to_date(self) -> None:
        self._run_actions.bring_up_to_date(self.backend.runs[self._run_id])

    def _show_pair(self, baseline_id: int, run_id: int) -> None:
        self.navigate.emit(Destination("run", run_id, baseline_id))

    def _remedy_for(self, run: Run) -> tuple[str, Callable[[], object]] | None:
        """What lets a run go on that paused by itself."""
        if run.job.is_held_by_cap:
            return tr("Raise the Cap…"), self.commands.actions["resume"].trigger
        if run.job.pause_cause is PauseCause.CALLS_FAIL:
            return tr("Open Settings"), partial(self._open_settings, run.job.failing_item)
        return None

    def _open_settings(self, item_uuid: str | None) -> None:
        item_id = next((item.id for item in self.backend.items.values() if item.uuid == item_uuid), None)
        self.navigate.emit(Destination("settings", detail=item_id))

    def _find(self) -> None:
        self.tabs.setCurrentWidget(self.cases)
        self.cases.search.setFocus()

    def _new_test(self) -> None:
        self.tabs.setCurrentWidget(self.compare)
        if self.report:
            self.compare.new_test()

    def _open_case(self, run: Run) -> None:
        on_compare = self.tabs.currentWidget() is self.compare
        self.navigate.emit(
            Destination(
                "dataset",
                run.dataset_id,
                self.compare.pairs.current_case_id() if on_compare else self.cases.table.current_key(),
            )
        )

    def _export_listed(self) -> None:
        self._run_actions.export(self.backend.runs[self._run_id], self.cases.table.rows.keys)

    def _export_comparison(self, only_listed: bool = False) -> None:
        if comparison := self.compare.comparison:
            rows = self.compare.pairs.rows.tolist() if only_listed else None
            self._run_actions.export_comparison(comparison.a, comparison.b, rows)

    @task
    async def _copy_cases(self, run: Run) -> None:
        await copy_with_dialog(self, run.dataset_id, self.cases.table.selected_keys(), run.dataset_name)

    @task
    async def _summarize(self, run: Run) -> None:
        if await sum_up_with_dialog(self, self.backend, run, self.report.spec.judge if self.report else None):
            self.report = None
            self._follow_run()
