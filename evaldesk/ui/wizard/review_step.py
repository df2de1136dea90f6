"""Step three: which cases and how often, and what the run would involve."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.datasets import CaseFilter
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.outcomes import ScoreState, Verdict
from evaldesk.domain.spec.eval_spec import MAX_REPEATS, EvalSpec
from evaldesk.domain.spec.sections import MAX_CONCURRENCY
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.base import REFERENCE
from evaldesk.metrics.registry import metric_title, scorer_for
from evaldesk.metrics.scorer import Scorer
from evaldesk.presentation.job_wording import cap_text
from evaldesk.presentation.wording import case_count, cost_text, duration_text, verdict_text
from evaldesk.services.evaluation.dry_run import DryRun
from evaldesk.services.evaluation.run_plan import Plan, project
from evaldesk.services.evaluation.specs import describe_source
from evaldesk.ui.jobs.cap_fields import CapFields
from evaldesk.ui.widgets.basics import SearchBox, button, combo, dry_run_button, set_choices
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.layouts import STRETCH, captioned, column, panel, row, shared_row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section


class ReviewStep(QWidget):
    changed = Signal()

    def __init__(self, name: str, tags: Mapping[str, int], earlier: Mapping[str, Any], shown: CaseFilter) -> None:
        """`shown` is the dataset page's own filter, which is offered as the filter here."""
        super().__init__()
        self.name = LineEdit()
        self.name.setText(name)
        choice = earlier.get("cases", {})
        self.scope = combo(
            tr("Cases"),
            [(tr("All cases"), "all"), (tr("Those that match a filter"), "filter"), (tr("A random sample"), "sample")],
        )
        if choice:
            self.scope.setCurrentIndex(self.scope.findData("sample" if "sample" in choice else "filter"))
        self.search = SearchBox(tr("Search cases"))
        self.tag = combo(tr("Tag"))
        self.search.setText(shown.search or choice.get("search", ""))
        set_choices(
            self.tag,
            [(tr("All tags"), None), *((f"{tag}  {count:,}", tag) for tag, count in tags.items())],
            shown.tag or choice.get("tag"),
        )
        self.size_box = QSpinBox(minimum=1, maximum=10**8, value=choice.get("sample", 50))
        self.seed = QSpinBox(minimum=0, maximum=10**9, value=choice.get("seed", 0))
        self.repeats = QSpinBox(minimum=1, maximum=MAX_REPEATS, value=earlier.get("repeats", 1))
        self.concurrency = QSpinBox(minimum=1, maximum=MAX_CONCURRENCY, value=earlier.get("concurrency", 20))
        self.cap = CapFields(earlier.get("spending_cap", {}))
        self.cache = QCheckBox(tr("Use the judge's cached verdicts"))
        self.cache.setChecked(True)
        self._filter = panel(column(self.search, self.tag))
        self._sample = panel(
            shared_row(panel(captioned(tr("Size"), self.size_box)), panel(captioned(tr("Seed"), self.seed)))
        )
        self.try_button = dry_run_button(tr("Try 3 Cases"))
        self.save_file = button(tr("Save as Eval File…"), icon="code")
        self.summary = ReadingPane(tr("Summary"))
        numbers = shared_row(
            panel(captioned(tr("Repeats per case"), self.repeats)),
            panel(captioned(tr("Cases at once"), self.concurrency)),
        )
        left = column(
            captioned(tr("Run name"), self.name),
            captioned(tr("Cases"), self.scope),
            self._filter,
            self._sample,
            numbers,
            self.cap,
            self.cache,
            STRETCH,
            spacing=12,
        )
        self.setLayout(
            shared_row(
                panel(left),
                panel(column(self.summary, row(self.try_button, self.save_file, STRETCH))),
                shares=(2, 3),
                spacing=20,
            )
        )
        for signal in (
            self.scope.activated,
            self.tag.activated,
            self.search.settled,
            self.cap.changed,
            *(box.valueChanged for box in (self.size_box, self.seed, self.repeats)),
        ):
            signal.connect(self.changed)
        self.changed.connect(self._show_scope)
        self._show_scope()

    def choices(self) -> dict[str, Any]:
        cases = {
            "filter": {"search": self.search.query(), "tag": self.tag.currentData()},
            "sample": {"sample": self.size_box.value(), "seed": self.seed.value()},
        }.get(self.scope.currentData())
        values: dict[str, Any] = {
            "name": self.name.text(),
            "concurrency": self.concurrency.value(),
            "cache": self.cache.isChecked(),
        }
        if self.repeats.isEnabled():
            values["repeats"] = self.repeats.value()
        if cases:
            values["cases"] = cases
        return values | self.cap.choices()

    def present(self, spec: EvalSpec, plan: Plan, dry_run: DryRun | None) -> None:
        count = case_count(plan.cases) + (f" × {spec.repeats}" if spec.repeats > 1 else "")
        metrics = ", ".join(map(_metric_text, map(scorer_for, spec.metrics)))
        hosts = ", ".join(plan.hosts)
        sections = [
            *(_dry_run_sections(dry_run, spec, plan) if dry_run else ()),
            Section(tr("The run"), f"{count}  ·  {describe_source(spec) or tr('Stored outputs')}\n{metrics}"),
            Section(tr("Where the cases go"), hosts or tr("Nothing leaves this computer.")),
        ]
        self.cap.setVisible(bool(plan.hosts) or spec.spending_cap is not None)
        if text := cap_text(spec.cap):
            sections.append(Section(tr("Spending cap"), text))
        if plan.sensitive_cases:
            text = trn(
                "{n} case holds what looks like personal data or a secret, and will be sent to {hosts}. Check the "
                "dataset to mask it.",
                "{n} cases hold what looks like personal data or a secret, and will be sent to {hosts}. Check the "
                "dataset to mask it.",
                plan.sensitive_cases,
                hosts=hosts,
            )
            sections.append(Section("⚠ " + tr("Personal data"), text, "bad"))
        for gap in plan.gaps:
            text = trn(
                "{n} case lacks it, so these will not apply to it: {metrics}.",
                "{n} cases lack it, so these will not apply to them: {metrics}.",
                gap.cases,
                metrics=", ".join(map(metric_title, gap.metrics)),
            )
            if spec.connection and gap.field in ("retrieval_context", "tools_called"):
                text += " " + tr("If your app returns it, go back, edit the connection and set its key path.")
            sections.append(Section("⚠ " + field_label(gap.field), text, "warning"))
        if spec.prompt and REFERENCE in spec.prompt.variables.values():
            text = tr("The prompt holds the reference answer, so the model can copy it.")
            sections.append(Section("⚠ " + field_label(REFERENCE), text, "warning"))
        if spec.connection and spec.is_async:
            text = tr(
                "Each result may take up to {time}. To try the agent first, run a random sample of three cases.",
                time=duration_text(spec.connection.result_window_seconds),
            )
            sections.append(Section(tr("Async Responses"), text))
        self.try_button.setVisible(not spec.is_async)
        self.summary.present(sections)

    def _show_scope(self) -> None:
        self._filter.setVisible(self.scope.currentData() == "filter")
        self._sample.setVisible(self.scope.currentData() == "sample")


def _metric_text(scorer: Scorer) -> str:
    title = metric_title(scorer.name)
    return tr("{metric} (only informs)", metric=title) if scorer.informs else f"{title} ≥ {scorer.threshold:g}"


def _dry_run_sections(dry_run: DryRun, spec: EvalSpec, plan: Plan) -> list[Section]:
    whole = project(dry_run, spec, plan.cases)
    text = tr("About {calls:,} calls and {time}.", calls=whole.calls, time=duration_text(whole.seconds))
    if whole.calls:
        text += " " + (
            tr("Cost: about {cost}.", cost=cost_text(whole.cost))
            if whole.cost is not None
            else tr("The cost is unknown.")
        )
    if whole.calls and spec.judge and spec.cache:
        text += " " + tr("Verdicts that are cached will cost nothing.")
    if all(tried.verdict is Verdict.ERRORED for tried in dry_run.cases):
        sections = [
            Section(
                tr("Every tried case ended in an error"), tr("Go back and mend the set-up before you start."), "bad"
            )
        ]
    else:
        sections = [Section(tr("Projected for the whole run"), " ".join([text, *dry_run.notes]), "accent_text")]
    for tried in dry_run.cases:
        verdict, tone = verdict_text(tried.verdict)
        errors = [
            tried.repeat.generation.error,
            *(score.reason for score in tried.repeat.scores.values() if score.state is ScoreState.ERROR),
        ]
        detail = next(filter(None, errors), tried.repeat.generation.output or "")
        sections.append(Section(f"#{tried.case.case_order} {verdict}", one_line(detail, 240), tone, is_minor=True))
    return sections
