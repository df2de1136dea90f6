"""A reading pane for outputs and scores, in which the judge's exact prompt and reply are one click away."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any

from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Repeat, Score
from evaldesk.domain.runs import RunCase
from evaldesk.metrics.base import OUTPUT
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.readable_text import indented
from evaldesk.presentation.wording import facts_text, grader_text, score_text
from evaldesk.services.results.reports import RunReport
from evaldesk.ui.results.result_sections import decisive_points, generation_sections, highlighted, point_sections
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.dialogs import show_sections
from evaldesk.ui.widgets.reading_pane import Parts, ReadingPane, Section

type Metrics = Sequence[tuple[str, float | None]]
"""Each metric's name, and its threshold if it decides."""
type _Exchanges = Sequence[Mapping[str, Any]]
"""Each prompt that a judge was sent for one score, with its reply."""

_MOST_REPEATS_SHOWN = 10


class ResultPane(ReadingPane):
    """A reading pane that remembers the judge's exchanges behind the links that it shows."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._exchanges_by_link: dict[str, _Exchanges] = {}
        self.link_clicked.connect(self._show_exchanges)

    def present(self, sections: Sequence[Section]) -> None:
        links = [section.link for section in sections if section.link]
        shown = {key for _, key in links}
        self._exchanges_by_link = {key: each for key, each in self._exchanges_by_link.items() if key in shown}
        super().present(sections)

    def case_sections(self, case: RunCase, report: RunReport, marked_output: Parts | None = None) -> list[Section]:
        """The outputs and scores of a case that is loaded in full. `marked_output` replaces its first output."""
        metrics = [(metric.name, metric.deciding_threshold) for metric in report.metrics]
        if not case.repeats:
            return [Section(tr("Not evaluated yet."))]
        if report.run.repeats == 1:
            return self.repeat_sections(case.repeats[0], metrics, marked_output)
        sections = self._score_sections(case.scores, metrics)
        for number, repeat in enumerate(case.repeats[:_MOST_REPEATS_SHOWN], start=1):
            caption = tr("Repeat {number} of {count}", number=number, count=report.run.repeats)
            sections.append(Section(caption, tone="accent_text"))
            sections += self.repeat_sections(repeat, metrics, marked_output if number == 1 else None)
        return sections

    def repeat_sections(self, repeat: Repeat, metrics: Metrics, marked_output: Parts | None = None) -> list[Section]:
        """One output with its scores. Unless `marked_output` is given, the words that decided are marked in it."""
        generation = repeat.generation
        output = marked_output or highlighted(
            indented(generation.output or ""), OUTPUT, decisive_points(repeat.scores.values())
        )
        sections = generation_sections(generation, output)
        if not generation.error:
            sections += self._score_sections(repeat.scores, metrics)
        return sections

    def _score_sections(self, scores: Mapping[int, Score], metrics: Metrics) -> list[Section]:
        sections = []
        for position, (name, threshold) in enumerate(metrics):
            if score := scores.get(position):
                sections += self._sections_of_score(name, score, threshold)
        return sections

    def _sections_of_score(self, name: str, score: Score, threshold: float | None) -> list[Section]:
        evidence = score.evidence or {}
        text, tone = score_text(score, threshold)
        facts = [f"{metric_title(name)}  {text}"]
        if threshold is None:
            facts.append(tr("Only informs"))
        elif score.grader:
            facts.append(grader_text(score.grader))
        if evidence.get("cached"):
            facts.append(tr("cached"))
        points = point_sections(evidence.get("points", ()))
        # The reason for a value only sums its points up.
        reason = "" if points and score.value is not None else score.reason
        link = self._link_to(evidence["exchanges"]) if evidence.get("exchanges") else None
        return [Section(facts_text(facts), reason, tone, link), *points]

    def _link_to(self, exchanges: _Exchanges) -> tuple[str, str]:
        # A key from the content leaves the sections equal when the same case is shown again.
        key = blake2b(repr(exchanges).encode(), digest_size=8).hexdigest()
        self._exchanges_by_link[key] = exchanges
        return tr("Prompt and reply"), key

    @task
    async def _show_exchanges(self, key: str) -> None:
        sections = []
        for exchange in self._exchanges_by_link[key]:
            sections.append(Section(tr("Prompt"), exchange["prompt"] or tr("(empty)"), "accent_text"))
            sections.append(Section(tr("Reply"), exchange["reply"] or tr("(empty)"), "accent_text"))
        await show_sections(self, tr("What the judge was asked, and said"), sections)
