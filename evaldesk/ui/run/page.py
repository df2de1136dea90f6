"""A run's page, live while the run goes."""

from functools import partial

from PySide6.QtWidgets import QProgressBar, QTabWidget

from evaldesk.domain.errors import NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import ResultFilter, Run, RunStatus
from evaldesk.services.runs import RunReport, run_report
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.library.dataset_actions import DatasetActions
from evaldesk.ui.library.run_actions import RunActions
from evaldesk.ui.run.cases_tab import CasesTab
from evaldesk.ui.run.compare_tab import CompareTab
from evaldesk.ui.run.overview_tab import OverviewTab
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import column, label, panel
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.page import Destination, Offer, Page
from evaldesk.ui.wording import case_count, duration_text, moment_text, progress_text, source_text, status_text


class RunPage(Page):
    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self._run_actions, self._dataset_actions = RunActions(self), DatasetActions(self)
        self._run_id = 0
        self.report: RunReport | None = None
        self._is_loading = False
        self.progress_text, self.progress = label(kind="strong"), QProgressBar(textVisible=False)
        self.progress.setAccessibleName(tr("Progress"))
        self._progress_card = panel(column(self.progress_text, self.progress, margin=14), "card")
        self.state = Notice()
        self.overview, self.cases, self.compare = OverviewTab(), CasesTab(backend), CompareTab(backend, commands)
        self.overview.cases_wanted.connect(self._show_cases)
        self.compare.swap.clicked.connect(self._swap)
        self.tabs = QTabWidget()
        for tab, title in (
            (self.overview, tr("Overview")),
            (self.cases, tr("Cases")),
            (self.compare, tr("A|B Regression")),
        ):
            self.tabs.addTab(tab, title)
        self.tabs.currentChanged.connect(self._present_tab)
        for table in (self.cases.table, self.compare.table):
            table.current_changed.connect(self.offers_changed)
            table.activated.connect(commands.actions["open_case"].trigger)
        self.buttons = {
            "pause": commands.button("pause", tr("Pause"), "pause"),
            "stop": commands.button("stop", tr("Stop"), "stop"),
            "resume": commands.button("resume", tr("Resume"), "play", "primary"),
            "evaluate": commands.button("evaluate", tr("Evaluate Again"), "play", "primary"),
        }
        more = self.more_button("export", "rename_run", "open_case", "-", "delete_run")
        self.arrange([more, *self.buttons.values()], self._progress_card, self.state, self.tabs)
        backend.runs_changed.connect(self._follow_run)

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        self._run_id, self.report = destination.subject or 0, None
        self.cases.set_filter(ResultFilter())
        self.compare.set_baseline(destination.detail)
        self.tabs.setCurrentWidget(self.compare if destination.detail else self.overview)
        self._follow_run()
        (self.compare.table if destination.detail else self.tabs).setFocus()

    def offers(self) -> dict[str, Offer]:
        if not (run := self.backend.runs.get(self._run_id)):
            return {}
        offers = self._run_actions.offers(run) | {
            "compare": Offer(partial(self.tabs.setCurrentWidget, self.compare)),
            "find": Offer(self._find),
        }
        if self.tabs.currentWidget() is self.compare:
            offers["next_regression"] = Offer(partial(self.compare.step_to_regression, 1))
            offers["previous_regression"] = Offer(partial(self.compare.step_to_regression, -1))
        if evaluate := self._dataset_actions.offers(self.backend.datasets.get(run.dataset_id)).get("evaluate"):
            offers |= {"evaluate": evaluate, "open_case": Offer(partial(self._open_case, run))}
        return offers

    def _follow_run(self) -> None:
        if self.isHidden():
            return
        if not (run := self.backend.runs.get(self._run_id)):
            self.navigate.emit(Destination("runs"))
            return
        self.title.setText(run.name)
        facts = [run.dataset_name, case_count(run.total), source_text(run), moment_text(run.created_at)]
        if run.status is RunStatus.COMPLETED:
            facts.append(tr("took {time}", time=duration_text(run.active_seconds)))
        self.subtitle.setText("  ·  ".join(facts))
        self._progress_card.setVisible(run.is_active)
        self.progress_text.setText(progress_text(run))
        self.progress.setMaximum(run.total)
        self.progress.setValue(run.done)
        is_unfinished = not run.is_active and run.status is not RunStatus.COMPLETED
        status, tone = status_text(run.status)
        saved = tr("{status}: {done:,} of {total:,} cases are saved.", status=status, done=run.done, total=run.total)
        self.state.say(f"{saved} {run.message}" if is_unfinished else "", tone)
        shown = ("pause", "stop") if run.is_active else ("resume",) if is_unfinished else ("evaluate",)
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
                    self.overview.present(report)
                    self._present_tab()
        except NotFound:
            pass  # The next look at the workspace leaves this page.
        finally:
            self._is_loading = False

    def _present_tab(self) -> None:
        if self.report and self.tabs.currentWidget() is self.cases:
            self.cases.present(self.report)
        elif self.report and self.tabs.currentWidget() is self.compare:
            self.compare.present(self.report.run)
        self.offers_changed.emit()

    def _show_cases(self, wanted: ResultFilter) -> None:
        self.cases.set_filter(wanted, self.report)
        self.tabs.setCurrentWidget(self.cases)

    def _find(self) -> None:
        self.tabs.setCurrentWidget(self.cases)
        self.cases.search.setFocus()

    def _swap(self) -> None:
        self.navigate.emit(Destination("run", self.compare.baseline.currentData(), self._run_id))

    def _open_case(self, run: Run) -> None:
        on_compare = self.tabs.currentWidget() is self.compare
        case_id = self.compare.current_case_id() if on_compare else self.cases.table.current_key()
        self.navigate.emit(Destination("dataset", run.dataset_id, case_id))
