"""Chooses a workspace: a file, a team's URL, or a recent one."""

import asyncio
from pathlib import Path

from PySide6.QtWidgets import QWidget

from evaldesk.domain.errors import Damaged, EvaldeskError, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.secrets.vault import Vault
from evaldesk.services.workspace import Workspace, default_workspace, is_url
from evaldesk.ui.preferences import recent_workspaces
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import PlainList, button
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.dialogs import ConfirmKind, Dialog, Question, accepted, choose_file, tell
from evaldesk.ui.widgets.layouts import captioned, fit_on_screen, panel
from evaldesk.ui.widgets.progress_dialog import ProgressDialog


def workspace_filters() -> list[str]:
    return [tr("Workspace") + " (*.evaldesk)"]


async def restore_with_dialog(parent: QWidget, location: str) -> bool:
    """Ask for a backup, and restore it. False if the user thinks better of it."""
    from evaldesk.presentation.workspace_wording import restored_text
    from evaldesk.services.workspace.backups import restore

    title = tr("Restore a Backup…")
    # The second pattern finds the copies that a migration or an earlier restore has kept.
    filters = [tr("Workspace") + " (*.evaldesk *.evaldesk-backup-*)", tr("All files") + " (*)"]
    if not (backup := await choose_file(parent, title, filters)):
        return False
    text = tr(
        "The workspace will hold what “{backup}” holds, including any text that has been purged since. What it "
        "holds now is kept in a file beside it.",
        backup=backup.name,
    )
    question = Question(parent, tr("Restore this backup?"), text, tr("Restore"), ConfirmKind.DESTRUCTIVE)
    if not await accepted(question):
        return False
    progress = ProgressDialog(parent, tr("Working…"))
    progress.cancel.hide()
    try:
        kept = await asyncio.to_thread(restore, location, backup)
    finally:
        progress.finish()
    await tell(parent, Path(location).name, restored_text(kept))
    return True


class WorkspaceDialog(Dialog):
    """Asks for an address, and closes only when that workspace has opened. The caller then owns it."""

    def __init__(self, parent: QWidget | None, title: str, confirm: str, vault: Vault, *, besides: str = "") -> None:
        super().__init__(parent, title, confirm)
        self._vault = vault
        self._new_path = ""
        self.opened: Workspace | None = None
        self.address = LineEdit("postgresql://login@host/database")
        self.password = LineEdit(is_secret=True)
        self.recent = PlainList("checklist")
        self.recent.addItems(
            [each for each in dict.fromkeys([*recent_workspaces(), str(default_workspace())]) if each != besides]
        )
        self.recent.currentTextChanged.connect(self.address.set_text)
        self.recent.itemActivated.connect(self.submit)
        self._password_part = panel(
            captioned(
                tr("Password"),
                self.password,
                tr("It goes to the system's keyring. Leave it empty if it is there already."),
            )
        )
        self.address.textChanged.connect(self._follow_address)
        files = [button(tr("Choose a File…"), self._choose_file), button(tr("New File…"), self._name_file)]
        self.arrange(
            captioned(tr("A workspace file, or a team's PostgreSQL URL"), self.address),
            self._password_part,
            captioned(tr("Recent"), self.recent),
            beside_buttons=files,
        )
        fit_on_screen(self, 640, 440)
        self._follow_address()

    @task
    async def submit(self) -> None:
        address = self.address.text().strip()
        password = self.password.text() or None
        if self.is_working:
            return
        is_new = address in (self._new_path, str(default_workspace()))
        exists = is_url(address) or await asyncio.to_thread(lambda: Path(address).expanduser().is_file())
        if not address or not (exists or is_new):
            raise InvalidInput(tr("“{path}” is not a file.", path=address))
        with self.working():
            self.opened = await asyncio.to_thread(Workspace, address, vault=self._vault, password=password)
        self.accept()

    def show_error(self, error: EvaldeskError) -> None:
        can_restore = isinstance(error, Damaged) and self.address.text().strip()
        self.notice.say(str(error), "bad", (tr("Restore a Backup…"), self._restore) if can_restore else None)

    @task
    async def _restore(self) -> None:
        if await restore_with_dialog(self, self.address.text().strip()):
            self.submit()

    def _follow_address(self) -> None:
        self._password_part.setVisible(is_url(self.address.text()))

    @task
    async def _choose_file(self) -> None:
        if path := await choose_file(self, self.windowTitle(), [*workspace_filters(), tr("All files") + " (*)"]):
            self.address.set_text(str(path))
            self.submit()

    @task
    async def _name_file(self) -> None:
        if path := await choose_file(self, tr("New File…"), workspace_filters(), tr("Workspace")):
            self._new_path = str(path)
            self.address.set_text(self._new_path)
            self.submit()
