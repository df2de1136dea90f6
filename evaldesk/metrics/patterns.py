"""Users' regular expressions, which must not hang a run."""

from math import prod

import regex

from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import composed

_TIMEOUT_SECONDS = 1.0
# The library writes counted repeats out when it compiles them, so (a{9999}){9999} would fill the memory.
_REPEAT_COUNT = regex.compile(r"\{(\d+)")
_NESTED_REPEAT = regex.compile(r"\}[^(]*\)\{")
_MOST_DIGITS_OF_SAFE_COUNT = 6
_MOST_REPEATS = 10**7


def compile_pattern(pattern: str, *, ignore_case: bool = False) -> regex.Pattern[str]:
    """Compiles a user's pattern. Raises `ValueError` with the reason."""
    try:
        if _repeats_too_often(pattern):
            raise OverflowError(tr("it repeats too often"))
        return regex.compile(composed(pattern), regex.IGNORECASE if ignore_case else 0)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(tr("The pattern is not a valid regular expression: {reason}.", reason=error)) from None


def _repeats_too_often(pattern: str) -> bool:
    counts = _REPEAT_COUNT.findall(pattern)
    has_huge_count = any(len(count) > _MOST_DIGITS_OF_SAFE_COUNT for count in counts)
    if not has_huge_count and not _NESTED_REPEAT.search(pattern):
        return False
    return prod(max(1, int(count)) for count in counts) > _MOST_REPEATS


def is_found(pattern: regex.Pattern[str], text: str, *, whole: bool = False) -> bool:
    """Whether the pattern matches some of the text, or the whole of it. Raises `TimeoutError`."""
    find = pattern.fullmatch if whole else pattern.search
    return find(composed(text), timeout=_TIMEOUT_SECONDS) is not None


def timeout_reason() -> str:
    return tr("The pattern took more than {seconds:g} s on this output.", seconds=_TIMEOUT_SECONDS)
