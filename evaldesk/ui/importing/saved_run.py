"""Importing a run that DeepEval saved."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.formats.deepeval_run import DirectionUnknown
from evaldesk.services.results.deepeval_import import import_run
from evaldesk.ui.backend import Backend
from evaldesk.ui.widgets.dialogs import Question, accepted, choose_file
from evaldesk.ui.widgets.progress_dialog import run_with_progress


async def import_saved_run(parent: QWidget, backend: Backend) -> int | None:
    """Ask for a DeepEval run's file and import it. Returns the run's id, or None if cancelled."""

    async def attempt(path: Path, lower_was_better: bool | None) -> int:
        return await run_with_progress(
            parent, backend, tr("Importing…"), import_run, path, lower_was_better, large=True
        )

    if not (path := await choose_file(parent, tr("Import a DeepEval Run"), ["JSON (*.json)"])):
        return None
    try:
        return await attempt(path, lower_was_better=None)
    except DirectionUnknown as error:
        question = Question(parent, tr("Which way was better?"), str(error), tr("Higher"))
    question.offer(tr("Lower"))
    if not await accepted(question):
        return None
    return await attempt(path, lower_was_better=question.took_alternative)
