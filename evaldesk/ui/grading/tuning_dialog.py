"""Improving a run's scoring from the user's grades: change it, try it, test it once, and re-score."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from evaldesk.analysis.tuning import FEWEST_UNSEEN
from evaldesk.domain.grades import VERDICT_OF_LABEL
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Run
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.grade_wording import gain_text
from evaldesk.presentation.wording import shortened, verdict_text
from evaldesk.services.evaluation.auto_collection import AutoChoices, auto_choices
from evaldesk.services.evaluation.job_process import launch_rescore
from evaldesk.services.evaluation.judge_tuning import (
    GradedOutput,
    Tuning,
    begin_tuning,
    measure_on_unseen,
    try_on_seen,
)
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.results.runs import rescored_name, stored_spec
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import button, label
from evaldesk.ui.widgets.dialogs import Dialog, accepted, tell
from evaldesk.ui.widgets.layouts import column, fit_on_screen, shared_row
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.wizard.metrics_step import MetricsStep, scoring_choices

_MOST_SHOWN = 30
_LONGEST_TEXT = 300


class TuningDialog(Dialog):
    def __init__(self, parent: QWidget, backend: Backend, tuning: Tuning, like: EvalSpec, auto: AutoChoices) -> None:
        super().__init__(parent, tr("Improve the judge"), tr("Re-score the Run"))
        self._backend = backend
        self._tuning = tuning
        self.job_id: int | None = None
        self.metrics = MetricsStep(backend, scoring_choices(like), auto)
        self.agreement = label(kind="strong", wrap=True)
        self.advice = label(kind="muted", wrap=True)
        self.pane = ReadingPane(tr("Disagreements"))
        self.tries = button(tr("Try on These Grades"), self._try, icon="lightning")
        self.tests = button(tr("Test Once on Unseen Grades"), self._test, icon="flask")
        self.tests.setEnabled(len(tuning.unseen) >= FEWEST_UNSEEN)
        self.advice.setText(_advice_text(tuning, like))
        findings = column(self.agreement, self.advice, self.pane)
        findings.setStretch(2, 1)
        self.arrange(shared_row(self.metrics, findings, shares=(3, 2)), beside_buttons=[self.tries, self.tests])
        self._present(tuning.seen)
        fit_on_screen(self, 1200, 680)

    def _present(self, outputs: Sequence[GradedOutput]) -> None:
        wrong = [output for output in outputs if not output.is_agreed]
        self.agreement.setText(
            tr(
                "It disagrees with {wrong:,} of the {count:,} grades that you tune on.",
                wrong=len(wrong),
                count=len(outputs),
            )
        )
        self.pane.present([section for output in wrong[:_MOST_SHOWN] for section in _sections(output)])

    async def _chosen_spec(self) -> EvalSpec:
        run = self._tuning.run
        chosen = {key: value for key, value in self.metrics.choices().items() if key != "collection"}
        written = chosen | {"name": rescored_name(run), "dataset": "-"}
        spec = await self._backend.call(resolve_spec, written)
        await obtain_consent(self, self._backend, spec.calling_sections())
        # The re-scored run keeps the cap of the first.
        cap = (await self._backend.call(stored_spec, run.id)).spending_cap
        return spec.model_copy(update={"collection": self.metrics.title(), "spending_cap": cap})

    @task
    async def _try(self) -> None:
        with self.working():
            spec = await self._chosen_spec()
            self._present(await run_with_progress(self, self._backend, tr("Scoring…"), try_on_seen, self._tuning, spec))

    @task
    async def _test(self) -> None:
        with self.working():
            spec = await self._chosen_spec()
            gain = await run_with_progress(self, self._backend, tr("Scoring…"), measure_on_unseen, self._tuning, spec)
        self.tests.setEnabled(False)
        self.notice.say(*gain_text(gain.grades, gain.before, gain.after, is_real=gain.is_real))

    @task
    async def submit(self) -> None:
        with self.working():
            self.job_id = await self._backend.call(launch_rescore, self._tuning.run.id, await self._chosen_spec())
        self.accept()


def _advice_text(tuning: Tuning, like: EvalSpec) -> str:
    sentences = []
    if advice := tuning.advice:
        metric = metric_title(like.metrics[advice.metric].label)
        sentences.append(
            tr("Suggested threshold for {metric}: {threshold:g}.", metric=metric, threshold=advice.threshold)
        )
    if len(tuning.unseen) < FEWEST_UNSEEN:
        sentences.append(tr("Too few grades are held back for a test. Label more in Review."))
    else:
        sentences.append(
            tr("A gain here may be luck. Test it on the {count:,} grades held back.", count=len(tuning.unseen))
        )
    return " ".join(sentences)


def _sections(output: GradedOutput) -> list[Section]:
    case = output.case
    verdicts = tr(
        "You: {grade}. Scored: {verdict}.",
        grade=verdict_text(VERDICT_OF_LABEL[output.grade.label]).text,
        verdict=verdict_text(output.verdict).text,
    )
    details = {
        tr("Output"): case.repeats[0].generation.output or "",
        tr("Reason"): " ".join(filter(None, (score.reason for score in case.scores.values()))),
        tr("Note"): output.grade.note,
    }
    return [
        Section(f"#{case.case_order}  {verdicts}", shortened(case.content.input, _LONGEST_TEXT), "accent_text"),
        *(Section(title, shortened(text, _LONGEST_TEXT), is_minor=True) for title, text in details.items() if text),
    ]


async def tune_with_dialog(parent: QWidget, backend: Backend, run: Run) -> int | None:
    """Returns the id of the re-scored run, if the user started one."""
    tuning = await backend.call(begin_tuning, run.id)
    if not tuning.seen:
        await tell(
            parent, tr("Improve the judge"), tr("Grade some of this run's cases first, or label them in Review.")
        )
        return None
    spec = await backend.call(stored_spec, run.id)
    dialog = TuningDialog(parent, backend, tuning, spec, await backend.call(auto_choices, run.dataset_id))
    return dialog.job_id if await accepted(dialog) else None
