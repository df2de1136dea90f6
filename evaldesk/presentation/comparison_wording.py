"""How a comparison of two runs reads."""

from evaldesk.domain.comparisons import (
    Change,
    ComparisonSummary,
    ComparisonTotals,
    Conclusion,
    ConclusionCause,
    FlipCause,
    GateFailure,
)
from evaldesk.domain.i18n import later, tr, trn
from evaldesk.presentation.grade_wording import graded_in_runs_text
from evaldesk.presentation.review_wording import disagreement_text
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import rough_count, titles_text

UP_SIGN = "▲ "
DOWN_SIGN = "▼ "
_SMALLEST_P_SHOWN = 0.001

_CHANGE_TITLES = {
    Change.REGRESSED: later("Regressed"),
    Change.IMPROVED: later("Improved"),
    Change.MIXED: later("Mixed"),
    Change.UNSURE: later("Unsure"),
    Change.ERRORED: later("Errored"),
    Change.UNSCORED: later("Unscored"),
    Change.EDITED: later("Edited"),
    Change.ONLY_A: later("Only in A"),
    Change.ONLY_B: later("Only in B"),
    Change.UNCHANGED: later("Unchanged"),
}
_CHANGE_SIGNS = {Change.REGRESSED: DOWN_SIGN, Change.IMPROVED: UP_SIGN}
_CHANGE_TONES = {
    Change.REGRESSED: Tone.BAD,
    Change.IMPROVED: Tone.GOOD,
    Change.UNSURE: Tone.ACCENT,
    Change.ERRORED: Tone.WARNING,
}
_HEADLINE_TONES = {Conclusion.BETTER: Tone.GOOD, Conclusion.WORSE: Tone.BAD}
_PASS_RATE_SENTENCES = {
    Conclusion.BETTER: later("“{b}” is better than “{a}”."),
    Conclusion.WORSE: later("“{b}” is worse than “{a}”."),
    Conclusion.EQUIVALENT: later("“{b}” and “{a}” are equivalent."),
}
_WORDING_SENTENCES = {
    Conclusion.BETTER: later("“{b}” is closer to the references' wording than “{a}”."),
    Conclusion.WORSE: later("“{b}” is further from the references' wording than “{a}”."),
    Conclusion.EQUIVALENT: later("“{b}” and “{a}” are equally close to the references' wording."),
}
_FLIP_CAUSES = {FlipCause.JUDGE_NOISE: later("Judge noise"), FlipCause.OTHER_SCORING: later("Same output")}


def change_title(change: Change) -> str:
    return tr(_CHANGE_TITLES[change])


def change_text(change: Change) -> TonedText:
    """A change's title, after its sign if it has one."""
    return TonedText(_CHANGE_SIGNS.get(change, "") + change_title(change), _CHANGE_TONES.get(change, Tone.MUTED))


def flip_cause_text(cause: FlipCause | None) -> str:
    return tr(_FLIP_CAUSES[cause]) if cause else ""


def change_with_cause_text(change: Change, cause: FlipCause | None) -> TonedText:
    """A pair's change, followed by the cause if its verdict flipped on the same output."""
    text, tone = change_text(change)
    return TonedText(f"{text} · {flip_cause_text(cause)}" if cause else text, tone)


def change_badge(change: Change, cause: FlipCause | None) -> TonedText:
    """A pair's change in a narrow column, where the cause of a flip takes the place of a title that has a sign."""
    if not cause:
        return change_text(change)
    if change not in _CHANGE_SIGNS:
        return TonedText(change_with_cause_text(change, cause).text, Tone.WARNING)
    return TonedText(_CHANGE_SIGNS[change] + flip_cause_text(cause), Tone.WARNING)


def conclusion_badge(conclusion: Conclusion) -> TonedText:
    """A conclusion in a word or three."""
    match conclusion:
        case Conclusion.BETTER:
            return TonedText(UP_SIGN + tr("Better"), Tone.GOOD)
        case Conclusion.WORSE:
            return TonedText(DOWN_SIGN + tr("Worse"), Tone.BAD)
        case Conclusion.EQUIVALENT:
            return TonedText(tr("Equivalent"), Tone.MUTED)
        case Conclusion.INCONCLUSIVE:
            return TonedText(tr("Cannot tell yet"), Tone.MUTED)


def conclusion_text(comparison: ComparisonSummary) -> str:
    """The headline of a comparison. It first warns if under half of the cases could be compared."""
    sentence = _cause_text(comparison)
    matched = comparison.result.matched
    total = max(comparison.a.total, comparison.b.total)
    if 0 < matched < total / 2:
        return tr("Only {matched:,} of {total:,} cases can be compared.", matched=matched, total=total) + " " + sentence
    return sentence


def conclusion_tone(comparison: ComparisonSummary) -> Tone:
    """The headline's tone, which is plain where a pass may not mean a right answer."""
    if comparison.disagreements or comparison.measures_only_wording:
        return Tone.PLAIN
    return _HEADLINE_TONES.get(comparison.result.conclusion, Tone.PLAIN)


def _cause_text(comparison: ComparisonSummary) -> str:
    result = comparison.result
    names = {"a": comparison.a.name, "b": comparison.b.name}
    match comparison.cause:
        case ConclusionCause.PASS_RATES:
            return tr(_PASS_RATE_SENTENCES[result.conclusion], **names)
        case ConclusionCause.ONLY_WORDING:
            return tr(_WORDING_SENTENCES[result.conclusion], **names)
        case ConclusionCause.SCORES_FELL:
            metrics = titles_text(*comparison.fallen_scores)
            return tr("“{b}” passes as often as “{a}”, but scores lower on: {metrics}.", metrics=metrics, **names)
        case ConclusionCause.NO_COMMON_CASES:
            return tr("These runs have no cases in common.")
        case ConclusionCause.ALL_CASES_EDITED:
            return tr("Every case in common was edited between the runs.")
        case ConclusionCause.OUTDATED_METRICS:
            return tr(
                "Cannot tell yet: “{run}” was scored by an earlier version of {metrics}.",
                run=comparison.outdated_runs[0].name,
                metrics=titles_text(*comparison.scored_differently),
            )
        case ConclusionCause.SCORED_DIFFERENTLY:
            metrics = titles_text(*comparison.scored_differently)
            return tr("Cannot tell yet: the runs were not scored alike ({metrics}).", metrics=metrics)
        case ConclusionCause.SCORED_UNEVENLY:
            return tr(
                "Cannot tell yet: these metrics applied in one run and not in the other: {metrics}.",
                metrics=titles_text(*comparison.scored_unevenly),
            )
        case ConclusionCause.UNSURE_CASES:
            return trn(
                "Cannot tell yet: {n} unsure case could change the verdict.",
                "Cannot tell yet: {n} unsure cases could change the verdict.",
                result.count(Change.UNSURE),
            )
        case ConclusionCause.MISSING_VERDICTS:
            return tr("Cannot tell yet: the cases with an error or no result could change the verdict.")
        case ConclusionCause.TOO_FEW_FOR_EQUIVALENCE:
            return tr(
                "Cannot tell yet: the pass rates are equal, and about {count:,} cases would show that they stay so.",
                count=rough_count(result.measured.cases_needed),
            )
        case ConclusionCause.TOO_FEW_FOR_GAP:
            count = rough_count(result.measured.cases_needed)
            return tr("Cannot tell yet: about {count:,} cases would show a gap this size.", count=count)


def evidence_text(result: ComparisonTotals) -> str:
    """The figures behind a conclusion: how many verdicts flipped, and how the pass rate moved."""
    sentences = [
        tr("{worse:,} pass → fail, {better:,} fail → pass.", worse=result.pass_to_fail, better=result.fail_to_pass)
    ]
    if moved := result.moved_in_score_only:
        sentences.append(trn("{n} more moved in score alone.", "{n} more moved in their scores alone.", moved))
    sentences.append(_pass_gap_text(result))
    return " ".join(sentences)


def _pass_gap_text(result: ComparisonTotals) -> str:
    if not result.decided:
        return tr("No matched case passed or failed in both runs.")
    return trn(
        "On {n} case that both runs decided, the pass rate went from {a:.1%} to {b:.1%}: {gap:+.1f} points "
        "(95% interval {low:+.1f} to {high:+.1f}; {p}).",
        "On {n} cases that both runs decided, the pass rate went from {a:.1%} to {b:.1%}: {gap:+.1f} points "
        "(95% interval {low:+.1f} to {high:+.1f}; {p}).",
        result.decided,
        a=result.pass_rate_a,
        b=result.pass_rate_b,
        gap=result.measured.gap * 100,
        low=result.measured.interval.low * 100,
        high=result.measured.interval.high * 100,
        p=p_text(result.measured.p_value),
    )


def warning_texts(comparison: ComparisonSummary) -> list[str]:
    """What a reader should know before acting on the headline, a sentence or two each."""
    result = comparison.result
    # One review often speaks against both runs.
    warnings = list(dict.fromkeys(map(disagreement_text, comparison.disagreements)))
    warnings += [tr("“{run}” has not finished.", run=run.name) for run in comparison.unfinished_runs]
    if graded := graded_in_runs_text([comparison.a, comparison.b]):
        warnings.append(graded)
    if comparison.scored_differently:
        warnings.append(tr("Passing means different things in the two runs, until one is re-scored like the other."))
    if unsure := result.count(Change.UNSURE):
        warnings.append(
            trn(
                "{n} unsure case is left out. Counting it, the gap is {low:+.1f} to {high:+.1f} points.",
                "{n} unsure cases are left out. Counting them, the gap is {low:+.1f} to {high:+.1f} points.",
                unsure,
                low=result.possible_gaps.low * 100,
                high=result.possible_gaps.high * 100,
            )
        )
    if errored := result.count(Change.ERRORED):
        warnings.append(
            trn(
                "{n} case with an error is left out of the gap.",
                "{n} cases with errors are left out of the gap.",
                errored,
            )
        )
    # After the other conclusions, the headline has already given the bad news.
    if comparison.fallen_scores and result.conclusion in (Conclusion.BETTER, Conclusion.INCONCLUSIVE):
        metrics = titles_text(*comparison.fallen_scores)
        warnings.append(tr("These scores fell by more than chance: {metrics}.", metrics=metrics))
    return warnings


def gate_failure_text(comparison: ComparisonSummary, failure: GateFailure) -> str:
    match failure:
        case GateFailure.NOT_COMPARABLE | GateFailure.WORSE:
            return conclusion_text(comparison)
        case GateFailure.LOST_PASSES:
            lost = comparison.result.lost_passes
            return trn("{n} case passed in A and does not in B.", "{n} cases passed in A and do not in B.", lost)
        case GateFailure.MAY_BE_WORSE:
            return tr("B is worse, or may be: it has errors, unsure cases or no result where A did better.")
        case GateFailure.UNFINISHED:
            return tr("A run has not finished.")


def signed_text(text: str, direction: float) -> TonedText:
    """A figure with the sign and the tone of a rise, of a fall, or of neither if `direction` is 0."""
    if direction > 0:
        return TonedText(UP_SIGN + text, Tone.GOOD)
    if direction < 0:
        return TonedText(DOWN_SIGN + text, Tone.BAD)
    return TonedText(text, Tone.MUTED)


def p_text(p_value: float) -> str:
    """A p-value, with spaces that do not break."""
    if p_value < _SMALLEST_P_SHOWN:
        return f"p\u00a0<\u00a0{_SMALLEST_P_SHOWN}"
    return f"p\u00a0=\u00a0{p_value:.3f}"
