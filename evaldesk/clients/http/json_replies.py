"""A reply's text as JSON, and the figures in it."""

import json
from collections.abc import Callable
from typing import Any

from evaldesk.clients.http.failures import CallFailed, FailureScope, quoted
from evaldesk.domain.cells import WrittenNumber
from evaldesk.domain.i18n import tr

Redact = Callable[[str], str]
DECODER = json.JSONDecoder(parse_float=WrittenNumber, strict=False)


def excerpt(text: str, redact: Redact) -> str:
    return quoted(redact(text))


def parse_json(text: str, redact: Redact, *, exact_numbers: bool = True) -> Any:
    try:
        return DECODER.decode(text) if exact_numbers else json.loads(text)
    except ValueError, RecursionError:
        message = tr("The reply is not JSON. It was: {reply}", reply=excerpt(text, redact))
        raise CallFailed(message, FailureScope.MAYBE_ALL) from None


def count_of(value: Any) -> int | None:
    number = _number(value)
    return int(number) if number is not None and number.is_integer() and number < 2**31 else None


def cost_of(value: Any) -> float | None:
    return _number(value)


def _number(value: Any) -> float | None:
    """Some servers write figures as text."""
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        return None
    return number if 0 <= number < 1e12 and not isinstance(value, bool) else None
