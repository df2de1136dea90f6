import gettext
import re
import sys
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit, QTabBar, QTableView

from evaldesk.domain import i18n
from evaldesk.environment import log_path
from evaldesk.formats.document import ReportTable
from evaldesk.ui import system_libraries, theme
from evaldesk.ui.crash import install_crash_handler
from evaldesk.ui.palette import Palette
from evaldesk.ui.theme.colors import DARK, LIGHT
from evaldesk.ui.widgets.dialogs import Question
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.wizard.wizard import Wizard
from evaldesk.ui.workspace_dialog import WorkspaceDialog
from tests.support.building import dataset_with, evaluate
from tests.support.window import CTRL


class Bracketing(gettext.NullTranslations):
    def gettext(self, message):
        return f"⟦{message}⟧"

    def ngettext(self, singular, plural, count):
        return f"⟦{plural}⟧"


def test_every_string_on_screen_is_translatable(open_window, workspace, monkeypatch):
    monkeypatch.setattr(i18n, "_catalogue", Bracketing())
    dataset_id = dataset_with(workspace, [("질문", "답", "답")], "자료")
    a, b = (evaluate(workspace, dataset_id, name=name).run.id for name in "가나")
    analyst = open_window()
    for place in (("runs",), ("trash",), ("prompts",), ("metrics",), ("settings",), ("run", b, a)):
        analyst.open(*place)
    analyst.wait(lambda: analyst.page.compare.comparison)
    analyst.open_dataset(dataset_id)
    analyst.command("evaluate")
    analyst.dialog(Wizard)
    children = analyst.window.findChildren
    texts = [widget.text() for kind in (QLabel, QAbstractButton, QAction) for widget in children(kind)]
    texts += [field.placeholderText() for field in children(QLineEdit)]
    texts += [bar.tabText(n) for bar in children(QTabBar) for n in range(bar.count())]
    texts += [column.title for table in children(QTableView) for column in table.rows.columns]
    outside_brackets = {re.sub(r"⟦.*⟧|http\S+|\{\{\w+\}\}", "", text, flags=re.S) for text in texts}
    assert len(texts) > 200
    assert {text for text in outside_brackets if re.search("[A-Za-z]{2}", text)} == {
        "Evaldesk",
        str(workspace.database.path),
    }


def test_an_unexpected_exception_gives_a_dialog_and_a_log(analyst, qt_loop, monkeypatch):
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    monkeypatch.setattr("evaldesk.ui.main_window.DatasetDialog", lambda *arguments: 1 / 0)
    install_crash_handler(qt_loop)
    analyst.press("Start Empty")
    dialog = analyst.dialog(Question)
    qt_loop.set_exception_handler(None)
    assert "ZeroDivisionError" in dialog.text.text()
    assert str(log_path()) in dialog.text.text()
    assert "Traceback" in log_path().read_text()
    analyst.press("OK", dialog)


def test_the_theme_switches(analyst):
    for mode, colors in (("dark", DARK), ("light", LIGHT)):
        analyst.command(f"theme_{mode}")
        assert analyst.window.grab().toImage().pixelColor(analyst.window.width() - 5, 200).name() == colors["window"]
        assert theme.color("text").name() == colors["text"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks Qt's libraries")
def test_a_missing_system_library_is_named_by_its_package(monkeypatch):
    monkeypatch.setattr(system_libraries, "_FOR_PLATFORM", {"xcb": {"libabsent.so.0": ("libabsent0", "absent")}})
    assert "sudo apt install libabsent0" in system_libraries.startup_obstacle({"DISPLAY": ":0"})
    assert system_libraries.startup_obstacle({"QT_QPA_PLATFORM": "offscreen"}) is None


def test_the_palette_reaches_commands_datasets_and_runs(open_window, workspace):
    run = evaluate(workspace, dataset_with(workspace, [("q", "a", "a")], "환불 FAQ"), name="nightly").run
    analyst = open_window()
    for typed, place in (
        ("환불", ("dataset", run.dataset_id)),
        ("night", ("run", run.id)),
        ("sett", ("settings", None)),
    ):
        analyst.key(analyst.page, Qt.Key.Key_K, CTRL)
        palette = analyst.dialog(Palette)
        analyst.type(palette.search, typed)
        analyst.key(palette.search, Qt.Key.Key_Return)
        analyst.wait(lambda: analyst.window.here[:2] == place)  # noqa: B023


def test_a_tables_scroll_bars_come_to_rest_at_any_height(qtbot):
    table, flips = Table("Cases"), []
    qtbot.addWidget(table)
    table.show_grid(ReportTable(["Question", "Score"], [["q", "1"]] * 3), (20, 6))
    table.show()
    table.horizontalHeader().sectionResized.connect(lambda *change: flips.append(change))
    for height in range(100, 170):
        table.resize(400, height)
        for _ in range(4):
            flips.clear()
            QApplication.processEvents()
        assert not flips
        assert not table.horizontalScrollBar().isVisible()


def test_two_windows_share_a_workspace(open_window, workspace):
    dataset_id = dataset_with(workspace, [("first", "a")])
    one, other = open_window(), open_window()
    for analyst in (one, other):
        analyst.open_dataset(dataset_id)
    one.type(one.page.editor.fields["input"].box, "second")
    one.command("save")
    other.wait(lambda: other.column(other.page.table, "Question") == ["second"])


def test_a_workspace_that_cannot_be_opened_says_why_and_the_window_stays(analyst, tmp_path):
    (tmp_path / "damaged.evaldesk").write_bytes(b"x" * 5000)
    analyst.command("open_workspace")
    dialog = analyst.dialog(WorkspaceDialog)
    analyst.type(dialog.address, str(tmp_path / "damaged.evaldesk"))
    analyst.press("Open", dialog)
    analyst.wait(lambda: "the file is damaged" in dialog.notice.text())
    dialog.reject()
    assert analyst.window.isVisible()
    assert (tmp_path / "damaged.evaldesk").read_bytes() == b"x" * 5000
