"""Mending a case in its dataset, from where its result is shown."""

from functools import partial

from PySide6.QtCore import QObject

from evaldesk.domain.cases import field_label
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Run, RunCase
from evaldesk.domain.text.reasoning import split_reasoning
from evaldesk.presentation.wording import shortened
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.cases import get_case
from evaldesk.ui.page import Destination, Page
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.dialogs import Dialog, accepted, ask_for_text
from evaldesk.ui.widgets.layouts import captioned
from evaldesk.ui.widgets.text_box import TextBox

_LONGEST_QUESTION = 300


class CaseFixes(QObject):
    """Each fix is an ordinary edit of the dataset, which its page can undo."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._page = page
        self._backend = page.backend
        self._chosen: tuple[Run, RunCase] | None = None

    def choose(self, run_id: int, case: RunCase | None) -> None:
        run = self._backend.runs.get(run_id)
        self._chosen = (run, case) if run and case else None

    @task
    async def correct_reference(self) -> None:
        if not self._chosen:
            return
        run, case = self._chosen
        today = (await self._backend.call(get_case, run.dataset_id, case.case_id)).content
        dialog = Dialog(self._page, tr("Correct the reference"), tr("Save"))
        box = TextBox(field_label("expected_output"), lines=4)
        box.set_text(today.expected_output)
        question = label(shortened(today.input, _LONGEST_QUESTION), "muted", wrap=True)
        dialog.arrange(question, captioned(field_label("expected_output"), box))
        box.setFocus()
        if await accepted(dialog) and box.text() != today.expected_output:
            changes = {"expected_output": box.text()}
            await self._finish(
                run, await self._backend.call(edits.edit_case, run.dataset_id, case.case_id, changes, today)
            )

    @task
    async def accept_output(self) -> None:
        if not self._chosen:
            return
        run, case = self._chosen
        answer = split_reasoning((case.generation and case.generation.output) or "")[0].strip()
        if not answer:
            raise InvalidInput(tr("The output is empty."))
        today = (await self._backend.call(get_case, run.dataset_id, case.case_id)).content
        if today.input != case.content.input:
            raise InvalidInput(tr("The case has been edited since this run."))
        changes = {"accepted_outputs": list(dict.fromkeys([*today.accepted_outputs, answer]))}
        await self._finish(run, await self._backend.call(edits.edit_case, run.dataset_id, case.case_id, changes, today))

    @task
    async def tag(self) -> None:
        if not self._chosen:
            return
        run, case = self._chosen
        typed = await ask_for_text(self._page, tr("Add tags"), "", tr("Apply"))
        if tags := [tag.strip() for tag in (typed or "").split(",") if tag.strip()]:
            self._backend.record_edit(await self._backend.call(edits.retag, run.dataset_id, [case.case_id], tags, []))
            self._page.notice.say(tr("The case is tagged in its dataset."), "good")

    def rescore(self) -> None:
        if self._chosen:
            self._rescore(self._chosen[0])

    async def _finish(self, run: Run, edit: edits.Edit) -> None:
        self._backend.record_edit(edit)
        await self._backend.refresh()
        text = tr("The case is corrected in its dataset. This run keeps its verdict until you re-score it.")
        self._page.notice.say(text, "good", (tr("Re-score What Changed"), partial(self._rescore, run)))

    @task
    async def _rescore(self, run: Run) -> None:
        from evaldesk.ui.wizard.rescore_dialog import rescore_like

        if self._page.place(Destination("")).page == "experiment":
            self._page.commands.actions["rescore"].trigger()
        else:
            self._page.navigate.emit(Destination("run", await rescore_like(self._page, self._backend, run, run)))
