"""The commands on a whole dataset, which its own page and the list both offer."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject

from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.i18n import tr, trn
from evaldesk.presentation.dataset_wording import transfer_summary
from evaldesk.services.datasets import catalog
from evaldesk.services.datasets.cases import export_cases
from evaldesk.services.workspace.access import why_not_editable
from evaldesk.ui.library.dataset_dialog import DatasetDialog
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.preferences import note_workspace
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.dialogs import ConfirmKind, Question, accepted, choose_file
from evaldesk.ui.workspace_dialog import WorkspaceDialog


def export_filters() -> list[str]:
    """Excel comes first, since most exports are for a spreadsheet."""
    # Only now, since the first window should not wait for the readers.
    from evaldesk.formats.dataset_formats import DATASET_FORMATS

    formats = sorted(DATASET_FORMATS, key=lambda file_format: file_format.suffix != ".xlsx")
    return [f"{tr(file_format.name)} (*{file_format.suffix})" for file_format in formats]


class DatasetActions(QObject):
    def __init__(self, page: Page, shown: Callable[[], CaseFilter] = CaseFilter) -> None:
        """`shown` gives the filter that the page has on the cases."""
        super().__init__(page)
        self._shown = shown
        self._page = page
        self._backend = page.backend

    def not_owner(self, dataset: Dataset) -> str:
        """Why the user may not change the dataset. Empty if they may."""
        return why_not_editable(self._backend.workspace, dataset.name, dataset.creator)

    def offers(self, dataset: Dataset | None) -> dict[str, Offer]:
        if dataset is None:
            return {}
        not_owner = self.not_owner(dataset)
        offers = {}
        if not self._backend.workspace.is_shared:
            obstacle = "" if not_owner else tr("It is yours.")
            offers["take_ownership"] = Offer(partial(self.take_ownership, dataset), obstacle)
        if dataset.deleted_at:
            return offers | {
                "restore": Offer(partial(self._restore, dataset), not_owner),
                "erase_dataset": Offer(partial(self._erase, dataset), not_owner),
            }
        no_cases = "" if dataset.total_cases else tr("Add a case first.")
        return offers | {
            "evaluate": Offer(partial(self._evaluate, dataset), no_cases),
            "export": Offer(partial(self.export, dataset), no_cases),
            "edit_dataset": Offer(partial(self._edit, dataset), not_owner),
            "duplicate": Offer(partial(self._duplicate, dataset)),
            "copy_dataset": Offer(partial(self._copy, dataset)),
            "trash": Offer(partial(self._trash, dataset), not_owner),
        }

    @task
    async def take_ownership(self, dataset: Dataset) -> None:
        await self._backend.call(catalog.take_ownership, dataset.id)
        await self._backend.refresh()

    @task
    async def _evaluate(self, dataset: Dataset) -> None:
        from evaldesk.ui.wizard.opening import evaluate_dataset

        if not await self._page.settle():
            return
        if job_id := await evaluate_dataset(self._page, self._backend, dataset.id, self._shown()):
            self._page.navigate.emit(Destination("job", job_id))

    @task
    async def export(self, dataset: Dataset, ids: Sequence[int] | None = None) -> None:
        if not await self._page.settle():
            return
        if path := await choose_file(self._page, tr("Export"), export_filters(), dataset.name):
            count = await self._page.call_with_progress(
                tr("Exporting…"), export_cases, dataset.id, path, ids, cases=len(ids) if ids else dataset.total_cases
            )
            self._page.notice.say(
                trn("Exported {n} case to {file}", "Exported {n} cases to {file}", count, file=path), "good"
            )

    @task
    async def _edit(self, dataset: Dataset) -> None:
        await accepted(DatasetDialog(self._page, self._backend, dataset))

    @task
    async def _duplicate(self, dataset: Dataset) -> None:
        if await self._page.settle():
            copy = await self._page.call_with_progress(
                tr("Duplicating…"), catalog.duplicate_dataset, dataset.id, cases=dataset.total_cases
            )
            self._page.navigate.emit(Destination("dataset", copy.id))

    @task
    async def _trash(self, dataset: Dataset) -> None:
        if await self._page.settle():
            await self._backend.call(catalog.trash_dataset, dataset.id)
            self._page.navigate.emit(Destination("datasets", detail=dataset.id))

    @task
    async def _restore(self, dataset: Dataset) -> None:
        await self._backend.call(catalog.restore_dataset, dataset.id)
        self._page.navigate.emit(Destination("dataset", dataset.id))

    @task
    async def _erase(self, dataset: Dataset) -> None:
        from evaldesk.services.datasets.erasure import erase_dataset

        runs = sum(run.dataset_id == dataset.id for run in self._backend.runs.values())
        text = trn(
            "“{name}” and its {n} run will be deleted for good.",
            "“{name}” and its {n} runs will be deleted for good.",
            runs,
            name=dataset.name,
        )
        text = text if runs else tr("“{name}” will be deleted for good.", name=dataset.name)
        if await accepted(Question(self._page, tr("Delete it?"), text, tr("Delete"), ConfirmKind.DESTRUCTIVE)):
            await self._page.call_with_progress(
                tr("Working…"),
                erase_dataset,
                dataset.id,
                cases=dataset.total_cases,
            )
            await self._backend.refresh()

    @task
    async def _copy(self, dataset: Dataset) -> None:
        from evaldesk.services.datasets.transfer import copy_dataset

        here = self._backend.workspace
        dialog = WorkspaceDialog(
            self._page,
            tr("Copy “{name}” and its runs to", name=dataset.name),
            tr("Copy"),
            here.vault,
            besides=here.database.location,
        )
        if await self._page.settle() and await accepted(dialog) and (other := dialog.opened):
            other.close()
            note_workspace(other.database.location)
            note_workspace(here.database.location)
            report = await self._page.call_with_progress(
                tr("Working…"), copy_dataset, dataset.id, other.database.address, cases=dataset.total_cases
            )
            self._page.notice.say(transfer_summary(report), "good")
