"""Drives the window with real clicks and keys."""

import os

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction, QInputMethodEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QPushButton

from evaldesk.ui.page import Destination

CTRL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier
_PLAIN = Qt.KeyboardModifier.NoModifier


class Analyst:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def page(self):
        return self.window.page

    def wait(self, condition):
        self.qtbot.waitUntil(
            lambda: bool(condition()), timeout=int(os.environ.get("EVALDESK_TEST_PATIENCE", "20")) * 1000
        )

    def click(self, widget):
        self.wait(lambda: widget.isVisible() and widget.isEnabled())
        if widget.inherits("QCheckBox") or widget.inherits("QRadioButton"):
            self.qtbot.mouseClick(
                widget,
                Qt.MouseButton.LeftButton,
                pos=widget.rect().adjusted(8, 0, 0, 0).topLeft() + widget.rect().bottomLeft() / 2,
            )
        else:
            self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    def press(self, text, within=None):
        def find():
            buttons = (within or self.page).findChildren(QPushButton)
            return next((button for button in buttons if button.text() == text and button.isVisible()), None)

        self.wait(find)
        self.click(find())

    def command(self, command_id):
        action = self.window.commands.actions[command_id]
        self.wait(action.isEnabled)
        action.trigger()

    def key(self, widget, key, modifiers=_PLAIN):
        if not widget.window().isActiveWindow():
            widget.window().activateWindow()
            self.wait(widget.window().isActiveWindow)
        widget.setFocus()
        self.qtbot.keyClick(widget, key, modifiers)

    def type(self, widget, text, replace=True):
        widget.setFocus()
        if replace:
            widget.selectAll()
        if text.isascii() and text.isprintable() and 0 < len(text) < 200:
            self.qtbot.keyClicks(widget, text)
        elif text:
            self.compose(widget, committed=text)
        else:
            self.qtbot.keyClick(widget, Qt.Key.Key_Delete)

    def compose(self, widget, pending="", committed=""):
        """What an input method sends: text that is final, and a syllable that is still being typed."""
        event = QInputMethodEvent(pending, [])
        event.setCommitString(committed)
        QApplication.sendEvent(widget, event)

    def choose(self, box, text):
        self.wait(lambda: box.findText(text, Qt.MatchFlag.MatchStartsWith) >= 0)
        box.setCurrentIndex(box.findText(text, Qt.MatchFlag.MatchStartsWith))
        box.activated.emit(box.currentIndex())

    def dialog(self, kind):
        def find():
            shown = [w for w in QApplication.topLevelWidgets() if isinstance(w, kind) and w.isVisible()]
            return next((w for w in shown if not any(w is other.parent().window() for other in shown)), None)

        self.wait(find)
        return find()

    def pick_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def cell(self, table, row, column, modifiers=_PLAIN):
        self.wait(lambda: table.rows.rowCount() > row and table.rows.row_at(row))
        index = table.rows.index(row, column)
        table.scrollTo(index)
        self.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, modifiers, table.visualRect(index).center())

    def tick(self, checklist, text):
        self.wait(lambda: checklist.isVisible() and checklist.findItems(text, Qt.MatchFlag.MatchExactly))
        (item,) = checklist.findItems(text, Qt.MatchFlag.MatchExactly)
        self.qtbot.mouseClick(
            checklist.viewport(), Qt.MouseButton.LeftButton, pos=checklist.visualItemRect(item).center()
        )

    def column(self, table, title):
        titles = [column.title for column in table.rows.columns]
        if title not in titles:
            return None
        return [table.rows.index(row, titles.index(title)).data() for row in range(table.rows.rowCount())]

    def fill(self, form, **texts):
        for key, text in texts.items():
            self.type(form.controls[key].focusProxy() or form.controls[key].box.lineEdit(), text)

    def tab(self, tabs, title):
        position = [tabs.tabText(n) for n in range(tabs.count())].index(title)
        self.qtbot.mouseClick(tabs.tabBar(), Qt.MouseButton.LeftButton, pos=tabs.tabBar().tabRect(position).center())

    def menu(self, button, text):
        next(action for action in button.menu().findChildren(QAction) if action.text() == text).trigger()

    def click_chart(self, chart, x, y):
        self.qtbot.mouseClick(chart.plot.viewport(), Qt.MouseButton.LeftButton, pos=self.chart_point(chart, x, y))

    def chart_point(self, chart, x, y):
        chart.plot.grab()
        return chart.plot.mapFromScene(chart.plot.getViewBox().mapViewToScene(QPointF(x, y)))

    def follow_link(self, pane, text):
        self.wait(lambda: text in pane.text())
        cursor = pane.view.document().find(text)
        cursor.setPosition(cursor.selectionStart() + 2)
        pane.view.setTextCursor(cursor)
        self.qtbot.mouseClick(pane.view.viewport(), Qt.MouseButton.LeftButton, pos=pane.view.cursorRect().center())

    def open(self, page, subject=None, detail=None):
        self.window.go(Destination(page, subject, detail))
        self.wait(lambda: self.window.here == Destination(page, subject, detail))
        return self.page

    def open_dataset(self, dataset_id):
        page = self.open("dataset", dataset_id)
        self.wait(lambda: page.editor.case or not page.dataset.total_cases)
        return page


def shows(analyst, questions):
    """Wait until the open dataset lists questions that begin with these words."""
    analyst.wait(
        lambda: [(text or "").split(" ")[0] for text in analyst.column(analyst.page.table, "Question")] == questions
    )
