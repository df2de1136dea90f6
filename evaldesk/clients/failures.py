"""Sorts what went wrong with a call: retry it, fail the case, or pause the run."""

import time
from email.utils import parsedate_to_datetime

import httpx

from evaldesk.domain.i18n import tr
from evaldesk.domain.text import one_line

_TEMPORARY_STATUSES = (408, 409, 429)
_SPENT_QUOTA = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_not_active",
    "usage_limit_exceeded",
    "spend_limit",
)


class CallFailed(Exception):
    def __init__(
        self,
        message: str,
        *,
        temporary: bool = False,
        blocks_run: bool = False,
        wait_seconds: float | None = None,
    ) -> None:
        super().__init__(message)
        self.temporary = temporary
        # No other case can succeed either until the user acts.
        self.blocks_run = blocks_run
        self.wait_seconds = wait_seconds


def refusal(status: int, headers: httpx.Headers, body: str, host: str) -> CallFailed:
    """The failure for a reply that is not 2xx. `body` has been redacted."""
    message = tr("{host} answered HTTP {status}.", host=host, status=status)
    if 300 <= status < 400:
        advice = tr("Redirects are not followed, so that a key reaches no other address. Use the final URL.")
        return CallFailed(f"{message} {advice}")
    if excerpt := one_line(body, 300):
        message = f"{message} {excerpt}"
    if status in (401, 402, 407) or (status == 429 and any(code in body for code in _SPENT_QUOTA)):
        return CallFailed(message, blocks_run=True)
    temporary = status in _TEMPORARY_STATUSES or status >= 500
    return CallFailed(message, temporary=temporary, wait_seconds=_requested_wait(headers))


def _requested_wait(headers: httpx.Headers) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(header, "")
        if value.replace(".", "", 1).isdecimal():
            return float(value) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except ValueError:
        return None
