"""The report on a run, or on a comparison, as the blocks that become HTML or Markdown."""

from collections.abc import Iterator, Sequence

from evaldesk.analysis.distributions import MetricSummary
from evaldesk.analysis.score_gaps import binned
from evaldesk.analysis.statistics import range_interval
from evaldesk.analysis.text_diff import Segments, text_diff
from evaldesk.domain.cases import field_label
from evaldesk.domain.comparisons import CasePair, Change, ComparisonTotals
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter, RunCase
from evaldesk.domain.spec.templates import field_text
from evaldesk.domain.text.normalization import one_line
from evaldesk.formats.document import (
    Block,
    CaseCard,
    Chart,
    Charts,
    Figures,
    Heading,
    Paragraph,
    ReportTable,
    Text,
)
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.comparison_wording import (
    change_text,
    change_with_cause_text,
    conclusion_text,
    conclusion_tone,
    evidence_text,
    warning_texts,
)
from evaldesk.presentation.grade_wording import case_verdict_text
from evaldesk.presentation.observation_wording import observation_text
from evaldesk.presentation.review_wording import corrected_rate_text, disagreement_text
from evaldesk.presentation.run_wording import (
    failure_title,
    headline_text,
    interval_text,
    outdated_text,
    themes_credit_text,
)
from evaldesk.presentation.setup_wording import difference_text
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import (
    case_count,
    cost_text,
    early_ending_text,
    facts_text,
    latency_text,
    moment_text,
    score_text,
    shortened,
    source_text,
    verdict_text,
)
from evaldesk.services.results.comparisons import load_pairs
from evaldesk.services.results.figure_tables import field_table, gap_table, metric_table, slice_shift_table, slice_table
from evaldesk.services.results.observations import observations
from evaldesk.services.results.reports import RunReport
from evaldesk.services.results.reviews import review_of
from evaldesk.services.results.run_comparison import RunComparison
from evaldesk.services.results.runs import load_results, result_ids
from evaldesk.services.workspace import Workspace

# A report is for reading, so it stops at these limits. An export has everything.
MOST_CASES = 1000
_MOST_TABLE_ROWS = 30
_LONGEST_TEXT = 4000
_LONGEST_TITLE = 150
_WORST_FIRST = (Verdict.FAILED, Verdict.UNSURE, Verdict.ERRORED, Verdict.UNSCORED, Verdict.PASSED)

type _CardColumn = list[tuple[Text, Sequence[TonedText]]]
"""Captions, each with the parts of the text below it."""
type _Tiles = list[tuple[str, Text]]
"""Captions, each with its figure."""


def run_document(workspace: Workspace, report: RunReport) -> Iterator[Block]:
    """The report on one run."""
    yield from _run_opening(workspace, report)
    yield Figures(_run_tiles(report))
    for observation in observations(report):
        yield Paragraph(observation_text(observation).text)
    if report.failures:
        yield Heading(tr("Why cases failed"))
        rows = [[failure_title(group, names_metric=True), f"{group.size:,}"] for group in report.failures]
        yield ReportTable([tr("Cause"), tr("Cases")], rows)
    yield from _themes(report)
    yield from _run_metrics(report)
    if report.slices:
        yield Heading(tr("Slices, worst first"))
        yield _first_rows(slice_table(report))
    yield from _cases_heading(report.run.done)
    for case in _worst_cases(workspace, report.run.id):
        columns = [_question_column(case), _output_column(tr("Output"), case, report, _unmarked(_output(case)))]
        yield CaseCard(verdict_text(case.verdict), _title(case), columns)


def _run_opening(workspace: Workspace, report: RunReport) -> Iterator[Block]:
    run = report.run
    yield Paragraph(facts_text([run.dataset_name, case_count(run.total), *_origins(report)]), Tone.MUTED)
    yield Paragraph(headline_text(report.headline), is_lead=True)
    if run.has_pass_rate:
        yield Paragraph(interval_text(range_interval(run.pass_rate, run.highest_pass_rate, run.total)), Tone.MUTED)
    if run.status is not JobStatus.COMPLETED:
        yield Paragraph(early_ending_text(run), Tone.WARNING)
    if report.outdated_metrics:
        yield Paragraph(outdated_text(report.outdated_metrics), Tone.WARNING)
    if report.disagreement:
        yield Paragraph(disagreement_text(report.disagreement), Tone.BAD)
    if corrected := review_of(workspace, run.id).corrected:
        yield Paragraph(corrected_rate_text(corrected))


def _run_tiles(report: RunReport) -> _Tiles:
    tiles: _Tiles = []
    for verdict, count in report.verdict_counts.items():
        caption, tone = verdict_text(verdict)
        tiles.append((caption, TonedText(f"{count:,}", tone if count else Tone.MUTED)))
    if report.latency_ms:
        tiles.append((tr("Median latency"), latency_text(report.latency_ms["median"])))
    costs = {tr("Cost of outputs"): report.run.whole_cost, tr("Cost of scoring"): report.run.whole_scoring_cost}
    # A cost that is unknown, and so None, gets a tile too.
    tiles += [(caption, cost_text(cost)) for caption, cost in costs.items() if cost != 0]
    return tiles


def _themes(report: RunReport) -> Iterator[Block]:
    if not report.themes or not report.themes["themes"]:
        return
    yield Heading(tr("Themes of the failures"))
    yield Paragraph(themes_credit_text(report.themes), Tone.MUTED)
    rows = [[theme["title"], str(len(theme["case_ids"])), theme["description"]] for theme in report.themes["themes"]]
    yield ReportTable([tr("Failure theme"), tr("Cases"), tr("Description")], rows)


def _run_metrics(report: RunReport) -> Iterator[Block]:
    yield Heading(tr("Metrics"))
    yield metric_table(report)
    yield Charts([_histogram(metric) for metric in report.metrics if metric.scored])
    for metric in report.metrics:
        if metric.overall.get("fields"):
            yield Heading(f"{metric_title(metric.name)}: " + tr("Fields that fail most"))
            yield _first_rows(field_table(metric, report.run.repeats))


def _histogram(metric: MetricSummary) -> Chart:
    title = metric_title(metric.name)
    if metric.informs:
        totals = [failing + passing for failing, passing in zip(metric.failing_bins, metric.passing_bins, strict=True)]
        return Chart(title, [(tr("Cases"), Tone.ACCENT, totals)])
    series = [(tr("Failed"), Tone.BAD, metric.failing_bins), (tr("Passed"), Tone.GOOD, metric.passing_bins)]
    return Chart(title, series, metric.threshold)


def _worst_cases(workspace: Workspace, run_id: int) -> list[RunCase]:
    case_ids: list[int] = []
    for verdict in _WORST_FIRST:
        case_ids += result_ids(workspace, run_id, ResultFilter(verdict=verdict))[:MOST_CASES]
    return load_results(workspace, run_id, case_ids[:MOST_CASES])


def comparison_document(
    workspace: Workspace, comparison: RunComparison, reports: Sequence[RunReport]
) -> Iterator[Block]:
    """The report on a comparison. `reports` are those of run A and run B."""
    result = comparison.result
    for letter, report in zip("AB", reports, strict=True):
        facts = facts_text([report.run.name, report.run.dataset_name, *_origins(report)])
        yield Paragraph(f"{letter}: {facts}", Tone.MUTED)
    yield Paragraph(conclusion_text(comparison), conclusion_tone(comparison), is_lead=True)
    yield Paragraph(evidence_text(result))
    for warning in warning_texts(comparison):
        yield Paragraph(warning, Tone.WARNING)
    yield Figures(_comparison_tiles(result))
    yield from _compared_metrics(comparison)
    if comparison.slices:
        yield Heading(tr("Slices, worst first"))
        yield _first_rows(slice_shift_table(comparison))
    if comparison.setup:
        yield Heading(tr("What differed in the set-up"))
        rows = [[shortened(text, _LONGEST_TEXT) for text in difference_text(each)] for each in comparison.setup]
        yield ReportTable([tr("Setting"), "A", "B"], rows)
    # The unchanged pairs are the last rows.
    changed = result.row_count - result.count(Change.UNCHANGED)
    yield from _cases_heading(changed)
    for pair in load_pairs(workspace, comparison, range(min(changed, MOST_CASES))):
        yield _pair_card(comparison, pair, reports)


def _comparison_tiles(result: ComparisonTotals) -> _Tiles:
    tiles: _Tiles = []
    for letter, rate in (("A", result.pass_rate_a), ("B", result.pass_rate_b)):
        tiles.append((f"{letter}: " + tr("Pass rate"), f"{rate:.1%}" if result.decided else "–"))
    for change in Change:
        if count := result.count(change):
            caption, tone = change_text(change)
            tiles.append((caption, TonedText(f"{count:,}", tone)))
    return tiles


def _compared_metrics(comparison: RunComparison) -> Iterator[Block]:
    if not comparison.metrics:
        return
    yield Heading(tr("Metrics"))
    yield gap_table(comparison)
    charts = []
    for metric, scores in zip(comparison.metrics, comparison.result.scores, strict=True):
        series = [("A", Tone.MUTED, binned(scores.a)), ("B", Tone.ACCENT, binned(scores.b))]
        charts.append(Chart(metric_title(metric.name), series))
    yield Charts(charts)


def _pair_card(comparison: RunComparison, pair: CasePair, reports: Sequence[RunReport]) -> CaseCard:
    either = pair.either
    assert either
    columns = [_question_column(either)]
    if pair.a and pair.b:
        outputs = [_with_changes_marked(side) for side in text_diff(_output(pair.a), _output(pair.b))]
    else:
        outputs = [_unmarked(_output(case)) for case in pair.sides]
    for letter, case, report, output in zip("AB", pair.sides, reports, outputs, strict=True):
        if case:
            columns.append(_output_column(f"{letter}: {verdict_text(case.verdict).text}", case, report, output))
    return CaseCard(change_with_cause_text(pair.change, comparison.flip_cause(pair)), _title(either), columns)


def _origins(report: RunReport) -> list[str]:
    """Where a run's outputs came from, which judge scored them, and when."""
    facts = [source_text(report.run)]
    if report.spec.judge:
        facts.append(f"{tr('Judge model')}: {report.spec.judge.model}")
    facts.append(moment_text(report.run.created_at))
    return facts


def _first_rows(grid: ReportTable) -> ReportTable:
    if len(grid.rows) <= _MOST_TABLE_ROWS:
        return grid
    ellipses = ["…"] * len(grid.headers)
    return ReportTable(grid.headers, [*grid.rows[:_MOST_TABLE_ROWS], ellipses])


def _cases_heading(count: int) -> Iterator[Block]:
    if count:
        yield Heading(tr("Cases"))
    if count > MOST_CASES:
        text = tr(
            "The first {shown:,} of {count:,}, worst first. An export has them all.", shown=MOST_CASES, count=count
        )
        yield Paragraph(text, Tone.MUTED)


def _title(case: RunCase) -> str:
    return f"#{case.case_order}  {one_line(case.content.input, _LONGEST_TITLE)}"


def _output(case: RunCase | None) -> str:
    if not case or not case.generation:
        return ""
    return shortened(case.generation.output or "", _LONGEST_TEXT)


def _unmarked(text: str) -> list[TonedText]:
    return [TonedText(text, Tone.PLAIN)]


def _with_changes_marked(segments: Segments) -> list[TonedText]:
    return [TonedText(text, Tone.ACCENT if is_changed else Tone.PLAIN) for text, is_changed in segments]


def _field_sections(case: RunCase, *keys: str) -> _CardColumn:
    """Those of the given fields that are filled."""
    sections: _CardColumn = []
    for key in keys:
        if text := field_text(case.as_scored, key):
            sections.append((field_label(key), _unmarked(shortened(text, _LONGEST_TEXT))))
    return sections


def _question_column(case: RunCase) -> _CardColumn:
    return _field_sections(case, "input", "expected_output", "accepted_outputs")


def _output_column(caption: str, case: RunCase, report: RunReport, output: Sequence[TonedText]) -> _CardColumn:
    """An output, followed by its error, or by its passages and scores."""
    column: _CardColumn = [(caption, output)]
    if case.generation and case.generation.error:
        column.append((TonedText(tr("Error"), Tone.WARNING), _unmarked(case.generation.error)))
        return column
    if case.grade:
        column.append((case_verdict_text(case), []))
    column += _field_sections(case, "retrieval_context")
    for position, metric in enumerate(report.metrics):
        if score := case.scores.get(position):
            text, tone = score_text(score, metric.deciding_threshold)
            column.append((TonedText(f"{metric_title(metric.name)}  {text}", tone), _unmarked(score.reason)))
    return column
