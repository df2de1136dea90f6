"""The form for a metric collection, with a place to try it on one case."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt

from evaldesk.domain.cases import Case
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import language_name, later, tr
from evaldesk.domain.items import ItemKind
from evaldesk.domain.spec.eval_spec import Collection
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.registry import scorer_for
from evaldesk.metrics.starters import STARTERS
from evaldesk.presentation.wording import verdict_text
from evaldesk.services.datasets.cases import load_cases
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.items.editor import ItemEditor
from evaldesk.ui.metrics.metric_set import MetricSet
from evaldesk.ui.results.result_pane import ResultPane
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import dry_run_button, label
from evaldesk.ui.widgets.case_picker import CasePicker
from evaldesk.ui.widgets.layouts import STRETCH, captioned, column, panel, row
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.reading_pane import Section
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.text_box import TextBox, finish_typing


class CollectionEditor(ItemEditor):
    kind = ItemKind.COLLECTION
    icon = "ruler"
    new_title = later("New Collection")
    empty_title = later("No collections yet")
    purpose = later("A collection is a set of metrics that you use again and again. Begin from a starter.")
    dialog_size = (1080, 680)

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.metrics = MetricSet(backend)
        self.cases = CasePicker(backend)
        self.results = ResultPane(tr("Results"))
        self.output = TextBox(tr("Output to score"), lines=2, most_lines=4)
        self._case: Case | None = None
        self.try_button = dry_run_button(tr("Try on One Case"), self._try)
        trying = column(
            row(label(tr("Try it"), "strong"), STRETCH, self.try_button),
            self.cases,
            captioned(tr("Output to score"), self.output),
            self.results,
        )
        trying.setStretch(1, 1)
        trying.setStretch(3, 1)
        self.results.view.setPlaceholderText(tr("The scores and their reasons appear here."))
        left = column(captioned(tr("Name"), self.name), self.metrics, spacing=12)
        self.setLayout(
            column(Splitter("collection", Qt.Orientation.Horizontal, (panel(left), 3), (panel(trying), 2)), self.notice)
        )
        self.cases.table.current_changed.connect(self._follow_case)

    def starting_points(self) -> list[tuple[str, dict[str, Any]]]:
        return [(tr(starter.title), {"metrics": starter.metrics}) for starter in STARTERS.values()]

    def body(self) -> dict[str, Any]:
        return self.metrics.body()

    def show_body(self, body: Mapping[str, Any]) -> None:
        # After saving, new cards would close the field that is being typed in.
        if not self._shows(body):
            self.metrics.show_body(body)

    def _shows(self, body: Mapping[str, Any]) -> bool:
        try:
            return parse(Collection, self.body()).model_dump(exclude_none=True) == body
        except InvalidInput:
            return False

    @latest_task
    async def _follow_case(self) -> None:
        dataset = self.cases.dataset
        case_id = self.cases.table.current_key()
        cases = await self.backend.call(load_cases, dataset.id, [case_id]) if dataset and case_id else []
        self._case = cases[0] if cases else None
        if self._case:
            self.output.set_text(self._case.content.actual_output or self._case.content.expected_output)

    @task
    async def _try(self) -> None:
        from evaldesk.services.evaluation.dry_run import try_contents

        finish_typing(self)
        if not (case := self._case):
            raise InvalidInput(tr("Choose a case to try the metrics on."))
        spec = await self.backend.call(
            resolve_spec, {"name": "-", "dataset": "-", "language": language_name(), **self.metrics.checked_body()}
        )
        await obtain_consent(self, self.backend, spec.calling_sections())
        case = case._replace(content=case.content._replace(actual_output=self.output.text()))
        (tried,) = (await run_with_progress(self, self.backend, tr("Scoring…"), try_contents, spec, [case], None)).cases
        self.notice.hide()
        verdict, tone = verdict_text(tried.verdict)
        metrics = [
            (scorer.name, None if scorer.informs else scorer.threshold) for scorer in map(scorer_for, spec.metrics)
        ]
        self.results.present([Section(verdict, tone=tone), *self.results.repeat_sections(tried.repeat, metrics)])
