"""A run's dashboard. Every count leads to its cases."""

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget

from evaldesk.analysis.statistics import range_interval
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter, Run
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.grade_wording import unapplied_text
from evaldesk.presentation.review_wording import disagreement_text
from evaldesk.presentation.run_wording import headline_text, interval_text, outdated_text, slice_name
from evaldesk.presentation.tones import Tone
from evaldesk.presentation.wording import (
    cost_text,
    facts_text,
    latency_text,
    pass_rate_text,
    rate_text,
    tokens_text,
    verdict_text,
)
from evaldesk.services.results.figure_tables import slice_table
from evaldesk.services.results.reports import RunReport
from evaldesk.ui.backend import Backend
from evaldesk.ui.charts.histogram import Histogram
from evaldesk.ui.commands import Commands
from evaldesk.ui.run.confusion_card import ConfusionCard
from evaldesk.ui.run.failures_card import FailuresCard
from evaldesk.ui.run.fields_card import FieldsCard
from evaldesk.ui.run.insights_card import InsightsCard
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.layouts import STRETCH, below_tabs, clear, column, grid, panel, scrolling, shared_row
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.tile import Tile

_CHARTS_PER_ROW = 2
# By kind, the metrics that have a card of their own.
_BREAKDOWNS: dict[str, type[ConfusionCard | FieldsCard]] = {"label_match": ConfusionCard, "json_match": FieldsCard}


class OverviewTab(QWidget):
    """Shows a run's headline, counts, observations, histograms and slices."""

    cases_wanted = Signal(object, str)
    """A filter, and its name for the user."""
    labels_wanted = Signal()
    """To make grades of the labels from an earlier version."""
    update_wanted = Signal()
    """To re-score the run with today's version of its metrics."""

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__()
        self._backend = backend
        self._report: RunReport | None = None
        self.headline = label(kind="heading", wrap=True)
        self.usage = label(kind="muted", wrap=True)
        self.disagreement = Notice()
        self.outdated = Notice()
        self.earlier_labels = Notice()
        self.failures = FailuresCard()
        self.failures.cases_wanted.connect(self.cases_wanted)
        self.pass_rate = Tile(tr("Pass rate"), ResultFilter())
        self.tiles: dict[Verdict, Tile] = {}
        for verdict in Verdict:
            caption, tone = verdict_text(verdict)
            self.tiles[verdict] = Tile(caption, ResultFilter(verdict=verdict), tone)
        for tile in (self.pass_rate, *self.tiles.values()):
            tile.chosen.connect(self._show_cases)
        self.insights = InsightsCard(commands)
        self.insights.cases_wanted.connect(self.cases_wanted)
        self.histograms: list[Histogram] = []
        self.breakdowns: dict[int, ConfusionCard | FieldsCard] = {}
        self._kinds: list[str] = []
        """The kinds of the metrics that the charts were laid out for."""
        self._charts = grid()
        self._breakdown_cards = column(spacing=12)
        self.slices = Table(tr("Slices"))
        self.slices.clicked.connect(self._show_slice)
        self.slices.activated.connect(self._show_slice)
        self._slice_part = panel(column(label(tr("Slices, worst first"), "heading"), self.slices, spacing=6))
        tiles = shared_row(self.pass_rate, *self.tiles.values(), shares=(4, 2, 2, 2, 2, 2))
        content = below_tabs(
            column(self.headline, self.usage, spacing=2),
            self.outdated,
            self.earlier_labels,
            self.disagreement,
            tiles,
            self.failures,
            self.insights,
            self._charts,
            self._breakdown_cards,
            self._slice_part,
            STRETCH,
        )
        self.scroll_area = scrolling(content)
        self.setLayout(column(self.scroll_area))

    def present(self, report: RunReport) -> None:
        self._report = report
        run = report.run
        self.headline.setText(headline_text(report.headline))
        self.usage.setText(facts_text(_usage_facts(report)))
        self.usage.setVisible(bool(self.usage.text()))
        self.disagreement.say(disagreement_text(report.disagreement), Tone.BAD)
        can_rescore = run.done > 0 and not run.is_active
        outdated = outdated_text(report.outdated_metrics) if can_rescore else ""
        self.outdated.say(outdated, Tone.WARNING, (tr("Re-score"), self.update_wanted.emit))
        offer = unapplied_text(report.unapplied_labels)
        self.earlier_labels.say(offer, Tone.ACCENT, (tr("Apply"), self.labels_wanted.emit))
        self.failures.present(report)
        self._present_pass_rate(run)
        for verdict, count in report.verdict_counts.items():
            self.tiles[verdict].present(f"{count:,}", trn("of {n} case", "of {n} cases", run.total))
        self.insights.present(report)
        self._present_metrics(report)
        self.slices.show_grid(slice_table(report), (20, 9, 10, 14))
        self.slices.fit_height(10)
        self._slice_part.setVisible(bool(report.slices))

    def _present_pass_rate(self, run: Run) -> None:
        if not run.decided and not run.unsure:
            self.pass_rate.present("–", tr("Nothing scored"))
        elif run.has_pass_rate:
            interval = range_interval(run.pass_rate, run.highest_pass_rate, run.total)
            self.pass_rate.present(pass_rate_text(run), interval_text(interval))
        else:
            # The run's rates are of all its cases, and this one is of those that are done.
            scale = run.total / run.done
            rate_so_far = rate_text(run.pass_rate * scale, run.highest_pass_rate * scale)
            self.pass_rate.present(rate_so_far, tr("of the {done:,} evaluated so far", done=run.done))

    def _present_metrics(self, report: RunReport) -> None:
        kinds = [metric.kind for metric in report.metrics]
        if kinds != self._kinds:
            self._lay_out_charts(kinds)
        for histogram, summary in zip(self.histograms, report.metrics, strict=True):
            histogram.present(summary)
        for position, card in self.breakdowns.items():
            card.present(report.run, report.metrics[position])

    def _lay_out_charts(self, kinds: list[str]) -> None:
        self._kinds = kinds
        clear(self._charts)
        clear(self._breakdown_cards)
        self.histograms = [Histogram(position) for position in range(len(kinds))]
        for position, histogram in enumerate(self.histograms):
            histogram.clicked.connect(self._show_cases)
            self._charts.addWidget(histogram, *divmod(position, _CHARTS_PER_ROW))
        for position in range(_CHARTS_PER_ROW):
            self._charts.setColumnStretch(position, 1 if position < len(kinds) else 0)
        self.breakdowns = {
            position: _BREAKDOWNS[kind](self._backend, position)
            for position, kind in enumerate(kinds)
            if kind in _BREAKDOWNS
        }
        for card in self.breakdowns.values():
            card.cases_wanted.connect(self.cases_wanted)
            self._breakdown_cards.addWidget(card)

    def _show_cases(self, wanted: ResultFilter) -> None:
        title = ""
        if wanted.score_range and self._report:
            metric, low, high = wanted.score_range
            title = f"{metric_title(self._report.metrics[metric].name)} {low:g}–{min(high, 1):g}"
        if wanted.unsure_metric is not None and self._report:
            title = f"{metric_title(self._report.metrics[wanted.unsure_metric].name)}: " + tr("Unsure")
        self.cases_wanted.emit(wanted, title)

    def _show_slice(self, index: QModelIndex) -> None:
        assert self._report
        chosen = self._report.slices[index.row()]
        self.cases_wanted.emit(ResultFilter(group=(chosen.key, chosen.value)), slice_name(chosen.key, chosen.value))


def _usage_facts(report: RunReport) -> list[str]:
    """What the run took in time, tokens, calls and money."""
    run = report.run
    facts = []
    if latency := report.latency_ms:
        facts.append(
            tr(
                "Latency: median {median}, 95th percentile {slow}",
                median=latency_text(latency["median"]),
                slow=latency_text(latency["p95"]),
            )
        )
    if report.input_tokens is not None:
        facts.append(tokens_text(report.input_tokens, report.output_tokens))
    if run.cost or (run.unpriced_outputs and report.input_tokens):
        facts.append(tr("cost {cost}", cost=cost_text(run.whole_cost)))
    if run.scoring_calls:
        facts.append(trn("{n} scoring call", "{n} scoring calls", run.scoring_calls))
    if run.scoring_cost or run.unpriced_scoring_calls:
        facts.append(tr("scoring cost {cost}", cost=cost_text(run.whole_scoring_cost)))
    return facts
