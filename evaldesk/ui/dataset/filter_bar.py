"""Search, and the filters by tag and problem."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evaldesk.domain.datasets import ANY_PROBLEM, CaseFilter
from evaldesk.domain.findings import FindingKind
from evaldesk.domain.i18n import tr
from evaldesk.ui.widgets.basics import SearchBox, combo, set_choices
from evaldesk.ui.widgets.layouts import filled_row


class FilterBar(QWidget):
    """The controls above the table of cases, which make up a `CaseFilter`."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.search = SearchBox(tr("Search cases"))
        self.tag = combo(tr("Tag"))
        self.problem = combo(tr("Problem"))
        self.search.settled.connect(self.changed)
        for box in (self.tag, self.problem):
            box.activated.connect(self.changed)
        layout = filled_row(self.search, self.tag, self.problem)
        self.setLayout(layout)
        self.offer({}, {})

    def offer(self, tags: Mapping[str, int], problems: Mapping[FindingKind, int]) -> None:
        """List the tags and problems with their counts. A filter with nothing to choose is hidden."""
        tag_choices = [(f"{tag}  {count:,}", tag) for tag, count in tags.items()]
        set_choices(self.tag, [(tr("All tags"), None), *tag_choices])
        problem_choices: list[tuple[str, str | None]] = [(tr("All cases"), None)]
        if problems:
            problem_choices.append((tr("Any problem"), ANY_PROBLEM))
            problem_choices += [(f"{kind.label}  {count:,}", kind.value) for kind, count in problems.items()]
        set_choices(self.problem, problem_choices)
        self.tag.setVisible(bool(tags))
        self.problem.setVisible(bool(problems))

    def wanted(self) -> CaseFilter:
        return CaseFilter(self.search.query(), self.tag.currentData(), self.problem.currentData())

    def reset(self) -> None:
        self.search.clear()
        self.tag.setCurrentIndex(0)
        self.problem.setCurrentIndex(0)
