"""One real call to a connection: the exact request and reply, and the reply's values to pick key paths from."""

from collections.abc import Iterable
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTabWidget, QTreeWidget, QTreeWidgetItem, QWidget

from evaldesk.domain.cases import Case, Content, field_label
from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.key_paths import Steps
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.wording import latency_text
from evaldesk.ui.widgets.basics import combo, dry_run_button, label
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.layouts import below_tabs, column, filled_row, panel, row
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section

if TYPE_CHECKING:
    from evaldesk.services.evaluation.probes import Ping

_MOST_VALUES = 1000
_DEEPEST_LEVEL = 20
_LONGEST_ERROR = 260
_POSITION_ROLE = Qt.ItemDataRole.UserRole
_VALUES_TAB = 0
_TRANSCRIPT_TAB = 1
_LIST_FIELDS = ("retrieval_context", "tools_called")
# What a server-sent event is called when the server gives it no name.
_UNNAMED_EVENT = "message"


class _Location(NamedTuple):
    """Where a value is in the reply."""

    steps: Steps
    event: str


class PingPanel(QWidget):
    """Holds Ping's question and shows what came back. The connection's editor makes the call."""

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
        self.ping = dry_run_button(tr("Ping"))
        self.outcome = Notice()
        self.target = combo(
            tr("Clicking a value sets"),
            [
                (tr("Output"), "output"),
                *((field_label(key), key) for key in _LIST_FIELDS),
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
        self._locations: list[_Location] = []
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
        """The case to send."""
        # The box shows a long question only in part.
        if self.question.text() == one_line(self.case.input):
            return self.case
        return self.case._replace(input=self.question.text())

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
        self._locations = []
        if not ping:
            self.transcript.present([])
            return
        captions = cycle((tr("Request"), tr("Reply")))
        self.transcript.present([Section(next(captions), text) for text in ping.transcript])
        for event, value in ping.values:
            self._add_value(self.tree.invisibleRootItem(), event or tr("Reply"), value, _Location([], event))
        self.tree.expandAll()
        self.tree.resizeColumnToContents(0)
        self.tabs.setCurrentIndex(_VALUES_TAB if ping.values else _TRANSCRIPT_TAB)

    def _show_outcome(self, ping: Ping) -> None:
        generation = ping.generation
        if ping.wrong_path and ping.values:
            self.target.setCurrentIndex(self.target.findData(ping.wrong_path))
            text = tr(
                "The app answered, but the key path for “{field}” finds nothing. Click the right value below.",
                field=self.target.currentText(),
            )
            self.outcome.say(text, "warning")
        elif generation.error:
            self.outcome.say(one_line(generation.error, _LONGEST_ERROR), "bad")
        elif generation.output is None:
            self.outcome.say(
                tr("The request was sent and not refused. The agent's result for a ping is turned away with 410."),
                "good",
            )
        else:
            time = latency_text(generation.latency_ms or 0)
            lines = [tr("Output, after {time}: {output}", time=time, output=one_line(generation.output))]
            if ping.protocol:
                lines.append(tr("Read as a stream from {protocol}.", protocol=ping.protocol))
            lines += [
                f"{field_label(key)}: " + trn("{n} item", "{n} items", len(value))
                for key, value in (generation.fields or {}).items()
            ]
            self.outcome.say("\n".join(lines), "good")

    def _add_value(self, parent: QTreeWidgetItem, name: str, value: Any, location: _Location) -> None:
        """Add a JSON value to the tree, with everything inside it."""
        if len(self._locations) >= _MOST_VALUES or len(location.steps) > _DEEPEST_LEVEL:
            return
        item = QTreeWidgetItem(parent, [name, _value_text(value)])
        item.setData(0, _POSITION_ROLE, len(self._locations))
        self._locations.append(location)
        for key, child in _children(value):
            self._add_value(item, str(key), child, _Location([*location.steps, key], location.event))

    def _pick(self, item: QTreeWidgetItem) -> None:
        steps, event = self._locations[item.data(0, _POSITION_ROLE)]
        field = self.target.currentData()
        if field in _LIST_FIELDS and not self._is_named_list(item, steps):
            steps = _path_of_whole_list(steps, keeps_inner_steps=field == "retrieval_context")
        self.picked.emit(field, list(steps), "" if event == _UNNAMED_EVENT else event)

    @staticmethod
    def _is_named_list(item: QTreeWidgetItem, steps: Steps) -> bool:
        """Whether the item is a list under a key, and not an entry of another list."""
        first_child = item.child(0)
        return bool(steps and isinstance(steps[-1], str) and first_child and first_child.text(0) == "0")


def _children(value: Any) -> Iterable[tuple[str | int, Any]]:
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, list):
        return enumerate(value)
    return ()


def _value_text(value: Any) -> str:
    if value is None:
        return "null"
    has_children = isinstance(value, dict | list) and len(value) > 0
    return "" if has_children else one_line(as_text(value))


def _path_of_whole_list(steps: Steps, *, keeps_inner_steps: bool) -> Steps:
    """Widen the path of one passage or call to all in its list: `docs.1.body` becomes `docs.*.body`, or `docs`."""
    index_positions = [position for position, step in enumerate(steps) if isinstance(step, int)]
    if not index_positions:
        return steps
    innermost = index_positions[-1]
    list_steps = steps[:innermost]
    inner_steps = steps[innermost + 1 :]
    if keeps_inner_steps and inner_steps:
        return [*list_steps, "*", *inner_steps]
    return list_steps
