"""How the findings of a review read."""

from evaldesk.domain.i18n import tr
from evaldesk.domain.intervals import Estimate
from evaldesk.domain.reviews import Disagreement, Trust
from evaldesk.presentation.tones import Tone, TonedText


def trust_text(trust: Trust | None) -> TonedText:
    """Whether the judge can be trusted. Empty while the review cannot tell."""
    match trust:
        case Trust.HIGH:
            return TonedText(tr("The judge agrees with you closely."), Tone.GOOD)
        case Trust.FAIR:
            return TonedText(tr("The judge mostly agrees with you."), Tone.PLAIN)
        case Trust.LOW:
            return TonedText(tr("The judge often disagrees with you: do not rely on its verdicts."), Tone.BAD)
        case None:
            return TonedText("", Tone.PLAIN)


def disagreement_text(disagreement: Disagreement | None) -> str:
    """The warning that goes wherever the run's figures are shown. Empty if there is none."""
    if not disagreement:
        return ""
    return tr(
        "Do not rely on these verdicts: when “{run}” was reviewed, this way of scoring agreed with a person "
        "on only {share:.0%} of {count:,} cases.",
        run=disagreement.run_name,
        share=disagreement.agreed / disagreement.labelled,
        count=disagreement.labelled,
    )


def corrected_rate_text(corrected: Estimate) -> str:
    return tr(
        "Corrected for the judge's errors: {rate:.1%} (95% interval {low:.1%} to {high:.1%}).",
        rate=corrected.value,
        low=corrected.interval.low,
        high=corrected.interval.high,
    )
