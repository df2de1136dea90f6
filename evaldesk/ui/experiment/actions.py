"""The commands on an experiment, which its own page and the list both offer."""

from functools import partial

from PySide6.QtCore import QObject

from evaldesk.domain.datasets import CaseFilter
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import Job, JobStatus
from evaldesk.services.results import experiments
from evaldesk.services.workspace.access import why_not_editable
from evaldesk.ui.jobs.actions import pause_job, resume_or_start_anew
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.dialogs import ConfirmKind, Question, accepted, ask_for_text


class ExperimentActions(QObject):
    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._page = page
        self._backend = page.backend

    def obstacle_to_changing(self, experiment: Experiment) -> str:
        job = experiment.job
        if reason := why_not_editable(self._backend.workspace, job.name, job.creator):
            return reason
        return tr("The run “{run}” is still going. Stop it first.", run=job.name) if job.is_active else ""

    def has_errors(self, experiment: Experiment) -> bool:
        """Whether a retry would take up any of the runs that the experiment began."""
        runs = [run for run in self._backend.runs_of(experiment) if run.job.parent_id == experiment.id]
        return any(run.with_errors and run.status is not JobStatus.DROPPED for run in runs)

    def offers(self, experiment: Experiment | None) -> dict[str, Offer]:
        if experiment is None:
            return {}
        job = experiment.job
        obstacle = self.obstacle_to_changing(experiment)
        is_live = any(dataset.id == job.dataset_id for dataset in self._backend.live_datasets())
        no_dataset = "" if is_live else tr("The dataset does not exist, or is in the trash.")
        completed = tr("The run is complete.") if job.status is JobStatus.COMPLETED else ""
        no_errors = "" if self.has_errors(experiment) else tr("No case erred.")
        going = tr("The run “{run}” is still going. Stop it first.", run=job.name) if job.is_active else ""
        return {
            "evaluate": Offer(partial(self._evaluate_again, job), no_dataset),
            "pause": Offer(partial(self._pause, job), "" if job.is_active else tr("The run is not going.")),
            "resume": Offer(partial(self.resume, job, False), obstacle or completed),
            "retry_errors": Offer(partial(self.resume, job, True), obstacle or no_errors),
            "add_variant": Offer(partial(self._add_variant, experiment), obstacle or no_dataset),
            "judge_pairs": Offer(partial(self._judge_in_pairs, experiment), obstacle or no_dataset),
            "rescore": Offer(partial(self._rescore, experiment), going or no_dataset),
            "rename_experiment": Offer(
                partial(self._rename, job), why_not_editable(self._backend.workspace, job.name, job.creator)
            ),
            "delete_experiment": Offer(partial(self._delete, experiment), obstacle),
        }

    @task
    async def resume(self, job: Job, retry_errors: bool) -> None:
        """Go on with an experiment or, given a dropped variant's job, finish that."""
        await resume_or_start_anew(self._page, job, retry_errors, partial(self._evaluate_again, job))

    @task
    async def _pause(self, job: Job) -> None:
        await pause_job(self._page, job)

    @task
    async def _evaluate_again(self, job: Job) -> None:
        from evaldesk.ui.wizard.opening import evaluate_dataset

        if job_id := await evaluate_dataset(self._page, self._backend, job.dataset_id, CaseFilter()):
            self._page.navigate.emit(Destination("job", job_id))

    @task
    async def _add_variant(self, experiment: Experiment) -> None:
        from evaldesk.ui.experiment.variant_dialogs import add_with_dialog

        await add_with_dialog(self._page, self._backend, experiment)

    @task
    async def _judge_in_pairs(self, experiment: Experiment) -> None:
        from evaldesk.ui.compare.pairwise_dialog import judge_with_dialog

        await judge_with_dialog(self._page, self._backend, self._backend.runs_of(experiment), experiment)

    @task
    async def _rescore(self, experiment: Experiment) -> None:
        from evaldesk.ui.wizard.rescore_dialog import rescore_with_dialog

        first = self._backend.runs_of(experiment)[0]
        if job_id := await rescore_with_dialog(self._page, self._backend, first, experiment.job):
            self._page.navigate.emit(Destination("job", job_id))

    @task
    async def _rename(self, job: Job) -> None:
        if (name := await ask_for_text(self._page, tr("Rename experiment"), job.name, tr("Rename"))) is not None:
            await self._backend.call(experiments.rename_experiment, job.id, name)
            await self._backend.refresh()

    @task
    async def _delete(self, experiment: Experiment) -> None:
        text = tr("The runs that it ranks stay.")
        if own := sum(run.job.parent_id == experiment.id for run in self._backend.runs_of(experiment)):
            text = trn(
                "The {n} run that it began will be deleted for good, with its outputs and scores.",
                "The {n} runs that it began will be deleted for good, with their outputs and scores.",
                own,
            )
        title = tr("Delete “{name}”?", name=experiment.name)
        if await accepted(Question(self._page, title, text, tr("Delete"), ConfirmKind.DESTRUCTIVE)):
            await self._backend.call(experiments.delete_experiment, experiment.id)
            self._page.navigate.emit(Destination("experiments"))
