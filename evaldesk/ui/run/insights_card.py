"""Patterns and problems: those that code finds, and the themes that the judge wrote."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import ResultFilter
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.observation_wording import observation_text
from evaldesk.presentation.run_wording import themes_credit_text
from evaldesk.presentation.tones import Tone
from evaldesk.services.results.observations import observations
from evaldesk.services.results.reports import RunReport
from evaldesk.ui.commands import Commands
from evaldesk.ui.widgets.basics import button, label, set_tone
from evaldesk.ui.widgets.layouts import STRETCH, clear, column, filled_row, row

_LONGEST_LINE = 400
_LONGEST_FILTER_TITLE = 40


class InsightsCard(QFrame):
    """Lists a run's observations and themes, each with a link to its cases."""

    cases_wanted = Signal(object, str)
    """A filter, and its name for the user."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._shown: object = None
        """What the lines say, so that a live run does not rebuild them for nothing."""
        self._targets: list[tuple[ResultFilter, str]] = []
        """What each link asks for. A link's object name is its index here."""
        self._lines = column(spacing=4)
        self.summarize = commands.button("summarize", tr("Sum Up with AI…"), "sparkle", "quiet")
        layout = column(
            row(label(tr("Patterns and problems"), "heading"), STRETCH, self.summarize), self._lines, spacing=4
        )
        layout.setContentsMargins(16, 10, 12, 12)
        self.setLayout(layout)

    def present(self, report: RunReport) -> None:
        found = observations(report)
        themes = report.themes
        self.setVisible(bool(found or report.run.failed))
        self.summarize.setVisible(bool(report.run.failed))
        lines = [(observation_text(observation), observation.cases) for observation in found]
        if self._shown == (lines, themes):
            return
        self._shown = lines, themes
        self._targets = []
        clear(self._lines)
        for (text, tone), cases in lines:
            link = self._link(tr("Show Cases"), cases, one_line(text, _LONGEST_FILTER_TITLE))
            self._add_line(tone, one_line(text, _LONGEST_LINE), link)
        if themes:
            self._add_themes(themes)
        elif not found:
            self._lines.addWidget(label(tr("No metric or slice stands out."), "muted"))

    def _add_themes(self, themes: Mapping[str, Any]) -> None:
        if not themes["themes"]:
            problem = tr("The AI summary could not be written. {reason}", reason=themes["problem"])
            self._lines.addWidget(label(problem, "muted", wrap=True))
            return
        self._lines.addSpacing(6)
        self._lines.addWidget(label(themes_credit_text(themes), "muted", wrap=True))
        for theme in themes["themes"]:
            count = tr("{count} of {sampled} sampled", count=len(theme["case_ids"]), sampled=themes["sampled"])
            link = self._link(count, ResultFilter(case_ids=theme["case_ids"]), theme["title"])
            self._add_line(Tone.ACCENT, theme["title"], link, detail=theme["description"])

    def _link(self, text: str, cases: ResultFilter, filter_title: str) -> QWidget:
        link = button(text, self._show_cases, kind="link")
        link.setObjectName(str(len(self._targets)))
        self._targets.append((cases, filter_title))
        return link

    def _add_line(self, tone: Tone, text: str, link: QWidget, detail: str = "") -> None:
        dot = label("●")
        set_tone(dot, tone)
        if detail:
            words = column(label(text, "strong", wrap=True), label(detail, wrap=True), spacing=0)
        else:
            words = column(label(text, wrap=True), spacing=0)
        line = filled_row(dot, words, link, fill=1)
        for part in (dot, link):
            line.setAlignment(part, Qt.AlignmentFlag.AlignTop)
        self._lines.addLayout(line)

    def _show_cases(self) -> None:
        cases, filter_title = self._targets[int(self.sender().objectName())]
        self.cases_wanted.emit(cases, filter_title)
