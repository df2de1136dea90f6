"""The form for one case. It holds a draft; its page decides when to save it."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QMenu, QWidget

from evaldesk.domain.case_fields import FIELD_LABELS
from evaldesk.domain.cases import CUSTOM_PREFIX, Case, Content, field_label, is_shown
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import checked_name
from evaldesk.ui.commands import Commands
from evaldesk.ui.dataset.field_editors import FieldEditor, editor_for
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import ElidedLabel, button
from evaldesk.ui.widgets.dialogs import ask_for_text
from evaldesk.ui.widgets.layouts import STRETCH, column, filled_row, row, scrolling
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.text_box import TextBox, finish_typing

_ALWAYS_SHOWN = ("input", "expected_output", "tags")
_BLANK = Content("")


class CaseEditor(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.case: Case | None = None
        self.is_new = False
        self.fields: dict[str, FieldEditor] = {}
        self._dataset_keys: Sequence[str] = ()
        self._is_loading = self._is_read_only = False
        self._form = column(spacing=12)
        self.hint, self.notice = Notice(), Notice()
        self._field_menu = QMenu(self)
        self._field_menu.aboutToShow.connect(self._list_hidden_fields)
        self.add_field = button(tr("Add Field"), icon="plus", kind="quiet")
        self.add_field.setMenu(self._field_menu)
        self.state = ElidedLabel("muted")
        self.discard = button(tr("Discard"), self.revert, kind="quiet")
        self.save = commands.button("save", tr("Save"))
        footer = filled_row(self.state, self.discard, self.save)
        form = column(self._form, row(self.add_field, STRETCH), STRETCH)
        form.setContentsMargins(0, 12, 2, 0)
        self._scroll = scrolling(form)
        self.setLayout(column(self._scroll, self.hint, self.notice, footer))
        self.open(None, ())

    @property
    def stored(self) -> Content:
        return self.case.content if self.case else _BLANK

    def open(self, case: Case | None, dataset_keys: Sequence[str], *, is_new: bool = False) -> None:
        """Replaces the draft."""
        self.case, self.is_new, self._dataset_keys = case, is_new, dataset_keys
        wanted = list(filter(is_shown, [*_ALWAYS_SHOWN, *self.stored.filled_keys(), *(dataset_keys if is_new else ())]))
        self._is_loading = True
        for key in wanted:
            self._editor(key)
        for key, editor in self.fields.items():
            editor.set_value(self.stored.field(key))
            editor.setVisible(key in wanted)
        self._is_loading = False
        self._scroll.setEnabled(case is not None or is_new)
        self.notice.hide()
        self._describe()

    def mark_saved(self, case: Case, saved: dict[str, Any]) -> None:
        """The boxes are not rewritten where they already read as stored, or have been typed in since."""
        for key, value in saved.items():
            editor, stored = self.fields[key], case.content.field(key)
            editor.set_stored(value)
            if not editor.is_edited() and (value or None) != (stored or None):
                editor.set_value(stored)
        self.case, self.is_new = case._replace(content=self.stored.with_fields(saved)), False
        self.notice.hide()
        self.follow(case)

    def follow(self, case: Case) -> None:
        """Take a newer revision of the case, leaving the fields that are being edited alone."""
        based_on = {key: self.stored.field(key) for key, editor in self.fields.items() if editor.is_edited()}
        for key in dict.fromkeys([*self.fields, *filter(is_shown, case.content.filled_keys())]):
            if key not in based_on and (value := case.content.field(key)) != self.stored.field(key):
                self._editor(key).set_value(value)
                self.fields[key].show()
        # The draft's starting point is kept, so that saving it notices a change made elsewhere.
        self.case = case._replace(content=case.content.with_fields(based_on))
        self._describe()

    def revert(self) -> None:
        self.open(self.case, self._dataset_keys, is_new=self.is_new)

    def set_read_only(self, is_read_only: bool) -> None:
        self._is_read_only = is_read_only
        self.add_field.setEnabled(not is_read_only)
        for editor in self.fields.values():
            editor.set_read_only(is_read_only)

    def reveal(self, key: str) -> FieldEditor:
        editor = self._editor(key)
        editor.show()
        self._scroll.ensureWidgetVisible(editor)
        return editor

    def is_edited(self) -> bool:
        return any(editor.is_edited() for editor in self.fields.values()) or self._is_composing()

    def changes(self) -> dict[str, Any]:
        """Only the fields that were edited. Raises `InvalidInput` for one that cannot be read."""
        finish_typing(self)
        return {key: editor.value() for key, editor in self.fields.items() if editor.is_edited()}

    def _is_composing(self) -> bool:
        return any(box.is_composing() for box in self.findChildren(TextBox))

    def _editor(self, key: str) -> FieldEditor:
        if key not in self.fields:
            editor = self.fields[key] = editor_for(key)
            editor.set_value(_BLANK.field(key))
            editor.set_read_only(self._is_read_only)
            editor.changed.connect(self._describe)
            order = [*FIELD_LABELS, *self.fields]
            self._form.insertWidget(sorted(self.fields, key=order.index).index(key), editor)
            editor.hide()
        return self.fields[key]

    def _describe(self) -> None:
        if self._is_loading:
            return
        is_edited = self.is_edited()
        name = tr("New case") if self.is_new else tr("Case {order}", order=self.case.case_order) if self.case else ""
        self.state.setText(tr("{name}, not saved", name=name) if is_edited else name)
        self.discard.setVisible(is_edited)
        question, reference = self.fields["input"], self.fields["expected_output"]
        reworded = self.case and question.value().strip() != self.stored.input
        is_stale = reworded and self.stored.expected_output and not reference.is_edited()
        self.hint.say(tr("You changed the question. Does the reference answer still fit?") if is_stale else "")

    def _list_hidden_fields(self) -> None:
        self._field_menu.clear()
        for key in dict.fromkeys([*FIELD_LABELS, *filter(is_shown, self._dataset_keys)]):
            if key not in self.fields or self.fields[key].isHidden():
                action = self._field_menu.addAction(field_label(key).replace("&", "&&"))
                action.setObjectName(key)
                action.triggered.connect(self._add_chosen_field)
        self._field_menu.addSeparator()
        self._field_menu.addAction(tr("New Custom Column…")).triggered.connect(self._add_custom_column)

    def _add_chosen_field(self) -> None:
        self.reveal(self.sender().objectName()).setFocus()

    @task
    async def _add_custom_column(self) -> None:
        if (name := await ask_for_text(self, tr("Name of the new column"), "", tr("Add"))) is not None:
            self.reveal(CUSTOM_PREFIX + checked_name(name)).setFocus()
