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

type Redact = Callable[[str], str]
"""Removes secrets from a text."""

# These three patterns match providers' own words, in the body of a reply.
_SPENT_QUOTA = re.compile(
    "insufficient_quota|credit_balance_exhausted|billing_not_active|usage_limit_exceeded|spend_limit|PerDay"
)
# Gemini reports a bad key, and Anthropic an empty account, as a plain 400.
_ACCOUNT_PROBLEM = re.compile(
    "API_KEY_INVALID|API key not valid|valid API key|credit balance is too low|API usage limits"
)
# One request is over a minute's whole allowance, so no wait helps.
_TOO_LARGE = re.compile("Request too large")

# A wrong key, an unpaid account, or a proxy that wants a login.
_ACCESS_STATUSES = (401, 402, 407)
# A wrong URL, a rate limit, or a server that is down. 529 is Anthropic's "overloaded".
_ENDPOINT_STATUSES = (404, 405, 429, 502, 503, 504, 529)
# Besides every 5xx.
_TEMPORARY_STATUSES = (408, 409, 429)

_STATUS_KEYS = ("code", "status", "status_code", "type")
_STATUS_BY_ERROR_NAME = {"rate_limit_error": 429, "rate_limit_exceeded": 429, "overloaded_error": 529}
_ERROR_STATUS = re.compile("[45][0-9][0-9]")

_SECONDS_PER_UNIT_BY_HEADER = {"retry-after-ms": 0.001, "retry-after": 1.0}
_WAIT_IN_BODY = re.compile(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')

_ESCAPED_NON_ASCII = re.compile(r"(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_QUOTE_LENGTH = 300
# Escapes and indentation shrink, so more is read than is quoted.
_CHARACTERS_READ_FOR_A_QUOTE = 4000


class FailureScope(IntEnum):
    """How many cases a failure is likely to strike."""

    THIS_CASE = 0
    MAYBE_ALL = 1
    """A timeout, or a gateway's error: one case's fault if others succeed."""
    LIKELY_ALL = 2
    """A 403: the key's fault unless others succeed."""
    ALL = 3


class SuccessCounter:
    """A running count of the calls to one endpoint that have succeeded."""

    count = 0


class CallFailed(Exception):
    """A call gave no usable reply.

    The message is translated and is only for people to read. Code decides by the fields.
    """

    def __init__(
        self,
        message: str,
        scope: FailureScope = FailureScope.THIS_CASE,
        *,
        temporary: bool = False,
        wait_seconds: float | None = None,
        status: int | None = None,
        body: str = "",
    ) -> None:
        super().__init__(message)
        self.scope = scope
        self.temporary = temporary
        """The same call may succeed later."""
        self.wait_seconds = wait_seconds
        """How long the server asked us to wait."""
        self.status = status
        self.body = body
        """The server's own words, without secrets. Empty where no changed or repeated request could help."""
        self._successes = SuccessCounter()
        self._successes_before = 0

    def blame(self, successes: SuccessCounter) -> None:
        """Tie this failure to its endpoint's count of successes, to tell later whether the endpoint works."""
        self._successes = successes
        self._successes_before = successes.count

    @property
    def has_endpoint_worked(self) -> bool:
        return self._successes.count > 0

    @property
    def has_endpoint_worked_since(self) -> bool:
        return self._successes.count > self._successes_before


def failure_from_status(status: int, headers: Mapping[str, str], body: str, host: str) -> CallFailed:
    """The failure for a reply that is not 2xx. `body` has been redacted."""
    message = tr("{host} answered HTTP {status}.", host=host, status=status)
    if 300 <= status < 400:
        advice = tr("Redirects are not followed, so that a key reaches no other address. Use the final URL.")
        return CallFailed(f"{message} {advice}", FailureScope.MAYBE_ALL, status=status)
    return _classify(f"{message} {quoted(body)}".strip(), status, headers, body)


def failure_from_payload(error: Any, redact: Redact) -> CallFailed:
    """The failure for an error that a reply reports under HTTP 200, or in mid-stream.

    If the error names an HTTP status, it counts as a reply with that status would.
    """
    body = redact(as_text(error))
    # The rest of an error is often ids, which would keep equal errors from being counted together.
    own_message = follow(error, ["message"])
    said = redact(own_message) if isinstance(own_message, str) and own_message.strip() else body
    message = tr("The reply reports an error: {reply}", reply=quoted(said))
    status = _status_named_in(error)
    if status is None:
        return CallFailed(message)
    return _classify(message, status, {}, body)


def quoted(body: str) -> str:
    """The start of a reply for an error message, with Hangul and the like readable where JSON had escaped it."""
    start = body[:_CHARACTERS_READ_FOR_A_QUOTE]
    unescaped = _ESCAPED_NON_ASCII.sub(lambda match: json.loads(f'"{match[0]}"'), start)
    return one_line(storable(unescaped), _QUOTE_LENGTH)


def _status_named_in(error: Any) -> int | None:
    for key in _STATUS_KEYS:
        name = as_text(follow(error, [key]))
        if name in _STATUS_BY_ERROR_NAME:
            return _STATUS_BY_ERROR_NAME[name]
        if _ERROR_STATUS.fullmatch(name):
            return int(name)
    return None


def _classify(message: str, status: int, headers: Mapping[str, str], body: str) -> CallFailed:
    if status == 429 and _TOO_LARGE.search(body):
        return CallFailed(message, status=status)
    if status in _ACCESS_STATUSES or (status == 429 and _SPENT_QUOTA.search(body)):
        return CallFailed(message, FailureScope.ALL, status=status)

    if status == 403 or (status == 400 and _ACCOUNT_PROBLEM.search(body)):
        scope = FailureScope.LIKELY_ALL
    elif status in _ENDPOINT_STATUSES:
        scope = FailureScope.MAYBE_ALL
    else:
        scope = FailureScope.THIS_CASE
    may_pass = status in _TEMPORARY_STATUSES or status >= 500
    return CallFailed(
        message,
        scope,
        temporary=may_pass and headers.get("x-should-retry") != "false",
        wait_seconds=_requested_wait(headers, body),
        status=status,
        body=body,
    )


def _requested_wait(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that a server asks us to wait: as a number or a date in a header, or else in Gemini's body."""
    for header, seconds_per_unit in _SECONDS_PER_UNIT_BY_HEADER.items():
        value = headers.get(header, "")
        if value.replace(".", "", 1).isdecimal():
            return float(value) * seconds_per_unit
    try:
        retry_at = parsedate_to_datetime(headers.get("retry-after", "")).timestamp()
    except ValueError:
        match = _WAIT_IN_BODY.search(body)
        return float(match[1]) if match else None
    return max(0.0, retry_at - time.time())
