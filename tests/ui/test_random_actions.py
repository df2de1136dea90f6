import os
import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QPlainTextEdit,
    QTabWidget,
)

from evaldesk.services.datasets.cases import list_cases
from evaldesk.services.datasets.catalog import list_datasets
from evaldesk.services.results.runs import list_runs
from evaldesk.ui.items.picker import ItemPicker
from evaldesk.ui.widgets.table import Table
from tests.support.building import dataset_with, evaluate

SEEDS = range(int(os.environ.get("EVALDESK_TEST_SEEDS", "4")))
# These end the window, or lead to forms whose defaults name a server that is not the test's.
LEFT_OUT = (
    "quit",
    "demo",
    "language",
    "open_workspace",
    "copy_dataset",
    "go_settings",
    "go_models",
    "go_connections",
    "go_receiver",
    "new_model",
    "new_connection",
    "palette",
    "theme",
)
TEXTS = ("", "환불", "<b>&amp;", "0", "=1+1", "a" * 300, "😀 {{x}}")


def act(analyst, chance):
    dialog = QApplication.activeModalWidget()
    if QApplication.activePopupWidget():
        QApplication.activePopupWidget().close()
    elif isinstance(dialog, QFileDialog):
        dialog.reject()
    elif chance.random() < 0.1:
        key = chance.choice([Qt.Key.Key_Tab, Qt.Key.Key_Backtab, Qt.Key.Key_Right, Qt.Key.Key_Escape])
        analyst.qtbot.keyClick((dialog or analyst.window).focusWidget() or analyst.window, key)
    elif not dialog and chance.random() < 0.4:
        actions = analyst.window.commands.actions
        chance.choice([a for key, a in actions.items() if a.isEnabled() and not key.startswith(LEFT_OUT)]).trigger()
    else:
        kinds = (QAbstractButton, QLineEdit, QPlainTextEdit, QComboBox, QTabWidget, Table)
        usable = [
            widget
            for kind in kinds
            for widget in (dialog or analyst.page).findChildren(kind)
            if widget.isVisible() and widget.isEnabled() and not isinstance(widget.parent(), ItemPicker)
        ]
        if usable:
            use(analyst, chance.choice(usable), chance)


def use(analyst, widget, chance):
    if isinstance(widget, QAbstractButton):
        has_menu = hasattr(widget, "menu") and widget.menu()
        if not has_menu and "demo" not in widget.text().lower():
            widget.click()
    elif isinstance(widget, QComboBox) and widget.count():
        widget.setCurrentIndex(position := chance.randrange(widget.count()))
        widget.activated.emit(position)
    elif isinstance(widget, QTabWidget):
        widget.setCurrentIndex(chance.randrange(widget.count()))
    elif isinstance(widget, Table) and widget.rows.keys:
        widget.select_position(chance.randrange(len(widget.rows.keys)))
        analyst.qtbot.keyClick(widget, chance.choice([Qt.Key.Key_Return, Qt.Key.Key_Down]))
    elif isinstance(widget, QLineEdit | QPlainTextEdit):
        analyst.type(widget, chance.choice(TEXTS))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_actions_raise_nothing_and_keep_the_totals_right(open_window, workspace, seed):
    """An exception in a slot or a task, or a warning from Qt, fails a test by itself."""
    for name in "AB":
        dataset_id = dataset_with(workspace, [(f"질문 {n % 9}", "a", "ab"[n % 2]) for n in range(12)], name)
        for kind in ("contains", "chrf"):
            evaluate(workspace, dataset_id, metrics=[kind])
    analyst, chance = open_window(), random.Random(seed)
    for _ in range(250):
        act(analyst, chance)
        analyst.qtbot.wait(15)

    def is_at_rest():
        if dialog := QApplication.activeModalWidget():
            dialog.reject()
        return not dialog and not any(run.is_active for run in list_runs(workspace))

    for _ in range(3):
        analyst.wait(is_at_rest)
        analyst.qtbot.wait(100)
    for dataset in list_datasets(workspace):
        assert dataset.total_cases == len(list_cases(workspace, dataset.id)[1])
