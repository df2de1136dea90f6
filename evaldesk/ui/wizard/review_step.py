"""Step three: which cases and how often, and what the run would involve."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.datasets import CaseFilter
from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.outcomes import ScoreState, Verdict
from evaldesk.domain.spec.eval_spec import MAX_REPEATS, EvalSpec
from evaldesk.domain.spec.sections import MAX_CONCURRENCY
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.base import REFERENCE
from evaldesk.metrics.comparability import roles_used
from evaldesk.metrics.registry import metric_title, scorer_for
from evaldesk.metrics.scorer import Scorer
from evaldesk.presentation.job_wording import cap_text
from evaldesk.presentation.preparation_wording import sensitive_cases_text
from evaldesk.presentation.wording import case_count, cost_text, duration_text, verdict_text
from evaldesk.services.evaluation.dry_run import DryRun, TriedCase
from evaldesk.services.evaluation.run_plan import Plan, most_pairwise_calls, project_all
from evaldesk.services.evaluation.specs import describe_source
from evaldesk.ui.jobs.cap_fields import CapFields
from evaldesk.ui.widgets.basics import SearchBox, button, combo, dry_run_button, label, set_choices, tooltip
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.layouts import STRETCH, captioned, column, panel, row, shared_row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section

_DROPPING = later(
    "The cases go in a random order, and a variant stops once another is ahead of it by more than chance. "
    "It can be finished later."
)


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
        self.is_of_experiment = False
        self.drop_losers = QCheckBox(tr("Drop clear losers early"))
        self.drop_losers.setChecked(bool(earlier.get("drop_losers")))
        self.drop_losers.setToolTip(tooltip(tr(_DROPPING)))
        self.pairwise = QCheckBox(tr("Also judge the outputs in pairs"))
        self.pairwise.setChecked("pairwise" in earlier)
        self._name_caption = label(tr("Run name"), "strong")
        self.name.setAccessibleName(tr("Name"))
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
            column(self._name_caption, self.name, spacing=4),
            captioned(tr("Cases"), self.scope),
            self._filter,
            self._sample,
            numbers,
            self.cap,
            column(self.cache, self.drop_losers, self.pairwise),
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
            self.drop_losers.clicked,
            self.pairwise.clicked,
            *(box.valueChanged for box in (self.size_box, self.seed, self.repeats)),
        ):
            signal.connect(self.changed)
        self.changed.connect(self._show_scope)
        self._show_scope()

    def fit_to(self, spec: EvalSpec) -> None:
        """Offer the choices that apply to these sources and metrics."""
        calls_an_app = any(run.source for run in spec.run_specs)
        can_lose = any(not scorer_for(metric).informs for metric in spec.metrics)
        self.is_of_experiment = bool(spec.variants)
        self._name_caption.setText(tr("Experiment name") if spec.variants else tr("Run name"))
        self.repeats.setEnabled(calls_an_app)
        self.cache.setVisible(spec.judge is not None)
        self.drop_losers.setVisible(self.is_of_experiment and can_lose and (calls_an_app or bool(roles_used(spec))))
        self.pairwise.setVisible(self.is_of_experiment and spec.judge is not None)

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
        if self.drop_losers.isChecked() and not self.drop_losers.isHidden():
            values["drop_losers"] = True
        if self.pairwise.isChecked() and not self.pairwise.isHidden():
            values["pairwise"] = {}
        if cases:
            values["cases"] = cases
        return values | self.cap.choices()

    def present(self, spec: EvalSpec, plan: Plan, dry_runs: Sequence[DryRun]) -> None:
        """`dry_runs` has one for each of the spec's runs, once they have been tried."""
        count = case_count(plan.cases) + (f" × {spec.repeats}" if spec.repeats > 1 else "")
        metrics = ", ".join(map(_metric_text, map(scorer_for, spec.metrics)))
        hosts = ", ".join(plan.hosts)
        sections = [
            *(_dry_run_sections(dry_runs, spec, plan) if dry_runs else ()),
            *(
                _experiment_sections(spec, plan, count, metrics)
                if spec.variants
                else [_run_section(spec, count, metrics)]
            ),
            Section(tr("Where the cases go"), hosts or tr("Nothing leaves this computer.")),
        ]
        self.cap.setVisible(bool(plan.hosts) or spec.spending_cap is not None)
        if text := cap_text(spec.cap):
            sections.append(Section(tr("Spending cap"), text))
        if plan.sensitive_cases:
            sections.append(
                Section("⚠ " + tr("Personal data"), sensitive_cases_text(plan.sensitive_cases, plan.hosts), "bad")
            )
        for gap in plan.gaps:
            text = trn(
                "{n} case lacks it, so these will not apply to it: {metrics}.",
                "{n} cases lack it, so these will not apply to them: {metrics}.",
                gap.cases,
                metrics=", ".join(map(metric_title, gap.metrics)),
            )
            if any(run.connection for run in spec.run_specs) and gap.field in ("retrieval_context", "tools_called"):
                text += " " + tr("If your app returns it, go back, edit the connection and set its key path.")
            sections.append(Section("⚠ " + field_label(gap.field), text, "warning"))
        if any(run.prompt and REFERENCE in run.fields_sent for run in spec.run_specs):
            text = tr("The prompt holds the reference answer, so the model can copy it.")
            sections.append(Section("⚠ " + field_label(REFERENCE), text, "warning"))
        agents = [run.connection for run in spec.run_specs if run.connection and run.is_async]
        if agents:
            text = tr(
                "Each result may take up to {time}. To try the agent first, run a random sample of three cases.",
                time=duration_text(max(agent.result_window_seconds for agent in agents)),
            )
            sections.append(Section(tr("Async Responses"), text))
        self.try_button.setVisible(not agents)
        self.summary.present(sections)

    def _show_scope(self) -> None:
        self._filter.setVisible(self.scope.currentData() == "filter")
        self._sample.setVisible(self.scope.currentData() == "sample")


def _metric_text(scorer: Scorer) -> str:
    title = metric_title(scorer.name)
    return tr("{metric} (only informs)", metric=title) if scorer.informs else f"{title} ≥ {scorer.threshold:g}"


def _run_section(spec: EvalSpec, count: str, metrics: str) -> Section:
    source = describe_source(spec) or (field_label(spec.output_column) if spec.output_column else tr("Stored outputs"))
    return Section(tr("The run"), f"{count}  ·  {source}\n{metrics}")


def _experiment_sections(spec: EvalSpec, plan: Plan, count: str, metrics: str) -> list[Section]:
    runs = spec.run_specs
    lines = [f"{count}  ·  {metrics}"]
    if calls := sum(plan.cases * run.repeats for run in runs if run.source):
        lines.append(tr("Up to {calls:,} calls for outputs. Try 3 Cases estimates the time and the cost.", calls=calls))
    if spec.drop_losers:
        lines.append(tr(_DROPPING))
    if spec.pairwise:
        calls = most_pairwise_calls(spec, plan.cases)
        lines.append(
            tr(
                "The judge compares each variant with “{name}”, in up to {calls:,} more calls.",
                name=runs[0].name,
                calls=calls,
            )
        )
    return [
        Section(tr("The experiment"), "\n".join(lines)),
        Section(trn("{n} variant", "{n} variants", len(runs)), "\n".join(run.name for run in runs)),
    ]


def _dry_run_sections(dry_runs: Sequence[DryRun], spec: EvalSpec, plan: Plan) -> list[Section]:
    whole = project_all(dry_runs, spec, plan.cases)
    text = tr("About {calls:,} calls and {time}.", calls=whole.calls, time=duration_text(whole.seconds))
    if whole.calls:
        text += " " + (
            tr("Cost: about {cost}.", cost=cost_text(whole.cost))
            if whole.cost is not None
            else tr("The cost is unknown.")
        )
    if whole.calls and spec.judge and spec.cache:
        text += " " + tr("Verdicts that are cached will cost nothing.")
    if spec.drop_losers:
        text += " " + tr("Dropping losers may save much of that.")
    if spec.pairwise:
        text += " " + tr("Pairwise judging comes on top.")
    by_name = {run.name: dry_run for run, dry_run in zip(spec.run_specs, dry_runs, strict=True)}
    broken = [name for name, each in by_name.items() if all(tried.verdict is Verdict.ERRORED for tried in each.cases)]
    if broken:
        title = tr("Every tried case ended in an error") + (f": {', '.join(broken)}" if spec.variants else "")
        sections = [Section(title, tr("Go back and mend the set-up before you start."), "bad")]
    else:
        notes = dict.fromkeys(note for dry_run in dry_runs for note in dry_run.notes)
        sections = [Section(tr("Projected for the whole run"), " ".join([text, *notes]), "accent_text")]
    for name, dry_run in by_name.items():
        if spec.variants:
            sections.append(Section(name))
        sections += map(_tried_section, dry_run.cases)
    return sections


def _tried_section(tried: TriedCase) -> Section:
    verdict, tone = verdict_text(tried.verdict)
    errors = [
        tried.repeat.generation.error,
        *(score.reason for score in tried.repeat.scores.values() if score.state is ScoreState.ERROR),
    ]
    detail = next(filter(None, errors), tried.repeat.generation.output or "")
    return Section(f"#{tried.case.case_order} {verdict}", one_line(detail, 240), tone, is_minor=True)
