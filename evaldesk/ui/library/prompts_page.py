"""Prompt Studio's page."""

from functools import partial

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.presentation.wording import version_name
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
        send = commands.button("add_variant", tr("Add to an Experiment"), "flask")
        subtitle = tr("Each save makes a version that never changes.")
        super().__init__(commands, self._editor, tr("Prompt Studio"), subtitle, [send, evaluate])
        self._editor.cases.dataset_changed.connect(self.offers_changed)

    def offers(self) -> dict[str, Offer]:
        dataset = self._editor.cases.dataset
        if not self.saved_items.is_open:
            obstacle = tr("Nothing is open.")
        elif not dataset or not dataset.total_cases:
            obstacle = tr("Choose a dataset with cases in the playground.")
        else:
            obstacle = ""
        not_open = "" if self.saved_items.is_open else tr("Nothing is open.")
        no_experiment = "" if self.backend.experiments else tr("No experiments yet")
        return super().offers() | {
            "evaluate": Offer(self._open_wizard, obstacle),
            "add_variant": Offer(self._send_draft, not_open or no_experiment),
        }

    @task
    async def _send_draft(self) -> None:
        from evaldesk.ui.experiment.variant_dialogs import send_draft

        editor = self._editor
        prompt = editor.prompt_to_run()
        name = editor.name.text().strip() or tr("Prompt")
        if editor.item and not editor.is_edited():
            prompt["saved"] = f"{editor.item.uuid}@{editor.item.body['latest']}"
            name = version_name(f"{name}@{editor.item.body['latest']}")
        else:
            name = tr("{name} (draft)", name=name)
        dataset = editor.cases.dataset
        if experiment_id := await send_draft(self, self.backend, name, prompt, dataset.id if dataset else None):
            if editor.is_edited():
                # Leaving would ask to save or discard the draft, which the user may want to work on.
                show = partial(self.navigate.emit, Destination("experiment", experiment_id))
                self.notice.say(tr("The draft has joined the experiment."), "good", (tr("Open the Leaderboard"), show))
            else:
                self.navigate.emit(Destination("experiment", experiment_id))

    @task
    async def _open_wizard(self) -> None:
        from evaldesk.ui.wizard.opening import evaluate_prompt

        editor = self._editor
        if not await self.settle() or not (dataset := editor.cases.dataset):
            return
        if not editor.item:
            raise InvalidInput(tr("Save the prompt first."))
        if job_id := await evaluate_prompt(self, self.backend, dataset.id, editor.item):
            self.navigate.emit(Destination("job", job_id))
