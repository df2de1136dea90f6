"""Small tables of figures, which the window and the reports both show."""

from evaldesk.analysis.distributions import MetricSummary
from evaldesk.analysis.statistics import SIGNIFICANCE, range_interval
from evaldesk.domain.i18n import tr
from evaldesk.formats.document import Grid, Text
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.wording import rate_text
from evaldesk.services.results.reports import RunReport, slice_name
from evaldesk.services.results.run_comparison import RunComparison, p_text


def metric_table(report: RunReport) -> Grid:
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
    return Grid(
        headers,
        [
            [
                metric_title(m.name),
                (tr("Only informs"), "muted") if m.informs else f"{m.threshold:g}",
                "–" if m.informs else f"{m.passed:,} / {m.scored:,}",
                *map(_score, (m.mean, m.median)),
                f"{m.unsure:,}",
                f"{m.errors:,}",
                f"{m.not_applicable:,}",
            ]
            for m in report.metrics
        ],
    )


def field_table(summary: MetricSummary, repeats: int) -> Grid:
    """Of a metric that compares JSON: the fields that are wrong most often."""
    outputs = summary.scored * repeats
    rows: list[list[Text]] = [
        [tr("(the whole output)") if field == "$" else field, f"{count:,}", f"{count / max(count, outputs):.1%}"]
        for field, count in summary.overall.get("fields", {}).items()
    ]
    return Grid([tr("Field"), tr("Wrong"), tr("Share of outputs")], rows)


def slice_table(report: RunReport) -> Grid:
    rows: list[list[Text]] = []
    for entry in report.slices:
        lowest, highest = entry.passed / entry.cases, (entry.passed + entry.unsure) / entry.cases
        low, high = range_interval(lowest, highest, entry.cases)
        rate = rate_text(lowest, highest)
        rows.append(
            [
                slice_name(entry.key, entry.value),
                f"{entry.cases:,}",
                (f"▼ {rate}", "bad") if entry in report.weak_slices else rate,
                (f"{low:.0%} – {high:.0%}", "muted"),
            ]
        )
    return Grid([tr("Slice"), tr("Cases"), tr("Pass rate"), tr("95% interval")], rows)


def gap_table(comparison: RunComparison) -> Grid:
    rows: list[list[Text]] = []
    for metric, gap in zip(comparison.metrics, comparison.result.score_gaps, strict=True):
        if gap:
            interval = "{:+.3f} … {:+.3f}".format(*gap.interval) if gap.interval else tr("the same in every case")
            shift = _signed(f"{gap.gap:+.3f}", gap.gap if gap.is_real else 0)
            rows.append(
                [
                    metric_title(metric.name),
                    f"{gap.pairs:,}",
                    _score(gap.mean_a),
                    _score(gap.mean_b),
                    shift,
                    interval,
                    p_text(gap.p_value),
                ]
            )
    return Grid([tr("Metric"), tr("Cases"), "A", "B", tr("Gap"), tr("Interval"), tr("Holm-corrected")], rows)


def slice_shift_table(comparison: RunComparison) -> Grid:
    rows: list[list[Text]] = [
        [
            slice_name(entry.key, entry.value),
            f"{entry.cases:,}",
            *(f"{passed / entry.cases:.1%}" for passed in (entry.passed_in_a, entry.passed_in_b)),
            _signed(f"{entry.gap * 100:+.1f}", entry.gap),
            tr("More than chance")
            if entry.p_value < SIGNIFICANCE
            else (tr("May be chance") if entry.gap else "", "muted"),
        ]
        for entry in comparison.slices
    ]
    return Grid([tr("Slice"), tr("Cases"), "A", "B", tr("Points"), tr("Exploratory")], rows)


def _score(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _signed(text: str, direction: float) -> Text:
    return (f"▲ {text}", "good") if direction > 0 else (f"▼ {text}", "bad") if direction < 0 else (text, "muted")
