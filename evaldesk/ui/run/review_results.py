"""What the labels so far say about the judge."""

from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from evaldesk.analysis.calibration import FEWEST_LABELS, FEWEST_OF_A_CLASS, Agreement
from evaldesk.analysis.statistics import wilson_interval
from evaldesk.domain.grades import Label
from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.intervals import Estimate
from evaldesk.domain.runs import ResultFilter
from evaldesk.presentation.review_wording import trust_text
from evaldesk.presentation.tones import Tone
from evaldesk.presentation.wording import pass_rate_text
from evaldesk.services.results.reviews import Review
from evaldesk.ui.widgets.basics import label, set_tone
from evaldesk.ui.widgets.layouts import STRETCH, column, grid, shared_row
from evaldesk.ui.widgets.tile import Tile


class _Cell(NamedTuple):
    """A cell of the confusion matrix."""

    label: Label
    judge_passed: bool


class ReviewResults(QWidget):
    """Shows a review's corrected pass rate and confusion matrix. A click on a cell asks for its cases."""

    cases_wanted = Signal(object, str)
    """A filter, and its name for the user."""

    def __init__(self) -> None:
        super().__init__()
        self._review: Review | None = None
        self.headline = label(kind="heading", wrap=True)
        self.advice = label(kind="muted", wrap=True)
        self.agreement = label(wrap=True)
        self.raw = Tile(tr("Pass rate"), None)
        self.corrected = Tile(tr("Corrected pass rate"), None, Tone.ACCENT)
        captions = {
            _Cell(Label.PASS, judge_passed=True): (tr("Both pass"), Tone.GOOD),
            _Cell(Label.PASS, judge_passed=False): (tr("Good, but rejected"), Tone.WARNING),
            _Cell(Label.FAIL, judge_passed=True): (tr("Bad, but let through"), Tone.BAD),
            _Cell(Label.FAIL, judge_passed=False): (tr("Both fail"), Tone.GOOD),
        }
        self.cells = {cell: Tile(caption, cell, tone, "heading") for cell, (caption, tone) in captions.items()}
        for tile in self.cells.values():
            tile.chosen.connect(self._show_cases)
        self.setLayout(
            column(
                column(self.headline, self.advice, spacing=2),
                shared_row(self.raw, self.corrected, spacing=6),
                self._matrix(),
                self.agreement,
                STRETCH,
                spacing=12,
            )
        )

    def _matrix(self) -> QLayout:
        """Lays the cells out, with a row for each label and a column for each verdict."""
        matrix = grid(spacing=6)
        for position, heading in enumerate((tr("Scored: pass"), tr("Scored: fail")), start=1):
            matrix.addWidget(label(heading, "muted"), 0, position)
            matrix.setColumnStretch(position, 1)
        for position, heading in enumerate((tr("You: pass"), tr("You: fail")), start=1):
            matrix.addWidget(label(heading, "muted"), position, 0)
        for cell, tile in self.cells.items():
            matrix.addWidget(tile, 1 if cell.label is Label.PASS else 2, 1 if cell.judge_passed else 2)
        return matrix

    def present(self, review: Review) -> None:
        self._review = review
        self.raw.present(pass_rate_text(review.run), tr("as scored"))
        set_tone(self.headline, trust_text(review.trust).tone)
        if corrected := review.corrected:
            self._present_corrected(review, corrected)
        else:
            self._ask_for_more_labels(review.agreement)
        for cell, tile in self.cells.items():
            tile.present(f"{len(review.cases_with(cell.label, cell.judge_passed)):,}")
        self.agreement.setText("\n".join(_agreement_lines(review)))

    def _present_corrected(self, review: Review, corrected: Estimate) -> None:
        rate = tr("By your standard, about {rate:.0%} of the cases pass.", rate=corrected.value)
        self.headline.setText(f"{trust_text(review.trust).text} {rate}".strip())
        low, high = corrected.interval
        self.corrected.present(f"{corrected.value:.1%}", f"{low:.1%} – {high:.1%}")
        self.advice.setText(
            trn(
                "From {n} label, with a 95% interval. More labels narrow it.",
                "From {n} labels, with a 95% interval. More labels narrow it.",
                review.agreement.labels,
            )
        )

    def _ask_for_more_labels(self, agreement: Agreement) -> None:
        self.headline.setText(tr("Can these verdicts be trusted?"))
        self.corrected.present("–", tr("needs more labels"))
        self.advice.setText(
            tr(
                "Label more: at least {needed}, with {each} passes and {each} fails. So far: pass {good}, fail {bad}.",
                needed=FEWEST_LABELS,
                each=FEWEST_OF_A_CLASS,
                good=agreement.good,
                bad=agreement.bad,
            )
        )

    def _show_cases(self, cell: _Cell) -> None:
        if self._review and (case_ids := self._review.cases_with(cell.label, cell.judge_passed)):
            self.cases_wanted.emit(ResultFilter(case_ids=case_ids), self.cells[cell].caption.text())


def _agreement_lines(review: Review) -> list[str]:
    agreement = review.agreement
    lines = []
    if agreement.bad:
        message = later("It let through {count} of {total} bad answers: {share:.0%} ({low:.0%} to {high:.0%}).")
        lines.append(_error_rate_text(message, agreement.let_through, agreement.bad))
    if agreement.good:
        message = later("It rejected {count} of {total} good answers: {share:.0%} ({low:.0%} to {high:.0%}).")
        lines.append(_error_rate_text(message, agreement.rejected_good, agreement.good))
    if agreement.labels:
        lines.append(
            tr(
                "It agrees with you on {share:.0%}; always giving your commoner label would agree on {base:.0%}.",
                share=agreement.accuracy,
                base=max(agreement.good, agreement.bad) / agreement.labels,
            )
        )
        lines.append(_kappa_text(agreement.kappa))
    if unsure := len(review.labelled) - agreement.labels:
        lines.append(trn("{n} unsure label is left out.", "{n} unsure labels are left out.", unsure))
    return lines


def _error_rate_text(message: str, count: int, total: int) -> str:
    low, high = wilson_interval(count, total)
    return tr(message, count=count, total=total, share=count / total, low=low, high=high)


def _kappa_text(kappa: Estimate | None) -> str:
    if not kappa:
        return tr("Kappa is undefined so far.")
    low, high = kappa.interval
    return tr("Kappa is {value:.2f} ({low:.2f} to {high:.2f}).", value=kappa.value, low=low, high=high)
