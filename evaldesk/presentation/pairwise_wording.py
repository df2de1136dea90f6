"""How a judge's preferences between two runs' outputs read."""

from collections.abc import Sequence

from evaldesk.domain.comparisons import Conclusion
from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.pairwise import BlindResult, PairwiseCounts, PairwiseResult, Preference
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import names_text

_PREFERENCES = {
    Preference.TIE: (later("Tie"), Tone.MUTED),
    Preference.FLIP: (later("Flipped"), Tone.WARNING),
    Preference.IDENTICAL: (later("Same output"), Tone.MUTED),
    Preference.ERROR: (later("Errored"), Tone.WARNING),
}
# A judge that picked by chance would flip on half of the pairs.
_HIGH_FLIP_RATE = 0.25
_HIGH_LONGER_WIN_RATE = 0.8
_FEWEST_PAIRS_TO_WARN = 10
_LONGEST_NAME_ON_A_BADGE = 20


def preference_badge(preference: Preference, result: PairwiseResult) -> TonedText:
    if preference in _PREFERENCES:
        title, tone = _PREFERENCES[preference]
        return TonedText(tr(title), tone)
    is_b = preference is Preference.B
    name = one_line(result.b_name if is_b else result.a_name, _LONGEST_NAME_ON_A_BADGE)
    return TonedText(tr("{name} wins", name=name), Tone.GOOD if is_b else Tone.ACCENT)


def preference_text(result: PairwiseResult) -> str:
    """The first sentence about one job of pairwise judging."""
    counts = result.counts
    if result.judging.job.status is not JobStatus.COMPLETED:
        return tr("Cannot tell yet: the judge has not seen every pair.")
    if not counts.count(*Preference):
        return tr("These runs have no cases in common.")
    a_wins = counts.count(Preference.A)
    b_wins = counts.count(Preference.B)
    match result.conclusion:
        case Conclusion.BETTER:
            return _winner_text(result.b_name, result.a_name, b_wins, a_wins)
        case Conclusion.WORSE:
            return _winner_text(result.a_name, result.b_name, a_wins, b_wins)
        case Conclusion.EQUIVALENT:
            return tr("The judge finds “{a}” and “{b}” equally good.", a=result.a_name, b=result.b_name)
        case Conclusion.INCONCLUSIVE:
            return tr("The judge shows no clear preference between “{a}” and “{b}”.", a=result.a_name, b=result.b_name)


def _winner_text(winner: str, loser: str, wins: int, losses: int) -> str:
    return tr(
        "The judge prefers “{winner}” to “{loser}”, by {wins:,} cases to {losses:,}.",
        winner=winner,
        loser=loser,
        wins=wins,
        losses=losses,
    )


def preferences_text(results: Sequence[PairwiseResult]) -> str:
    """The first sentence about an experiment's pairwise judging, in which each variant met the same baseline."""
    if len(results) == 1 or any(result.judging.job.status is not JobStatus.COMPLETED for result in results):
        return preference_text(min(results, key=lambda result: result.judging.job.status is JobStatus.COMPLETED))
    baseline = results[0].a_name
    better = [result for result in results if result.conclusion is Conclusion.BETTER]
    worse = [result.b_name for result in results if result.conclusion is Conclusion.WORSE]
    if len(better) == 1:
        return preference_text(better[0])
    if better:
        names = names_text([result.b_name for result in better])
        return tr("The judge prefers each of {names} to “{baseline}”.", names=names, baseline=baseline)
    if len(worse) == len(results):
        return tr("The judge prefers “{baseline}” to every other variant.", baseline=baseline)
    if worse:
        return tr("The judge prefers “{baseline}” to {names}.", baseline=baseline, names=names_text(worse))
    return tr("The judge does not clearly prefer any variant to “{baseline}”.", baseline=baseline)


def judge_conduct_text(counts: PairwiseCounts) -> str:
    """How far the order and the length of the outputs may have swayed the judge."""
    sentences = []
    if counts.flip_rate is not None:
        sentences.append(
            tr(
                "The judge changed its answer with the order in {flips:,} of {pairs:,} pairs ({rate:.0%}), "
                "which count as ties.",
                flips=counts.count(Preference.FLIP),
                pairs=counts.judged,
                rate=counts.flip_rate,
            )
        )
    if counts.longer_win_rate is not None:
        sentences.append(tr("The longer output took {rate:.0%} of the wins.", rate=counts.longer_win_rate))
    return " ".join(sentences)


def pairwise_warning_texts(counts: PairwiseCounts) -> list[str]:
    warnings = []
    if counts.judged >= _FEWEST_PAIRS_TO_WARN and (counts.flip_rate or 0) >= _HIGH_FLIP_RATE:
        warnings.append(tr("This judge often goes by the order of the outputs. Try a stronger one."))
    has_enough_wins = counts.longer_wins + counts.shorter_wins >= _FEWEST_PAIRS_TO_WARN
    if has_enough_wins and (counts.longer_win_rate or 0) >= _HIGH_LONGER_WIN_RATE:
        warnings.append(tr("The longer output nearly always won. Read some reasons to see if length is all it was."))
    if errors := counts.count(Preference.ERROR):
        warnings.append(trn("{n} pair could not be judged.", "{n} pairs could not be judged.", errors))
    return warnings


def blind_result_text(result: BlindResult) -> str:
    """The verdict of a person's blind picks."""
    a_wins = result.counts.count(Preference.A)
    b_wins = result.counts.count(Preference.B)
    if result.conclusion in (Conclusion.BETTER, Conclusion.WORSE):
        (wins, winner), (losses, loser) = sorted([(a_wins, result.a_name), (b_wins, result.b_name)], reverse=True)
        return tr(
            "You prefer “{winner}” to “{loser}”, by {wins:,} cases to {losses:,}.",
            winner=winner,
            loser=loser,
            wins=wins,
            losses=losses,
        )
    if result.conclusion is Conclusion.EQUIVALENT:
        return tr("You find “{a}” and “{b}” equally good.", a=result.a_name, b=result.b_name)
    return tr(
        "Cannot tell yet: you picked “{a}” in {a_wins:,} cases and “{b}” in {b_wins:,}, which may be chance.",
        a=result.a_name,
        b=result.b_name,
        a_wins=a_wins,
        b_wins=b_wins,
    )


def judge_agreement_text(result: BlindResult) -> str:
    if not result.judged:
        return tr("No judge has compared these pairs. Judge in Pairs would show how far one agrees with you.")
    return tr(
        "The judge chose as you did in {agreed:,} of {count:,} pairs ({share:.0%}), and the opposite in {opposed:,}.",
        agreed=result.judge_agreed,
        count=result.judged,
        share=result.judge_agreed / result.judged,
        opposed=result.judge_opposed,
    )
