"""Asks the judge what a sample of failures has in common."""

from collections.abc import Sequence
from typing import Any

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.runs import RunCase
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.judge.request import (
    TEXT_SCHEMA,
    JudgeRequest,
    ParsedReply,
    UnusableReply,
    list_schema,
    object_schema,
)

SAMPLE_SIZE = 30
_MOST_THEMES = 5
_LONGEST_EXCERPT = 200
_TASK = (
    f"These test cases failed. Group those that went wrong in the same way into at most {_MOST_THEMES} themes. "
    "Name each theme in a few words, say in one sentence what went wrong, and list its cases by number. "
    "Give no counts or percentages, and leave out a case that fits no theme.\n"
    '{"themes": [{"title": "…", "description": "…", "cases": [1, 2]}]}'
)


def ask_for_themes(cases: Sequence[RunCase], thresholds: Sequence[float]) -> JudgeRequest:
    """A request for the themes of these failed cases, the largest first. `thresholds` has one for each metric."""

    def read(reply: ParsedReply) -> list[dict[str, Any]]:
        entries = reply.fields["themes"]
        if not isinstance(entries, list):
            entries = []
        themes = [_read_theme(entry, cases) for entry in entries[:_MOST_THEMES]]
        themes = [theme for theme in themes if theme["case_ids"]]
        if not themes:
            raise UnusableReply(tr("The judge found no themes."))
        return sorted(themes, key=lambda theme: len(theme["case_ids"]), reverse=True)

    case_numbers = list_schema({"type": "integer", "minimum": 1, "maximum": len(cases)}, 1, len(cases))
    theme_schema = object_schema(title=TEXT_SCHEMA, description=TEXT_SCHEMA, cases=case_numbers)
    schema = object_schema(themes=list_schema(theme_schema, 1, _MOST_THEMES))
    return JudgeRequest(_TASK, {"failures": [_describe(case, thresholds) for case in cases]}, schema, read)


def _read_theme(entry: Any, cases: Sequence[RunCase]) -> dict[str, Any]:
    title = one_line(as_text(follow(entry, ["title"])), 80)
    numbers = follow(entry, ["cases"])
    are_in_sample = isinstance(numbers, list) and all(
        type(number) is int and 1 <= number <= len(cases) for number in numbers
    )
    if not title or not are_in_sample:
        raise UnusableReply(tr("A theme has no title, or names a case that is not in the sample."))
    return {
        "title": title,
        "description": one_line(as_text(entry.get("description")), 400),
        "case_ids": [cases[number - 1].case_id for number in sorted(set(numbers))],
    }


def _describe(case: RunCase, thresholds: Sequence[float]) -> str:
    """A failed case on one line. Empty parts are left out, except the output, which may be why it failed."""
    reasons = [
        score.reason
        for position, score in case.scores.items()
        if score.value is not None and score.value < thresholds[position]
    ]
    output = case.generation.output if case.generation else None
    parts = {
        "question": case.content.input,
        "reference": case.content.expected_output,
        "output": output or "",
        "why it failed": " ".join(reasons),
    }
    return " | ".join(
        f"{name}: {one_line(text, _LONGEST_EXCERPT)}" for name, text in parts.items() if text or name == "output"
    )
