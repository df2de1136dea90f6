"""One case's result, in words."""

from collections.abc import Sequence

from evaldesk.analysis.distributions import MetricSummary
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import RunCase
from evaldesk.ui.widgets.reading_pane import Section, content_sections
from evaldesk.ui.wording import metric_title, score_text


def question_sections(case: RunCase) -> list[Section]:
    sections = content_sections(case.content, ["input", "expected_output"])
    if case.edited_since:
        sections.append(Section(tr("The case has been edited since this run."), "", "warning"))
    return sections


def outcome_sections(case: RunCase, metrics: Sequence[MetricSummary]) -> list[Section]:
    generation = case.generation
    if generation is None:
        return [Section(tr("Not evaluated yet."), "")]
    sections = []
    if generation.output is not None:
        latency = "" if generation.latency_ms is None else "  ·  " + tr("{ms:,.0f} ms", ms=generation.latency_ms)
        sections.append(Section(tr("Output") + latency, generation.output or tr("(empty)")))
    if generation.error:
        return [*sections, Section(tr("Error"), generation.error, "warning")]
    for position, metric in enumerate(metrics):
        if score := case.scores.get(position):
            text, tone = score_text(score, metric.threshold)
            sections.append(Section(f"{metric_title(metric.name)}  {text}", score.reason, tone))
    if generation.reasoning:
        sections.append(Section(tr("Reasoning, not scored"), generation.reasoning))
    return sections


def other_sections(case: RunCase) -> list[Section]:
    shown = ("input", "expected_output", "actual_output")
    return content_sections(case.content, [key for key in case.content.filled_keys() if key not in shown])
