"""One case's result, in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evaldesk.domain.cases import Content, is_shown
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, Score
from evaldesk.domain.runs import RunCase
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.wording import cost_text, latency_text
from evaldesk.ui.widgets.reading_pane import Parts, Section, content_sections

Points = Sequence[Mapping[str, Any]]
_QUESTION_FIELDS = ("input", "expected_output", "accepted_outputs")


def objections(scores: Iterable[Score]) -> Points:
    """The parts of the case that a judge found fault with."""
    return [point for score in scores for point in (score.evidence or {}).get("points", ()) if point["good"] is False]


def highlighted(text: str, field: str, points: Points) -> str | Parts:
    spans = sorted(
        (start, start + len(p["text"])) for p in points if p["field"] == field and (start := text.find(p["text"])) >= 0
    )
    parts, position = [], 0
    for start, end in spans:
        parts += [(text[position:start], ""), (text[max(start, position) : end], "bad")]
        position = max(position, end)
    return [*parts, (text[position:], "")] if spans else text


def field_sections(content: Content, keys: Sequence[str], points: Points = ()) -> list[Section]:
    return [
        section._replace(text=highlighted(str(section.text), key, points))
        for key in keys
        for section in content_sections(content, [key])
    ]


def question_sections(case: RunCase, points: Points = ()) -> list[Section]:
    sections = field_sections(case.as_scored, _QUESTION_FIELDS, points)
    if case.edited_since:
        sections.append(Section(tr("The case has been edited since this run."), tone="warning"))
    if case.is_unstable:
        sections.append(Section(tr("Unstable: some repeats passed, and some failed."), tone="warning"))
    return sections


def generation_sections(generation: Generation, output: str | Parts | None = None) -> list[Section]:
    """`output` stands in for the text, with marks."""
    facts = [tr("Output"), *([] if generation.latency_ms is None else [latency_text(generation.latency_ms)])]
    if generation.input_tokens is not None:
        facts.append(
            tr(
                "{given:,} tokens in, {written:,} out",
                given=generation.input_tokens,
                written=generation.output_tokens or 0,
            )
        )
    facts += [tr("cost {cost}", cost=cost_text(generation.cost))] if generation.cost else []
    sections = (
        []
        if generation.output is None
        else [Section("  ·  ".join(facts), output or generation.output or tr("(empty)"))]
    )
    sections += [Section(tr("Error"), generation.error, "warning")] if generation.error else []
    return sections + ([Section(tr("Reasoning, not scored"), generation.reasoning)] if generation.reasoning else [])


def point_sections(points: Points) -> list[Section]:
    looks = {True: ("✓", "good"), False: ("✕", "bad"), None: ("–", "muted")}
    return [
        Section(
            f"{looks[point['good']][0]} {tr(point['verdict'])}",
            [(one_line(point["text"], 160), ""), (f"  {point['reason']}", "muted")],
            looks[point["good"]][1],
            is_minor=True,
        )
        for point in points
    ]


def other_sections(content: Content, generation: Generation | None, points: Points = ()) -> list[Section]:
    """With what the app supplied in place of the dataset's own."""
    content = generation.supplied_to(content) if generation else content
    return field_sections(
        content,
        [key for key in content.filled_keys() if is_shown(key) and key not in (*_QUESTION_FIELDS, "actual_output")],
        points,
    )
