"""Giving grades from a page, and taking them back."""

import asyncio
from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from evaldesk.domain.grades import GradeChange
from evaldesk.domain.i18n import tr
from evaldesk.services.results.grades import give_grades
from evaldesk.ui.page import Offer, Page
from evaldesk.ui.tasks import task


class Grading(QObject):
    """Stores the grades that are given on one page, and remembers what would undo each step."""

    undone = Signal(int, int)
    """A run's id, and the id of the case whose grade is as it was."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.page = page
        self.backend = page.backend
        self._undo_steps: list[tuple[int, list[GradeChange]]] = []
        self._in_order = asyncio.Lock()

    async def give(self, run_id: int, changes: Sequence[GradeChange]) -> None:
        async with self._in_order:
            self._undo_steps.append((run_id, await self._store(run_id, changes)))
        self.page.offers_changed.emit()

    def forget_steps(self) -> None:
        """Undo must not reach a grade that is out of sight."""
        self._undo_steps.clear()

    def offers(self) -> dict[str, Offer]:
        return {"undo": Offer(self.undo, "" if self._undo_steps else tr("There is no grade to undo."))}

    @task
    async def undo(self) -> None:
        async with self._in_order:
            if not self._undo_steps:
                return
            run_id, changes = self._undo_steps.pop()
            await self._store(run_id, changes)
        await self.backend.refresh()
        self.undone.emit(run_id, changes[0].case_id)
        self.page.offers_changed.emit()

    async def _store(self, run_id: int, changes: Sequence[GradeChange]) -> list[GradeChange]:
        if len(changes) == 1:
            return await self.backend.call(give_grades, run_id, changes)
        title = tr("Saving the grades…")
        return await self.page.call_with_progress(title, give_grades, run_id, changes, cases=len(changes))
