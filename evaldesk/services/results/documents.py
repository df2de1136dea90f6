"""What the report on a run, or on a comparison, says."""

from collections.abc import Iterator, Sequence
from operator import add

from evaldesk.analysis.comparison import Change
from evaldesk.analysis.distributions import MetricSummary
from evaldesk.analysis.score_gaps import binned
from evaldesk.analysis.statistics import range_interval
from evaldesk.analysis.text_diff import Segments, text_diff
from evaldesk.domain.cases import field_label
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter, RunCase, RunStatus
from evaldesk.domain.spec.templates import field_text
from evaldesk.domain.text.normalization import one_line
from evaldesk.formats.document import Block, CaseCard, Chart, Charts, Figures, Grid, Heading, Paragraph, Text, Toned
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.wording import (
    case_count,
    cost_text,
    latency_text,
    moment_text,
    score_text,
    shortened,
    source_text,
    standing_text,
    verdict_text,
)
from evaldesk.services.results.comparisons import load_pairs
from evaldesk.services.results.figure_tables import field_table, gap_table, metric_table, slice_shift_table, slice_table
from evaldesk.services.results.observations import observations
from evaldesk.services.results.reports import RunReport
from evaldesk.services.results.reviews import review_of
from evaldesk.services.results.run_comparison import Pair, RunComparison
from evaldesk.services.results.runs import load_results, result_ids
from evaldesk.services.workspace import Workspace

MOST_CASES = 1000
_MOST_SLICES = 30
_LONGEST_TEXT = 4000
_Column = list[tuple[Text, Sequence[Toned]]]


def run_document(workspace: Workspace, report: RunReport) -> Iterator[Block]:
    run = report.run
    yield Paragraph("  ·  ".join([run.dataset_name, case_count(run.total), *_origins(report)]), "muted")
    yield Paragraph(report.headline, is_lead=True)
    if run.has_pass_rate:
        low, high = range_interval(run.pass_rate, run.highest_pass_rate, run.total)
        yield Paragraph(tr("95% interval {low:.1%} to {high:.1%}", low=low, high=high), "muted")
    if run.status is not RunStatus.COMPLETED:
        yield Paragraph(standing_text(run), "warning")
    if report.outdated:
        yield Paragraph(report.outdated, "warning")
    if report.doubt:
        yield Paragraph(report.doubt, "bad")
    if corrected := review_of(workspace, run.id).corrected:
        text = tr(
            "Corrected for the judge's errors: {rate:.1%} (95% interval {low:.1%} to {high:.1%}).",
            rate=corrected.value,
            low=corrected.interval[0],
            high=corrected.interval[1],
        )
        yield Paragraph(text)
    tiles: list[tuple[str, Text]] = [
        (verdict_text(v)[0], (f"{getattr(run, v):,}", verdict_text(v)[1] if getattr(run, v) else "muted"))
        for v in Verdict
    ]
    tiles += [(tr("Median latency"), latency_text(report.latency_ms["median"]))] if report.latency_ms else []
    costs = (tr("Cost of outputs"), run.whole_cost), (tr("Cost of scoring"), run.whole_scoring_cost)
    yield Figures(tiles + [(caption, cost_text(cost)) for caption, cost in costs if cost != 0])
    yield from (Paragraph(observation.text) for observation in observations(report))
    if report.themes and report.themes["themes"]:
        yield Heading(tr("Themes of the failures"))
        yield Paragraph(report.themes_credit, "muted")
        yield Grid(
            [tr("Failure theme"), tr("Cases"), tr("Description")],
            [[t["title"], str(len(t["case_ids"])), t["description"]] for t in report.themes["themes"]],
        )
    yield Heading(tr("Metrics"))
    yield metric_table(report)
    yield Charts([_distribution(metric) for metric in report.metrics if metric.scored])
    for metric in report.metrics:
        if metric.overall.get("fields"):
            yield Heading(f"{metric_title(metric.name)}: " + tr("Fields that fail most"))
            yield _first_rows(field_table(metric, run.repeats))
    if report.slices:
        yield Heading(tr("Slices, worst first"))
        yield _first_rows(slice_table(report))
    order = (Verdict.FAILED, Verdict.UNSURE, Verdict.ERRORED, Verdict.UNSCORED, Verdict.PASSED)
    case_ids = [
        case_id
        for verdict in order
        for case_id in result_ids(workspace, run.id, ResultFilter(verdict=verdict))[:MOST_CASES]
    ]
    yield from _cases_heading(run.done)
    for case in load_results(workspace, run.id, case_ids[:MOST_CASES]):
        yield CaseCard(
            verdict_text(case.verdict),
            _title(case),
            [_question(case), _outcome(tr("Output"), case, report, [(_output(case), "")])],
        )


def comparison_document(
    workspace: Workspace, comparison: RunComparison, reports: Sequence[RunReport]
) -> Iterator[Block]:
    a, b, result = comparison.a, comparison.b, comparison.result
    for letter, report in zip("AB", reports, strict=True):
        facts = [report.run.name, report.run.dataset_name, *_origins(report)]
        yield Paragraph(f"{letter}: " + "  ·  ".join(facts), "muted")
    yield Paragraph(comparison.headline, comparison.headline_tone, is_lead=True)
    yield Paragraph(f"{comparison.flips} {comparison.evidence}")
    yield from (Paragraph(warning, "warning") for warning in comparison.warnings)
    rates: list[tuple[str, Text]] = [
        (f"{letter}: " + tr("Pass rate"), f"{rate:.1%}" if result.decided else "–")
        for letter, rate in zip("AB", result.pass_rates, strict=True)
    ]
    yield Figures(
        rates
        + [(change.toned[0], (f"{count:,}", change.toned[1])) for change in Change if (count := result.count(change))]
    )
    if comparison.metrics:
        yield Heading(tr("Metrics"))
        yield gap_table(comparison)
        yield Charts(
            [
                Chart(metric_title(metric.name), [("A", "muted", binned(in_a)), ("B", "accent", binned(in_b))])
                for metric, (in_a, in_b) in zip(comparison.metrics, result.scores, strict=True)
            ]
        )
    if comparison.slices:
        yield Heading(tr("Slices, worst first"))
        yield _first_rows(slice_shift_table(comparison))
    if comparison.setup:
        yield Heading(tr("What differed in the set-up"))
        yield Grid(
            [tr("Setting"), "A", "B"],
            [[shortened(text, _LONGEST_TEXT) for text in (each.title, each.a, each.b)] for each in comparison.setup],
        )
    changed = len(result.changes) - result.count(Change.UNCHANGED)
    yield from _cases_heading(changed)
    located = [result.pair(row) for row in range(min(changed, MOST_CASES))]
    for (change, _, _), pair in zip(
        located, load_pairs(workspace, a.id, b.id, [(x, y) for _, x, y in located]), strict=True
    ):
        yield _pair_card(comparison, change, pair, reports)


def _distribution(metric: MetricSummary) -> Chart:
    title = metric_title(metric.name)
    if metric.informs:
        return Chart(
            title, [(tr("Cases"), "accent", list(map(add, metric.failing_bins, metric.passing_bins, strict=True)))]
        )
    series = [(tr("Failed"), "bad", metric.failing_bins), (tr("Passed"), "good", metric.passing_bins)]
    return Chart(title, series, metric.threshold)


def _origins(report: RunReport) -> list[str]:
    judge = [f"{tr('Judge model')}: {report.spec.judge.model}"] if report.spec.judge else []
    return [source_text(report.run), *judge, moment_text(report.run.created_at)]


def _first_rows(grid: Grid) -> Grid:
    return Grid(
        grid.headers,
        grid.rows if len(grid.rows) <= _MOST_SLICES else [*grid.rows[:_MOST_SLICES], ["…"] * len(grid.headers)],
    )


def _cases_heading(count: int) -> Iterator[Block]:
    if count:
        yield Heading(tr("Cases"))
    if count > MOST_CASES:
        yield Paragraph(
            tr("The first {shown:,} of {count:,}, worst first. An export has them all.", shown=MOST_CASES, count=count),
            "muted",
        )


def _title(case: RunCase) -> str:
    return f"#{case.case_order}  {one_line(case.content.input, 150)}"


def _output(case: RunCase | None) -> str:
    return shortened((case and case.generation and case.generation.output) or "", _LONGEST_TEXT)


def _question(case: RunCase) -> _Column:
    return [
        (field_label(key), [(shortened(text, _LONGEST_TEXT), "")])
        for key in ("input", "expected_output", "accepted_outputs")
        if (text := field_text(case.as_scored, key))
    ]


def _outcome(caption: Text, case: RunCase, report: RunReport, output: Sequence[Toned]) -> _Column:
    if case.generation and case.generation.error:
        return [(caption, output), ((tr("Error"), "warning"), [(case.generation.error, "")])]
    scores = [
        (metric, score, score_text(score, metric.deciding_threshold))
        for n, metric in enumerate(report.metrics)
        if (score := case.scores.get(n))
    ]
    passages = shortened(field_text(case.as_scored, "retrieval_context"), _LONGEST_TEXT)
    return [
        (caption, output),
        *([(field_label("retrieval_context"), [(passages, "")])] if passages else []),
        *(
            ((f"{metric_title(metric.name)}  {text}", tone), [(score.reason, "")])
            for metric, score, (text, tone) in scores
        ),
    ]


def _pair_card(comparison: RunComparison, change: Change, pair: Pair, reports: Sequence[RunReport]) -> CaseCard:
    either = pair[1] or pair[0]
    assert either
    diffs: Sequence[Segments] = (
        text_diff(*map(_output, pair)) if all(pair) else [[(_output(case), False)] for case in pair]
    )
    sides = [
        _outcome(
            f"{letter}: {verdict_text(case.verdict)[0]}",
            case,
            report,
            [(text, "accent" * is_changed) for text, is_changed in diff],
        )
        for letter, case, report, diff in zip("AB", pair, reports, diffs, strict=True)
        if case
    ]
    label, tone = change.toned
    remark = comparison.remark_on(pair)
    return CaseCard((f"{label} · {remark}" if remark else label, tone), _title(either), [_question(either), *sides])
