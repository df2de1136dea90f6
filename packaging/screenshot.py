"""Takes the README's screenshot: the demo, run for real, at its leaderboard."""

import asyncio
import os
import tempfile
from pathlib import Path

from evaldesk.demo.server import serving_bots
from evaldesk.services.workspace import Workspace
from evaldesk.ui.application import start_qt
from evaldesk.ui.backend import Backend
from evaldesk.ui.experiment.page import ExperimentPage
from evaldesk.ui.main_window import MainWindow

TARGET = Path(__file__).resolve().parents[1] / "docs" / "leaderboard.png"


async def capture(folder: Path, bot_url: str) -> None:
    window = MainWindow(Backend(Workspace(folder / "demo.evaldesk")), demo_bot_url=bot_url)
    window.resize(1360, 820)
    window.show()
    async with asyncio.timeout(60):
        while not (isinstance(page := window.page, ExperimentPage) and page.ranking):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    # The table and the chart are drawn after the ranking.
    await asyncio.sleep(1)
    window.grab().save(str(TARGET))
    await window.backend.close()


if __name__ == "__main__":
    # Only now, since `evaldesk.ui` must be imported before Qt.
    import qasync

    with tempfile.TemporaryDirectory() as home, serving_bots() as url:
        os.environ["EVALDESK_HOME"] = home
        with qasync.QEventLoop(start_qt()) as loop:
            asyncio.set_event_loop(loop)
            loop.run_until_complete(capture(Path(home), url))
