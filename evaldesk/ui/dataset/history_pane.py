"""A case's revisions, and the runs that used each."""

from collections.abc import Sequence

from evaldesk.domain.cases import Case, Content, field_label
from evaldesk.domain.cells import to_cell
from evaldesk.domain.errors import NotFound
from evaldesk.domain.i18n import tr
from evaldesk.presentation.wording import moment_text
from evaldesk.services.datasets.cases import case_history
from evaldesk.store.revisions import Revision
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section


class HistoryPane(ReadingPane):
    """Shows what each revision of a case changed. Its one link asks to erase the earlier revisions."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(tr("History"))
        self._backend = backend

    @latest_task
    async def load(self, dataset_id: int, case: Case | None) -> None:
        try:
            revisions = await self._backend.call(case_history, dataset_id, case.id) if case else []
        except NotFound:
            revisions = []
        self.present(_sections(revisions))


def _sections(revisions: Sequence[Revision]) -> list[Section]:
    # The revisions come newest first.
    sections = []
    for position, revision in enumerate(revisions):
        before = revisions[position + 1].content if position + 1 < len(revisions) else Content("")
        after = revision.content
        caption = tr("Revision {number}", number=len(revisions) - position) + f"  ·  {moment_text(revision.created_at)}"
        runs = tr("Used by: {runs}", runs=", ".join(revision.run_names)) if revision.run_names else tr("Used by no run")
        sections.append(Section(caption, runs, "accent_text"))
        sections += [
            Section(field_label(key), to_cell(key, after.field(key)) or tr("(empty)"))
            for key in dict.fromkeys([*after.filled_keys(), *before.filled_keys()])
            if after.field(key) != before.field(key)
        ]
    if len(revisions) > 1:
        sections.append(Section("", link=(tr("Erase Earlier Revisions…"), "erase")))
    return sections
