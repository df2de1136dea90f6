"""Whether each sentence of an output follows from a source."""

from collections.abc import Sequence

from evaldesk.domain.i18n import later
from evaldesk.metrics.base import OUTPUT
from evaldesk.metrics.judging.inquiry import Inquiry
from evaldesk.metrics.judging.verdicts import Label, ask_about_each, sentences_of

_TASK = (
    "Check each sentence of the answer against the source alone. What you know yourself is no support. "
    "Read a short sentence as a reply to the question, if one is given."
)
_LABELS = (
    Label("supported", later("Supported"), "the source states or clearly implies all that it claims", True),
    Label("unsupported", later("Unsupported"), "it claims anything that the source does not give", False),
    Label("contradicted", later("Contradicted"), "the source says otherwise", False),
    Label("no_claim", later("No claim"), "it states no fact, like a greeting or a question", None),
)


def ask_if_grounded(output: str, source: str | Sequence[str], question: str = "") -> Inquiry:
    data = ({"question": question} if question else {}) | {
        "source": source if isinstance(source, str) else "\n\n".join(source)
    }
    return ask_about_each(_TASK, _LABELS, {**data, "answer": sentences_of(output)}, OUTPUT)
