"""Pass, Fail and a note, under an output."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from evaldesk.domain.grades import Grade, GradeChange, Label
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.runs import RunCase
from evaldesk.ui.grading.case_fixes import CaseFixes
from evaldesk.ui.grading.grading import Grading
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import button, icon_button
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.layouts import filled_row

# Each button's title, its icon, its key, and what that key types on a Korean keyboard.
_CHOICES = {Label.PASS: (later("Pass"), "check", "P", "ㅔ"), Label.FAIL: (later("Fail"), "x", "F", "ㄹ")}


def add_key(area: QWidget, key: str, action: Callable[[], object]) -> None:
    """A key that acts once for each press, while the focus is within the area and not in a text field."""
    shortcut = QShortcut(QKeySequence(key), area, action)
    shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    shortcut.setAutoRepeat(False)


class GradeBar(QWidget):
    """Grades the output that is on screen. Its owner presents a case again after each grade."""

    graded = Signal()
    stored = Signal()
    """After a grade or a note."""

    def __init__(self, grading: Grading, area: QWidget, home: QWidget, modifier: str = "") -> None:
        """Its keys work within `area`, after `modifier`. The focus goes back to `home` from the note."""
        super().__init__()
        self._grading = grading
        self._home = home
        self._run_id = 0
        self.case: RunCase | None = None
        self._noted: tuple[int, int, str] | None = None
        """The run, the case and the stored note that the note's field was filled for."""
        self._is_giving = False
        self._drafts: dict[tuple[int, int], str] = {}
        """Notes that were typed for a case with no grade yet, by its run's id and its own."""
        self.buttons = {}
        for label, (title, icon, key, korean_key) in _CHOICES.items():
            shown_key = f"⇧{key}" if modifier else key
            choice = button(f"{tr(title)} ({shown_key})", partial(self._give, label), icon=icon, kind="choice")
            choice.setCheckable(True)
            self.buttons[label] = choice
            # With Shift, the key of P types another letter.
            for each in (key, "ㅖ" if modifier and key == "P" else korean_key):
                add_key(area, modifier + each, choice.click)
        self.note = LineEdit(tr("Note") + ("" if modifier else " (N)"))
        self.note.setAccessibleName(tr("Note"))
        self.note.returnPressed.connect(home.setFocus)
        self.note.editingFinished.connect(self._save_note)
        for key in ("N", "ㅜ"):
            add_key(area, modifier + key, self.note.setFocus)
        self.fixes = CaseFixes(grading.page)
        self.more = icon_button("wrench", tr("Fix the case, or take the grade back"), kind="")
        self.more.setMenu(self._fix_menu())
        self.setLayout(filled_row(*self.buttons.values(), self.note, self.more, fill=2, spacing=6))
        self.present(0, None)

    def present(self, run_id: int, case: RunCase | None) -> None:
        self._run_id = run_id
        self.case = case
        self.fixes.choose(run_id, case)
        own = self._own_grade()
        for label, choice in self.buttons.items():
            choice.setChecked(own is not None and own.label is label)
        for part in (*self.buttons.values(), self.note):
            part.setEnabled(case is not None and case.can_be_graded)
        self.more.setEnabled(case is not None)
        self.take_back.setEnabled(own is not None)
        # A note that is being typed outlasts a refresh of the same case.
        noted = (run_id, case.case_id, own.note if own else "") if case else None
        if noted != self._noted:
            self._noted = noted
            draft = self._drafts.get(noted[:2], "") if noted else ""
            self.note.setText(own.note if own else draft)

    def hold(self) -> None:
        """Take no key until a case is presented, since the user has moved on from the one on screen."""
        self.case = None

    def _fix_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.addAction(tr("Correct the Reference…"), self.fixes.correct_reference)
        menu.addAction(tr("Accept as Another Right Answer"), self.fixes.accept_output)
        menu.addAction(tr("Tag the Case…"), self.fixes.tag)
        menu.addAction(tr("Re-score What Changed"), self.fixes.rescore)
        menu.addSeparator()
        self.take_back = menu.addAction(tr("Take My Grade Back"), partial(self._give, Label.UNSURE))
        return menu

    def _own_grade(self) -> Grade | None:
        user = self._grading.backend.workspace.user
        grades = self.case.grades if self.case else ()
        own = (each for each in grades if each.by == user and each.is_applied and each.label is not Label.UNSURE)
        return next(own, None)

    @task
    async def _give(self, label: Label) -> None:
        case = self.case
        # A key that is pressed before the next case is on screen would grade it unseen.
        if not case or self._is_giving:
            QApplication.beep()
            return
        self.hold()
        self._is_giving = True
        note = "" if label is Label.UNSURE else self.note.text()
        try:
            await self._grading.give(self._run_id, [GradeChange(case.case_id, label, note)])
            if label is not Label.UNSURE:
                self.graded.emit()
        finally:
            self._is_giving = False
            self.stored.emit()
        self._home.setFocus()
        await self._grading.backend.refresh()

    def _save_note(self) -> None:
        """A note is saved with its grade. If that has been given, the note is saved at once."""
        own = self._own_grade()
        if self.case and own and own.note != self.note.text():
            self._store_note(self._run_id, GradeChange(self.case.case_id, own.label, self.note.text()))
        elif self.case and not own:
            self._drafts[self._run_id, self.case.case_id] = self.note.text()

    @task
    async def _store_note(self, run_id: int, change: GradeChange) -> None:
        await self._grading.give(run_id, [change])
        self.stored.emit()
