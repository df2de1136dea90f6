"""Whether a model's reply is whole, by the reason that its server gives for ending it."""

from enum import Enum, auto
from typing import Any

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line


class Ending(Enum):
    WHOLE = auto()
    REFUSED = auto()
    """The model says in whole sentences that it will not answer."""
    CUT_OFF = auto()
    FILTERED = auto()
    BROKEN_OFF = auto()


_WHOLE = "stop end_turn stop_sequence stop_before eos eos_token complete tool_calls tool_use function_call"
_CUT_OFF = "length max_tokens max_output_tokens model_length model_context_window_exceeded"
_FILTERED = "content_filter refusal safety recitation"
_ENDINGS = {
    reason: ending
    for ending, reasons in ((Ending.WHOLE, _WHOLE), (Ending.CUT_OFF, _CUT_OFF), (Ending.FILTERED, _FILTERED))
    for reason in reasons.split()
}


def ending_of(finish_reason: Any) -> Ending:
    """Simple servers give no reason at all. One that is given and not known is no sign of a whole reply."""
    reason = as_text(finish_reason).partition(":")[0].strip().lower().replace("-", "_")
    return _ENDINGS.get(reason, Ending.BROKEN_OFF) if reason else Ending.WHOLE


def problem_with(finish_reason: Any) -> str | None:
    match ending_of(finish_reason):
        case Ending.CUT_OFF:
            return tr("The model's reply was cut off at its token limit.")
        case Ending.FILTERED:
            return tr("The provider's content filter stopped the reply.")
        case Ending.BROKEN_OFF:
            return tr("The reply broke off, with the reason “{reason}”.", reason=one_line(as_text(finish_reason), 60))
    return None
