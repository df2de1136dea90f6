"""Labelling a random sample blind, by keyboard."""

import asyncio
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import Run, RunCase
from evaldesk.services.results.reviews import Label, Labelled, Review, review_of, set_label, with_known_labels
from evaldesk.services.results.runs import load_in_full
from evaldesk.ui.backend import Backend
from evaldesk.ui.run.result_sections import field_sections, other_sections
from evaldesk.ui.run.review_results import ReviewResults
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import ElidedLabel, button, icon_button
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import STRETCH, Views, below_tabs, column, panel, row, scrolling
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.widgets.splitter import Splitter

# The letters also as they come from a Korean keyboard.
_KEYS = {Label.PASS: "1Pㅔ", Label.FAIL: "2Fㄹ", Label.UNSURE: "3Uㅕ"}


class ReviewTab(QWidget):
    labelled = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.review: Review | None = None
        self.case: RunCase | None = None
        self._position = 0
        self._turn = asyncio.Lock()
        self.pane, self.place, self.results = ReadingPane(tr("Case to label")), ElidedLabel("muted"), ReviewResults()
        self.note = LineEdit(tr("A note (N), saved with the label"))
        self.note.setAccessibleName(tr("Note"))
        self.note.returnPressed.connect(self._leave_note)
        titles = {
            Label.PASS: (tr("Pass"), "check"),
            Label.FAIL: (tr("Fail"), "x"),
            Label.UNSURE: (tr("Unsure"), "question"),
        }
        self.buttons = {
            choice: button(f"{title} ({_KEYS[choice][1]})", partial(self._label, choice), icon=icon, kind="choice")
            for choice, (title, icon) in titles.items()
        }
        self.back = icon_button("caret-left", tr("Back"), partial(self._step, -1), "")
        self.forward = icon_button("caret-right", tr("Next"), partial(self._step, 1), "")
        keys = row(*self.buttons.values(), STRETCH, self.back, self.forward)
        left = panel(column(self.place, self.pane, self.note, keys))
        shortcuts = {key: made.click for choice, made in self.buttons.items() for key in _KEYS[choice]}
        for key, action in (
            shortcuts | {"N": self.note.setFocus, "Left": self.back.click, "Right": self.forward.click}
        ).items():
            QShortcut(QKeySequence(key), self, action).setAutoRepeat(False)
        for made in self.buttons.values():
            made.setCheckable(True)
        self._body = Splitter("review", Qt.Orientation.Horizontal, (left, 3), (scrolling(column(self.results)), 2))
        self.empty = EmptyState(
            "user-focus",
            tr("Nothing to review yet"),
            tr("When the run has ended with passed or failed cases, label a sample here to check its verdicts."),
        )
        self._views = Views(self._body, self.empty)
        self.setLayout(below_tabs(self._views))

    @task
    async def present(self, run: Run) -> None:
        async with self._turn:
            is_ready = not run.is_active and run.decided > 0
            self._views.setCurrentWidget(self._body if is_ready else self.empty)
            if is_ready and (not self.review or self.review.run != run):
                await self._save_note()
                self.review = await self._backend.call(review_of, run.id)
                await self._go_to(len(self.review.labelled))

    async def settle(self) -> None:
        async with self._turn:
            await self._save_note()

    @property
    def _given(self) -> Labelled | None:
        return (
            self.review.labelled[self._position] if self.review and self._position < len(self.review.labelled) else None
        )

    @task
    async def _label(self, choice: Label) -> None:
        # A key that is pressed before the next case is on screen would label it unseen.
        if not self._turn.locked():
            async with self._turn:
                was_new = self._given is None
                await self._store(choice)
                await self._go_to(len(self.review.labelled) if was_new and self.review else self._position + 1)

    @task
    async def _step(self, step: int) -> None:
        async with self._turn:
            await self._save_note()
            await self._go_to(self._position + step)

    @task
    async def _leave_note(self) -> None:
        self.pane.view.setFocus()
        await self.settle()

    async def _save_note(self) -> None:
        if (given := self._given) and given.note != self.note.text():
            await self._store(given.label)

    async def _store(self, choice: Label) -> None:
        if not (review := self.review) or not (case := self.case):
            return
        entry = Labelled(case.case_id, case.verdict is Verdict.PASSED, choice, self.note.text())
        await self._backend.call(set_label, review.run, case, choice, entry.note)
        self.review = replace(
            review, labelled=[*review.labelled[: self._position], entry, *review.labelled[self._position + 1 :]]
        )
        if self._position == len(review.labelled):
            # The next outputs may have been labelled in another run.
            self.review = await self._backend.call(with_known_labels, self.review)
        self.labelled.emit()

    async def _go_to(self, position: int) -> None:
        review = self.review
        assert review
        self._position = position = max(0, min(position, len(review.labelled)))
        is_over = position >= len(review.sample)
        case = self.case = (
            None if is_over else await self._backend.call(load_in_full, review.run.id, review.sample[position])
        )
        self.pane.present(_blind_sections(case) if case else [Section(tr("Every case of the sample is labelled."))])
        self.place.setText(
            ""
            if is_over
            else tr(
                "Is this a good answer? Number {number} of a random sample; its verdict is hidden.", number=position + 1
            )
        )
        given = self._given
        self.note.setText(given.note if given else "")
        for choice, made in self.buttons.items():
            made.setChecked(given is not None and given.label is choice)
            made.setEnabled(not is_over)
        self.back.setEnabled(position > 0)
        self.forward.setEnabled(given is not None)
        self.results.present(review)
        if self.isVisible():
            self.pane.view.setFocus()


def _blind_sections(case: RunCase) -> list[Section]:
    outputs = [
        Section(tr("Output"), repeat.generation.output or tr("(empty)"), "accent_text") for repeat in case.repeats
    ]
    return [
        *field_sections(case.content, ["input"]),
        *outputs,
        *field_sections(case.content, ["expected_output"]),
        *other_sections(case.content, case.generation),
    ]
