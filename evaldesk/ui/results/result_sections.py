"""One case's result, as the sections of a reading pane."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evaldesk.domain.cases import Content, is_shown
from evaldesk.domain.grades import Label
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, Score
from evaldesk.domain.runs import RunCase
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.grade_wording import case_verdict_text, grade_text
from evaldesk.presentation.readable_text import indented
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import cost_text, facts_text, latency_text, tokens_text
from evaldesk.ui.widgets.reading_pane import Parts, Section, content_sections

type Points = Sequence[Mapping[str, Any]]
"""From a score's evidence: the parts of a case that were judged one by one."""

_QUESTION_FIELDS = ("input", "expected_output", "accepted_outputs")
_LONGEST_POINT = 160
# By whether a point is good, which is None if it counts neither way.
_POINT_MARKS = {True: TonedText("✓", Tone.GOOD), False: TonedText("✕", Tone.BAD), None: TonedText("–", Tone.MUTED)}


def decisive_points(scores: Iterable[Score]) -> Points:
    """The parts of the case that a judge found fault with, and the words that decided a verdict by rules."""
    points = []
    for score in scores:
        evidence = score.evidence or {}
        points += [point for point in evidence.get("points", ()) if point["good"] is False]
        marks = evidence.get("marks", {})
        points += [{"field": field, "text": text, "good": score.value == 1} for field, text in marks.items()]
    return points


def highlighted(text: str, field: str, points: Points) -> str | Parts:
    """A field's text, in which the points that quote it are marked."""
    quotes = {point["text"]: point["good"] for point in points if point["field"] == field and point["text"] in text}
    if not quotes:
        return text
    parts = []
    position = 0
    for start, quote in sorted((_start_of(quote, text), quote) for quote in quotes):
        end = start + len(quote)
        parts.append(TonedText(text[position:start], Tone.PLAIN))
        # Quotes may overlap.
        parts.append(TonedText(text[max(start, position) : end], Tone.GOOD if quotes[quote] else Tone.BAD))
        position = max(position, end)
    parts.append(TonedText(text[position:], Tone.PLAIN))
    return parts


def _start_of(quote: str, text: str) -> int:
    """Where a quote stands by itself, so that 5 is not marked within 150. An answer tends to come last."""
    alone = list(re.finditer(rf"(?<![0-9A-Za-z]){re.escape(quote)}(?![0-9A-Za-z])", text))
    return alone[-1].start() if alone else text.index(quote)


def verdict_sections(case: RunCase, prefix: str = "") -> list[Section]:
    """How a case ended, and each person's grade with its note. `prefix` says whose result it is."""
    text, tone = case_verdict_text(case)
    sections = [Section(facts_text([prefix, text]) if prefix else text, tone=tone)]
    for grade in case.grades:
        if grade.label is not Label.UNSURE:
            who, grade_tone = grade_text(grade)
            sections.append(Section(who, grade.note, grade_tone, is_minor=True))
    return sections


def blind_sections(case: RunCase) -> list[Section]:
    """A case with its outputs, and with nothing that gives its verdict away."""
    outputs = [
        Section(tr("Output"), indented(repeat.generation.output or tr("(empty)")), "accent_text", may_be_markdown=True)
        for repeat in case.repeats
    ]
    return [
        *field_sections(case.content, ["input"]),
        *outputs,
        *field_sections(case.content, ["expected_output", "accepted_outputs"]),
        *other_sections(case.content, case.generation),
    ]


def field_sections(content: Content, keys: Sequence[str], points: Points = ()) -> list[Section]:
    """The given fields of a case, with the points marked in them."""
    return [
        section._replace(text=highlighted(str(section.text), key, points))
        for key in keys
        for section in content_sections(content, [key])
    ]


def question_sections(case: RunCase, points: Points = ()) -> list[Section]:
    """The question and its right answers, with any warning about the case."""
    sections = field_sections(case.as_scored, _QUESTION_FIELDS, points)
    if case.edited_since:
        sections.append(Section(tr("The case has been edited since this run."), tone=Tone.WARNING))
    if case.is_unstable:
        sections.append(Section(tr("Unstable: some repeats passed, and some failed."), tone=Tone.WARNING))
    return sections


def generation_sections(generation: Generation, marked_output: str | Parts | None = None) -> list[Section]:
    """The output, the error and the reasoning. `marked_output` is shown in place of the plain output."""
    sections = []
    if generation.output is not None:
        output = marked_output or generation.output or tr("(empty)")
        sections.append(Section(_output_caption(generation), output, may_be_markdown=True))
    if generation.error:
        sections.append(Section(tr("Error"), generation.error, Tone.WARNING))
    if generation.reasoning:
        sections.append(Section(tr("Reasoning, not scored"), generation.reasoning))
    return sections


def _output_caption(generation: Generation) -> str:
    facts = [tr("Output")]
    if generation.latency_ms is not None:
        facts.append(latency_text(generation.latency_ms))
    if generation.input_tokens is not None:
        facts.append(tokens_text(generation.input_tokens, generation.output_tokens))
    if generation.cost:
        facts.append(tr("cost {cost}", cost=cost_text(generation.cost)))
    return facts_text(facts)


def point_sections(points: Points) -> list[Section]:
    """A line for each point, to go under its score."""
    sections = []
    for point in points:
        mark, tone = _POINT_MARKS[point["good"]]
        quote = TonedText(one_line(point["text"], _LONGEST_POINT), Tone.PLAIN)
        reason = TonedText(f"  {point['reason']}", Tone.MUTED)
        sections.append(Section(f"{mark} {tr(point['verdict'])}", [quote, reason], tone, is_minor=True))
    return sections


def other_sections(content: Content, generation: Generation | None, points: Points = ()) -> list[Section]:
    """The rest of a case's fields, with what the app supplied in place of the dataset's own."""
    if generation:
        content = generation.supplied_to(content)
    shown_elsewhere = (*_QUESTION_FIELDS, "actual_output")
    keys = [key for key in content.filled_keys() if is_shown(key) and key not in shown_elsewhere]
    return field_sections(content, keys, points)
