"""A pytest plugin: the real window, on the test's workspace."""

import asyncio
import gc

import pytest


def pytest_collection_finish():
    # Each window test ends with a full collection, which need not look through every module and test again.
    gc.freeze()


@pytest.fixture(scope="session")
def qt_loop(qapp):
    import qasync

    from evaldesk.ui import theme

    theme.apply("light")
    loop = qasync.QEventLoop(qapp, already_running=True)
    # It counts as running only during window tests, so that others can run loops of their own.
    asyncio.events._set_running_loop(None)
    yield loop
    loop.stop()
    loop.close()


@pytest.fixture
def open_window(qapp, qtbot, qt_loop, workspace):
    from evaldesk.ui.backend import Backend
    from evaldesk.ui.main_window import MainWindow
    from tests.support.window import Analyst

    opened = []

    def open_one(**options):
        window = MainWindow(Backend(workspace), **options)
        opened.append(window)
        window.show()
        qtbot.waitExposed(window)
        qtbot.waitUntil(lambda: window.backend.is_loaded)
        return Analyst(qtbot, window)

    asyncio.events._set_running_loop(qt_loop)
    # As in the application: a collection on a worker thread could destroy a widget there.
    gc.disable()
    yield open_one
    for window in opened:
        closing = asyncio.ensure_future(window.backend.close())
        qtbot.waitUntil(closing.done, timeout=20_000)
        window.deleteLater()
        window.backend.deleteLater()
    qtbot.waitUntil(lambda: not asyncio.all_tasks(qt_loop))
    # Qt would free Python's clipboard data after Python has ended.
    qapp.clipboard().clear()
    gc.collect()
    gc.enable()
    asyncio.events._set_running_loop(None)


@pytest.fixture
def analyst(open_window):
    return open_window()
