"""Every command, declared once. Menus, shortcuts and buttons all come from here."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QPushButton

from evaldesk.domain.i18n import later, tr
from evaldesk.ui.widgets.basics import button, tooltip

SEPARATOR = "-"
_Key = QKeySequence.StandardKey
# Command+H hides a Mac app.
_REPLACE_KEY = "Ctrl+Alt+F" if sys.platform == "darwin" else "Ctrl+H"


class _Command(NamedTuple):
    title: str
    keys: tuple[str | QKeySequence.StandardKey, ...] = ()


_COMMANDS = {
    "new_dataset": _Command(later("New Dataset…"), ("Ctrl+Shift+N",)),
    "new_prompt": _Command(later("New Prompt")),
    "new_collection": _Command(later("New Collection")),
    "new_model": _Command(later("New Model")),
    "new_connection": _Command(later("New AI Connection")),
    "import": _Command(later("Import as New Dataset…"), ("Ctrl+O",)),
    "import_more": _Command(later("Import into This Dataset…"), ("Ctrl+I",)),
    "import_run": _Command(later("Import a DeepEval Run…")),
    "export_table": _Command(later("Export Table…")),
    "export": _Command(later("Export…"), ("Ctrl+Shift+E",)),
    "open_workspace": _Command(later("Open Workspace…"), ("Ctrl+Shift+O",)),
    "back_up": _Command(later("Back Up the Workspace…")),
    "restore_backup": _Command(later("Restore a Backup…")),
    "copy_dataset": _Command(later("Copy to Another Workspace…")),
    "language_system": _Command(later("System Language")),
    "language_en": _Command("English"),
    "language_ko": _Command("한국어"),
    "quit": _Command(later("Quit"), ("Ctrl+Q",)),
    "undo": _Command(later("Undo"), (_Key.Undo,)),
    "redo": _Command(later("Redo"), ("Ctrl+Shift+Z", "Ctrl+Y")),
    "copy": _Command(later("Copy"), (_Key.Copy,)),
    "paste": _Command(later("Paste"), (_Key.Paste,)),
    "paste_as_new": _Command(later("Paste as New Cases"), ("Ctrl+Shift+V",)),
    "clear": _Command(later("Clear Cells")),
    "find": _Command(later("Find"), (_Key.Find,)),
    "replace": _Command(later("Find and Replace…"), (_REPLACE_KEY,)),
    "add_case": _Command(later("Add Case"), (_Key.New,)),
    "save": _Command(later("Save"), (_Key.Save,)),
    "tag": _Command(later("Tag Cases…"), ("Ctrl+T",)),
    "delete_cases": _Command(later("Delete Cases…"), ("Ctrl+-",)),
    "check": _Command(later("Check Dataset"), ("F7",)),
    "purge": _Command(later("Purge Masked Text…")),
    "edit_dataset": _Command(later("Dataset Details…")),
    "duplicate": _Command(later("Duplicate Dataset")),
    "take_ownership": _Command(later("Take Ownership")),
    "trash": _Command(later("Move Dataset to Trash")),
    "restore": _Command(later("Restore Dataset")),
    "evaluate": _Command(later("Evaluate…"), ("Ctrl+E",)),
    "pause": _Command(later("Pause")),
    "stop": _Command(later("Stop"), ("Ctrl+.",)),
    "resume": _Command(later("Resume")),
    "retry_errors": _Command(later("Retry Errors")),
    "stop_waiting": _Command(later("Stop Waiting…")),
    "rescore": _Command(later("Re-score with Other Metrics…")),
    "summarize": _Command(later("Sum Up with AI…")),
    "new_regression_test": _Command(later("New Regression Test…")),
    "copy_cases": _Command(later("Copy Cases to a Dataset…")),
    "erase_dataset": _Command(later("Delete Dataset for Good…")),
    "palette": _Command(later("Go to Anything…"), ("Ctrl+K",)),
    "compare": _Command(later("Compare"), ("Ctrl+D",)),
    "open_experiment": _Command(later("Open the Leaderboard")),
    "add_variant": _Command(later("Add a Variant…")),
    "finish_variant": _Command(later("Finish the Dropped Variant")),
    "judge_pairs": _Command(later("Judge in Pairs…")),
    "settle": _Command(later("Settle This…")),
    "blind_review": _Command(later("Blind A/B…")),
    "export_sheet": _Command(later("Export a Sheet to Grade…")),
    "import_sheet": _Command(later("Import Grades…")),
    "improve_judge": _Command(later("Improve the Judge…")),
    "go_back": _Command(later("Back"), ("Alt+Left",)),
    "next_regression": _Command(later("Next Regression"), ("F8",)),
    "previous_regression": _Command(later("Previous Regression"), ("Shift+F8",)),
    "open_case": _Command(later("Open Case in Dataset")),
    "rename_run": _Command(later("Rename Run…"), ("F2",)),
    "delete_run": _Command(later("Delete Run…")),
    "rename_experiment": _Command(later("Rename Experiment…")),
    "delete_experiment": _Command(later("Delete Experiment…")),
    "go_datasets": _Command(later("Datasets"), ("Ctrl+1",)),
    "go_prompts": _Command(later("Prompts"), ("Ctrl+2",)),
    "go_metrics": _Command(later("Metrics"), ("Ctrl+3",)),
    "go_runs": _Command(later("Runs"), ("Ctrl+4",)),
    "go_settings": _Command(later("Settings"), ("Ctrl+5", "Ctrl+,")),
    "go_trash": _Command(later("Trash"), ("Ctrl+6",)),
    "go_experiments": _Command(later("Experiments"), ("Ctrl+7",)),
    "go_jobs": _Command(later("Jobs"), ("Ctrl+J",)),
    "go_models": _Command(later("Models")),
    "go_connections": _Command(later("AI Connections")),
    "go_receiver": _Command(later("Result Receiver")),
    "theme_system": _Command(later("System Theme")),
    "theme_light": _Command(later("Light Theme")),
    "theme_dark": _Command(later("Dark Theme")),
    "demo": _Command(later("Open the Demo")),
    "about": _Command(later("About Evaldesk")),
}

_MENUS = {
    later("&File"): "new_dataset new_prompt new_collection new_model new_connection - "
    "import import_more import_run - save export export_table - open_workspace back_up restore_backup - quit",
    later("&Edit"): "undo redo - copy paste paste_as_new clear - find replace",
    later("&Dataset"): "add_case tag copy_cases delete_cases - check purge - "
    "edit_dataset duplicate copy_dataset take_ownership - trash restore erase_dataset",
    later("&Run"): "evaluate - pause stop resume stop_waiting retry_errors rescore summarize - "
    "compare new_regression_test next_regression previous_regression - "
    "open_experiment add_variant finish_variant judge_pairs - "
    "settle blind_review export_sheet import_sheet improve_judge - open_case - "
    "rename_run delete_run rename_experiment delete_experiment",
    later("&View"): "palette go_back - "
    "go_datasets go_prompts go_metrics go_runs go_experiments go_settings go_trash - "
    "go_jobs go_models go_connections go_receiver - theme_system theme_light theme_dark - language_system language_en "
    "language_ko",
    later("&Help"): "demo about",
}


class Commands(QObject):
    """An action for each command, which menus, buttons and shortcuts share."""

    triggered = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.actions: dict[str, QAction] = {}
        self.obstacles: dict[str, str] = {}
        self._buttons: list[tuple[str, QPushButton]] = []
        for command_id, command in _COMMANDS.items():
            action = self.actions[command_id] = QAction(tr(command.title), self)
            action.setObjectName(command_id)
            action.setShortcuts([QKeySequence(key) for key in command.keys])
            action.triggered.connect(self._relay)

    def build_menus(self, bar: QMenuBar) -> None:
        for title, command_ids in _MENUS.items():
            self.fill(bar.addMenu(tr(title)), command_ids.split())

    def fill(self, menu: QMenu, command_ids: Iterable[str]) -> QMenu:
        menu.setToolTipsVisible(True)
        for command_id in command_ids:
            if command_id == SEPARATOR:
                menu.addSeparator()
            else:
                menu.addAction(self.actions[command_id])
        return menu

    def button(self, command_id: str, text: str, icon: str = "", kind: str = "") -> QPushButton:
        made = button(text, self.actions[command_id].trigger, icon=icon, kind=kind)
        made.setObjectName(command_id)
        self._buttons.append((command_id, made))
        return made

    def set_obstacles(self, obstacles: dict[str, str]) -> None:
        """Enable the commands listed with no obstacle. A disabled one says why in its tooltip."""
        self.obstacles = dict.fromkeys(self.actions, tr("Not available on this page.")) | obstacles
        for command_id, action in self.actions.items():
            action.setEnabled(not self.obstacles[command_id])
            action.setToolTip(tooltip(self.obstacles[command_id]))
        for command_id, made in self._buttons:
            action = self.actions[command_id]
            made.setEnabled(action.isEnabled())
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            made.setToolTip(tooltip(self.obstacles[command_id] or keys))

    def _relay(self) -> None:
        self.triggered.emit(self.sender().objectName())
