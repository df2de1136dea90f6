"""The commands on grades that a run's page offers."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject

from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Run
from evaldesk.services.results.grades import apply_earlier_labels
from evaldesk.ui.grading.grading import Grading
from evaldesk.ui.page import Destination, Offer
from evaldesk.ui.tasks import task


class GradeActions(QObject):
    def __init__(self, grading: Grading) -> None:
        super().__init__(grading.page)
        self._grading = grading
        self._page = grading.page
        self._backend = grading.backend

    def offers(self, run: Run, listed_ids: Sequence[int] | None) -> dict[str, Offer]:
        """`listed_ids` are the cases that a sheet is limited to."""
        obstacle = "" if run.done else tr("Not evaluated yet.")
        return self._grading.offers() | {
            "export_sheet": Offer(partial(self._export_sheet, run, listed_ids), obstacle),
            "import_sheet": Offer(partial(self._import_sheet, run), obstacle),
            "improve_judge": Offer(partial(self._improve_judge, run), obstacle),
        }

    @task
    async def apply_labels(self, run: Run) -> None:
        await self._page.call_with_progress(
            tr("Saving the grades…"), apply_earlier_labels, run.dataset_id, cases=run.total
        )
        await self._backend.refresh()

    @task
    async def _export_sheet(self, run: Run, case_ids: Sequence[int] | None) -> None:
        from evaldesk.ui.grading.sheets import export_with_dialog

        await export_with_dialog(self._page, run, case_ids)

    @task
    async def _import_sheet(self, run: Run) -> None:
        from evaldesk.ui.grading.sheets import import_with_dialog

        await import_with_dialog(self._grading, run)

    @task
    async def _improve_judge(self, run: Run) -> None:
        from evaldesk.ui.grading.tuning_dialog import tune_with_dialog

        if job_id := await tune_with_dialog(self._page, self._backend, run):
            self._page.navigate.emit(Destination("job", job_id))
