"""A run's page, live while the run goes."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QTabWidget

from evaldesk.domain.errors import NotFound, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.runs import ResultFilter, Run
from evaldesk.presentation.tones import Tone
from evaldesk.presentation.wording import (
    case_count,
    duration_text,
    early_ending_text,
    facts_text,
    moment_text,
    source_text,
    status_text,
)
from evaldesk.services.results.reports import RunReport, run_report
from evaldesk.services.results.reviews import disagreement_about
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.compare.tab import CompareTab
from evaldesk.ui.grading.actions import GradeActions
from evaldesk.ui.grading.grading import Grading
from evaldesk.ui.jobs.actions import remedy_for
from evaldesk.ui.jobs.progress_card import ProgressCard
from evaldesk.ui.library.copy_dialog import copy_with_dialog
from evaldesk.ui.library.run_actions import RunActions
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.run.cases_tab import CasesTab
from evaldesk.ui.run.overview_tab import OverviewTab
from evaldesk.ui.run.review_tab import ReviewTab
from evaldesk.ui.run.summary_dialog import sum_up_with_dialog
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import Views
from evaldesk.ui.widgets.notice import Notice

_MORE_COMMANDS = (
    "evaluate rescore rename_run - export_sheet import_sheet improve_judge - open_case copy_cases - delete_run"
)


class RunPage(Page):
    """Shows one run's state and commands, and keeps the open tab supplied with its latest report."""

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self._run_actions = RunActions(self)
        self.grading = Grading(self)
        self._grade_actions = GradeActions(self.grading)
        self._run_id = 0
        self.report: RunReport | None = None
        self._is_loading = False
        self.progress = ProgressCard()
        self.state = Notice()
        self.overview = OverviewTab(backend, commands)
        self.cases = CasesTab(self.grading)
        self.compare = CompareTab(self.grading, commands)
        self.review = ReviewTab(backend)
        self.tabs = QTabWidget()
        self.loading = EmptyState("hourglass", tr("Loading…"), "")
        self.failed = EmptyState(
            "warning", tr("The run could not be read"), "", button(tr("Try Again"), self._follow_run)
        )
        self._views = Views(self.tabs, self.loading, self.failed)
        self.buttons = {
            "open_experiment": commands.button("open_experiment", tr("Leaderboard"), "trophy"),
            "retry_errors": commands.button("retry_errors", tr("Retry Errors"), "arrow-clockwise"),
            "stop_waiting": commands.button("stop_waiting", tr("Stop Waiting…"), "hourglass"),
            "pause": commands.button("pause", tr("Pause"), "pause"),
            "stop": commands.button("stop", tr("Stop"), "stop"),
            "resume": commands.button("resume", tr("Resume"), "play", "primary"),
            "evaluate": commands.button("evaluate", tr("Evaluate Again"), "play", "primary"),
        }
        more = self.more_button(*_MORE_COMMANDS.split())
        self.arrange(
            [more, commands.button("export", tr("Export"), "export"), *self.buttons.values()],
            self._views,
            notices=[self.progress, self.state],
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
        self._run_id = destination.subject or 0
        self.report = None
        self.cases.set_filter(ResultFilter())
        baseline_id = destination.detail
        self.compare.set_baseline(baseline_id)
        self.grading.forget_steps()
        if destination.bookmark:
            of_cases, of_pairs = destination.bookmark
            self.cases.return_to(of_cases)
            self.compare.pairs.return_to(of_pairs if baseline_id else None)
        if destination.shows_preferences:
            self.compare.views.choose(self.compare.preferences)
        self._views.setCurrentWidget(self.loading)
        self.tabs.setCurrentIndex(self.tabs.indexOf(self.compare) if baseline_id else destination.tab or 0)
        self.overview.scroll_area.verticalScrollBar().setValue(0)
        self._follow_run()

    def place(self, arrived_at: Destination) -> Destination:
        baseline_id = self.compare.baseline.currentData() if self._is_comparing else None
        return Destination("run", self._run_id, baseline_id, self.tabs.currentIndex())

    def bookmark(self) -> object:
        return self.cases.bookmark(), self.compare.pairs.bookmark()

    def recover(self) -> None:
        super().recover()
        self._follow_run()

    async def settle(self) -> bool:
        await self.review.settle()
        return True

    def offers(self) -> dict[str, Offer]:
        if not (run := self.backend.runs.get(self._run_id)):
            return {}
        offers = self._run_actions.offers(run)
        has_other_runs = len(self.backend.runs) > 1
        has_listed_cases = self.tabs.currentWidget() is self.cases and bool(self.cases.table.rows.keys)
        offers |= self._grade_actions.offers(run, self.cases.table.rows.keys if has_listed_cases else None)
        obstacle_to_summary = self._run_actions.obstacle_to_changing(run)
        if not obstacle_to_summary and not run.failed:
            obstacle_to_summary = tr("No case failed.")
        offers |= {
            "compare": Offer(partial(self.tabs.setCurrentWidget, self.compare)),
            "find": Offer(self._find),
            "summarize": Offer(partial(self._summarize, run), obstacle_to_summary),
            "copy_cases": Offer(
                partial(self._copy_cases, run), "" if has_listed_cases else tr("Select some cases first.")
            ),
            "new_regression_test": Offer(self._new_test, "" if has_other_runs else tr("Nothing to compare with yet")),
            # Both need the dataset.
            "open_case": Offer(partial(self._open_case, run), offers["evaluate"].obstacle),
        }
        if self._is_comparing and has_other_runs:
            offers["next_regression"] = Offer(partial(self.compare.step_to_regression, 1))
            offers["previous_regression"] = Offer(partial(self.compare.step_to_regression, -1))
            offers["judge_pairs"] = Offer(self.compare.judge_in_pairs)
            offers["settle"] = Offer(self.compare.settle, self.compare.obstacle_to_settling)
            offers["blind_review"] = Offer(
                self.compare.review_blind, "" if self.compare.comparison else tr("Comparing…")
            )
            offers["export"] = Offer(self._export_comparison)
        return offers

    @property
    def _is_comparing(self) -> bool:
        return self.tabs.currentWidget() is self.compare

    def _connect(self) -> None:
        actions = self.commands.actions
        for source in (self.overview, self.review.results):
            source.cases_wanted.connect(self._show_cases)
        self.overview.update_wanted.connect(self._bring_up_to_date)
        self.overview.labels_wanted.connect(self._apply_labels)
        self.compare.compared.connect(self.offers_changed)
        self.review.labelled.connect(self._update_disagreement)
        self.compare.pair_chosen.connect(self._show_pair)
        self.tabs.currentChanged.connect(self._present_tab)
        for table in (self.cases.table, self.compare.pairs.table):
            table.current_changed.connect(self.offers_changed)
            table.activated.connect(actions["open_case"].trigger)
            table.addAction(actions["open_case"])
        self.cases.table.addAction(actions["copy_cases"])
        self.cases.table.exporter = self._export_listed
        self.compare.pairs.table.exporter = partial(self._export_comparison, only_listed=True)
        self.backend.runs_changed.connect(self._follow_run)

    def _follow_run(self) -> None:
        """Brings the page up to date with the run, or leaves it if the run has been deleted."""
        if self.isHidden():
            return
        if not (run := self.backend.runs.get(self._run_id)):
            self.navigate.emit(Destination("runs"))
            return
        self.title.setText(run.name)
        self.subtitle.setText(facts_text(self._facts_about(run)))
        self._present_progress(run)
        self.state.say(_ending_text(run), status_text(run.status).tone, remedy_for(self, run.job))
        shown = _buttons_for(run)
        if self.backend.experiment_with(run.id):
            shown.add("open_experiment")
        self.buttons["resume"].setText(tr("Finish It") if run.status is JobStatus.DROPPED else tr("Resume"))
        for command_id, command_button in self.buttons.items():
            command_button.setVisible(command_id in shown)
        if not self._is_loading:
            self._is_loading = True
            self._load_report()

    def _facts_about(self, run: Run) -> list[str]:
        size = case_count(run.total)
        if run.repeats > 1:
            size += f" × {run.repeats}"
        facts = [run.dataset_name, size, source_text(run), moment_text(run.created_at)]
        if run.creator != self.backend.workspace.user:
            facts.append(run.creator)
        if run.status is JobStatus.COMPLETED:
            facts.append(tr("took {time}", time=duration_text(run.job.active_seconds)))
        return facts

    def _present_progress(self, run: Run) -> None:
        message = run.message
        if run.refused:
            message += " " + tr("Once the agent is mended, choose Stop Waiting to send them again.")
        self.progress.present(run.job, run.seconds_left, message, Tone.BAD if run.refused else Tone.MUTED)

    @task
    async def _load_report(self) -> None:
        """Loads until it has caught up, so that a fast run cannot pile up queries."""
        try:
            loaded_for = None
            while run := self.backend.runs.get(self._run_id):
                if self.report and run == loaded_for:
                    break
                report = await self.backend.call(run_report, run.id)
                loaded_for = run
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
        """Shows the tabs once the first report has loaded."""
        if self._views.currentWidget() is not self.tabs:
            self._views.setCurrentWidget(self.tabs)
            if self._is_comparing:
                self.compare.pairs.table.setFocus()
            else:
                self.tabs.setFocus()

    @latest_task
    async def _update_disagreement(self) -> None:
        """Lets a new label raise or lift the warning against the run's verdicts."""
        review = self.review.review
        if not self.report or not review or review.disagreement == self.report.disagreement:
            return
        # Until this review can tell, that of another run still counts.
        disagreement = await self.backend.call(disagreement_about, review.run)
        report = self.report
        if report and report.run.id == review.run.id and disagreement != report.disagreement:
            self.report = replace(report, disagreement=disagreement)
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

    def _apply_labels(self) -> None:
        self._grade_actions.apply_labels(self.backend.runs[self._run_id])

    def _show_pair(self, baseline_id: int, run_id: int) -> None:
        self.navigate.emit(Destination("run", run_id, baseline_id))

    def _find(self) -> None:
        self.tabs.setCurrentWidget(self.cases)
        self.cases.search.setFocus()

    def _new_test(self) -> None:
        self.tabs.setCurrentWidget(self.compare)
        if self.report:
            self.compare.new_test()

    def _open_case(self, run: Run) -> None:
        case_id = self.compare.pairs.current_case_id() if self._is_comparing else self.cases.table.current_key()
        self.navigate.emit(Destination("dataset", run.dataset_id, case_id))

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
        judge = self.report.spec.judge if self.report else None
        if await sum_up_with_dialog(self, self.backend, run, judge):
            self.report = None
            self._follow_run()


def _ending_text(run: Run) -> str:
    """What there is to say about how a run ended. Empty while it goes."""
    if run.is_active:
        return ""
    return run.message if run.status is JobStatus.COMPLETED else early_ending_text(run)


def _buttons_for(run: Run) -> set[str]:
    """The ids of the commands that have a button in the run's present state."""
    if run.is_active:
        shown = {"pause", "stop"}
    elif run.status is JobStatus.COMPLETED:
        shown = {"evaluate"}
    else:
        shown = {"resume"}
    if run.with_errors and not run.is_active:
        shown.add("retry_errors")
    if run.awaited:
        shown.add("stop_waiting")
    return shown
