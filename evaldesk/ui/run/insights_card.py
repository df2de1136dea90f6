"""Patterns and problems: those that code finds, and the themes that the judge wrote."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLayout

from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import ResultFilter
from evaldesk.domain.text.normalization import one_line
from evaldesk.services.results.observations import observations
from evaldesk.services.results.reports import RunReport
from evaldesk.ui.commands import Commands
from evaldesk.ui.widgets.basics import button, label, set_tone
from evaldesk.ui.widgets.layouts import STRETCH, clear, column, filled_row, row


class InsightsCard(QFrame):
    cases_wanted = Signal(object, str)

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._shown: object = None
        self._targets: list[tuple[ResultFilter, str]] = []
        self._lines = column(spacing=4)
        self.summarize = commands.button("summarize", tr("Sum Up with AI…"), "sparkle", "quiet")
        layout = column(
            row(label(tr("Patterns and problems"), "heading"), STRETCH, self.summarize), self._lines, spacing=4
        )
        layout.setContentsMargins(16, 10, 12, 12)
        self.setLayout(layout)

    def present(self, report: RunReport) -> None:
        found, themes = observations(report), report.themes
        self.setVisible(bool(found or report.run.failed))
        self.summarize.setVisible(bool(report.run.failed))
        if self._shown == (shown := (found, themes)):
            return
        self._shown, self._targets = shown, []
        clear(self._lines)
        for text, tone, cases in found:
            self._lines.addLayout(
                self._line(tone, one_line(text, 400), "", tr("Show Cases"), cases, one_line(text, 40))
            )
        if not found and not themes:
            self._lines.addWidget(label(tr("No metric or slice stands out."), "muted"))
        if themes and themes["themes"]:
            self._lines.addSpacing(6)
            self._lines.addWidget(label(report.themes_credit, "muted", wrap=True))
            for theme in themes["themes"]:
                count = tr("{count} of {sampled} sampled", count=len(theme["case_ids"]), sampled=themes["sampled"])
                cases = ResultFilter(case_ids=theme["case_ids"])
                self._lines.addLayout(
                    self._line("accent", theme["title"], theme["description"], count, cases, theme["title"])
                )
        elif themes:
            self._lines.addWidget(
                label(tr("The AI summary could not be written. {reason}", reason=themes["problem"]), "muted", wrap=True)
            )

    def _line(self, tone: str, text: str, detail: str, action: str, cases: ResultFilter, title: str) -> QLayout:
        dot, show = label("●"), button(action, self._show_cases, kind="link")
        set_tone(dot, tone)
        show.setObjectName(str(len(self._targets)))
        self._targets.append((cases, title))
        words = column(
            label(text, "strong" if detail else "", wrap=True),
            *([label(detail, wrap=True)] if detail else []),
            spacing=0,
        )
        line = filled_row(dot, words, show, fill=1)
        for part in (dot, show):
            line.setAlignment(part, Qt.AlignmentFlag.AlignTop)
        return line

    def _show_cases(self) -> None:
        self.cases_wanted.emit(*self._targets[int(self.sender().objectName())])
