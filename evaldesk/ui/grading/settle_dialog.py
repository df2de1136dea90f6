"""Grading the unsure outputs that keep a comparison open, until it is settled."""

from collections.abc import Awaitable, Callable
from functools import partial

from evaldesk.domain.grades import GradeChange, Label
from evaldesk.domain.i18n import tr, trn
from evaldesk.services.results.runs import load_in_full
from evaldesk.services.results.settling import OpenOutput, OpenQuestion
from evaldesk.ui.grading.grade_bar import add_key
from evaldesk.ui.grading.grading import Grading
from evaldesk.ui.results.result_sections import blind_sections
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, label
from evaldesk.ui.widgets.dialogs import Dialog
from evaldesk.ui.widgets.layouts import fit_on_screen
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section


class SettleDialog(Dialog):
    """Shows one output at a time, without the name of its run."""

    def __init__(self, grading: Grading, ask: Callable[[], Awaitable[OpenQuestion]]) -> None:
        """`ask` tells where the comparison stands."""
        super().__init__(grading.page, tr("Settle this"), tr("Close"))
        self._grading = grading
        self._ask = ask
        self._queue: list[OpenOutput] = []
        self._passed_over: set[OpenOutput] = set()
        self._undoable = 0
        self.shown: OpenOutput | None = None
        self.standing = label(tr("Comparing…"), "strong", wrap=True)
        self.left = label(kind="muted", wrap=True)
        self.pane = ReadingPane(tr("Case to label"))
        self.passes = button(tr("Pass") + " (P)", partial(self._give, Label.PASS), icon="check")
        self.fails = button(tr("Fail") + " (F)", partial(self._give, Label.FAIL), icon="x")
        self.skips = button(tr("Skip") + " (S)", self._skip)
        self.undoes = button(tr("Undo"), self._undo, kind="quiet")
        keys = {self.passes: ("P", "ㅔ"), self.fails: ("F", "ㄹ"), self.skips: ("S", "ㄴ"), self.undoes: ("Ctrl+Z",)}
        for choice, its_keys in keys.items():
            for key in its_keys:
                add_key(self, key, choice.click)
        self.arrange(self.standing, self.left, self.pane, beside_buttons=list(keys))
        self.cancel.hide()
        fit_on_screen(self, 860, 660)
        grading.undone.connect(self._look_again)
        self._look_again()

    @latest_task
    async def _look_again(self) -> None:
        self._offer(None)
        question = await self._ask()
        self.standing.setText(question.headline)
        self._queue = question.outputs
        await self._show_next()

    async def _show_next(self) -> None:
        waiting = [output for output in self._queue if output not in self._passed_over]
        case = await self._grading.backend.call(load_in_full, *waiting[0]) if waiting else None
        if case:
            self.left.setText(
                trn(
                    "Is this a good answer? {n} unsure output could change the result.",
                    "Is this a good answer? {n} unsure outputs could change the result.",
                    len(waiting),
                )
            )
            # Custom columns may hold each run's outputs under its name.
            self.pane.present(blind_sections(case._replace(content=case.content._replace(custom={}))))
        else:
            self.left.setText("")
            ending = (
                tr("Only outputs that you skipped are left.")
                if self._queue
                else tr("No further grade would change this.")
            )
            self.pane.present([Section(ending)])
        self._offer(waiting[0] if case else None)
        self.undoes.setEnabled(self._undoable > 0)

    def _offer(self, output: OpenOutput | None) -> None:
        """Without one the keys do nothing, so that no output is graded unseen."""
        self.shown = output
        self.pane.view.setFocus()
        for choice in (self.passes, self.fails, self.skips, self.undoes):
            choice.setEnabled(output is not None)

    @task
    async def _give(self, label: Label) -> None:
        if not (output := self.shown):
            return
        self._offer(None)
        try:
            await self._grading.give(output.run_id, [GradeChange(output.case_id, label)])
            self._undoable += 1
        finally:
            self._look_again()

    @task
    async def _skip(self) -> None:
        if output := self.shown:
            self._offer(None)
            self._passed_over.add(output)
            await self._show_next()

    def _undo(self) -> None:
        self._offer(None)
        self._undoable -= 1
        self._grading.undo()
