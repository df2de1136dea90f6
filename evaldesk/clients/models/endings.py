"""Whether a model's reply is whole, by the reason that its server gives for ending it."""

from enum import Enum, auto
from typing import Any

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line


class Ending(Enum):
    """How a model's reply ended."""

    WHOLE = auto()
    REFUSED = auto()
    """The model says in whole sentences that it will not answer."""
    CUT_OFF = auto()
    """It reached a token limit."""
    FILTERED = auto()
    """The provider's content filter stopped it."""
    BROKEN_OFF = auto()
    """It ended for any other reason."""


_REASONS_BY_ENDING = {
    Ending.WHOLE: "stop end_turn stop_sequence stop_before eos eos_token complete tool_calls tool_use function_call",
    Ending.CUT_OFF: "length max_tokens max_output_tokens model_length model_context_window_exceeded",
    Ending.FILTERED: "content_filter refusal safety recitation",
}
_ENDING_BY_REASON = {reason: ending for ending, reasons in _REASONS_BY_ENDING.items() for reason in reasons.split()}


def ending_of(finish_reason: Any) -> Ending:
    """Classify any provider's finish reason. An unknown one is no sign of a whole reply."""
    # Details may follow a colon, as in "content_filter: RECITATION".
    reason, _, _details = as_text(finish_reason).partition(":")
    reason = reason.strip().lower().replace("-", "_")
    # Simple servers give no reason at all.
    if not reason:
        return Ending.WHOLE
    return _ENDING_BY_REASON.get(reason, Ending.BROKEN_OFF)


def problem_with(finish_reason: Any) -> str | None:
    """A sentence on why a reply with this finish reason is incomplete, or None if it is whole."""
    match ending_of(finish_reason):
        case Ending.CUT_OFF:
            return tr("The model's reply was cut off at its token limit.")
        case Ending.FILTERED:
            return tr("The provider's content filter stopped the reply.")
        case Ending.BROKEN_OFF:
            return tr("The reply broke off, with the reason “{reason}”.", reason=one_line(as_text(finish_reason), 60))
    return None
