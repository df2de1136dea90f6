"""The form for an AI connection."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QMenu, QTabWidget

from evaldesk.domain.addresses import origin
from evaldesk.domain.case_fields import FIELD_LABELS
from evaldesk.domain.cases import CUSTOM_PREFIX, Content, field_label
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.items import ItemKind
from evaldesk.domain.key_paths import Steps
from evaldesk.domain.spec.connection_spec import AUTH_FIELDS, AuthSpec, ConnectionSpec
from evaldesk.domain.spec.payloads import fields_in
from evaldesk.domain.spec.sections import parse
from evaldesk.formats.curl import read_curl
from evaldesk.services.datasets.cases import first_case
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.editor import ItemEditor
from evaldesk.ui.settings.call_limits import limit_rows
from evaldesk.ui.settings.ping_panel import PingPanel
from evaldesk.ui.settings.secrets_note import SecretsNote
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, label
from evaldesk.ui.widgets.controls import Choice, KeyPathLine, Text
from evaldesk.ui.widgets.dialogs import Dialog, accepted
from evaldesk.ui.widgets.form import Form
from evaldesk.ui.widgets.layouts import STRETCH, below_tabs, captioned, column, panel, row, scrolling, shared_row
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.text_box import TextBox, finish_typing

_PATHS = ("output", "retrieval_context", "tools_called", "input_tokens", "output_tokens", "cost")


class CurlDialog(Dialog):
    def __init__(self, editor: ConnectionEditor) -> None:
        super().__init__(editor, tr("Paste a curl command"), tr("Fill the Form"))
        self.command = TextBox(tr("Command"), lines=9, most_lines=9, code=True)
        self.values: dict[str, Any] = {}
        self.arrange(
            label(tr("Its URL, headers and body fill the form. The command is not run."), "muted", wrap=True),
            self.command,
        )
        self.setMinimumWidth(640)

    @task
    async def submit(self) -> None:
        self.values = read_curl(self.command.text())
        self.accept()


class ConnectionEditor(ItemEditor):
    kind, icon, new_title = ItemKind.CONNECTION, "link", later("New AI Connection")
    empty_title = later("No AI connections yet")
    purpose = later("An AI connection sends each case to your app over HTTP, and reads the answer from its reply.")
    section, dialog_size = ConnectionSpec, (1040, 660)

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.form, self.auth = Form(self, ConnectionSpec), Form(self, AuthSpec)
        self.name.setPlaceholderText(tr("The URL's host"))
        self.payload = Text(tr("Request body"), 8, code=True)
        self.tabs = QTabWidget()
        for title, layout in (
            (tr("General"), self._general()),
            (tr("Request"), self._request()),
            (tr("Authentication"), self._authentication()),
            (tr("Reply"), self._reply()),
        ):
            self.tabs.addTab(scrolling(layout), title)
        self.ping = PingPanel()
        self.ping.ping.clicked.connect(self._ping)
        self.ping.picked.connect(self._set_path)
        left = column(captioned(tr("Name"), self.name), self.tabs, spacing=10)
        self.setLayout(
            column(Splitter("connection", Qt.Orientation.Horizontal, (panel(left), 4), (self.ping, 3)), self.notice)
        )
        self.form.changed.connect(self._show_what_applies)
        self.auth.changed.connect(self._show_what_applies)

    def body(self) -> dict[str, Any]:
        auth = self.auth.values()
        kept = (
            {key: auth[key] for key in ("type", *AUTH_FIELDS[auth["type"]]) if key in auth} if "type" in auth else None
        )
        # A blank output path takes the whole reply.
        return {"output": ""} | self.form.values() | ({"auth": kept} if kept else {})

    def show_body(self, body: Mapping[str, Any]) -> None:
        self.form.set_values(body)
        self.auth.set_values(body.get("auth", {}))
        self.ping.present(None)
        self._show_what_applies()

    def suggested_name(self) -> str:
        url = (self.form.controls["url"].value() or "").partition("?")[0]
        return origin(url).partition("://")[2] + "".join(url.partition("://")[2].partition("/")[1:])[:60]

    def _general(self) -> QLayout:
        form = self.form
        waits = tr(
            "For an agent that takes long. Evaldesk does not wait for the answer; the agent posts it back later."
        )
        return below_tabs(
            form.part("url", placeholder="http://127.0.0.1:8000/ask"),
            row(button(tr("Paste a curl Command…"), self._paste_curl, icon="terminal-window"), STRETCH),
            form.part("async_responses", waits),
            form.part(
                "result_window_seconds", tr("14400 is four hours. The timeout below is only for sending the request.")
            ),
            *limit_rows(form),
            STRETCH,
        )

    def _request(self) -> QLayout:
        insert = button(tr("Insert a Field"), icon="plus", kind="quiet")
        insert.setMenu(menu := QMenu(insert))
        tokens = {field_label(key): f"golden.{key}" for key in FIELD_LABELS} | {
            tr("Test case id"): "confident.testCaseId"
        }
        for title, token in tokens.items():
            action = menu.addAction(title)
            action.setObjectName(token)
            action.triggered.connect(self._insert_token)
        hint = tr(
            "JSON. {token} stands for the question, and {custom} for a custom column.",
            token="{{golden.input}}",
            custom="{{golden.custom.NAME}}",
        )
        return below_tabs(
            column(self.form.part("payload", hint, control=self.payload), row(insert, STRETCH), spacing=2),
            self.form.part("query"),
            STRETCH,
        )

    def _authentication(self) -> QLayout:
        kinds = [
            (tr("None, or a key in a header"), None),
            (tr("Bearer token"), "bearer"),
            (tr("OAuth2 client credentials"), "oauth2"),
            (tr("HMAC-SHA256 signature"), "hmac"),
        ]
        parts = [self.auth.part("type", control=Choice(tr("Kind"), kinds))]
        parts += [self.auth.part(key) for keys in AUTH_FIELDS.values() for key in keys]
        variables = label(
            tr("In any value, {token} reads an environment variable.", token="${NAME}"), "muted", wrap=True
        )
        return below_tabs(*parts, self.form.part("headers"), SecretsNote(), variables, STRETCH)

    def _reply(self) -> QLayout:
        form = self.form
        paths = [
            form.part(
                key,
                control=KeyPathLine(
                    tr(form.fields[key].title or ""), tr("The whole reply") if key == "output" else tr("Not read")
                ),
            )
            for key in _PATHS
        ]
        events = [form.part(f"{key}_event", placeholder=tr("Any")) for key in _PATHS[:3]]
        intro = label(
            tr("Key paths say where things are in the reply. Ping, then click a value to set one."), "muted", wrap=True
        )
        return below_tabs(
            intro,
            paths[0],
            shared_row(*paths[1:3]),
            shared_row(*paths[3:]),
            form.part("reply"),
            form.part("accumulate"),
            events[0],
            shared_row(*events[1:]),
            STRETCH,
        )

    def _show_what_applies(self) -> None:
        is_async = self.form.controls["async_responses"].value()
        self.form.parts["result_window_seconds"].setVisible(is_async)
        self.tabs.setTabVisible(3, not is_async)
        reply = self.form.controls["reply"].value()
        self.form.parts["accumulate"].setVisible(reply != "json")
        for key in _PATHS[:3]:
            self.form.parts[f"{key}_event"].setVisible(
                reply == "sse" or bool(self.form.controls[f"{key}_event"].value())
            )
        shown = AUTH_FIELDS.get(self.auth.controls["type"].value(), ())
        for key, part in self.auth.parts.items():
            part.setVisible(key == "type" or key in shown)

    def _insert_token(self) -> None:
        self.payload.box.insertPlainText("{{" + self.sender().objectName() + "}}")
        self.payload.box.setFocus()

    def _set_path(self, key: str, steps: Steps, event: str) -> None:
        self.form.controls[key].set_value(steps)
        if control := self.form.controls.get(f"{key}_event"):
            control.set_value(event)
        self.tabs.setCurrentIndex(3)
        self._read_again()

    @latest_task
    async def _read_again(self) -> None:
        from evaldesk.services.evaluation.dry_run import ping

        if earlier := self.ping.shown:
            self.ping.present(await self.backend.call(ping, self.body(), Content(""), earlier))

    @task
    async def _paste_curl(self) -> None:
        dialog = CurlDialog(self)
        if await accepted(dialog):
            for key, value in dialog.values.items():
                self.form.controls[key].set_value(value)
            self.tabs.setCurrentIndex(1)
            self.notice.say(tr("Check that {token} stands where the question goes.", token="{{golden.input}}"))

    @task
    async def _ping(self) -> None:
        from evaldesk.services.evaluation.dry_run import ping

        finish_typing(self)
        self.notice.hide()
        body = await self.sendable_body()
        await self._find_case(fields_in(parse(ConnectionSpec, body, by_title=True).payload))
        shown = await run_with_progress(
            self, self.backend, tr("Waiting for the answer…"), ping, body, self.ping.content()
        )
        self.ping.present(shown)
        default = ConnectionSpec.model_fields["output"].default
        if unset := {key: path for key, path in shown.proposed_paths.items() if body.get(key) in (None, "", default)}:
            for key, path in unset.items():
                self.form.controls[key].set_value(path)
            self._read_again()

    async def _find_case(self, fields: list[str]) -> None:
        """A request with blanks for its custom columns would prove nothing."""
        wanted = {key for key in fields if key.startswith(CUSTOM_PREFIX)}
        if not wanted or wanted & set(self.ping.case.filled_keys()):
            return
        dataset = next((each for each in self.backend.live_datasets() if wanted <= set(each.field_keys)), None)
        if not dataset or not (case := await self.backend.call(first_case, dataset.id)):
            names = ", ".join(sorted(map(field_label, wanted)))
            raise InvalidInput(tr("No dataset has the columns that the request needs: {names}.", names=names))
        typed = self.ping.question.text() if self.ping.question.isModified() else ""
        self.ping.use_case(case, dataset.name)
        if typed:
            self.ping.question.setText(typed)
