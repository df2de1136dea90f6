"""Sorts what went wrong with a call: retry it, fail the case, or pause the run."""

import json
import re
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from enum import IntEnum
from typing import Any

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.text.normalization import one_line, storable

_SPENT_QUOTA = re.compile(
    "insufficient_quota|credit_balance_exhausted|billing_not_active|usage_limit_exceeded|spend_limit|PerDay"
)
# Gemini reports a bad key, and Anthropic an empty account, as a plain 400.
_ACCOUNT_PROBLEM = re.compile(
    "API_KEY_INVALID|API key not valid|valid API key|credit balance is too low|API usage limits"
)
# One request is over a minute's whole allowance, so no wait helps.
_TOO_LARGE = re.compile("Request too large")
_STATUS_OF_NAME = {"rate_limit_error": "429", "rate_limit_exceeded": "429", "overloaded_error": "529"}
_WAIT_IN_BODY = re.compile(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')
_ESCAPED_LETTERS = re.compile(r"(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")


class FailureScope(IntEnum):
    """How many cases a failure is likely to strike."""

    THIS_CASE = 0
    MAYBE_ALL = 1
    """A timeout, or a gateway's error: one case's fault if others succeed."""
    LIKELY_ALL = 2
    """A 403: the key's fault unless others succeed."""
    ALL = 3


class Successes:
    """How many calls to one endpoint have succeeded."""

    count = 0


class CallFailed(Exception):
    def __init__(
        self,
        message: str,
        reach: FailureScope = FailureScope.THIS_CASE,
        *,
        temporary: bool = False,
        wait_seconds: float | None = None,
        status: int | None = None,
        body: str = "",
    ) -> None:
        super().__init__(message)
        self.reach, self.temporary, self.wait_seconds = reach, temporary, wait_seconds
        self.status, self.body = status, body
        self._successes, self._successes_before = Successes(), 0

    def blame(self, successes: Successes) -> None:
        """Note the endpoint that failed."""
        self._successes, self._successes_before = successes, successes.count

    @property
    def has_endpoint_worked(self) -> bool:
        return self._successes.count > 0

    @property
    def has_endpoint_worked_since(self) -> bool:
        return self._successes.count > self._successes_before


def refusal(status: int, headers: Mapping[str, str], body: str, host: str) -> CallFailed:
    """The failure for a reply that is not 2xx. `body` has been redacted."""
    message = tr("{host} answered HTTP {status}.", host=host, status=status)
    if 300 <= status < 400:
        advice = tr("Redirects are not followed, so that a key reaches no other address. Use the final URL.")
        return CallFailed(f"{message} {advice}", FailureScope.MAYBE_ALL, status=status)
    return _by_status(f"{message} {quoted(body)}".strip(), status, headers, body)


def failure_inside(error: Any, redact: Callable[[str], str]) -> CallFailed:
    """For an error that a reply reports under HTTP 200, or in mid-stream. It counts as its own status would."""
    body = redact(as_text(error))
    message = tr("The reply reports an error: {reply}", reply=quoted(body))
    named = [as_text(follow(error, [key])) for key in ("code", "status", "status_code", "type")]
    statuses = [_STATUS_OF_NAME.get(name, name) for name in named]
    status = next((int(each) for each in statuses if re.fullmatch("[45][0-9][0-9]", each)), None)
    return _by_status(message, status, {}, body) if status else CallFailed(message)


def _by_status(message: str, status: int, headers: Mapping[str, str], body: str) -> CallFailed:
    if status == 429 and _TOO_LARGE.search(body):
        return CallFailed(message, status=status)
    if status in (401, 402, 407) or (status == 429 and _SPENT_QUOTA.search(body)):
        return CallFailed(message, FailureScope.ALL, status=status)
    reach = FailureScope.MAYBE_ALL if status in (404, 405, 429, 502, 503, 504, 529) else FailureScope.THIS_CASE
    if status == 403 or (status == 400 and _ACCOUNT_PROBLEM.search(body)):
        reach = FailureScope.LIKELY_ALL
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
