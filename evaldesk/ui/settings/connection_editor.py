"""The form for an AI connection."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QMenu, QTabWidget, QWidget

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

# The key paths that can be read from one event of a stream.
_EVENT_PATHS = ("output", "retrieval_context", "tools_called")
_REQUEST_TAB = 1
_REPLY_TAB = 3
_LONGEST_PATH_IN_NAME = 60


class CurlDialog(Dialog):
    """Reads a curl command into `values` for the connection's form."""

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
    """Edits how an app is called and how its reply is read, with Ping beside the form."""

    kind = ItemKind.CONNECTION
    icon = "link"
    new_title = later("New AI Connection")
    empty_title = later("No AI connections yet")
    purpose = later("An AI connection sends each case to your app over HTTP, and reads the answer from its reply.")
    section = ConnectionSpec
    dialog_size = (1040, 660)

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.form = Form(self, ConnectionSpec)
        self.auth = Form(self, AuthSpec)
        self.name.setPlaceholderText(tr("The URL's host"))
        self.payload = Text(tr("Request body"), 8, code=True)
        self.tabs = QTabWidget()
        for title, layout in (
            (tr("General"), self._general_tab()),
            (tr("Request"), self._request_tab()),
            (tr("Authentication"), self._authentication_tab()),
            (tr("Reply"), self._reply_tab()),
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
        # A blank output path takes the whole reply.
        body: dict[str, Any] = {"output": ""} | self.form.values()
        if "type" in auth:
            keys_of_type = ("type", *AUTH_FIELDS[auth["type"]])
            body["auth"] = {key: auth[key] for key in keys_of_type if key in auth}
        return body

    def show_body(self, body: Mapping[str, Any]) -> None:
        self.form.set_values(body)
        self.auth.set_values(body.get("auth", {}))
        self.ping.present(None)
        self._show_what_applies()

    def suggested_name(self) -> str:
        """The URL's host, port and path."""
        # Not `urlsplit`, which raises on some half-typed URLs.
        url = (self.form.controls["url"].value() or "").partition("?")[0]
        host = origin(url).partition("://")[2]
        _, slash, path = url.partition("://")[2].partition("/")
        return host + (slash + path)[:_LONGEST_PATH_IN_NAME]

    def _general_tab(self) -> QLayout:
        form = self.form
        async_hint = tr(
            "For an agent that takes long. Evaldesk does not wait for the answer; the agent posts it back later."
        )
        return below_tabs(
            form.part("url", placeholder="http://127.0.0.1:8000/ask"),
            row(button(tr("Paste a curl Command…"), self._paste_curl, icon="terminal-window"), STRETCH),
            form.part("async_responses", async_hint),
            form.part(
                "result_window_seconds", tr("14400 is four hours. The timeout below is only for sending the request.")
            ),
            *limit_rows(form),
            STRETCH,
        )

    def _request_tab(self) -> QLayout:
        insert = button(tr("Insert a Field"), icon="plus", kind="quiet")
        menu = QMenu(insert)
        insert.setMenu(menu)
        tokens = {field_label(key): f"golden.{key}" for key in FIELD_LABELS}
        tokens[tr("Test case id")] = "confident.testCaseId"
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

    def _authentication_tab(self) -> QLayout:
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

    def _reply_tab(self) -> QLayout:
        form = self.form

        def key_path(key: str) -> QWidget:
            placeholder = tr("The whole reply") if key == "output" else tr("Not read")
            return form.part(key, control=KeyPathLine(tr(form.fields[key].title or ""), placeholder))

        intro = label(
            tr("Key paths say where things are in the reply. Ping, then click a value to set one."), "muted", wrap=True
        )
        paths: list[QWidget | QLayout] = [
            key_path("output"),
            shared_row(key_path("retrieval_context"), key_path("tools_called")),
            shared_row(key_path("input_tokens"), key_path("output_tokens"), key_path("cost")),
        ]
        events = {key: form.part(f"{key}_event", placeholder=tr("Any")) for key in _EVENT_PATHS}
        return below_tabs(
            intro,
            *paths,
            form.part("reply"),
            form.part("accumulate"),
            events["output"],
            shared_row(events["retrieval_context"], events["tools_called"]),
            STRETCH,
        )

    def _show_what_applies(self) -> None:
        is_async = self.form.controls["async_responses"].value()
        self.form.parts["result_window_seconds"].setVisible(is_async)
        self.tabs.setTabVisible(_REPLY_TAB, not is_async)
        reply = self.form.controls["reply"].value()
        self.form.parts["accumulate"].setVisible(reply != "json")
        for key in _EVENT_PATHS:
            is_set = bool(self.form.controls[f"{key}_event"].value())
            self.form.parts[f"{key}_event"].setVisible(reply == "sse" or is_set)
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
        self.tabs.setCurrentIndex(_REPLY_TAB)
        self._read_again()

    @latest_task
    async def _read_again(self) -> None:
        """Read the last reply with the present key paths, without calling the app again."""
        from evaldesk.services.evaluation.probes import ping

        if earlier := self.ping.shown:
            self.ping.present(await self.backend.call(ping, self.body(), Content(""), earlier))

    @task
    async def _paste_curl(self) -> None:
        dialog = CurlDialog(self)
        if await accepted(dialog):
            for key, value in dialog.values.items():
                self.form.controls[key].set_value(value)
            self.tabs.setCurrentIndex(_REQUEST_TAB)
            self.notice.say(tr("Check that {token} stands where the question goes.", token="{{golden.input}}"))

    @task
    async def _ping(self) -> None:
        from evaldesk.services.evaluation.probes import ping

        finish_typing(self)
        self.notice.hide()
        body = await self.sendable_body()
        spec = parse(ConnectionSpec, body, by_title=True)
        await self._find_case(fields_in(spec.payload))
        shown = await run_with_progress(
            self, self.backend, tr("Waiting for the answer…"), ping, body, self.ping.content()
        )
        self.ping.present(shown)
        self._take_proposed_paths(shown.proposed_paths, body)

    def _take_proposed_paths(self, proposed: Mapping[str, str], body: Mapping[str, Any]) -> None:
        """Fill in the key paths that the user has not set."""
        default = ConnectionSpec.model_fields["output"].default
        unset_keys = [key for key in proposed if body.get(key) in (None, "", default)]
        for key in unset_keys:
            self.form.controls[key].set_value(proposed[key])
        if unset_keys:
            self._read_again()

    async def _find_case(self, fields: list[str]) -> None:
        """Give Ping a real case if the request uses custom columns, since blanks for them would prove nothing."""
        wanted = {key for key in fields if key.startswith(CUSTOM_PREFIX)}
        if not wanted or wanted & set(self.ping.case.filled_keys()):
            return
        dataset = next((each for each in self.backend.live_datasets() if wanted <= set(each.field_keys)), None)
        case = await self.backend.call(first_case, dataset.id) if dataset else None
        if not dataset or not case:
            names = ", ".join(sorted(map(field_label, wanted)))
            raise InvalidInput(tr("No dataset has the columns that the request needs: {names}.", names=names))
        typed = self.ping.question.text() if self.ping.question.isModified() else ""
        self.ping.use_case(case, dataset.name)
        if typed:
            self.ping.question.setText(typed)
