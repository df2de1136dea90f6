"""Blind A/B: picking the better of two outputs by keyboard, and then the verdict."""

from functools import partial

from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.pairwise import Preference
from evaldesk.presentation.pairwise_wording import blind_result_text, judge_agreement_text
from evaldesk.presentation.readable_text import indented
from evaldesk.services.results.blind_review import BlindPair, BlindReview, blind_result, pick_blind
from evaldesk.services.results.runs import load_in_full
from evaldesk.ui.backend import Backend
from evaldesk.ui.grading.grade_bar import add_key
from evaldesk.ui.results.result_sections import field_sections
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import button, label
from evaldesk.ui.widgets.dialogs import Dialog, tell
from evaldesk.ui.widgets.layouts import column, fit_on_screen, shared_row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section


class BlindDialog(Dialog):
    """Each pick is saved at once, so the dialog goes on where it was left."""

    def __init__(self, parent: QWidget, backend: Backend, review: BlindReview) -> None:
        super().__init__(parent, tr("Which answer is better?"), tr("Show the Verdict"))
        self._backend = backend
        self._review = review
        self._picked = [pair for pair in review.pairs if pair.case_in_b in review.picks]
        self._waiting = [pair for pair in review.pairs if pair.case_in_b not in review.picks]
        self.shown: BlindPair | None = None
        self.place = label(kind="muted", wrap=True)
        self.question = ReadingPane(tr("Case"))
        self.left = ReadingPane(tr("On the left"))
        self.right = ReadingPane(tr("On the right"))
        self.choices = {
            ("Left",): button("← " + tr("On the left"), partial(self._pick, "left")),
            ("T", "ㅅ"): button(tr("Tie") + " (T)", partial(self._pick, None)),
            ("Right",): button(tr("On the right") + " →", partial(self._pick, "right")),
            ("Ctrl+Z",): button(tr("Undo"), self._undo, kind="quiet"),
        }
        for keys, choice in self.choices.items():
            for key in keys:
                add_key(self, key, choice.click)
        panes = column(self.question, shared_row(self.left, self.right), spacing=12)
        panes.setStretch(0, 1)
        panes.setStretch(1, 2)
        self.arrange(self.place, panes, beside_buttons=list(self.choices.values()))
        self.cancel.setText(tr("Close"))
        fit_on_screen(self, 1040, 680)
        self._start()

    @task
    async def _start(self) -> None:
        await self._show_next()

    async def _show_next(self) -> None:
        review = self._review
        pair = next(iter(self._waiting), None)
        a = await self._backend.call(load_in_full, review.a.id, pair.case_in_a) if pair else None
        b = await self._backend.call(load_in_full, review.b.id, pair.case_in_b) if pair else None
        self.place.setText(
            tr(
                "{done:,} of {total:,} pairs, in a random order and with the sides shuffled. Stop when you like.",
                done=len(self._picked),
                total=len(review.pairs),
            )
        )
        if pair and a and b:
            # As the dataset has it, since what an app supplied would give its side away.
            self.question.present(field_sections(b.content, ["input", "expected_output", "context"]))
            cases = {Preference.A: a, Preference.B: b}
            for pane, title, side in (
                (self.left, tr("On the left"), pair.left),
                (self.right, tr("On the right"), pair.right),
            ):
                output = cases[side].repeats[0].generation.output or tr("(empty)")
                pane.present([Section(title, indented(output))])
            self.shown = pair
        else:
            self.question.present([Section(tr("No pair with different outputs is left."))])
            self.left.present([])
            self.right.present([])
        self.confirm.setFocus()

    @task
    async def _pick(self, side: str | None) -> None:
        # A key that is pressed before the next pair is on screen would judge it unseen.
        if not (pair := self.shown):
            return
        self.shown = None
        try:
            await self._backend.call(pick_blind, self._review, pair, getattr(pair, side) if side else Preference.TIE)
            self._waiting.remove(pair)
            self._picked.append(pair)
        finally:
            await self._show_next()

    @task
    async def _undo(self) -> None:
        if self._picked and (self.shown or not self._waiting):
            self.shown = None
            self._waiting.insert(0, self._picked.pop())
            await self._backend.call(pick_blind, self._review, self._waiting[0], None)
            await self._show_next()


async def tell_blind_result(parent: QWidget, backend: Backend, review: BlindReview) -> None:
    result = await backend.call(blind_result, review)
    await tell(parent, blind_result_text(result), judge_agreement_text(result))
