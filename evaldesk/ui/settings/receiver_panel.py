"""Where async agents post their results, and with which key."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QWidget

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.domain.receiver_settings import KEY_HEADER, ReceiverSettings
from evaldesk.services.evaluation import result_receiver
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, label
from evaldesk.ui.widgets.dialogs import ConfirmKind, Dialog, Question, accepted
from evaldesk.ui.widgets.form import Form
from evaldesk.ui.widgets.layouts import STRETCH, column, row, scrolling, shared_row
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.text_box import TextBox


class KeyDialog(Dialog):
    """Shows a new API key, the one time that it can be seen."""

    def __init__(self, parent: QWidget, key: str) -> None:
        super().__init__(parent, tr("The workspace's API key"), tr("Copy and Close"))
        self.key = TextBox(tr("API key"), code=True, read_only=True)
        self.key.set_text(key)
        self.arrange(label(tr("Copy the key now. Only its hash is kept."), wrap=True), self.key)
        self.cancel.setText(tr("Close"))
        self.setMinimumWidth(620)

    def submit(self) -> None:
        QGuiApplication.clipboard().setText(self.key.text())
        self.accept()


class CallbackCard(QFrame):
    """Tells the agent's developer where to post results, and makes or rotates the key."""

    key_made = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.setProperty("kind", "notice")
        self._backend = backend
        self.settings: ReceiverSettings | None = None
        self.text = label(wrap=True)
        self.example = TextBox(tr("Example"), lines=3, code=True, read_only=True)
        self.key = button("", self._make_key, icon="key")
        copy = button(tr("Copy Example"), self._copy, icon="copy")
        self.setLayout(column(self.text, self.example, row(self.key, copy, STRETCH), margin=14))

    @latest_task
    async def reload(self) -> None:
        settings = self.settings = await self._backend.call(result_receiver.receiver_settings)
        self.text.setText(
            tr(
                "Evaldesk sends each case with an id and does not wait. The agent posts each result to {url} with "
                "the workspace's API key in the header {header}.",
                url=result_receiver.callback_url(settings),
                header=KEY_HEADER,
            )
        )
        self.example.set_text(result_receiver.curl_example(settings))
        self.key.setText(tr("Rotate the Key…") if settings.key_hash else tr("Make the Key"))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.example.text())

    @task
    async def _make_key(self) -> None:
        if self.settings and self.settings.key_hash:
            text = tr("The present key stops working at once, also for agents that are still working on a run.")
            if not await accepted(Question(self, tr("Rotate the key?"), text, tr("Rotate"), ConfirmKind.DESTRUCTIVE)):
                return
        key = await self._backend.call(result_receiver.rotate_key)
        await self._backend.host_receiver()
        self.reload()
        self.key_made.emit()
        await accepted(KeyDialog(self, key))


class ReceiverPanel(QWidget):
    """The Result Receiver tab, with the address that it listens on and its certificate."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.card = CallbackCard(backend)
        self.notice = Notice(closable=True)
        form = self.form = Form(self, ReceiverSettings)
        host_hint = tr("127.0.0.1 is this computer alone. Choose another address only for an agent on another host.")
        content = column(
            self.card,
            shared_row(form.part("host", host_hint), form.part("port"), shares=(3, 1)),
            shared_row(
                form.part("certificate_file", placeholder=tr("Optional")),
                form.part("private_key_file", placeholder=tr("Optional")),
            ),
            form.part("public_url", placeholder=tr("Optional")),
            STRETCH,
            spacing=14,
        )
        self.setLayout(
            column(
                scrolling(content), self.notice, row(STRETCH, button(tr("Save and Test"), self.save, kind="primary"))
            )
        )

    @latest_task
    async def reload(self) -> None:
        self.form.set_values((await self._backend.call(result_receiver.stored_settings)).model_dump())
        self.card.reload()

    @task
    async def save(self) -> None:
        # A blank control is sent as None, so that its old value does not stay.
        changes = dict.fromkeys(self.form.controls) | self.form.values()
        await self._backend.call(result_receiver.change_settings, changes)
        self.card.reload()
        await self._backend.call(result_receiver.check_receiver)
        self.notice.say(tr("Saved. The receiver is answering."), "good")

    def show_error(self, error: EvaldeskError) -> None:
        self.notice.say(str(error), "bad")
