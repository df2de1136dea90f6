"""A dataset's page."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget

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
from evaldesk.ui.dataset.drafting import Drafting
from evaldesk.ui.dataset.filter_bar import FilterBar
from evaldesk.ui.dataset.history_pane import HistoryPane
from evaldesk.ui.importing.dialog import import_with_dialog
from evaldesk.ui.library.dataset_actions import DatasetActions
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import Views, column, filled_row, panel
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.page import Destination, Offer, Page
from evaldesk.ui.widgets.splitter import Splitter


class DatasetPage(Page):
    _last_seen: Dataset

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self.dataset_id = 0
        self._shown: Dataset | None = None
        self._wanted_case: tuple[int, str] | None = None
        self.filters, self.table = FilterBar(), CaseTable(backend)
        self.dataset_actions = DatasetActions(self, self.filters.wanted)
        self.editor, self.history, self.check = CaseEditor(commands), HistoryPane(backend), CheckPanel(backend)
        self.drafting = Drafting(self, backend, self.table, self.editor)
        self.edits = BulkEdits(self)
        self.lock_notice = Notice()
        self._build()
        self._connect()

    @property
    def dataset(self) -> Dataset:
        """As last seen, if it has been erased or its creator has made it personal."""
        self._last_seen = self.backend.datasets.get(self.dataset_id) or self._last_seen
        return self._last_seen

    def recover(self) -> None:
        super().recover()
        self._shown = None
        self._follow_dataset()

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        if destination.subject != self.dataset_id:
            self.dataset_id = destination.subject or 0
            self.table.sort_by, self.table.descending = None, False
            self.table.present(self.dataset, [], is_editable=False)
            self._views.setCurrentWidget(self.table)
            self.drafting.begin(self.dataset_id)
            self.filters.reset()
            self.filters.offer({}, {})
        self._shown = None
        self._wanted_case = (destination.detail, "input") if destination.detail else None
        self._follow_dataset()
        self.table.setFocus()

    async def settle(self) -> bool:
        return await self.drafting.settle()

    def offers(self) -> dict[str, Offer]:
        dataset = self.dataset
        not_owner = self.dataset_actions.not_owner(dataset)
        unselected = "" if self.table.selectionModel().hasSelection() else tr("Select some cases first.")
        no_cases = "" if dataset.total_cases else tr("Add a case first.")
        history = self.edits.history
        return self.dataset_actions.offers(dataset) | {
            "import_more": Offer(self._import_more, not_owner),
            "add_case": Offer(self.drafting.start_new, not_owner),
            "save": Offer(
                self.drafting.save, not_owner if self.editor.case or self.editor.is_new else tr("No case is open.")
            ),
            "undo": Offer(partial(self.edits.revert, False), not_owner if history.done else tr("Nothing to undo.")),
            "redo": Offer(partial(self.edits.revert, True), not_owner if history.undone else tr("Nothing to redo.")),
            "copy": Offer(self.edits.copy, unselected),
            "paste": Offer(self.edits.paste, not_owner),
            "paste_as_new": Offer(self.edits.paste_as_new, not_owner),
            "clear": Offer(self.edits.clear, not_owner or unselected),
            "tag": Offer(self.edits.tag, not_owner or unselected),
            "delete_cases": Offer(self.edits.delete, not_owner or unselected),
            "copy_cases": Offer(self.edits.copy_to_dataset, unselected),
            "find": Offer(self.filters.search.setFocus),
            "replace": Offer(self.edits.replace, not_owner or no_cases),
            "check": Offer(self._check, (self.backend.workspace.is_shared and not_owner) or no_cases),
            "purge": Offer(self.edits.purge, not_owner),
        }

    async def show_changed(self, ids: Sequence[int]) -> None:
        self._wanted_case = (ids[0], "") if ids else None
        await self.backend.refresh()
        self.offers_changed.emit()

    def _build(self) -> None:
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
        self.table.exporter = self.edits.export_listed
        menu = ("copy", "paste", "paste_as_new", "clear", "tag", "copy_cases", "delete_cases")
        self.table.addActions([commands.actions[command_id] for command_id in menu])
        tools = filled_row(self.filters, commands.button("add_case", tr("Add Case"), "plus"))
        cases = column(tools, Splitter("check", Qt.Orientation.Vertical, (self._views, 2), (self.check, 3)), spacing=10)
        cases.setStretch(1, 1)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.editor, tr("Case"))
        history = column(self.history)
        history.setContentsMargins(0, 12, 0, 0)
        self.tabs.addTab(panel(history), tr("History"))
        self.tabs.setMinimumWidth(300)
        buttons = [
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
        self.arrange(
            [*buttons],
            Splitter("dataset", Qt.Orientation.Horizontal, (panel(cases), 2), (self.tabs, 1)),
            notices=[self.lock_notice],
        )

    def _connect(self) -> None:
        self.backend.datasets_changed.connect(self._follow_dataset)
        self.backend.runs_changed.connect(self._explain_lock)
        self.filters.search.lead_to(self.table)
        self.check.editor_wanted.connect(self._edit_field)
        self.filters.changed.connect(self._list)
        self.table.sort_changed.connect(self._list)
        self.table.selection_changed.connect(self.offers_changed)
        self.table.selection_changed.connect(self._describe)
        self.table.delete_pressed.connect(self.commands.actions["clear"].trigger)
        self.drafting.saved.connect(self.edits.record)
        self.drafting.saved.connect(self.notice.hide)
        self.table.ran_past_end.connect(self.commands.actions["add_case"].trigger)
        self.history.link_clicked.connect(self.edits.erase_revisions)
        self.drafting.added.connect(self._note_added)
        self.drafting.opened.connect(self.offers_changed)
        self.drafting.opened.connect(self._show_history)
        self.tabs.currentChanged.connect(self._show_history)
        self.check.case_wanted.connect(self._show_case)
        self.check.delete_wanted.connect(self.edits.delete)
        self.check.reference_chosen.connect(self.edits.share_reference)
        self.check.mask_wanted.connect(self.edits.mask)

    def _follow_dataset(self) -> None:
        if not self.isHidden() and self.dataset_id not in self.backend.datasets and not self.editor.is_edited():
            self.navigate.emit(Destination("datasets"))
        if self.isHidden() or self.dataset == self._shown:
            return
        self._shown = dataset = self.dataset
        if dataset.deleted_at and not self.editor.is_edited():
            self.navigate.emit(Destination("datasets", detail=dataset.id))
            return
        can_change = not self.dataset_actions.not_owner(dataset)
        self.title.setText(dataset.name)
        self.editor.set_read_only(not can_change)
        self.check.present(dataset, can_change=can_change)
        self._explain_lock()
        self._list()
        self._offer_filters()
        self.drafting.reload()

    def _explain_lock(self) -> None:
        if self.isHidden():
            return
        if not_owner := self.dataset_actions.not_owner(self.dataset):
            take = tr("Take Ownership"), partial(self.dataset_actions.take_ownership, self.dataset)
            duplicate = tr("Duplicate"), self.commands.actions["duplicate"].trigger
            self.lock_notice.say(not_owner, "muted", duplicate if self.backend.workspace.is_shared else take)
        elif run := self.backend.active_run_on(self.dataset_id):
            text = tr(
                "The run “{run}” is using this dataset, so changes cannot be saved until it ends.",
                run=run.title_for(self.backend.workspace.user),
            )
            self.lock_notice.say(
                text, "accent", (tr("Show Run"), partial(self.navigate.emit, Destination("run", run.id)))
            )
        elif not self.lock_notice.isHidden():
            self.lock_notice.hide()
            self.editor.notice.hide()

    @latest_task
    async def _list(self) -> None:
        dataset, filtered = self.dataset, self.filters.wanted()
        wanted = replace(filtered, sort_by=self.table.sort_by, descending=self.table.descending)
        try:
            ids = await self.backend.call(case_ids, dataset.id, wanted)
        except StorageError as error:
            self.failed.text.setText(str(error))
            self._views.setCurrentWidget(self.failed)
            return
        position = self.table.currentIndex().row()
        self.table.present(dataset, ids, is_editable=not self.dataset_actions.not_owner(dataset))
        self._views.setCurrentWidget(self.table if ids else self.no_match if dataset.total_cases else self.empty)
        if self.editor.is_new:
            # Another case has been begun since the wanted one was added.
            self._wanted_case = None
        if self._wanted_case:
            case_id, key = self._wanted_case
            if (
                not self.table.select_key(case_id, self.table.column_of(key) if key else None)
                and key
                and filtered != CaseFilter()
            ):
                self._show_all()
                return
            self._wanted_case = None
        if ids and self.table.current_key() is None and not self.editor.is_new and not self.editor.is_edited():
            self.table.select_position(
                min(max(position, 0), len(ids) - 1) if filtered == CaseFilter() else 0, self.table.column_of("input")
            )
        self._describe()

    @latest_task
    async def _offer_filters(self) -> None:
        tags = await self.backend.call(tag_counts, self.dataset_id) if "tags" in self.dataset.field_keys else {}
        problems = await self.backend.call(finding_counts, self.dataset_id)
        before = self.filters.wanted()
        self.filters.offer(tags, problems)
        if self.filters.wanted() != before:
            self._list()

    def _describe(self) -> None:
        dataset, listed = self.dataset, len(self.table.rows.keys)
        facts = [case_count(dataset.total_cases)]
        if self.filters.wanted() != CaseFilter():
            facts.append(tr("{count:,} shown", count=listed))
        if (selected := len(self.table.selected_keys())) > 1:
            facts.append(tr("{count:,} selected", count=selected))
        if dataset.open_findings:
            facts.append(trn("{n} finding to review", "{n} findings to review", dataset.open_findings))
        self.subtitle.setText("  ·  ".join(filter(None, [*facts, one_line(dataset.description)])))

    def _show_all(self) -> None:
        self.filters.reset()
        self._list()

    def _show_history(self) -> None:
        if self.editor.is_new:
            self.tabs.setCurrentWidget(self.editor)
        if self.tabs.currentWidget() is not self.editor:
            self.history.load(self.dataset_id, self.editor.case)

    def _note_added(self, case_id: int) -> None:
        if self.table.current_key() is None:
            self._wanted_case = case_id, "input"

    def _edit_field(self, key: str) -> None:
        self.editor.reveal(key).setFocus()

    def _show_case(self, case_id: int, key: str) -> None:
        self.tabs.setCurrentWidget(self.editor)
        if not self.table.select_key(case_id, self.table.column_of(key)):
            self._wanted_case = case_id, key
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
