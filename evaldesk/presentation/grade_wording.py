"""How people's grades read."""

from collections.abc import Sequence

from evaldesk.domain.grades import VERDICT_OF_LABEL, Grade, Label
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.runs import GradeTotals, Run, RunCase
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import facts_text, verdict_text


def graded_text(grades: GradeTotals) -> str:
    """How many of a run's cases people have graded. Empty if none."""
    if not grades.graded:
        return ""
    sentences = [trn("People graded {n} case.", "People graded {n} cases.", grades.graded)]
    if grades.disputed:
        sentences.append(
            trn("They disagree on {n}, which is unsure.", "They disagree on {n}, which are unsure.", grades.disputed)
        )
    return " ".join(sentences)


def graded_in_runs_text(runs: Sequence[Run]) -> str:
    """How many of several runs' outputs people have graded. Empty if none."""
    count = sum(run.grades.graded for run in runs)
    return trn("People graded {n} of the outputs.", "People graded {n} of the outputs.", count) if count else ""


def case_verdict_text(case: RunCase) -> TonedText:
    """How a case ended and, if people had a part in that, what the metrics said."""
    text, tone = verdict_text(case.verdict)
    if case.grade is None:
        return TonedText(text, tone)
    if case.grade is Label.UNSURE:
        who = tr("people disagree")
    elif case.verdict is VERDICT_OF_LABEL[case.grade]:
        who = tr("by a person")
    else:
        who = tr("by a check that no grade overrules")
    of_metrics = tr("the metrics said: {verdict}", verdict=verdict_text(case.metrics_verdict).text)
    return TonedText(facts_text([text, who, of_metrics]), tone)


def grade_text(grade: Grade) -> TonedText:
    """One person's grade, with their name."""
    text, tone = verdict_text(VERDICT_OF_LABEL[grade.label])
    if not grade.is_applied:
        return TonedText(f"{grade.by}: {text} " + tr("(not applied yet)"), Tone.MUTED)
    return TonedText(f"{grade.by}: {text}", tone)


def unapplied_text(count: int) -> str:
    """The offer to apply labels from Evaldesk 0.1.0. Empty if there are none."""
    if not count:
        return ""
    return trn(
        "You labelled {n} output of this dataset in an earlier version. As a grade, it would change the pass rates.",
        "You labelled {n} outputs of this dataset in an earlier version. As grades, they would change the pass rates.",
        count,
    )


def sheet_text(changed: int, unchanged: int, blank: int) -> str:
    """What a filled sheet holds."""
    return tr(
        "New or changed grades: {changed:,}. As before: {unchanged:,}. Left blank: {blank:,}.",
        changed=changed,
        unchanged=unchanged,
        blank=blank,
    )


def gain_text(count: int, before: int, after: int, *, is_real: bool) -> TonedText:
    """How a changed way of scoring did on grades that its tuning never saw."""
    counts = tr(
        "Of {count:,} unseen grades it agreed with {before:,}, and now agrees with {after:,}.",
        count=count,
        before=before,
        after=after,
    )
    if not is_real:
        return TonedText(f"{counts} " + tr("The difference may be chance."), Tone.ACCENT)
    if after > before:
        return TonedText(f"{counts} " + tr("That is a real gain."), Tone.GOOD)
    return TonedText(f"{counts} " + tr("That is a real loss."), Tone.BAD)
