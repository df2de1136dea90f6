"""Prompt Studio's page."""

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.items.page import SavedItemsPage
from evaldesk.ui.page import Destination, Offer
from evaldesk.ui.prompts.editor import PromptEditor
from evaldesk.ui.tasks import task


class PromptsPage(SavedItemsPage):
    """The saved prompts, with a command to evaluate the open one on the playground's dataset."""

    def __init__(self, backend: Backend, commands: Commands) -> None:
        self._editor = PromptEditor(backend)
        evaluate = commands.button("evaluate", tr("Evaluate"), "play")
        subtitle = tr("Each save makes a version that never changes.")
        super().__init__(commands, self._editor, tr("Prompt Studio"), subtitle, [evaluate])
        self._editor.cases.dataset_changed.connect(self.offers_changed)

    def offers(self) -> dict[str, Offer]:
        dataset = self._editor.cases.dataset
        if not self.saved_items.is_open:
            obstacle = tr("Nothing is open.")
        elif not dataset or not dataset.total_cases:
            obstacle = tr("Choose a dataset with cases in the playground.")
        else:
            obstacle = ""
        return super().offers() | {"evaluate": Offer(self._open_wizard, obstacle)}

    @task
    async def _open_wizard(self) -> None:
        from evaldesk.ui.wizard.opening import evaluate_prompt

        editor = self._editor
        if not await self.settle() or not (dataset := editor.cases.dataset):
            return
        if not editor.item:
            raise InvalidInput(tr("Save the prompt first."))
        if run_id := await evaluate_prompt(self, self.backend, dataset.id, editor.item):
            self.navigate.emit(Destination("run", run_id))
