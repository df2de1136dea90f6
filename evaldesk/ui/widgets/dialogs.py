"""Dialogs that are awaited. `exec()` would strand every other task."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from hashlib import blake2b
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPushButton, QToolButton, QWidget
from shiboken6 import isValid

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.ui import theme
from evaldesk.ui.preferences import preferences
from evaldesk.ui.widgets.basics import button, label
from evaldesk.ui.widgets.layouts import STRETCH, Item, column, fit_on_screen, row
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.widgets.tab_order import step_focus

# Qt's own are black, which a dark window hides.
_FILE_DIALOG_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus",
    "listModeButton": "squares-four",
    "detailModeButton": "list",
}


class ConfirmKind(StrEnum):
    """What confirming a dialog does. The value names the style of its button."""

    ORDINARY = "primary"
    DESTRUCTIVE = "danger"


async def accepted(dialog: QDialog) -> bool:
    """Show the dialog until it is closed. Its fields can be read until the caller next awaits."""
    finished = asyncio.Event()
    dialog.finished.connect(lambda: finished.set())
    dialog.open()
    try:
        await finished.wait()
        return dialog.result() == QDialog.DialogCode.Accepted
    finally:
        # Its parent may have taken it along.
        if isValid(dialog):
            dialog.deleteLater()


class Dialog(QDialog):
    """A dialog with a heading, a notice for errors, Cancel and a confirming button, which calls `submit`."""

    def __init__(
        self, parent: QWidget | None, title: str, confirm: str, kind: ConfirmKind = ConfirmKind.ORDINARY
    ) -> None:
        super().__init__(parent)
        self.is_destructive = kind is ConfirmKind.DESTRUCTIVE
        self.setWindowTitle(title)
        self.setMinimumWidth(480)
        self.heading = label(title, "heading", wrap=True)
        self.notice = Notice()
        self.is_working = False
        self.cancel = button(tr("Cancel"), self.reject)
        self.confirm = button(confirm, self.submit, kind=kind.value)
        self.confirm.setDefault(not self.is_destructive)

    def arrange(self, *items: Item, beside_buttons: Sequence[QWidget] = ()) -> None:
        """Lay the items out between the heading and the buttons."""
        buttons = row(*beside_buttons, STRETCH, self.cancel, self.confirm)
        self.setLayout(column(self.heading, *items, self.notice, buttons, spacing=14, margin=20))

    @contextmanager
    def working(self) -> Iterator[None]:
        """Keep the dialog from being confirmed again or closed while the block runs."""
        self.is_working = True
        self.confirm.setEnabled(False)
        self.cancel.setEnabled(False)
        try:
            yield
        finally:
            self.is_working = False
            # Its parent may have taken it along.
            if isValid(self):
                self.confirm.setEnabled(True)
                self.cancel.setEnabled(True)

    def reject(self) -> None:
        if not self.is_working:
            super().reject()

    def sizeHint(self) -> QSize:
        # Qt's own takes the height of wrapped text at a narrower width than the dialog gets.
        hint = super().sizeHint().expandedTo(QSize(self.minimumWidth(), 0))
        if self.hasHeightForWidth():
            return QSize(hint.width(), self.heightForWidth(hint.width()))
        return hint

    def focusNextPrevChild(self, forward: bool) -> bool:
        return step_focus(self, forward)

    def submit(self) -> None:
        self.accept()

    def show_error(self, error: EvaldeskError) -> None:
        self.notice.say(str(error), "bad")
        # Qt does not grow a window for wrapped text, and would squeeze the fields instead.
        if layout := self.layout():
            layout.activate()
            self.resize(self.width(), max(self.height(), layout.minimumHeightForWidth(self.width())))


class Question(Dialog):
    """A dialog that asks for confirmation, and may offer a second way to go on."""

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        text: str,
        confirm: str,
        kind: ConfirmKind = ConfirmKind.ORDINARY,
    ) -> None:
        super().__init__(parent, title, confirm, kind)
        self.text = label(text, wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.took_alternative = False
        self.alternative: QPushButton = button("", self._take_alternative)
        self.arrange(self.text, beside_buttons=[self.alternative])
        self.alternative.hide()
        # A stray Space must not throw anything away.
        safe_button = self.cancel if self.is_destructive else self.confirm
        safe_button.setFocus()

    def offer(self, alternative: str) -> None:
        """Add a third button. It also accepts the dialog, and sets `took_alternative`."""
        self.alternative.setText(alternative)
        self.alternative.show()

    def _take_alternative(self) -> None:
        self.took_alternative = True
        self.accept()


async def tell(parent: QWidget | None, title: str, text: str) -> None:
    dialog = Question(parent, title, text, tr("OK"))
    dialog.cancel.hide()
    await accepted(dialog)


async def ask_for_text(parent: QWidget, title: str, text: str, confirm: str) -> str | None:
    dialog = Dialog(parent, title, confirm)
    field = QLineEdit(text)
    field.setAccessibleName(title)
    field.selectAll()
    dialog.arrange(field)
    return field.text() if await accepted(dialog) else None


async def choose_file(parent: QWidget, title: str, filters: Sequence[str], save_as: str | None = None) -> Path | None:
    """Ask for a file to open or, given a name to suggest in `save_as`, for a file to write."""
    dialog = _file_dialog(parent, title, filters)
    filter_preference = f"filters/{blake2b(repr(filters).encode(), digest_size=8).hexdigest()}"
    if save_as is None:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    else:
        _prepare_saving(dialog, save_as, str(preferences().value(filter_preference, filters[0])))
    if not await accepted(dialog):
        return None
    path = Path(dialog.selectedFiles()[0])
    preferences().setValue("folder", str(path.parent))
    preferences().setValue(filter_preference, dialog.selectedNameFilter())
    return path


def _file_dialog(parent: QWidget, title: str, filters: Sequence[str]) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(preferences().value("folder", str(Path.home()))))
    dialog.setNameFilters(list(filters))
    # Qt's Korean catalogue lacks these two.
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("Folder:"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("File type:"))
    for name, icon in _FILE_DIALOG_ICONS.items():
        if tool := dialog.findChild(QToolButton, name):
            theme.set_icon(tool, icon)
    # Its list of completions takes the focus as it opens and closes, which breaks up a syllable being composed.
    if name_field := dialog.findChild(QLineEdit, "fileNameEdit"):
        name_field.setCompleter(None)  # type: ignore[arg-type]
    return dialog


def _prepare_saving(dialog: QFileDialog, name: str, name_filter: str) -> None:
    """Suggest a file name, whose suffix follows the chosen filter."""

    def follow_filter(chosen: str) -> None:
        # A filter reads like "CSV (*.csv)".
        dialog.setDefaultSuffix(chosen.rpartition(".")[2].rstrip(")"))

    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.filterSelected.connect(follow_filter)
    dialog.selectNameFilter(name_filter)
    follow_filter(dialog.selectedNameFilter())
    dialog.selectFile("".join(character if character.isalnum() or character in " -_()" else "_" for character in name))


async def show_sections(parent: QWidget, title: str, sections: Sequence[Section]) -> None:
    dialog = Dialog(parent, title, tr("Close"))
    pane = ReadingPane(title)
    pane.present(sections)
    dialog.arrange(pane)
    dialog.cancel.hide()
    fit_on_screen(dialog, 820, 620)
    await accepted(dialog)
