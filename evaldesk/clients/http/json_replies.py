"""A reply's text as JSON, and the figures in it."""

import json
from typing import Any

from evaldesk.clients.http.failures import CallFailed, FailureScope, Redact, quoted
from evaldesk.domain.cells import WrittenNumber
from evaldesk.domain.i18n import tr

DECODER = json.JSONDecoder(parse_float=WrittenNumber, strict=False)
"""Keeps each number's spelling, and allows raw line breaks within strings."""
# A count must fit a database's 32-bit integer.
_COUNT_LIMIT = 2**31
# No real call has a figure this large.
_FIGURE_LIMIT = 1e12


def excerpt(text: str, redact: Redact) -> str:
    """The start of a reply, without secrets, for an error message."""
    return quoted(redact(text))


def parse_json(text: str, redact: Redact, *, exact_numbers: bool = True) -> Any:
    """Parse a reply, or raise `CallFailed`. Without `exact_numbers` it is faster, but 1.10 becomes 1.1."""
    try:
        return DECODER.decode(text) if exact_numbers else json.loads(text)
    except ValueError, RecursionError:
        message = tr("The reply is not JSON. It was: {reply}", reply=excerpt(text, redact))
        raise CallFailed(message, FailureScope.MAYBE_ALL) from None


def count_of(value: Any) -> int | None:
    """A count of tokens from a reply, or None if the value is not one."""
    number = _figure(value)
    if number is None or not number.is_integer() or number >= _COUNT_LIMIT:
        return None
    return int(number)


def cost_of(value: Any) -> float | None:
    """A cost from a reply, or None if the value is not one."""
    return _figure(value)


def _figure(value: Any) -> float | None:
    """A number that is neither negative nor absurdly large. Some servers write it as text."""
    if value is None or isinstance(value, bool):
        return None
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        return None
    return number if 0 <= number < _FIGURE_LIMIT else None
