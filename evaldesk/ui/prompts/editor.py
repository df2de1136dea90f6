"""Prompt Studio: a prompt's draft, its versions, and a playground."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget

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
from evaldesk.ui.items.editor import ItemEditor
from evaldesk.ui.prompts.message_list import MessageList
from evaldesk.ui.prompts.variable_map import VariableMap
from evaldesk.ui.prompts.versions_panel import VersionsPanel
from evaldesk.ui.results.result_sections import generation_sections
from evaldesk.ui.settings.model_editor import model_picker
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import label, trial_button
from evaldesk.ui.widgets.case_picker import CasePicker
from evaldesk.ui.widgets.dialogs import ask_for_text
from evaldesk.ui.widgets.form import Form
from evaldesk.ui.widgets.layouts import STRETCH, below_tabs, captioned, column, panel, row, scrolling, shared_row
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section, content_sections
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.text_box import finish_typing

_MOST_PLAYED = 10


class PromptEditor(ItemEditor):
    kind, icon, new_title = ItemKind.PROMPT, "chat-text", later("New Prompt")
    empty_title = later("No prompts yet")
    purpose = later("Write a prompt with variables, try it on your cases, and keep each version.")
    dialog_size = (1080, 680)

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        form = self.form = Form(self, PromptVersion)
        self.messages, self.versions = MessageList(), VersionsPanel(backend)
        self.model = model_picker(backend, tr("Model"))
        self._hint, default = label(kind="muted", wrap=True), tr("As the model is set")
        settings = below_tabs(
            shared_row(form.part("temperature", placeholder=default), form.part("top_p", placeholder=default)),
            shared_row(
                form.part("max_tokens", placeholder=default), form.part("reasoning_effort", placeholder=default)
            ),
            form.part("variable_style"),
            form.part("output_schema", placeholder=tr("Optional")),
            STRETCH,
        )
        self.tabs = QTabWidget()
        self.tabs.addTab(
            scrolling(below_tabs(form.part("saved_model", control=self.model), self.messages, self._hint, STRETCH)),
            tr("Prompt"),
        )
        self.tabs.addTab(scrolling(settings), tr("Settings"))
        self.tabs.addTab(self.versions, tr("Versions"))
        self.cases, self.variables, self.results = CasePicker(backend), VariableMap(2), ReadingPane(tr("Results"))
        self.results.view.setPlaceholderText(
            tr("Choose up to {count} cases above, and run the draft on them.", count=_MOST_PLAYED)
        )
        self.cases.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.play = trial_button(tr("Run the Draft"), self._play, "play")
        playground = column(
            row(label(tr("Playground"), "strong"), STRETCH, self.play), self.cases, self.variables, self.results
        )
        playground.setStretch(1, 1)
        playground.setStretch(3, 1)
        left = column(captioned(tr("Name"), self.name), self.tabs, spacing=10)
        self.setLayout(
            column(Splitter("prompt", Qt.Orientation.Horizontal, (panel(left), 1), (panel(playground), 1)), self.notice)
        )
        form.controls["variable_style"].changed.connect(self._restyle)
        self.messages.changed.connect(self._list_variables)
        self.cases.dataset_changed.connect(self._list_variables)
        self.versions.labels.clicked.connect(self._edit_labels)
        self.versions.restore.clicked.connect(self._restore)

    def body(self) -> dict[str, Any]:
        turns = self.messages.turns()
        is_text = [role for role, _ in turns] == ["user"]
        text = (
            {"template": turns[0][1]}
            if is_text
            else {"messages": [{"role": role, "content": content} for role, content in turns]}
        )
        return (
            self.form.values()
            | text
            | {"variables": {name: key for name, key in self.variables.chosen.items() if key and name in self._names()}}
        )

    def show_body(self, body: Mapping[str, Any]) -> None:
        self.variables.chosen = dict(body.get("variables", {}))
        self.form.set_values(body)
        messages = body.get("messages") or [
            {"role": "user", "content": body.get("template", "{{" + tr("question") + "}}")}
        ]
        self.messages.set_turns([(message["role"], message["content"]) for message in messages])
        self.tabs.setTabVisible(2, self.item is not None)
        self._restyle()

    async def open(self, item: Item | None, draft: tuple[str, Mapping[str, Any]] | None = None) -> None:
        is_same = item and (item.id == self.item.id if self.item else item.name == self.name.text().strip())
        if not is_same:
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

    @property
    def _style(self) -> str:
        return str(self.form.controls["variable_style"].value())

    def _names(self) -> list[str]:
        return list(
            dict.fromkeys(name for _, text in self.messages.turns() for name in variables_in(text, self._style))
        )

    def _restyle(self) -> None:
        self._hint.setText(
            tr(
                "A variable such as {token} is filled from a case. All other text is sent as typed.",
                token=self._style.replace("x", tr("question")),
            )
        )
        self.messages.set_style(self._style)

    def _list_variables(self) -> None:
        self.variables.present(
            self._names(), self._style, self.cases.dataset.field_keys if self.cases.dataset else ("input",)
        )

    @task
    async def _edit_labels(self) -> None:
        if not (version := self.versions.current) or not self.item:
            return
        title = tr("Labels of version {number}, separated by commas", number=version.number)
        if (text := await ask_for_text(self, title, ", ".join(version.labels), tr("Save"))) is not None:
            self.item = await self.backend.call(prompts.set_labels, self.item, version.number, text.split(","))
            await self.stored_body(self.item)
            await self.backend.refresh()

    @task
    async def _restore(self) -> None:
        if (version := self.versions.current) and await self.may_discard():
            self.show_body(version.body)
            self.tabs.setCurrentIndex(0)

    @task
    async def _play(self) -> None:
        from evaldesk.services.evaluation.dry_run import try_cases

        finish_typing(self)
        dataset, case_ids = self.cases.dataset, self.cases.table.selected_keys()
        if not self.model.value():
            raise InvalidInput(tr("Choose the model that runs the prompt."))
        if not dataset or not 0 < len(case_ids) <= _MOST_PLAYED:
            raise InvalidInput(tr("Choose up to {count} cases above, and run the draft on them.", count=_MOST_PLAYED))
        prompt = self.body() | {"variables": self.variables.mapping()}
        spec = await self.backend.call(
            resolve_spec, {"name": "-", "dataset": "-", "prompt": prompt, "metrics": [{"kind": "length"}]}
        )
        await obtain_consent(self, self.backend, spec.calling_sections())
        trial = await run_with_progress(
            self, self.backend, tr("Waiting for the answer…"), try_cases, dataset.id, spec, case_ids
        )
        self.notice.say(" ".join(trial.notes), "warning")
        self.results.present(
            [
                section
                for tried in trial.cases
                for section in (
                    Section(f"#{tried.case.case_order}  {one_line(tried.case.content.input, 120)}", tone="accent_text"),
                    *generation_sections(tried.repeat.generation),
                    *content_sections(tried.case.content, ["expected_output"]),
                )
            ]
        )
