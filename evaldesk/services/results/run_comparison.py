"""Two compared runs, in words and as a record."""

from dataclasses import dataclass
from typing import Any

from evaldesk.analysis.comparison import Change, Comparison
from evaldesk.analysis.pairing import identity_of
from evaldesk.analysis.pass_gap import Conclusion
from evaldesk.analysis.setups import Difference
from evaldesk.analysis.slices import SliceShift
from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import Run, RunCase, RunStatus
from evaldesk.domain.spec.model_roles import MODEL_ROLES
from evaldesk.metrics.registry import metric_title

Pair = tuple[RunCase | None, RunCase | None]
# With the gap open by this much, more cases would not settle it.
_WIDE_DOUBT = 0.1
_WORDING_VERDICTS = {
    Conclusion.BETTER: later("“{b}” is closer to the references' wording than “{a}”."),
    Conclusion.WORSE: later("“{b}” is further from the references' wording than “{a}”."),
    Conclusion.EQUIVALENT: later("“{b}” and “{a}” are equally close to the references' wording."),
}


@dataclass(frozen=True)
class SharedMetric:
    name: str
    in_a: int
    in_b: int


@dataclass(frozen=True)
class RunComparison:
    a: Run
    b: Run
    metrics: list[SharedMetric]
    result: Comparison
    slices: list[SliceShift]
    setup: list[Difference]
    scored_differently: list[str]
    outdated: list[Run]
    """Those of the two that differ by an earlier version of a metric."""
    is_judged: bool
    measures_wording: bool
    doubts: list[str]
    """What the reviews of the two runs hold against their verdicts."""

    @property
    def is_finished(self) -> bool:
        return self.a.status is self.b.status is RunStatus.COMPLETED

    @property
    def headline(self) -> str:
        matched, most = self.result.matched, max(self.a.total, self.b.total)
        if not matched:
            has_edits = self.result.count(Change.EDITED)
            return (
                tr("Every case in common was edited between the runs.")
                if has_edits
                else tr("These runs have no cases in common.")
            )
        few = tr("Only {matched:,} of {total:,} cases can be compared.", matched=matched, total=most)
        return f"{few} {self._verdict}" if matched * 2 < most else self._verdict

    @property
    def _unlike(self) -> str:
        """Why the two pass rates measure different things, if they do."""
        if self.scored_differently:
            sections = {role.key: tr(role.title) for role in MODEL_ROLES.values()}
            names = ", ".join(sections.get(name) or metric_title(name) for name in self.scored_differently)
            if self.outdated:
                return tr(
                    "Cannot tell yet: “{run}” was scored by an earlier version of {metrics}.",
                    run=self.outdated[0].name,
                    metrics=names,
                )
            return tr("Cannot tell yet: the runs were not scored alike ({metrics}).", metrics=names)
        names = ", ".join(metric_title(self.metrics[position].name) for position in self.result.scored_unevenly)
        return names and tr(
            "Cannot tell yet: these metrics applied in one run and not in the other: {metrics}.", metrics=names
        )

    @property
    def _fallen_scores(self) -> str:
        gaps = zip(self.metrics, self.result.score_gaps, strict=True)
        return ", ".join(metric_title(metric.name) for metric, gap in gaps if gap and gap.is_real and gap.gap < 0)

    @property
    def _verdict(self) -> str:
        result, names = self.result, {"a": self.a.name, "b": self.b.name}
        if self._unlike:
            return self._unlike
        if result.conclusion is Conclusion.EQUIVALENT and (fallen := self._fallen_scores):
            return tr("“{b}” passes as often as “{a}”, but scores lower on: {metrics}.", metrics=fallen, **names)
        if self.measures_wording and result.conclusion is not Conclusion.INCONCLUSIVE:
            return tr(_WORDING_VERDICTS[result.conclusion], **names)
        if result.conclusion is Conclusion.BETTER:
            return tr("“{b}” is better than “{a}”.", **names)
        if result.conclusion is Conclusion.WORSE:
            return tr("“{b}” is worse than “{a}”.", **names)
        if result.conclusion is Conclusion.EQUIVALENT:
            return tr("“{b}” and “{a}” are equivalent.", **names)
        is_held_open = result.measured.conclusion is not Conclusion.INCONCLUSIVE or not result.decided
        unsure = result.count(Change.UNSURE)
        lowest, highest = result.possible_gaps
        if unsure > result.count(Change.ERRORED) and (is_held_open or highest - lowest > _WIDE_DOUBT):
            return trn(
                "Cannot tell yet: {n} unsure case could change the verdict.",
                "Cannot tell yet: {n} unsure cases could change the verdict.",
                unsure,
            )
        if is_held_open:
            return tr("Cannot tell yet: the cases with an error or no result could change the verdict.")
        needed = round(result.measured.cases_needed + 4, -1)
        if not result.measured.gap:
            return tr(
                "Cannot tell yet: the pass rates are equal, and about {count:,} cases would show that they stay so.",
                count=needed,
            )
        return tr("Cannot tell yet: about {count:,} cases would show a gap this size.", count=needed)

    @property
    def headline_tone(self) -> str:
        tone = self.result.conclusion.toned[1]
        return "" if tone == "muted" or self.doubts or self.measures_wording else tone

    @property
    def flips(self) -> str:
        result = self.result
        text = tr(
            "{worse:,} pass → fail, {better:,} fail → pass.", worse=result.pass_to_fail, better=result.fail_to_pass
        )
        moved = (
            result.count(Change.REGRESSED) + result.count(Change.IMPROVED) - result.pass_to_fail - result.fail_to_pass
        )
        return (
            f"{text} " + trn("{n} more moved in score alone.", "{n} more moved in their scores alone.", moved)
            if moved
            else text
        )

    @property
    def evidence(self) -> str:
        result = self.result
        if not result.decided:
            return tr("No matched case passed or failed in both runs.")
        return trn(
            "On {n} case that both runs decided, the pass rate went from {a:.1%} to {b:.1%}: {gap:+.1f} points "
            "(95% interval {low:+.1f} to {high:+.1f}; {p}).",
            "On {n} cases that both runs decided, the pass rate went from {a:.1%} to {b:.1%}: {gap:+.1f} points "
            "(95% interval {low:+.1f} to {high:+.1f}; {p}).",
            result.decided,
            a=result.pass_rates[0],
            b=result.pass_rates[1],
            gap=result.measured.gap * 100,
            low=result.measured.interval[0] * 100,
            high=result.measured.interval[1] * 100,
            p=p_text(result.measured.p_value),
        )

    @property
    def warnings(self) -> list[str]:
        result = self.result
        found = [
            tr("“{run}” has not finished.", run=run.name)
            for run in (self.a, self.b)
            if run.status is not RunStatus.COMPLETED
        ]
        if self.scored_differently:
            found.append(tr("Passing means different things in the two runs, until one is re-scored like the other."))
        if unsure := result.count(Change.UNSURE):
            found.append(
                trn(
                    "{n} unsure case is left out. Counting it, the gap is {low:+.1f} to {high:+.1f} points.",
                    "{n} unsure cases are left out. Counting them, the gap is {low:+.1f} to {high:+.1f} points.",
                    unsure,
                    low=result.possible_gaps[0] * 100,
                    high=result.possible_gaps[1] * 100,
                )
            )
        if errored := result.count(Change.ERRORED):
            found.append(
                trn(
                    "{n} case with an error is left out of the gap.",
                    "{n} cases with errors are left out of the gap.",
                    errored,
                )
            )
        if result.conclusion in (Conclusion.BETTER, Conclusion.INCONCLUSIVE) and (fallen := self._fallen_scores):
            found.append(tr("These scores fell by more than chance: {metrics}.", metrics=fallen))
        return self.doubts + found

    def remark_on(self, pair: Pair) -> str:
        """Says so if the verdict changed and the output did not."""
        a, b = pair
        if not (a and b and a.generation and b.generation) or {a.verdict, b.verdict} != {
            Verdict.PASSED,
            Verdict.FAILED,
        }:
            return ""
        is_same = (a.generation.output, a.generation.fields, a.content.retrieval_context, identity_of(a.content)) == (
            b.generation.output,
            b.generation.fields,
            b.content.retrieval_context,
            identity_of(b.content),
        )
        if not is_same or self.a.repeats > 1 or self.b.repeats > 1:
            return ""
        return tr("Judge noise") if self.is_judged and not self.scored_differently else tr("Same output")

    def gate_failure(self, *, on_regression: bool, on_worse: bool) -> str | None:
        if (on_regression or on_worse) and (not self.result.decided or self._unlike):
            return self.headline
        if on_regression and (lost := self.result.lost_passes):
            return trn("{n} case passed in A and does not in B.", "{n} cases passed in A and do not in B.", lost)
        if on_worse and self.result.may_be_worse:
            if self.result.conclusion is Conclusion.WORSE:
                return self.headline
            return tr("B is worse, or may be: it has errors, unsure cases or no result where A did better.")
        return tr("A run has not finished.") if (on_regression or on_worse) and not self.is_finished else None


def p_text(p_value: float) -> str:
    return "p\u00a0<\u00a00.001" if p_value < 0.001 else f"p\u00a0=\u00a0{p_value:.3f}"


def comparison_record(comparison: RunComparison) -> dict[str, Any]:
    result = comparison.result
    gaps = zip(comparison.metrics, result.score_gaps, strict=True)
    return {
        "a": comparison.a.uuid,
        "b": comparison.b.uuid,
        **{change.value: result.count(change) for change in Change},
        **{key: getattr(result, key) for key in ("matched", "pass_to_fail", "fail_to_pass", "lost_passes")},
        **{key: getattr(result.measured, key) for key in ("gap", "interval", "p_value")},
        "possible_gaps": result.possible_gaps,
        "scored_differently": comparison.scored_differently,
        "headline": comparison.headline,
        "verdict": result.conclusion,
        "cases_needed": result.measured.cases_needed
        if result.conclusion is Conclusion.INCONCLUSIVE and result.decided
        else None,
        "metrics": {metric.name: gap and {**vars(gap), "gap": gap.gap, "is_real": gap.is_real} for metric, gap in gaps},
        "warnings": comparison.warnings,
    }
