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
    """An editor for each field of the open case. What differs from the stored case is the draft."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.case: Case | None = None
        self.is_new = False
        self.fields: dict[str, FieldEditor] = {}
        self._dataset_keys: Sequence[str] = ()
        self._is_loading = False
        self._is_read_only = False
        self._form = column(spacing=12)
        self.hint = Notice()
        self.notice = Notice()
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
        """The content that the draft started from."""
        return self.case.content if self.case else _BLANK

    def open(self, case: Case | None, dataset_keys: Sequence[str], *, is_new: bool = False) -> None:
        """Show a case, or a blank form for a new one, in place of the draft."""
        self.case = case
        self.is_new = is_new
        self._dataset_keys = dataset_keys
        keys = [*_ALWAYS_SHOWN, *self.stored.filled_keys()]
        if is_new:
            keys += dataset_keys
        wanted = [key for key in keys if is_shown(key)]
        self._is_loading = True
        for key in wanted:
            self._editor(key)
        for key, editor in self.fields.items():
            editor.set_value(self.stored.field(key))
            editor.setVisible(key in wanted)
        self._is_loading = False
        self._scroll.setEnabled(case is not None or is_new)
        self.notice.hide()
        self._show_state()

    def mark_saved(self, case: Case, saved: dict[str, Any]) -> None:
        """Note that the `saved` fields are stored now, as they are in `case`.

        A box is rewritten only if saving changed its value, and it has not been typed in since.
        """
        for key, value in saved.items():
            editor = self.fields[key]
            stored = case.content.field(key)
            editor.set_stored(value)
            if not editor.is_edited() and (value or None) != (stored or None):
                editor.set_value(stored)
        self.case = case._replace(content=self.stored.with_fields(saved))
        self.is_new = False
        self.notice.hide()
        self.follow(case)

    def follow(self, case: Case) -> None:
        """Take a newer revision of the case, leaving the fields that are being edited alone."""
        based_on = {key: self.stored.field(key) for key, editor in self.fields.items() if editor.is_edited()}
        for key in dict.fromkeys([*self.fields, *filter(is_shown, case.content.filled_keys())]):
            value = case.content.field(key)
            if key not in based_on and value != self.stored.field(key):
                self._editor(key).set_value(value)
                self.fields[key].show()
        # The draft's starting point is kept, so that saving it notices a change made elsewhere.
        self.case = case._replace(content=case.content.with_fields(based_on))
        self._show_state()

    def revert(self) -> None:
        self.open(self.case, self._dataset_keys, is_new=self.is_new)

    def set_read_only(self, is_read_only: bool) -> None:
        self._is_read_only = is_read_only
        self.add_field.setEnabled(not is_read_only)
        for editor in self.fields.values():
            editor.set_read_only(is_read_only)

    def reveal(self, key: str) -> FieldEditor:
        """Show a field's editor and scroll to it."""
        editor = self._editor(key)
        editor.show()
        self._scroll.ensureWidgetVisible(editor)
        return editor

    def is_edited(self) -> bool:
        return any(editor.is_edited() for editor in self.fields.values()) or self._is_composing()

    def changes(self) -> dict[str, Any]:
        """The values of the fields that were edited. Raises `InvalidInput` for one that cannot be read."""
        finish_typing(self)
        return {key: editor.value() for key, editor in self.fields.items() if editor.is_edited()}

    def _is_composing(self) -> bool:
        return any(box.is_composing() for box in self.findChildren(TextBox))

    def _editor(self, key: str) -> FieldEditor:
        """A field's editor, which is made and put in its place when it is first needed."""
        if key not in self.fields:
            editor = self.fields[key] = editor_for(key)
            editor.set_value(_BLANK.field(key))
            editor.set_read_only(self._is_read_only)
            editor.changed.connect(self._show_state)
            standard_then_custom = [*FIELD_LABELS, *self.fields]
            keys_in_order = sorted(self.fields, key=standard_then_custom.index)
            self._form.insertWidget(keys_in_order.index(key), editor)
            editor.hide()
        return self.fields[key]

    def _show_state(self) -> None:
        if self._is_loading:
            return
        is_edited = self.is_edited()
        name = self._case_name()
        self.state.setText(tr("{name}, not saved", name=name) if is_edited else name)
        self.discard.setVisible(is_edited)
        if self._reference_may_be_stale():
            self.hint.say(tr("You changed the question. Does the reference answer still fit?"))
        else:
            self.hint.say("")

    def _case_name(self) -> str:
        if self.is_new:
            return tr("New case")
        return tr("Case {order}", order=self.case.case_order) if self.case else ""

    def _reference_may_be_stale(self) -> bool:
        if not self.stored.expected_output:
            return False
        is_reworded = self.fields["input"].value().strip() != self.stored.input
        return is_reworded and not self.fields["expected_output"].is_edited()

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
        name = await ask_for_text(self, tr("Name of the new column"), "", tr("Add"))
        if name is not None:
            self.reveal(CUSTOM_PREFIX + checked_name(name)).setFocus()
