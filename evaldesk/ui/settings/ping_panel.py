"""One real call to a connection: the exact request and reply, and the reply's values to pick key paths from."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTabWidget, QTreeWidget, QTreeWidgetItem, QWidget

from evaldesk.domain.cases import Case, Content, field_label
from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.key_paths import Steps
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.wording import latency_text
from evaldesk.ui.widgets.basics import combo, label, trial_button
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.layouts import below_tabs, column, filled_row, panel, row
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section

if TYPE_CHECKING:
    from evaldesk.services.evaluation.dry_run import Ping

_MOST_VALUES = 1000
_PLACE = Qt.ItemDataRole.UserRole


class PingPanel(QWidget):
    picked = Signal(str, object, str)
    """The key path's field, its steps, and the stream's event."""

    def __init__(self) -> None:
        super().__init__()
        self.question = LineEdit(tr("A question to send"))
        self.question.setAccessibleName(tr("A question to send"))
        self.question.setText(tr("Hello"))
        self.case = Content("")
        """Gives the request's other fields."""
        self.case_note = label(kind="muted", wrap=True)
        self.case_note.hide()
        self.ping, self.outcome = trial_button(tr("Ping")), Notice()
        self.target = combo(
            tr("Clicking a value sets"),
            [
                (tr("Output"), "output"),
                *((field_label(key), key) for key in ("retrieval_context", "tools_called")),
                (tr("Input tokens"), "input_tokens"),
                (tr("Output tokens"), "output_tokens"),
                (tr("Cost"), "cost"),
            ],
        )
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(14)
        self.tree.setAccessibleName(tr("Values"))
        self.tree.itemClicked.connect(self._pick)
        self.tree.itemActivated.connect(self._pick)
        self.shown: Ping | None = None
        self._places: list[tuple[Steps, str]] = []
        self.transcript = ReadingPane(tr("Request and reply"))
        chooser = filled_row(label(tr("Clicking a value sets"), "muted"), self.target, fill=1)
        self.tabs = QTabWidget()
        self.tabs.addTab(panel(below_tabs(chooser, self.tree, spacing=8)), tr("Values"))
        self.tabs.addTab(panel(below_tabs(self.transcript)), tr("Request and reply"))
        self.setLayout(
            column(
                column(
                    label(tr("Try it"), "strong"), row(self.question, self.ping, spacing=6), self.case_note, spacing=4
                ),
                self.outcome,
                self.tabs,
                spacing=10,
            )
        )

    def use_case(self, case: Case, dataset_name: str) -> None:
        self.case = case.content
        self.question.set_text(one_line(case.content.input))
        self.case_note.setText(
            tr("With the other fields of case {order} of “{dataset}”.", order=case.case_order, dataset=dataset_name)
        )
        self.case_note.show()

    def content(self) -> Content:
        """The box shows a long question only in part."""
        is_the_cases = self.question.text() == one_line(self.case.input)
        return self.case if is_the_cases else self.case._replace(input=self.question.text())

    def present(self, ping: Ping | None) -> None:
        is_same_reply = bool(ping and self.shown and ping.reply and ping.reply is self.shown.reply)
        self.shown = ping
        if not is_same_reply:
            self._show_exchange(ping)
        if ping:
            self._show_outcome(ping)
        else:
            self.outcome.hide()

    def _show_exchange(self, ping: Ping | None) -> None:
        self.tree.clear()
        self._places = []
        captions = (tr("Request"), tr("Reply"))
        self.transcript.present(
            [Section(captions[n % 2], text) for n, text in enumerate(ping.transcript if ping else ())]
        )
        if not ping:
            return
        for event, value in ping.values:
            self._add(self.tree.invisibleRootItem(), event or tr("Reply"), value, [], event)
        self.tree.expandAll()
        self.tree.resizeColumnToContents(0)
        self.tabs.setCurrentIndex(0 if ping.values else 1)

    def _show_outcome(self, ping: Ping) -> None:
        output, error, latency_ms = ping.generation[:3]
        if ping.wrong_path and ping.values:
            self.target.setCurrentIndex(self.target.findData(ping.wrong_path))
            text = tr(
                "The app answered, but the key path for “{field}” finds nothing. Click the right value below.",
                field=self.target.currentText(),
            )
            self.outcome.say(text, "warning")
        elif error:
            self.outcome.say(one_line(error, 260), "bad")
        elif output is None:
            self.outcome.say(
                tr("The request was sent and not refused. The agent's result for a ping is turned away with 410."),
                "good",
            )
        else:
            lines = [tr("Output, after {time}: {output}", time=latency_text(latency_ms or 0), output=one_line(output))]
            if ping.protocol:
                lines.append(tr("Read as a stream from {protocol}.", protocol=ping.protocol))
            lines += [
                f"{field_label(key)}: " + trn("{n} item", "{n} items", len(value))
                for key, value in (ping.generation.fields or {}).items()
            ]
            self.outcome.say("\n".join(lines), "good")

    def _add(self, parent: QTreeWidgetItem, name: str, value: Any, steps: Steps, event: str) -> None:
        if len(self._places) >= _MOST_VALUES or len(steps) > 20:
            return
        children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else None
        item = QTreeWidgetItem(
            parent,
            [name, "" if children is not None and value else one_line(as_text(value) if value is not None else "null")],
        )
        item.setData(0, _PLACE, len(self._places))
        self._places.append((steps, event))
        for key, child in children or ():
            self._add(item, str(key), child, [*steps, key], event)

    def _pick(self, item: QTreeWidgetItem) -> None:
        steps, event = self._places[item.data(0, _PLACE)]
        field = self.target.currentData()
        if field in ("retrieval_context", "tools_called") and (
            lists := [n for n, step in enumerate(steps) if isinstance(step, int)]
        ):
            # One passage or call stands for the whole list.
            rest = steps[lists[-1] + 1 :] if field == "retrieval_context" else []
            is_the_list = isinstance(steps[-1], str) and (first := item.child(0)) and first.text(0) == "0"
            steps = steps if is_the_list else [*steps[: lists[-1]], *(["*", *rest] if rest else [])]
        self.picked.emit(field, list(steps), "" if event == "message" else event)
