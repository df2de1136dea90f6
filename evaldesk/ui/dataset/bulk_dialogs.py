"""The questions asked before changing many cases."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from evaldesk.domain.cases import Case, checked_field, field_label
from evaldesk.domain.cells import from_cell
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.text.normalization import one_line
from evaldesk.ui.widgets.basics import button, combo, label
from evaldesk.ui.widgets.controls import Lines
from evaldesk.ui.widgets.dialogs import ConfirmKind, Dialog
from evaldesk.ui.widgets.layouts import captioned

_MOST_NAMED_RUNS = 10
_EXCERPT_CHARACTERS = 60


class TagDialog(Dialog):
    """Asks which tags to add to the selected cases, and which to remove."""

    def __init__(self, parent: QWidget, count: int, known: Sequence[str]) -> None:
        super().__init__(parent, trn("Tag {n} case", "Tag {n} cases", count), tr("Apply"))
        self.add = QLineEdit(placeholderText=tr("Separate tags with commas"))
        self.remove = combo(tr("Remove tag"), [(tr("None"), None), *((tag, tag) for tag in known)])
        self.arrange(captioned(tr("Add tags"), self.add), captioned(tr("Remove tag"), self.remove))

    def tags(self) -> tuple[Sequence[str], Sequence[str]]:
        """The tags to add, and those to remove."""
        removed = self.remove.currentData()
        added = checked_field("tags", from_cell("tags", self.add.text()))
        return added, ([removed] if removed else [])


class ReplaceDialog(Dialog):
    """Asks what to find and replace, in which fields, and whether only in the selected cases."""

    def __init__(self, parent: QWidget, find: str, keys: Sequence[str], listed: int, selected: int) -> None:
        super().__init__(parent, tr("Find and replace"), tr("Replace All"))
        self._keys = keys
        self.wanted = QLineEdit(find)
        self.replacement = QLineEdit()
        self.field = combo(tr("In"), [(tr("All fields"), None), *((field_label(key), key) for key in keys)])
        self.match_case = QCheckBox(tr("Match case"))
        self.only_selected = QCheckBox(trn("Only the {n} selected case", "Only the {n} selected cases", selected))
        self.only_selected.setEnabled(selected > 0)
        self.only_selected.setChecked(1 < selected < listed)
        scope = trn(
            "Applies to the {n} case in the table, and can be undone.",
            "Applies to the {n} cases in the table, and can be undone.",
            listed,
        )
        self.arrange(
            captioned(tr("Find"), self.wanted),
            captioned(tr("Replace with"), self.replacement),
            captioned(tr("In"), self.field, scope),
            self.match_case,
            self.only_selected,
        )

    def keys(self) -> Sequence[str]:
        """The fields to replace in."""
        chosen = self.field.currentData()
        return [chosen] if chosen else self._keys


class DeleteDialog(Dialog):
    """Confirms deleting `count` cases. It quotes the `first` few, and names the runs that keep a copy."""

    def __init__(self, parent: QWidget, count: int, first: Sequence[Case], run_names: Sequence[str]) -> None:
        super().__init__(
            parent, trn("Delete {n} case?", "Delete {n} cases?", count), tr("Delete"), ConfirmKind.DESTRUCTIVE
        )
        text = tr("This is permanent and cannot be undone.")
        if run_names:
            named = list(run_names[:_MOST_NAMED_RUNS])
            if len(run_names) > _MOST_NAMED_RUNS:
                named.append("…")
            text += " " + tr("These runs keep a copy: {runs}.", runs=", ".join(named))
        self.text = label(text, wrap=True)
        self.purge = QCheckBox(tr("Also purge the text from past runs and from the workspace file"))
        self.export = button(tr("Export First…"), icon="download-simple")
        lines = [_case_line(case) for case in first]
        if count > len(first):
            lines.append("…")
        self.cases = label("\n".join(lines), "muted", wrap=True)
        self.arrange(self.cases, self.text, self.purge, beside_buttons=[self.export])
        self.cancel.setFocus()


class PurgeDialog(Dialog):
    """Confirms purging masked text from the workspace, and asks for further texts to purge."""

    def __init__(self, parent: QWidget, masked_by_hand: Sequence[str]) -> None:
        super().__init__(parent, tr("Purge the old text?"), tr("Purge"), ConfirmKind.DESTRUCTIVE)
        text = tr(
            "Personal data and secrets that were masked or removed from this dataset will be replaced in every "
            "history and run of this workspace. Other cases that hold them are named, not changed. This cannot be "
            "undone."
        )
        self.also = Lines(tr("Also purge these texts, one on each line"), 4)
        self.also.set_value([one_line(text, len(text)) for text in masked_by_hand])
        hint = tr(
            "Check cannot detect names or addresses. Those that you replaced with a mask, such as ***, are filled in."
        )
        self.arrange(label(text, wrap=True), captioned(tr("Also purge these texts, one on each line"), self.also, hint))
        self.cancel.setFocus()

    def texts(self) -> list[str]:
        return list(self.also.value() or ())


def _case_line(case: Case) -> str:
    texts = (case.content.input, case.content.expected_output)
    return f"#{case.case_order}  " + "  →  ".join(one_line(text, _EXCERPT_CHARACTERS) for text in texts if text)
