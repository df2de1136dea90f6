"""A dataset's page."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.errors import StorageError
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.dataset_wording import import_summary
from evaldesk.presentation.wording import case_count
from evaldesk.services.datasets.cases import case_ids, tag_counts
from evaldesk.services.datasets.dataset_check import finding_counts
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.dataset.bulk_edits import BulkEdits
from evaldesk.ui.dataset.case_editor import CaseEditor
from evaldesk.ui.dataset.case_table import CaseTable
from evaldesk.ui.dataset.check_panel import CheckPanel
from evaldesk.ui.dataset.draft_saver import DraftSaver
from evaldesk.ui.dataset.filter_bar import FilterBar
from evaldesk.ui.dataset.history_pane import HistoryPane
from evaldesk.ui.dataset.open_dataset import OpenDataset
from evaldesk.ui.importing.dialog import import_with_dialog
from evaldesk.ui.library.dataset_actions import DatasetActions
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import Views, column, filled_row, panel
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.splitter import Splitter


class _WantedCase(NamedTuple):
    """A case to select when the cases are next listed."""

    id: int
    field_key: str | None = "input"
    """The column to select. With None, the column stays, and so do filters that hide the case."""


class DatasetPage(Page):
    """The table of a dataset's cases, with the check below it and the current case's editor beside it."""

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self._open_dataset = OpenDataset(backend)
        self._shown: Dataset | None = None
        self._wanted_case: _WantedCase | None = None
        self.filters = FilterBar()
        self.table = CaseTable(backend)
        self.dataset_actions = DatasetActions(self, self.filters.wanted)
        self.editor = CaseEditor(commands)
        self.history = HistoryPane(backend)
        self.check = CheckPanel(backend)
        self.draft_saver = DraftSaver(self, backend, self.table, self.editor)
        self.edits = BulkEdits(self, self._open_dataset, self.table)
        self.lock_notice = Notice()
        self._build()
        self._connect()

    @property
    def dataset_id(self) -> int:
        return self._open_dataset.id

    @property
    def dataset(self) -> Dataset:
        return self._open_dataset.latest()

    def recover(self) -> None:
        super().recover()
        self._shown = None
        self._follow_dataset()

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        if destination.subject != self.dataset_id:
            self._open_dataset.id = destination.subject or 0
            self.table.sort_by = None
            self.table.descending = False
            self.table.present(self.dataset, [], is_editable=False)
            self._views.setCurrentWidget(self.table)
            self.draft_saver.begin(self.dataset_id)
            self.filters.reset()
            self.filters.offer({}, {})
        self._shown = None
        self._wanted_case = _WantedCase(destination.detail) if destination.detail else None
        self._follow_dataset()
        self.table.setFocus()

    async def settle(self) -> bool:
        return await self.draft_saver.settle()

    def offers(self) -> dict[str, Offer]:
        dataset = self.dataset
        not_owner = self.dataset_actions.not_owner(dataset)
        unselected = "" if self.table.selectionModel().hasSelection() else tr("Select some cases first.")
        no_cases = "" if dataset.total_cases else tr("Add a case first.")
        not_checkable = not_owner if self.backend.workspace.is_shared else ""
        history = self.edits.history
        return self.dataset_actions.offers(dataset) | {
            "import_more": Offer(self._import_more, not_owner),
            "add_case": Offer(self.draft_saver.start_new, not_owner),
            "save": Offer(
                self.draft_saver.save, not_owner if self.editor.case or self.editor.is_new else tr("No case is open.")
            ),
            "undo": Offer(self.edits.undo, not_owner if history.done else tr("Nothing to undo.")),
            "redo": Offer(self.edits.redo, not_owner if history.undone else tr("Nothing to redo.")),
            "copy": Offer(self.edits.copy, unselected),
            "paste": Offer(self.edits.paste, not_owner),
            "paste_as_new": Offer(self.edits.paste_as_new, not_owner),
            "clear": Offer(self.edits.clear, not_owner or unselected),
            "tag": Offer(self.edits.tag, not_owner or unselected),
            "delete_cases": Offer(self.edits.delete, not_owner or unselected),
            "copy_cases": Offer(self.edits.copy_to_dataset, unselected),
            "find": Offer(self.filters.search.setFocus),
            "replace": Offer(self._replace, not_owner or no_cases),
            "check": Offer(self._check, not_checkable or no_cases),
            "purge": Offer(self.edits.purge, not_owner),
        }

    @property
    def _can_change(self) -> bool:
        return self.dataset.creator == self.backend.workspace.user

    def _build(self) -> None:
        cases = self._cases_panel()
        self.tabs = self._case_tabs()
        self.arrange(
            self._header_buttons(),
            Splitter("dataset", Qt.Orientation.Horizontal, (cases, 2), (self.tabs, 1)),
            notices=[self.lock_notice],
        )

    def _cases_panel(self) -> QWidget:
        commands = self.commands
        self.empty = EmptyState(
            "table",
            tr("No cases yet"),
            tr("Add a case, import a file, or paste rows from a spreadsheet."),
            commands.button("add_case", tr("Add a Case"), "plus"),
            commands.button("import_more", tr("Import a File"), "upload-simple", "primary"),
            commands.button("paste_as_new", tr("Paste"), "clipboard"),
        )
        self.no_match = EmptyState(
            "magnifying-glass",
            tr("No case matches"),
            tr("Try other words, or fewer filters."),
            button(tr("Show All Cases"), self._show_all),
        )
        self.failed = EmptyState(
            "warning", tr("The cases could not be read"), "", button(tr("Try Again"), self.recover)
        )
        self._views = Views(self.table, self.empty, self.no_match, self.failed)
        self.table.exporter = self._export_listed
        menu = ("copy", "paste", "paste_as_new", "clear", "tag", "copy_cases", "delete_cases")
        self.table.addActions([commands.actions[command_id] for command_id in menu])
        tools = filled_row(self.filters, commands.button("add_case", tr("Add Case"), "plus"))
        cases = column(tools, Splitter("check", Qt.Orientation.Vertical, (self._views, 2), (self.check, 3)), spacing=10)
        cases.setStretch(1, 1)
        return panel(cases)

    def _case_tabs(self) -> QTabWidget:
        tabs = QTabWidget()
        tabs.addTab(self.editor, tr("Case"))
        history = column(self.history)
        history.setContentsMargins(0, 12, 0, 0)
        tabs.addTab(panel(history), tr("History"))
        tabs.setMinimumWidth(300)
        return tabs

    def _header_buttons(self) -> list[QWidget]:
        commands = self.commands
        return [
            self.more_button(
                "export",
                "replace",
                "purge",
                "-",
                "edit_dataset",
                "duplicate",
                "copy_dataset",
                "take_ownership",
                "-",
                "trash",
            ),
            commands.button("import_more", tr("Import"), "upload-simple"),
            commands.button("check", tr("Check"), "shield-check"),
            commands.button("evaluate", tr("Evaluate"), "play", "primary"),
        ]

    def _connect(self) -> None:
        self.backend.datasets_changed.connect(self._follow_dataset)
        self.backend.runs_changed.connect(self._explain_lock)
        self.filters.search.lead_to(self.table)
        self.check.editor_wanted.connect(self._edit_field)
        self.filters.changed.connect(self._list_cases)
        self.table.sort_changed.connect(self._list_cases)
        self.table.selection_changed.connect(self.offers_changed)
        self.table.selection_changed.connect(self._show_subtitle)
        self.table.delete_pressed.connect(self.commands.actions["clear"].trigger)
        self.draft_saver.saved.connect(self.edits.record)
        self.draft_saver.saved.connect(self.notice.hide)
        self.table.ran_past_end.connect(self.commands.actions["add_case"].trigger)
        self.history.link_clicked.connect(self._erase_revisions)
        self.edits.reverted.connect(self._note_reverted)
        self.draft_saver.added.connect(self._note_added)
        self.draft_saver.opened.connect(self.offers_changed)
        self.draft_saver.opened.connect(self._show_history)
        self.tabs.currentChanged.connect(self._show_history)
        self.check.case_wanted.connect(self._show_case)
        self.check.delete_wanted.connect(self.edits.delete)
        self.check.reference_chosen.connect(self.edits.share_reference)
        self.check.mask_wanted.connect(self.edits.mask)

    def _follow_dataset(self) -> None:
        """Show the dataset as it is now, or leave the page if it is gone and nothing is being typed."""
        if not self.isHidden() and self.dataset_id not in self.backend.datasets and not self.editor.is_edited():
            self.navigate.emit(Destination("datasets"))
        if self.isHidden() or self.dataset == self._shown:
            return
        self._shown = dataset = self.dataset
        if dataset.deleted_at and not self.editor.is_edited():
            self.navigate.emit(Destination("datasets", detail=dataset.id))
            return
        self.title.setText(dataset.name)
        self.editor.set_read_only(not self._can_change)
        self.check.present(dataset, can_change=self._can_change)
        self._explain_lock()
        self._list_cases()
        self._offer_filters()
        self.draft_saver.reload()

    def _explain_lock(self) -> None:
        """Say why changes cannot be saved: the dataset is another's, or a run is using it."""
        if self.isHidden():
            return
        if not self._can_change:
            not_owner = self.dataset_actions.not_owner(self.dataset)
            take = tr("Take Ownership"), partial(self.dataset_actions.take_ownership, self.dataset)
            duplicate = tr("Duplicate"), self.commands.actions["duplicate"].trigger
            self.lock_notice.say(not_owner, "muted", duplicate if self.backend.workspace.is_shared else take)
        elif job := self.backend.active_job_on(self.dataset_id):
            text = tr(
                "The run “{run}” is using this dataset, so changes cannot be saved until it ends.",
                run=job.title_for(self.backend.workspace.user),
            )
            self.lock_notice.say(
                text, "accent", (tr("Show Run"), partial(self.navigate.emit, Destination("job", job.id)))
            )
        elif not self.lock_notice.isHidden():
            self.lock_notice.hide()
            self.editor.notice.hide()

    @latest_task
    async def _list_cases(self) -> None:
        dataset = self.dataset
        can_change = self._can_change
        case_filter = self.filters.wanted()
        sorted_filter = replace(case_filter, sort_by=self.table.sort_by, descending=self.table.descending)
        try:
            ids = await self.backend.call(case_ids, dataset.id, sorted_filter)
        except StorageError as error:
            self.failed.text.setText(str(error))
            self._views.setCurrentWidget(self.failed)
            return
        previous_position = max(self.table.currentIndex().row(), 0)
        self.table.present(dataset, ids, is_editable=can_change)
        if ids:
            self._views.setCurrentWidget(self.table)
        else:
            self._views.setCurrentWidget(self.no_match if dataset.total_cases else self.empty)

        is_filtered = case_filter != CaseFilter()
        if self.editor.is_new:
            # Another case has been begun since the wanted one was added.
            self._wanted_case = None
        if wanted := self._wanted_case:
            wanted_column = self.table.column_of(wanted.field_key) if wanted.field_key else None
            is_listed = self.table.select_key(wanted.id, wanted_column)
            if not is_listed and is_filtered and wanted.field_key:
                self._show_all()
                return
            self._wanted_case = None
        if ids and self.table.current_key() is None and not self.editor.is_new and not self.editor.is_edited():
            position = 0 if is_filtered else min(previous_position, len(ids) - 1)
            self.table.select_position(position, self.table.column_of("input"))
        self._show_subtitle()

    @latest_task
    async def _offer_filters(self) -> None:
        tags = await self.backend.call(tag_counts, self.dataset_id) if "tags" in self.dataset.field_keys else {}
        problems = await self.backend.call(finding_counts, self.dataset_id)
        before = self.filters.wanted()
        self.filters.offer(tags, problems)
        if self.filters.wanted() != before:
            self._list_cases()

    def _show_subtitle(self) -> None:
        dataset = self.dataset
        listed = len(self.table.rows.keys)
        facts = [case_count(dataset.total_cases)]
        if self.filters.wanted() != CaseFilter():
            facts.append(tr("{count:,} shown", count=listed))
        selected = len(self.table.selected_keys())
        if selected > 1:
            facts.append(tr("{count:,} selected", count=selected))
        if dataset.open_findings:
            facts.append(trn("{n} finding to review", "{n} findings to review", dataset.open_findings))
        if description := one_line(dataset.description):
            facts.append(description)
        self.subtitle.setText("  ·  ".join(facts))

    def _show_all(self) -> None:
        self.filters.reset()
        self._list_cases()

    def _show_history(self) -> None:
        if self.editor.is_new:
            self.tabs.setCurrentWidget(self.editor)
        if self.tabs.currentWidget() is not self.editor:
            self.history.load(self.dataset_id, self.editor.case)

    def _note_added(self, case_id: int) -> None:
        if self.table.current_key() is None:
            self._wanted_case = _WantedCase(case_id)

    def _note_reverted(self, ids: Sequence[int]) -> None:
        self._wanted_case = _WantedCase(ids[0], field_key=None) if ids else None

    def _export_listed(self) -> None:
        self.dataset_actions.export(self.dataset, self.table.rows.keys)

    def _replace(self) -> None:
        self.edits.replace(self.filters.search.query())

    def _erase_revisions(self) -> None:
        if self.editor.case:
            self.edits.erase_revisions(self.editor.case.id)

    def _edit_field(self, key: str) -> None:
        self.editor.reveal(key).setFocus()

    def _show_case(self, case_id: int, key: str) -> None:
        self.tabs.setCurrentWidget(self.editor)
        if not self.table.select_key(case_id, self.table.column_of(key)):
            self._wanted_case = _WantedCase(case_id, key)
            self._show_all()

    @task
    async def _check(self) -> None:
        if await self.settle():
            self.check.check(takes_focus=True)

    @task
    async def _import_more(self) -> None:
        if await self.settle() and (report := await import_with_dialog(self, self.backend, into=self.dataset_id)):
            summary = import_summary(report.dataset.name, report.imported, len(report.skipped))
            self.notice.say(summary, "warning" if report.skipped else "good")
            self.offers_changed.emit()
            if report.dataset.id != self.dataset_id:
                self.navigate.emit(Destination("dataset", report.dataset.id))
