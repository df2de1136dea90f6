"""What the user is told while preparing a run: about a model's test, and about corrected references."""

from collections.abc import Sequence

from evaldesk.domain.greeting import Greeting
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.text.normalization import one_line

_LONGEST_REPLY = 120


def greeting_text(greeting: Greeting) -> str:
    if greeting.dimensions is not None:
        return tr("It is an embeddings model with {count:,} dimensions.", count=greeting.dimensions)
    reply = one_line(greeting.reply, _LONGEST_REPLY)
    return " ".join([tr("It answered in {ms:,.0f} ms: {reply}", ms=greeting.latency_ms, reply=reply), *greeting.notes])


def corrections_text(references: int, reworded: int) -> str:
    """What a re-score makes of the cases that were edited since the run. Empty if there are none."""
    sentences = []
    if references:
        sentences.append(trn("{n} corrected reference is used.", "{n} corrected references are used.", references))
    if reworded:
        sentences.append(
            trn(
                "{n} case now asks something else, so it is scored as it was.",
                "{n} cases now ask something else, so they are scored as they were.",
                reworded,
            )
        )
    return " ".join(sentences)


def sensitive_cases_text(count: int, hosts: Sequence[str]) -> str:
    return trn(
        "{n} case holds what looks like personal data or a secret, and will be sent to {hosts}. Check the "
        "dataset to mask it.",
        "{n} cases hold what looks like personal data or a secret, and will be sent to {hosts}. Check the "
        "dataset to mask it.",
        count,
        hosts=", ".join(hosts),
    )
