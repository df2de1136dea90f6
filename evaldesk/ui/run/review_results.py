"""What the labels so far say about the judge."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evaldesk.analysis.calibration import FEWEST_LABELS, FEWEST_OF_A_CLASS
from evaldesk.analysis.statistics import wilson_interval
from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.runs import ResultFilter
from evaldesk.presentation.wording import pass_rate_text
from evaldesk.services.results.reviews import Label, Review
from evaldesk.ui.widgets.basics import label, set_tone
from evaldesk.ui.widgets.layouts import STRETCH, column, grid, shared_row
from evaldesk.ui.widgets.tile import Tile


class ReviewResults(QWidget):
    cases_wanted = Signal(object, str)

    def __init__(self) -> None:
        super().__init__()
        self._review: Review | None = None
        self.headline = label(kind="heading", wrap=True)
        self.advice = label(kind="muted", wrap=True)
        self.agreement = label(wrap=True)
        self.raw, self.corrected = Tile(tr("Pass rate"), None), Tile(tr("Corrected pass rate"), None, "accent")
        captions = {
            (Label.PASS, True): (tr("Both pass"), "good"),
            (Label.PASS, False): (tr("Good, but rejected"), "warning"),
            (Label.FAIL, True): (tr("Bad, but let through"), "bad"),
            (Label.FAIL, False): (tr("Both fail"), "good"),
        }
        self.cells = {cell: Tile(caption, cell, tone, "heading") for cell, (caption, tone) in captions.items()}
        matrix = grid(spacing=6)
        for position, (judge, person) in enumerate(
            ((tr("Scored: pass"), tr("You: pass")), (tr("Scored: fail"), tr("You: fail"))), 1
        ):
            matrix.addWidget(label(judge, "muted"), 0, position)
            matrix.addWidget(label(person, "muted"), position, 0)
            matrix.setColumnStretch(position, 1)
        for position, tile in enumerate(self.cells.values()):
            tile.chosen.connect(self._show_cases)
            matrix.addWidget(tile, position // 2 + 1, position % 2 + 1)
        self.setLayout(
            column(
                column(self.headline, self.advice, spacing=2),
                shared_row(self.raw, self.corrected, spacing=6),
                matrix,
                self.agreement,
                STRETCH,
                spacing=12,
            )
        )

    def present(self, review: Review) -> None:
        self._review = review
        agreement, corrected, run = review.agreement, review.corrected, review.run
        self.raw.present(pass_rate_text(run), tr("as scored"))
        set_tone(self.headline, review.trust[1])
        if corrected:
            rate = tr("By your standard, about {rate:.0%} of the cases pass.", rate=corrected.value)
            self.headline.setText(f"{review.trust[0]} {rate}".strip())
            self.corrected.present(
                f"{corrected.value:.1%}", f"{corrected.interval[0]:.1%} – {corrected.interval[1]:.1%}"
            )
            self.advice.setText(
                trn(
                    "From {n} label, with a 95% interval. More labels narrow it.",
                    "From {n} labels, with a 95% interval. More labels narrow it.",
                    agreement.labels,
                )
            )
        else:
            self.headline.setText(tr("Can these verdicts be trusted?"))
            self.corrected.present("–", tr("needs more labels"))
            self.advice.setText(
                tr(
                    "Label more: at least {needed}, with {each} passes and {each} fails. So far: pass {good}, "
                    "fail {bad}.",
                    needed=FEWEST_LABELS,
                    each=FEWEST_OF_A_CLASS,
                    good=agreement.good,
                    bad=agreement.bad,
                )
            )
        for cell, tile in self.cells.items():
            tile.present(f"{len(review.cell(*cell)):,}")
        self.agreement.setText("\n".join(_findings(review)))

    def _show_cases(self, cell: tuple[Label, bool]) -> None:
        if self._review and (case_ids := self._review.cell(*cell)):
            self.cases_wanted.emit(ResultFilter(case_ids=case_ids), self.cells[cell].caption.text())


def _findings(review: Review) -> list[str]:
    agreement, lines = review.agreement, []
    for sentence, count, total in (
        (
            later("It let through {count} of {total} bad answers: {share:.0%} ({low:.0%} to {high:.0%})."),
            agreement.let_through,
            agreement.bad,
        ),
        (
            later("It rejected {count} of {total} good answers: {share:.0%} ({low:.0%} to {high:.0%})."),
            agreement.rejected_good,
            agreement.good,
        ),
    ):
        if total:
            low, high = wilson_interval(count, total)
            lines.append(tr(sentence, count=count, total=total, share=count / total, low=low, high=high))
    if agreement.labels:
        lines.append(
            tr(
                "It agrees with you on {share:.0%}; always giving your commoner label would agree on {base:.0%}.",
                share=agreement.accuracy,
                base=max(agreement.good, agreement.bad) / agreement.labels,
            )
        )
        kappa = agreement.kappa
        lines.append(
            tr(
                "Kappa is {value:.2f} ({low:.2f} to {high:.2f}).",
                value=kappa.value,
                low=kappa.interval[0],
                high=kappa.interval[1],
            )
            if kappa
            else tr("Kappa is undefined so far.")
        )
    if unsure := len(review.labelled) - agreement.labels:
        lines.append(trn("{n} unsure label is left out.", "{n} unsure labels are left out.", unsure))
    return lines
