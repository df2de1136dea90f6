"""Labelling a random sample blind, by keyboard."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from evaldesk.domain.grades import Label
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.reviews import LabelledCase
from evaldesk.domain.runs import Run, RunCase
from evaldesk.services.results.reviews import Review, review_of, set_label, with_known_labels
from evaldesk.services.results.runs import load_in_full
from evaldesk.ui.backend import Backend
from evaldesk.ui.results.result_sections import blind_sections
from evaldesk.ui.run.review_results import ReviewResults
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import ElidedLabel, button, icon_button
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import STRETCH, Views, below_tabs, column, panel, row, scrolling
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.widgets.splitter import Splitter


class _Choice(NamedTuple):
    """The button that gives one label, and the three keys that press it."""

    title: str
    icon: str
    digit: str
    letter: str
    korean_letter: str
    """What the letter's key types on a Korean keyboard."""


_CHOICES = {
    Label.PASS: _Choice(later("Pass"), "check", "1", "P", "ㅔ"),
    Label.FAIL: _Choice(later("Fail"), "x", "2", "F", "ㄹ"),
    Label.UNSURE: _Choice(later("Unsure"), "question", "3", "U", "ㅕ"),
}


class ReviewTab(QWidget):
    """Shows the sample's cases one at a time, without their verdicts, and stores the user's labels."""

    labelled = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.review: Review | None = None
        self.case: RunCase | None = None
        self._position = 0
        """The place in the sample of the case on screen."""
        self._lock = asyncio.Lock()
        """Held while a label is stored or a case is loaded, so that the two never cross."""
        self.pane = ReadingPane(tr("Case to label"))
        self.place = ElidedLabel("muted")
        self.results = ReviewResults()
        self.note = LineEdit(tr("A note (N), saved with the label"))
        self.note.setAccessibleName(tr("Note"))
        self.note.returnPressed.connect(self._leave_note)
        self.buttons = {
            label: button(
                f"{tr(choice.title)} ({choice.letter})",
                partial(self._give_label, label),
                icon=choice.icon,
                kind="choice",
            )
            for label, choice in _CHOICES.items()
        }
        for label_button in self.buttons.values():
            label_button.setCheckable(True)
        self.back = icon_button("caret-left", tr("Back"), partial(self._step, -1), "")
        self.forward = icon_button("caret-right", tr("Next"), partial(self._step, 1), "")
        self._add_shortcuts()
        button_row = row(*self.buttons.values(), STRETCH, self.back, self.forward)
        left = panel(column(self.place, self.pane, self.note, button_row))
        self._body = Splitter("review", Qt.Orientation.Horizontal, (left, 3), (scrolling(column(self.results)), 2))
        self.empty = EmptyState(
            "user-focus",
            tr("Nothing to review yet"),
            tr("When the run has ended with passed or failed cases, label a sample here to check its verdicts."),
        )
        self._views = Views(self._body, self.empty)
        self.setLayout(below_tabs(self._views))

    def _add_shortcuts(self) -> None:
        actions = {"N": self.note.setFocus, "Left": self.back.click, "Right": self.forward.click}
        for label, choice in _CHOICES.items():
            for key in (choice.digit, choice.letter, choice.korean_letter):
                actions[key] = self.buttons[label].click
        for key, action in actions.items():
            QShortcut(QKeySequence(key), self, action).setAutoRepeat(False)

    @task
    async def present(self, run: Run) -> None:
        run = run.ungraded
        async with self._lock:
            is_ready = not run.is_active and run.decided > 0
            self._views.setCurrentWidget(self._body if is_ready else self.empty)
            if is_ready and (not self.review or self.review.run != run):
                await self._save_note()
                self.review = await self._backend.call(review_of, run.id)
                await self._go_to(len(self.review.labelled))

    async def settle(self) -> None:
        """Saves a note that is still being typed."""
        async with self._lock:
            await self._save_note()

    @property
    def _given(self) -> LabelledCase | None:
        """The label that the case on screen already has."""
        if self.review and self._position < len(self.review.labelled):
            return self.review.labelled[self._position]
        return None

    @task
    async def _give_label(self, label: Label) -> None:
        # A key that is pressed before the next case is on screen would label it unseen.
        if self._lock.locked():
            return
        async with self._lock:
            is_first_label = self._given is None
            await self._store(label)
            if is_first_label and self.review:
                await self._go_to(len(self.review.labelled))
            else:
                await self._go_to(self._position + 1)

    @task
    async def _step(self, step: int) -> None:
        async with self._lock:
            await self._save_note()
            await self._go_to(self._position + step)

    @task
    async def _leave_note(self) -> None:
        self.pane.view.setFocus()
        await self.settle()

    async def _save_note(self) -> None:
        if (given := self._given) and given.note != self.note.text():
            await self._store(given.label)

    async def _store(self, label: Label) -> None:
        review = self.review
        case = self.case
        if not review or not case:
            return
        entry = LabelledCase(case.case_id, case.metrics_verdict is Verdict.PASSED, label, self.note.text())
        await self._backend.call(set_label, review.run, case, label, entry.note)
        before = review.labelled[: self._position]
        after = review.labelled[self._position + 1 :]
        self.review = replace(review, labelled=[*before, entry, *after])
        if self._position == len(review.labelled):
            # The next outputs may have been labelled in another run.
            self.review = await self._backend.call(with_known_labels, self.review)
        self.labelled.emit()

    async def _go_to(self, position: int) -> None:
        """Shows a case of the sample, but none beyond the first that has no label."""
        review = self.review
        assert review
        position = max(0, min(position, len(review.labelled)))
        self._position = position
        is_over = position >= len(review.sample)
        if is_over:
            self.case = None
            self.place.setText("")
        else:
            self.case = await self._backend.call(load_in_full, review.run.id, review.sample[position])
            self.place.setText(
                tr(
                    "Is this a good answer? Number {number} of a random sample; its verdict is hidden.",
                    number=position + 1,
                )
            )
        if self.case:
            self.pane.present(blind_sections(self.case))
        else:
            self.pane.present([Section(tr("Every case of the sample is labelled."))])
        self._present_controls(is_over=is_over)
        self.results.present(review)
        if self.isVisible():
            self.pane.view.setFocus()

    def _present_controls(self, *, is_over: bool) -> None:
        given = self._given
        self.note.setText(given.note if given else "")
        for label, label_button in self.buttons.items():
            label_button.setChecked(given is not None and given.label is label)
            label_button.setEnabled(not is_over)
        self.back.setEnabled(self._position > 0)
        self.forward.setEnabled(given is not None)
