"""Small tables of figures, which the window and the reports both show."""

from evaldesk.analysis.distributions import MetricSummary
from evaldesk.analysis.score_gaps import ScoreGap
from evaldesk.analysis.slices import Slice, SliceShift
from evaldesk.analysis.statistics import SIGNIFICANCE, range_interval
from evaldesk.domain.i18n import tr
from evaldesk.formats.document import ReportTable, Text
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.comparison_wording import DOWN_SIGN, p_text, signed_text
from evaldesk.presentation.run_wording import slice_name
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import mean_text, rate_text
from evaldesk.services.results.reports import RunReport
from evaldesk.services.results.run_comparison import RunComparison

# The path that a metric which compares JSON reports when the output as a whole is wrong.
_WHOLE_OUTPUT = "$"


def metric_table(report: RunReport) -> ReportTable:
    """A run's figures, with a row for each metric."""
    headers = [
        tr("Metric"),
        tr("Threshold"),
        tr("Passed"),
        tr("Mean"),
        tr("Median"),
        tr("Unsure"),
        tr("Errors"),
        tr("Not applicable"),
    ]
    return ReportTable(headers, [_metric_row(metric) for metric in report.metrics])


def _metric_row(metric: MetricSummary) -> list[Text]:
    return [
        metric_title(metric.name),
        TonedText(tr("Only informs"), Tone.MUTED) if metric.informs else f"{metric.threshold:g}",
        "–" if metric.informs else f"{metric.passed:,} / {metric.scored:,}",
        mean_text(metric.mean),
        mean_text(metric.median),
        f"{metric.unsure:,}",
        f"{metric.errors:,}",
        f"{metric.not_applicable:,}",
    ]


def field_table(summary: MetricSummary, repeats: int) -> ReportTable:
    """The fields that a metric which compares JSON finds wrong most often."""
    outputs = summary.scored * repeats
    rows: list[list[Text]] = []
    for field, count in summary.overall.get("fields", {}).items():
        name = tr("(the whole output)") if field == _WHOLE_OUTPUT else field
        rows.append([name, f"{count:,}", f"{count / max(count, outputs):.1%}"])
    return ReportTable([tr("Field"), tr("Wrong"), tr("Share of outputs")], rows)


def slice_table(report: RunReport) -> ReportTable:
    """A run's pass rate by slice, with the weak slices marked."""
    rows = [_slice_row(entry, is_weak=entry in report.weak_slices) for entry in report.slices]
    return ReportTable([tr("Slice"), tr("Cases"), tr("Pass rate"), tr("95% interval")], rows)


def _slice_row(entry: Slice, *, is_weak: bool) -> list[Text]:
    lowest = entry.passed / entry.cases
    highest = (entry.passed + entry.unsure) / entry.cases
    rate = rate_text(lowest, highest)
    interval = range_interval(lowest, highest, entry.cases)
    return [
        slice_name(entry.key, entry.value),
        f"{entry.cases:,}",
        TonedText(DOWN_SIGN + rate, Tone.BAD) if is_weak else rate,
        TonedText(f"{interval.low:.0%} – {interval.high:.0%}", Tone.MUTED),
    ]


def gap_table(comparison: RunComparison) -> ReportTable:
    """How far each metric moved between two runs."""
    rows = [_gap_row(metric.name, gap) for metric, gap in comparison.metric_gaps if gap]
    return ReportTable([tr("Metric"), tr("Cases"), "A", "B", tr("Gap"), tr("Interval"), tr("Holm-corrected")], rows)


def _gap_row(name: str, gap: ScoreGap) -> list[Text]:
    interval = gap.interval
    return [
        metric_title(name),
        f"{gap.pairs:,}",
        mean_text(gap.mean_a),
        mean_text(gap.mean_b),
        signed_text(f"{gap.gap:+.3f}", gap.gap if gap.is_real else 0),
        f"{interval.low:+.3f} … {interval.high:+.3f}" if interval else tr("the same in every case"),
        p_text(gap.p_value),
    ]


def slice_shift_table(comparison: RunComparison) -> ReportTable:
    """How far each slice's pass rate moved between two runs."""
    rows = [_slice_shift_row(shift) for shift in comparison.slices]
    return ReportTable([tr("Slice"), tr("Cases"), "A", "B", tr("Points"), tr("Exploratory")], rows)


def _slice_shift_row(shift: SliceShift) -> list[Text]:
    significance: Text
    if shift.p_value < SIGNIFICANCE:
        significance = tr("More than chance")
    else:
        significance = TonedText(tr("May be chance") if shift.gap else "", Tone.MUTED)
    return [
        slice_name(shift.key, shift.value),
        f"{shift.cases:,}",
        f"{shift.passed_in_a / shift.cases:.1%}",
        f"{shift.passed_in_b / shift.cases:.1%}",
        signed_text(f"{shift.gap * 100:+.1f}", shift.gap),
        significance,
    ]
