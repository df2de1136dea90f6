"""Prompt Studio: a prompt's draft, its versions, and a playground."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QTabWidget

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.items import Item, ItemKind
from evaldesk.domain.spec.model_spec import PromptVersion
from evaldesk.domain.spec.templates import variables_in
from evaldesk.domain.text.normalization import one_line
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.library import prompts
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.items.editor import Draft, ItemEditor
from evaldesk.ui.prompts.message_list import MessageList, Turn, is_plain_text
from evaldesk.ui.prompts.variable_map import VariableMap
from evaldesk.ui.prompts.versions_panel import VersionsPanel
from evaldesk.ui.results.result_sections import generation_sections
from evaldesk.ui.settings.model_editor import model_picker
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import dry_run_button, label
from evaldesk.ui.widgets.case_picker import CasePicker
from evaldesk.ui.widgets.dialogs import ask_for_text
from evaldesk.ui.widgets.form import Form
from evaldesk.ui.widgets.layouts import STRETCH, below_tabs, captioned, column, panel, row, scrolling, shared_row
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section, content_sections
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.text_box import finish_typing

_MOST_TRIED_CASES = 10
_PROMPT_TAB = 0
_VERSIONS_TAB = 2


class PromptEditor(ItemEditor):
    """Edits a prompt, of which each save is a new version, and tries the draft on a few cases."""

    kind = ItemKind.PROMPT
    icon = "chat-text"
    new_title = later("New Prompt")
    empty_title = later("No prompts yet")
    purpose = later("Write a prompt with variables, try it on your cases, and keep each version.")
    dialog_size = (1080, 680)

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.form = Form(self, PromptVersion)
        self.messages = MessageList()
        self.versions = VersionsPanel(backend)
        self.model = model_picker(backend, tr("Model"))
        self._hint = label(kind="muted", wrap=True)
        settings = self._settings_tab()
        prompt = below_tabs(self.form.part("saved_model", control=self.model), self.messages, self._hint, STRETCH)
        self.tabs = QTabWidget()
        self.tabs.addTab(scrolling(prompt), tr("Prompt"))
        self.tabs.addTab(scrolling(settings), tr("Settings"))
        self.tabs.addTab(self.versions, tr("Versions"))
        left = panel(column(captioned(tr("Name"), self.name), self.tabs, spacing=10))
        right = panel(self._build_playground())
        self.setLayout(column(Splitter("prompt", Qt.Orientation.Horizontal, (left, 1), (right, 1)), self.notice))
        self.form.controls["variable_style"].changed.connect(self._restyle)
        self.messages.changed.connect(self._list_variables)
        self.cases.dataset_changed.connect(self._list_variables)
        self.versions.labels.clicked.connect(self._edit_labels)
        self.versions.restore.clicked.connect(self._restore)

    def body(self) -> dict[str, Any]:
        body = self.form.values()
        turns = self.messages.turns()
        if is_plain_text(turns):
            body["template"] = turns[0].content
        else:
            body["messages"] = [{"role": turn.role, "content": turn.content} for turn in turns]
        names = self._variable_names()
        body["variables"] = {name: key for name, key in self.variables.chosen.items() if key and name in names}
        return body

    def prompt_to_run(self) -> dict[str, Any]:
        """The draft as a spec's `prompt`, with the playground's fields for its variables."""
        finish_typing(self)
        if not self.model.value():
            raise InvalidInput(tr("Choose the model that runs the prompt."))
        return self.body() | {"variables": self.variables.mapping()}

    def show_body(self, body: Mapping[str, Any]) -> None:
        self.variables.chosen = dict(body.get("variables", {}))
        self.form.set_values(body)
        if messages := body.get("messages"):
            self.messages.set_turns([Turn(message["role"], message["content"]) for message in messages])
        else:
            starting_text = "{{" + tr("question") + "}}"
            self.messages.set_turns([Turn("user", body.get("template", starting_text))])
        self.tabs.setTabVisible(_VERSIONS_TAB, self.item is not None)
        self._restyle()

    async def open(self, item: Item | None, draft: Draft | None = None) -> None:
        if not (item and self._is_open(item)):
            self.results.present([])
        await super().open(item, draft)

    async def stored_body(self, item: Item) -> Mapping[str, Any]:
        versions = await self.backend.call(prompts.list_versions, item)
        self.versions.present(versions)
        return versions[0].body if versions else {}

    async def store(self, name: str, body: dict[str, Any]) -> Item:
        return await self.backend.call(prompts.save_version, name, body, self.item)

    def saved_text(self) -> str:
        return tr("Saved as version {number}.", number=self.item.body["latest"]) if self.item else ""

    def _is_open(self, item: Item) -> bool:
        if self.item:
            return item.id == self.item.id
        # A new prompt is opened again once it has been saved.
        return item.name == self.name.text().strip()

    def _settings_tab(self) -> QLayout:
        form = self.form
        default = tr("As the model is set")
        return below_tabs(
            shared_row(form.part("temperature", placeholder=default), form.part("top_p", placeholder=default)),
            shared_row(
                form.part("max_tokens", placeholder=default), form.part("reasoning_effort", placeholder=default)
            ),
            form.part("variable_style"),
            form.part("output_schema", placeholder=tr("Optional")),
            STRETCH,
        )

    def _build_playground(self) -> QLayout:
        self.cases = CasePicker(self.backend)
        self.cases.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.variables = VariableMap(per_row=2)
        self.results = ReadingPane(tr("Results"))
        self.results.view.setPlaceholderText(
            tr("Choose up to {count} cases above, and run the draft on them.", count=_MOST_TRIED_CASES)
        )
        self.play = dry_run_button(tr("Run the Draft"), self._run_draft, icon="play")
        heading = row(label(tr("Playground"), "strong"), STRETCH, self.play)
        layout = column(heading, self.cases, self.variables, self.results)
        layout.setStretchFactor(self.cases, 1)
        layout.setStretchFactor(self.results, 1)
        return layout

    @property
    def _variable_style(self) -> str:
        return str(self.form.controls["variable_style"].value())

    def _variable_names(self) -> list[str]:
        names = (name for turn in self.messages.turns() for name in variables_in(turn.content, self._variable_style))
        return list(dict.fromkeys(names))

    def _restyle(self) -> None:
        self._hint.setText(
            tr(
                "A variable such as {token} is filled from a case. All other text is sent as typed.",
                token=self._variable_style.replace("x", tr("question")),
            )
        )
        self.messages.set_style(self._variable_style)

    def _list_variables(self) -> None:
        field_keys = self.cases.dataset.field_keys if self.cases.dataset else ("input",)
        self.variables.present(self._variable_names(), self._variable_style, field_keys)

    @task
    async def _edit_labels(self) -> None:
        version = self.versions.current
        if not version or not self.item:
            return
        title = tr("Labels of version {number}, separated by commas", number=version.number)
        text = await ask_for_text(self, title, ", ".join(version.labels), tr("Save"))
        if text is not None:
            self.item = await self.backend.call(prompts.set_labels, self.item, version.number, text.split(","))
            await self.stored_body(self.item)
            await self.backend.refresh()

    @task
    async def _restore(self) -> None:
        if (version := self.versions.current) and await self.may_discard():
            self.show_body(version.body)
            self.tabs.setCurrentIndex(_PROMPT_TAB)

    @task
    async def _run_draft(self) -> None:
        from evaldesk.services.evaluation.dry_run import try_cases

        prompt = self.prompt_to_run()
        dataset = self.cases.dataset
        case_ids = self.cases.table.selected_keys()
        if not dataset or not 0 < len(case_ids) <= _MOST_TRIED_CASES:
            raise InvalidInput(
                tr("Choose up to {count} cases above, and run the draft on them.", count=_MOST_TRIED_CASES)
            )
        # A spec must have a name, a dataset and a metric, though only its outputs are shown here.
        spec = await self.backend.call(
            resolve_spec, {"name": "-", "dataset": "-", "prompt": prompt, "metrics": [{"kind": "length"}]}
        )
        await obtain_consent(self, self.backend, spec.calling_sections())
        dry_run = await run_with_progress(
            self, self.backend, tr("Waiting for the answer…"), try_cases, dataset.id, spec, case_ids
        )
        self.notice.say(" ".join(dry_run.notes), "warning")
        sections = []
        for tried in dry_run.cases:
            case = tried.case
            sections.append(Section(f"#{case.case_order}  {one_line(case.content.input, 120)}", tone="accent_text"))
            sections += generation_sections(tried.repeat.generation)
            sections += content_sections(case.content, ["expected_output"])
        self.results.present(sections)
