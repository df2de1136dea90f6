"""Sorts what went wrong with a call: retry it, fail the case, or pause the run."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from enum import IntEnum

from evaldesk.domain.i18n import tr
from evaldesk.domain.text import one_line, storable

_SPENT_QUOTA = re.compile(
    "insufficient_quota|credit_balance_exhausted|billing_not_active|usage_limit_exceeded|spend_limit|PerDay"
)
# Gemini reports a bad key, and Anthropic an empty account, as a plain 400.
_ACCOUNT_PROBLEM = re.compile(
    "API_KEY_INVALID|API key not valid|valid API key|credit balance is too low|API usage limits"
)
_WAIT_IN_BODY = re.compile(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')
_ESCAPED_LETTERS = re.compile(r"(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")


class Reach(IntEnum):
    """How many cases a failure is likely to strike."""

    THIS_CASE = 0
    MAYBE_ALL = 1
    """A timeout, or a gateway's error: one case's fault if others succeed."""
    LIKELY_ALL = 2
    """A 403: the key's fault unless others succeed."""
    ALL = 3


class CallFailed(Exception):
    def __init__(
        self,
        message: str,
        reach: Reach = Reach.THIS_CASE,
        *,
        temporary: bool = False,
        wait_seconds: float | None = None,
        status: int | None = None,
        body: str = "",
    ) -> None:
        super().__init__(message)
        self.reach, self.temporary, self.wait_seconds = reach, temporary, wait_seconds
        self.status, self.body = status, body


def refusal(status: int, headers: Mapping[str, str], body: str, host: str) -> CallFailed:
    """The failure for a reply that is not 2xx. `body` has been redacted."""
    message = tr("{host} answered HTTP {status}.", host=host, status=status)
    if 300 <= status < 400:
        advice = tr("Redirects are not followed, so that a key reaches no other address. Use the final URL.")
        return CallFailed(f"{message} {advice}", Reach.MAYBE_ALL, status=status)
    message = f"{message} {quoted(body)}".strip()
    if status in (401, 402, 407) or (status == 429 and _SPENT_QUOTA.search(body)):
        return CallFailed(message, Reach.ALL, status=status)
    reach = Reach.MAYBE_ALL if status in (404, 405, 429, 502, 503, 504, 529) else Reach.THIS_CASE
    if status == 403 or (status == 400 and _ACCOUNT_PROBLEM.search(body)):
        reach = Reach.LIKELY_ALL
    temporary = (status in (408, 409, 429) or status >= 500) and headers.get("x-should-retry") != "false"
    return CallFailed(
        message, reach, temporary=temporary, wait_seconds=_requested_wait(headers, body), status=status, body=body
    )


def quoted(body: str) -> str:
    """The start of a reply for an error message, with Hangul and the like readable where JSON had escaped it."""
    return one_line(storable(_ESCAPED_LETTERS.sub(lambda match: json.loads(f'"{match[0]}"'), body[:4000])), 300)


def _requested_wait(headers: Mapping[str, str], body: str) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(header, "")
        if value.replace(".", "", 1).isdecimal():
            return float(value) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except ValueError:
        return float(match[1]) if (match := _WAIT_IN_BODY.search(body)) else None
