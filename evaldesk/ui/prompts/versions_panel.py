"""A prompt's versions, with what changed between any two."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from evaldesk.analysis.setups import prompt_differences
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind, SavedVersion
from evaldesk.presentation.setup_wording import difference_text
from evaldesk.presentation.wording import moment_text
from evaldesk.ui.backend import Backend
from evaldesk.ui.widgets.basics import button, combo, set_choices
from evaldesk.ui.widgets.diffs import merged_diff
from evaldesk.ui.widgets.layouts import STRETCH, below_tabs, row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import Column, TableRow


def version_title(version: SavedVersion) -> str:
    return "  ·  ".join([f"v{version.number}", *version.labels])


class VersionsPanel(QWidget):
    """Lists the versions, and compares the current one with another, by default the one before it."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._versions: dict[int, SavedVersion] = {}
        self.table = Table(tr("Versions"))
        self.diff = ReadingPane(tr("Changes"))
        self.against = combo(tr("Compared with"))
        self.labels = button(tr("Labels…"), icon="tag")
        self.restore = button(tr("Edit from Here"))
        self.table.current_changed.connect(self._compare_with_previous)
        self.against.activated.connect(self._show_diff)
        self.setLayout(
            below_tabs(self.table, row(self.against, STRETCH, self.labels, self.restore), self.diff, spacing=8, fill=2)
        )

    @property
    def current(self) -> SavedVersion | None:
        return self._versions.get(self.table.current_key() or 0)

    def present(self, versions: list[SavedVersion]) -> None:
        has_new_version = len(versions) != len(self._versions)
        self._versions = {version.number: version for version in versions}
        columns = [Column(tr("Version"), 6), Column(tr("Labels"), 10, grows=True), Column(tr("Saved on"), 15)]
        self.table.rows.show_rows(columns, {version.number: _row(version) for version in versions})
        self.table.fit_height(most_rows=4)
        if versions and (has_new_version or self.table.current_key() is None):
            self.table.select_position(0)
        self._compare_with_previous()

    def _compare_with_previous(self) -> None:
        number = self.table.current_key() or 0
        others = [(tr("Against {version}", version=f"v{other}"), other) for other in self._versions if other != number]
        set_choices(self.against, [(tr("On its own"), 0), *others], number - 1)
        self._show_diff()

    def _show_diff(self) -> None:
        if not (version := self.current):
            self.diff.present([])
            return
        earlier = self._versions.get(self.against.currentData())
        differences = prompt_differences(
            self._comparable(earlier.body) if earlier else {}, self._comparable(version.body)
        )
        sections = []
        for difference in map(difference_text, differences):
            # Every title here begins with the section's name, as in "Prompt: Temperature".
            _, _, title = difference.title.partition(": ")
            sections.append(Section(title, merged_diff(difference.a, difference.b) if earlier else difference.b))
        self.diff.present(sections or [Section(tr("Nothing differs."))])

    def _comparable(self, body: Mapping[str, Any]) -> dict[str, Any]:
        """A version as a run's setup would have it: its text as messages, and its model by name."""
        prompt = {"messages": body.get("messages") or [{"role": "user", "content": body.get("template", "")}]}
        prompt |= {key: value for key, value in body.items() if key not in ("template", "messages", "saved_model")}
        model_names = {item.uuid: item.name for item in self._backend.items_of(ItemKind.MODEL)}
        if body.get("saved_model") in model_names:
            prompt["model"] = model_names[body["saved_model"]]
        return {"prompt": prompt}


def _row(version: SavedVersion) -> TableRow:
    labels = ", ".join(version.labels)
    return TableRow([f"v{version.number}", (labels, "accent"), (moment_text(version.created_at), "muted")])
