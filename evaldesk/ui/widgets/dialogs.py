"""Dialogs that are awaited. `exec()` would strand every other task."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
    def __init__(self, parent: QWidget | None, title: str, confirm: str, kind: str = "primary") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(480)
        self.heading = label(title, "heading", wrap=True)
        self.notice, self.is_working = Notice(), False
        self.cancel = button(tr("Cancel"), self.reject)
        self.confirm = button(confirm, self.submit, kind=kind)
        self.confirm.setDefault(kind != "danger")

    def arrange(self, *items: Item, beside_buttons: Sequence[QWidget] = ()) -> None:
        buttons = row(*beside_buttons, STRETCH, self.cancel, self.confirm)
        self.setLayout(column(self.heading, *items, self.notice, buttons, spacing=14, margin=20))

    @contextmanager
    def working(self) -> Iterator[None]:
        """It can be neither confirmed again nor closed meanwhile."""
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
        """Qt's own takes the height of wrapped text at a narrower width than the dialog gets."""
        hint = super().sizeHint().expandedTo(QSize(self.minimumWidth(), 0))
        return QSize(hint.width(), self.heightForWidth(hint.width())) if self.hasHeightForWidth() else hint

    def focusNextPrevChild(self, forward: bool) -> bool:
        return step_focus(self, forward)

    def submit(self) -> None:
        self.accept()

    def show_error(self, error: EvaldeskError) -> None:
        self.notice.say(str(error), "bad")


class Question(Dialog):
    def __init__(self, parent: QWidget | None, title: str, text: str, confirm: str, kind: str = "primary") -> None:
        super().__init__(parent, title, confirm, kind)
        self.text = label(text, wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.took_alternative = False
        self.alternative: QPushButton = button("", self._take_alternative)
        self.arrange(self.text, beside_buttons=[self.alternative])
        self.alternative.hide()
        # A stray Space must not throw anything away.
        (self.cancel if kind == "danger" else self.confirm).setFocus()

    def offer(self, alternative: str) -> None:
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
    """With `save_as`, a name to suggest; the file's ending then follows the chosen filter."""
    dialog = QFileDialog(parent, title, str(preferences().value("folder", str(Path.home()))))
    dialog.setNameFilters(list(filters))
    # Qt's Korean catalogue lacks these two.
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("Folder:"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("File type:"))
    for name, icon in _FILE_DIALOG_ICONS.items():
        if tool := dialog.findChild(QToolButton, name):
            theme.set_icon(tool, icon)
    last_filter = f"filters/{blake2b(repr(filters).encode(), digest_size=8).hexdigest()}"
    if save_as is None:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    else:

        def follow_filter(chosen: str) -> None:
            dialog.setDefaultSuffix(chosen.rpartition(".")[2].rstrip(")"))

        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.filterSelected.connect(follow_filter)
        dialog.selectNameFilter(str(preferences().value(last_filter, filters[0])))
        follow_filter(dialog.selectedNameFilter())
        dialog.selectFile(
            "".join(character if character.isalnum() or character in " -_()" else "_" for character in save_as)
        )
    if not await accepted(dialog):
        return None
    path = Path(dialog.selectedFiles()[0])
    preferences().setValue("folder", str(path.parent))
    preferences().setValue(last_filter, dialog.selectedNameFilter())
    return path


async def show_sections(parent: QWidget, title: str, sections: Sequence[Section]) -> None:
    dialog, pane = Dialog(parent, title, tr("Close")), ReadingPane(title)
    pane.present(sections)
    dialog.arrange(pane)
    dialog.cancel.hide()
    fit_on_screen(dialog, 820, 620)
    await accepted(dialog)
