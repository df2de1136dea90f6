"""An experiment's page, live while the experiment goes."""

from functools import partial

from PySide6.QtWidgets import QTabWidget

from evaldesk.domain.errors import EvaldeskError, NotFound
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.pairwise import PairwiseJudging
from evaldesk.domain.rankings import AdviceCause
from evaldesk.presentation.job_wording import spend_text
from evaldesk.presentation.tones import Tone
from evaldesk.presentation.wording import case_count, cost_text, duration_text, facts_text, status_text
from evaldesk.services.results.grids import export_grid
from evaldesk.services.results.leaderboards import Ranking, is_large, rank_experiment
from evaldesk.services.results.settling import open_in_experiment
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.compare.pairwise_view import PairwiseView
from evaldesk.ui.experiment.actions import ExperimentActions
from evaldesk.ui.experiment.grid_tab import GridTab
from evaldesk.ui.experiment.leaderboard_tab import LeaderboardTab
from evaldesk.ui.grading.grading import Grading
from evaldesk.ui.jobs.actions import remedy_for
from evaldesk.ui.jobs.progress_card import ProgressCard
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import combo, set_choices
from evaldesk.ui.widgets.dialogs import accepted, choose_file
from evaldesk.ui.widgets.layouts import below_tabs, panel
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.table import table_filters


class ExperimentPage(Page):
    """Ranks the variants anew whenever one of them ends, and keeps the open tab supplied."""

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self._actions = ExperimentActions(self)
        self._experiment_id = 0
        self._ranked_state: object = None
        self.ranking: Ranking | None = None
        self.progress = ProgressCard()
        self.state = Notice()
        self.leaderboard = LeaderboardTab(commands)
        self.grading = Grading(self)
        self.grid = GridTab(self.grading)
        self.judged_variant = combo(tr("Variant"))
        self.judged_variant.setMinimumContentsLength(20)
        self.preferences = PairwiseView(backend, commands, [self.judged_variant])
        self._pairwise_tab = panel(below_tabs(self.preferences))
        self.tabs = QTabWidget()
        self.buttons = {
            "retry_errors": commands.button("retry_errors", tr("Retry Errors"), "arrow-clockwise"),
            "pause": commands.button("pause", tr("Pause"), "pause"),
            "resume": commands.button("resume", tr("Resume"), "play", "primary"),
            "add_variant": commands.button("add_variant", tr("Add a Variant"), "plus", "primary"),
        }
        more = self.more_button("evaluate", "rescore", "judge_pairs", "rename_experiment", "-", "delete_experiment")
        self.arrange(
            [more, commands.button("export", tr("Export"), "export"), *self.buttons.values()],
            self.tabs,
            notices=[self.progress, self.state],
        )
        self.tabs.addTab(self.leaderboard, tr("Leaderboard"))
        self.tabs.addTab(self.grid, tr("Cases"))
        self.tabs.addTab(self._pairwise_tab, tr("Pairwise"))
        self._connect()

    def arrive(self, destination: Destination) -> None:
        """Coming back to the same experiment, as from A|B, finds it as it was left."""
        super().arrive(destination)
        self.grading.forget_steps()
        if destination.subject != self._experiment_id:
            self._experiment_id = destination.subject or 0
            self._ranked_state = None
            self.ranking = None
            self.leaderboard.say(tr("Loading…"))
            self.grid.reset()
            self.tabs.setCurrentIndex(destination.tab or 0)
        self._follow()
        self.tabs.setFocus()

    def place(self, arrived_at: Destination) -> Destination:
        return Destination("experiment", self._experiment_id, tab=self.tabs.currentIndex())

    def recover(self) -> None:
        super().recover()
        self._follow()

    def offers(self) -> dict[str, Offer]:
        if not (experiment := self._experiment):
            return {}
        offers = self._actions.offers(experiment)
        selected = [
            self.backend.runs[key] for key in self.leaderboard.table.selected_keys() if key in self.backend.runs
        ]
        dropped = [run for run in self.backend.runs_of(experiment) if run.status is JobStatus.DROPPED]
        # With only one dropped variant, there is no doubt which is meant.
        to_finish = dropped if len(dropped) == 1 else [run for run in selected if run in dropped]
        not_one_dropped = "" if len(to_finish) == 1 else tr("Select a dropped variant.")
        not_ranked = "" if self.ranking else tr("Not evaluated yet.")
        has_case = self.tabs.currentWidget() is self.grid and self.grid.current_case()
        is_open = self.ranking and self.ranking.board.advice.cause is AdviceCause.UNSURE_CASES
        offers |= self.grading.offers()
        return offers | {
            "settle": Offer(
                partial(self._settle, experiment), "" if is_open else tr("No grade would change the result.")
            ),
            "compare": Offer(self._compare, "" if self._pair_to_compare() else tr("Select two variants.")),
            "finish_variant": Offer(
                lambda: self._actions.resume(to_finish[0].job, False),
                self._actions.obstacle_to_changing(experiment) or not_one_dropped,
            ),
            "export": Offer(partial(self._export, only_listed=False), not_ranked),
            "find": Offer(self._find),
            "open_case": Offer(
                self._open_case, offers["evaluate"].obstacle or ("" if has_case else tr("Select a case first."))
            ),
        }

    @property
    def _experiment(self) -> Experiment | None:
        return self.backend.experiments.get(self._experiment_id)

    def _judgings(self) -> list[PairwiseJudging]:
        return [each for each in reversed(self.backend.pairwise.values()) if each.job.parent_id == self._experiment_id]

    def _connect(self) -> None:
        open_case = self.commands.actions["open_case"]
        self.leaderboard.run_chosen.connect(self._open_job)
        self.leaderboard.judging_chosen.connect(self._show_judging)
        self.leaderboard.table.selection_changed.connect(self.offers_changed)
        self.grid.table.current_changed.connect(self.offers_changed)
        self.grid.table.activated.connect(open_case.trigger)
        self.grid.table.addAction(open_case)
        self.grid.table.exporter = partial(self._export, only_listed=True)
        self.judged_variant.activated.connect(self._present_tab)
        self.tabs.currentChanged.connect(self._follow_tab)
        self.backend.runs_changed.connect(self._follow)

    def _follow(self) -> None:
        """Brings the page up to date with the experiment, or leaves it if that has been deleted."""
        if self.isHidden():
            return
        if not (experiment := self._experiment):
            self.navigate.emit(Destination("experiments"))
            return
        job = experiment.job
        runs = self.backend.runs_of(experiment)
        self.title.setText(job.name)
        self.subtitle.setText(facts_text(self._facts_about(experiment)))
        self.progress.present(job, job.seconds_left, job.message)
        self.state.say(_ending_text(experiment), status_text(job.status).tone, remedy_for(self, job))
        shown = {"pause" if job.is_active else "add_variant" if job.status is JobStatus.COMPLETED else "resume"}
        if self._actions.has_errors(experiment) and not job.is_active:
            shown.add("retry_errors")
        for command_id, command_button in self.buttons.items():
            command_button.setVisible(command_id in shown)
        if job.is_active:
            self.leaderboard.present_progress(runs, [each.job for each in self._judgings()])
            self._ranked_state = None
        else:
            self._rank_if_changed(experiment)
        self._present_tab()

    def _rank_if_changed(self, experiment: Experiment) -> None:
        # A run that the experiment only ranks may be going by itself. Its progress is no change.
        runs = [(run.id, run.name) if run.is_active else run for run in self.backend.runs_of(experiment)]
        state = experiment.id, runs, self._judgings()
        if state != self._ranked_state:
            self._ranked_state = state
            self.leaderboard.say(tr("Ranking…"))
            self._rank(experiment)

    @latest_task
    async def _rank(self, experiment: Experiment) -> None:
        large = is_large(self.backend.runs_of(experiment))
        try:
            ranking = await self.backend.abandonable_work(rank_experiment, experiment.id, large=large)
        except NotFound:
            return  # The next look at the workspace leaves this page.
        except EvaldeskError as error:
            self._ranked_state = None
            self.leaderboard.say(str(error), Tone.BAD)
            return
        if (shown := self._experiment) and shown.id == experiment.id:
            self.ranking = ranking
            if not shown.job.is_active:
                self.leaderboard.present(ranking.board)
            self._present_tab()

    def _follow_tab(self) -> None:
        experiment = self._experiment
        # While the experiment goes, the grid shows the results as they were when it was opened.
        if experiment and experiment.job.is_active and self.tabs.currentWidget() is self.grid:
            self._rank(experiment)
        self._present_tab()

    def _present_tab(self) -> None:
        if self.tabs.currentWidget() is self.grid and self.ranking:
            self.grid.present(self.ranking)
        elif self.tabs.currentWidget() is self._pairwise_tab:
            runs = self.backend.runs
            choices = [(runs[each.b_id].name, each.job.id) for each in self._judgings() if each.b_id in runs]
            set_choices(self.judged_variant, choices)
            self.judged_variant.setVisible(len(choices) > 1)
            self.preferences.present(self.backend.pairwise.get(self.judged_variant.currentData()))
        self.offers_changed.emit()

    def _facts_about(self, experiment: Experiment) -> list[str]:
        job = experiment.job
        runs = self.backend.runs_of(experiment)
        facts = list(dict.fromkeys(run.dataset_name for run in runs))
        facts.append(case_count(max((run.total for run in runs), default=0)))
        facts.append(trn("{n} variant", "{n} variants", len(runs)))
        if job.creator != self.backend.workspace.user:
            facts.append(job.creator)
        if job.status is JobStatus.COMPLETED and job.active_seconds:
            facts.append(tr("took {time}", time=duration_text(job.active_seconds)))
        if job.spend.calls:
            facts.append(trn("{n} call", "{n} calls", job.spend.calls))
        if job.spend.whole_cost:
            facts.append(tr("cost {cost}", cost=cost_text(job.spend.whole_cost)))
        return facts

    def _pair_to_compare(self) -> list[int]:
        """The two selected variants. One alone is set against the first in the list, or the first against the next."""
        table = self.leaderboard.table
        listed = [key for key in table.rows.keys if key in self.backend.runs]
        selected = [key for key in table.selected_keys() if key in listed]
        pair = list(dict.fromkeys([*selected, *listed]))[:2]
        return sorted(pair, key=listed.index) if len(pair) == 2 and len(selected) <= 2 else []

    def _compare(self) -> None:
        better, other = self._pair_to_compare()
        self.navigate.emit(Destination("run", better, other))

    @task
    async def _settle(self, experiment: Experiment) -> None:
        from evaldesk.ui.grading.settle_dialog import SettleDialog

        large = is_large(self.backend.runs_of(experiment))
        ask = partial(self.backend.abandonable_work, open_in_experiment, experiment.id, large=large)
        await accepted(SettleDialog(self.grading, ask))
        await self.backend.refresh()

    def _open_job(self, job_id: int) -> None:
        self.navigate.emit(Destination("job", job_id))

    def _show_judging(self, job_id: int) -> None:
        self.tabs.setCurrentWidget(self._pairwise_tab)
        self.judged_variant.setCurrentIndex(self.judged_variant.findData(job_id))
        self._present_tab()

    def _open_case(self) -> None:
        if chosen := self.grid.current_case():
            run, case_id = chosen
            self.navigate.emit(Destination("dataset", run.dataset_id, case_id))

    def _find(self) -> None:
        self.tabs.setCurrentWidget(self.grid)
        self.grid.search.setFocus()

    @task
    async def _export(self, *, only_listed: bool) -> None:
        ranking = self.grid.ranking if only_listed else self.ranking
        columns = self.grid.columns if only_listed else None
        if ranking and (path := await choose_file(self, tr("Export"), table_filters(), self.title.text())):
            results = ranking.matrix.case_ids.size
            await self.call_with_progress(tr("Exporting…"), export_grid, ranking, path, columns, cases=results)
            self.report_export(path)


def _ending_text(experiment: Experiment) -> str:
    """What there is to say about an experiment that ended early."""
    job = experiment.job
    if job.is_active or job.status is JobStatus.COMPLETED:
        return ""
    saved = tr("{done:,} of {total:,} results are saved.", done=job.done, total=job.total)
    spent = spend_text(job) if job.is_held_by_cap else ""
    return " ".join(filter(None, [f"{status_text(job.status).text}:", saved, job.message, spent]))
