"""Asks the judge what a sample of failures has in common."""

from collections.abc import Sequence
from typing import Any

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.runs import RunCase
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.judging.inquiry import TEXT, JudgeRequest, Reading, Unusable, list_schema, object_schema

SAMPLE_SIZE = 30
_MOST_THEMES = 5
_EXCERPT = 200
_TASK = (
    f"These test cases failed. Group those that went wrong in the same way into at most {_MOST_THEMES} themes. "
    "Name each theme in a few words, say in one sentence what went wrong, and list its cases by number. "
    "Give no counts or percentages, and leave out a case that fits no theme.\n"
    '{"themes": [{"title": "…", "description": "…", "cases": [1, 2]}]}'
)


def ask_for_themes(cases: Sequence[RunCase], thresholds: Sequence[float]) -> JudgeRequest:
    def read(reading: Reading) -> list[dict[str, Any]]:
        themes = []
        given = reading.reply["themes"]
        for entry in given[:_MOST_THEMES] if isinstance(given, list) else ():
            numbers, title = follow(entry, ["cases"]), one_line(as_text(follow(entry, ["title"])), 80)
            if (
                not title
                or not isinstance(numbers, list)
                or not all(type(n) is int and 1 <= n <= len(cases) for n in numbers)
            ):
                raise Unusable(tr("A theme has no title, or names a case that is not in the sample."))
            if case_ids := [cases[number - 1].case_id for number in sorted(set(numbers))]:
                themes.append(
                    {
                        "title": title,
                        "description": one_line(as_text(entry.get("description")), 400),
                        "case_ids": case_ids,
                    }
                )
        if not themes:
            raise Unusable(tr("The judge found no themes."))
        return sorted(themes, key=lambda theme: -len(theme["case_ids"]))

    numbers = list_schema({"type": "integer", "minimum": 1, "maximum": len(cases)}, 1, len(cases))
    schema = object_schema(
        themes=list_schema(object_schema(title=TEXT, description=TEXT, cases=numbers), 1, _MOST_THEMES)
    )
    return JudgeRequest(_TASK, {"failures": [_described(case, thresholds) for case in cases]}, schema, read)


def _described(case: RunCase, thresholds: Sequence[float]) -> str:
    reasons = (
        score.reason for n, score in case.scores.items() if score.value is not None and score.value < thresholds[n]
    )
    parts = {
        "question": case.content.input,
        "reference": case.content.expected_output,
        "output": (case.generation and case.generation.output) or "",
        "why it failed": " ".join(reasons),
    }
    return " | ".join(f"{name}: {one_line(text, _EXCERPT)}" for name, text in parts.items() if text or name == "output")
