"""Detectors for personal data, secrets and pasted logs. They prefer a miss to a false alarm."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from evaldesk.domain.findings import FindingKind


class Span(NamedTuple):
    """Where in a text a piece of sensitive text lies."""

    kind: FindingKind
    start: int
    end: int


REDACTED = "[redacted]"
"""Stands for one of the user's own keys, where a server echoed it."""
MASKS = {
    FindingKind.SECRET: "[SECRET]",
    FindingKind.RESIDENT_NUMBER: "[RESIDENT NUMBER]",
    FindingKind.CARD: "[CARD]",
    FindingKind.PHONE: "[PHONE]",
    FindingKind.EMAIL: "[EMAIL]",
    FindingKind.LOG: "[LOG]",
}
"""What takes the place of each kind of sensitive text, the most serious kind first."""
PURGED = "[PURGED]"
ALL_MARKERS = (*MASKS.values(), PURGED)

# ASCII classes throughout: Korean particles follow a number or an address with no space.
_EMAIL = re.compile(
    r"(?<![\w.%+-])[\w.%+-]{1,64}@(?P<domain>(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24})(?![\w-])", re.A | re.I
)
# Domains that are reserved for examples, and file names such as logo@2x.png.
_EXAMPLE_DOMAIN = re.compile(r"(^|\.)(example\.(com|org|net)|example|invalid|test|png|jpe?g|gif|svg|webp)$", re.I)
# A Korean resident registration number: the date of birth, a digit for century and sex, and six more digits.
_RESIDENT = re.compile(r"(?<![\d.-])(\d\d)(\d\d)(\d\d)( ?[-–] ?| )?([1-8])\d{6}(?!\d|-\d)", re.A)
_DIGITS_OF_1900S = "1256"
# Sixteen digits in groups of four, or American Express's fifteen.
_CARD = re.compile(
    r"(?<![\d-])(?<!\d\.)(?:[2-69]\d{3}([ -]?)\d{4}\1\d{4}\1\d{4}|3[47]\d\d([ -]?)\d{6}\2\d{5})(?!\d|[.-]\d)",
    re.A,
)
_PHONE = re.compile(
    r"(?<![\w+-])(?<!\d[.,])(?:"
    r"(?P<international>\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,5})"
    r"|(?P<korean>01[016789][ .-]?\d{3,4}[ .-]?\d{4}|\(?0\d{1,3}(?:\) ?|[ .-])\d{3,4}[ .-]\d{4})"
    r"|(?P<american>(?:1-)?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4})"
    r")(?!\w|[.,-]\d)",
    re.A,
)
# Private keys, API keys with a vendor's prefix, and JSON Web Tokens.
_KNOWN_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----)){0,20000}-----END [A-Z ]{0,30}-----|(?:\s+[A-Za-z0-9+/=]{16,})*)"
    r"|(?<![\w-])(?:sk-(?=[\w-]{0,200}\d)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}|AIza[\w-]{35}"
    r"|hf_[A-Za-z0-9]{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})",
    re.A,
)
_LABELLED_SECRET = re.compile(
    r"(?:bearer |(?:api[_ -]?key|secret(?:[_ -]?(?:access[_ -]?)?key)?|token|password|passwd|비밀번호)"
    r"[\"']? ?[:=] ?[\"']?)(?P<value>[\w!#%&*+/=.@^~-]{8,})"
    r"|://[^\s:/@]{1,64}:(?P<url_password>[^\s@/]{3,128})@",
    re.A | re.I,
)
_PLACEHOLDER_PASSWORDS = ("password", "pass", MASKS[FindingKind.SECRET])
_LEVEL = r"\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b"
_STAMP = r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d"
# In turn: a line with a time and a level, an access log, a Python traceback, and a Java or JavaScript stack frame.
_LOG = re.compile(
    rf"(?:\[?{_STAMP}[^\n]{{0,60}}?{_LEVEL}|\[?{_LEVEL}[^\n]{{0,30}}?{_STAMP}"
    r"|\b\d{1,3}(?:\.\d{1,3}){3} \S{1,40} \S{1,40} \[\d\d/\w{3}/\d{4}:"
    r"|Traceback \(most recent call last\):(?:\r?\n[ \t]+[^\n]*)+(?:\n(?=[\w.]+(?:Error|Exception)))?"
    r"|(?<=\n)[ \t]{1,8}at [\w$.<>]{3,300} ?\([^\n]{1,300}:\d+\))[^\n]*",
    re.A,
)
# One cheap search spares most texts all of the others.
_ANY_SIGN = re.compile(r"[@=:_]|\d\d\d|--|\w-\w{5}|AIza|A[KS]IA|eyJ|[Bb]earer|\+\d", re.A)


def sensitive_spans(text: str) -> list[Span]:
    """Find the sensitive parts of a text, in reading order. Two that overlap are joined under the more serious kind."""
    if not _ANY_SIGN.search(text):
        return []
    spans = sorted((span for detect in _DETECTORS for span in detect(text)), key=lambda span: span.start)
    joined: list[Span] = []
    for span in spans:
        if joined and span.start < joined[-1].end:
            last = joined.pop()
            kind = min(last.kind, span.kind, key=list(MASKS).index)
            span = Span(kind, last.start, max(last.end, span.end))
        joined.append(span)
    return joined


def mask(text: str, chosen: Callable[[str], bool] = lambda found: True) -> str:
    """Put a mask such as [PHONE] in place of each sensitive part that `chosen` accepts."""
    pieces = []
    position = 0
    for kind, start, end in sensitive_spans(text):
        if chosen(text[start:end]):
            pieces += [text[position:start], MASKS[kind]]
            position = end
    return "".join(pieces) + text[position:]


def _emails(text: str) -> Iterator[Span]:
    if "@" in text:
        for match in _EMAIL.finditer(text):
            if not _EXAMPLE_DOMAIN.search(match["domain"]):
                yield Span(FindingKind.EMAIL, *match.span())


def _resident_numbers(text: str) -> Iterator[Span]:
    for match in _RESIDENT.finditer(text):
        from stdnum.kr import rrn

        year, month, day, separator, century_digit = match.groups()
        century = 1900 if century_digit in _DIGITS_OF_1900S else 2000
        try:
            date(century + int(year), int(month), int(day))
        except ValueError:
            continue
        has_dash = bool(separator and separator.strip())
        digits = match[0].replace(" ", "")
        # Numbers issued since October 2020 have no check digit, so the written form must be enough.
        if has_dash or rrn.calc_check_digit(rrn.compact(digits)) == digits[-1]:
            yield Span(FindingKind.RESIDENT_NUMBER, *match.span())


def _cards(text: str) -> Iterator[Span]:
    for match in _CARD.finditer(text):
        from stdnum import luhn

        if luhn.is_valid(re.sub(r"\D", "", match[0])):
            yield Span(FindingKind.CARD, *match.span())


def _phones(text: str) -> Iterator[Span]:
    for match in _PHONE.finditer(text):
        import phonenumbers

        candidates = [match[0]]
        if match["international"]:
            # The match may have run on into a number that follows it.
            without_last_group, _, _ = match[0].rpartition(" ")
            candidates.append(without_last_group)
        region = "US" if match["american"] else "KR"
        for candidate in candidates:
            try:
                number = phonenumbers.parse(candidate, region)
            except phonenumbers.NumberParseException:
                continue
            is_written_as_korean_mobile = match["korean"] and candidate.startswith("010-")
            if is_written_as_korean_mobile or phonenumbers.is_valid_number(number):
                yield Span(FindingKind.PHONE, match.start(), match.start() + len(candidate))
                break


def _secrets(text: str) -> Iterator[Span]:
    for match in _KNOWN_SECRET.finditer(text):
        yield Span(FindingKind.SECRET, *match.span())
    for match in _LABELLED_SECRET.finditer(text):
        if password := match["url_password"]:
            if password not in _PLACEHOLDER_PASSWORDS:
                yield Span(FindingKind.SECRET, *match.span("url_password"))
        elif _has_digit_and_letter(match["value"]):
            start = match.start("value")
            # A full stop at the end belongs to the sentence.
            yield Span(FindingKind.SECRET, start, start + len(match["value"].rstrip(".")))


def _has_digit_and_letter(text: str) -> bool:
    """Tell a likely secret from an ordinary word, as in "password: required"."""
    return bool(re.search(r"\d", text) and re.search("[A-Za-z]", text))


def _logs(text: str) -> Iterator[Span]:
    if ":" in text:
        for match in _LOG.finditer(text):
            yield Span(FindingKind.LOG, *match.span())


_DETECTORS = (_secrets, _resident_numbers, _cards, _phones, _emails, _logs)
