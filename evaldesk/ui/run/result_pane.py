"""A reading pane for outputs and scores, in which the judge's exact prompt and reply are one click away."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any

from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Repeat, Score
from evaldesk.domain.runs import RunCase
from evaldesk.metrics.base import OUTPUT
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.wording import grader_text, score_text
from evaldesk.services.results.reports import RunReport
from evaldesk.ui.run.result_sections import generation_sections, highlighted, objections, point_sections
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.dialogs import show_sections
from evaldesk.ui.widgets.reading_pane import Parts, ReadingPane, Section

Metrics = Sequence[tuple[str, float | None]]
"""Each one's name, and its threshold if it decides."""
_MOST_REPEATS_SHOWN = 10


class ResultPane(ReadingPane):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._exchanges: dict[str, Sequence[Mapping[str, Any]]] = {}
        self.link_clicked.connect(self._show_exchanges)

    def present(self, sections: Sequence[Section]) -> None:
        linked = {section.link[1] for section in sections if section.link}
        self._exchanges = {key: value for key, value in self._exchanges.items() if key in linked}
        super().present(sections)

    def case_sections(self, case: RunCase, report: RunReport, output: Parts | None = None) -> list[Section]:
        """`case` is loaded in full, and `output` stands in for its first output."""
        metrics = [(metric.name, metric.deciding_threshold) for metric in report.metrics]
        if not case.repeats:
            return [Section(tr("Not evaluated yet."))]
        if report.run.repeats == 1:
            return self.repeat_sections(case.repeats[0], metrics, output)
        sections = self._score_sections(case.scores, metrics)
        for number, repeat in enumerate(case.repeats[:_MOST_REPEATS_SHOWN], 1):
            sections.append(
                Section(tr("Repeat {number} of {count}", number=number, count=report.run.repeats), tone="accent_text")
            )
            sections += self.repeat_sections(repeat, metrics, output if number == 1 else None)
        return sections

    def repeat_sections(self, repeat: Repeat, metrics: Metrics, output: Parts | None = None) -> list[Section]:
        generation = repeat.generation
        marked = output or highlighted(generation.output or "", OUTPUT, objections(repeat.scores.values()))
        return generation_sections(generation, marked) + (
            [] if generation.error else self._score_sections(repeat.scores, metrics)
        )

    def _score_sections(self, scores: Mapping[int, Score], metrics: Metrics) -> list[Section]:
        sections = []
        for position, (name, threshold) in enumerate(metrics):
            if not (score := scores.get(position)):
                continue
            evidence, link, (text, tone) = score.evidence or {}, None, score_text(score, threshold)
            if exchanges := evidence.get("exchanges"):
                link = tr("Prompt and reply"), blake2b(repr(exchanges).encode(), digest_size=8).hexdigest()
                self._exchanges[link[1]] = exchanges
            facts = [f"{metric_title(name)}  {text}"]
            if threshold is None:
                facts.append(tr("Only informs"))
            elif score.grader:
                facts.append(grader_text(score.grader))
            if evidence.get("cached"):
                facts.append(tr("cached"))
            caption = "  ·  ".join(facts)
            points = point_sections(evidence.get("points", ()))
            sections += [
                Section(caption, "" if points and score.value is not None else score.reason, tone, link),
                *points,
            ]
        return sections

    @task
    async def _show_exchanges(self, key: str) -> None:
        sections = [
            Section(caption, exchange[part] or tr("(empty)"), "accent_text")
            for exchange in self._exchanges[key]
            for caption, part in ((tr("Prompt"), "prompt"), (tr("Reply"), "reply"))
        ]
        await show_sections(self, tr("What the judge was asked, and said"), sections)
