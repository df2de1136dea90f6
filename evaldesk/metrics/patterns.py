"""Users' regular expressions, which must not hang a run."""

import regex

from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import composed

_SECONDS = 1.0
# The library writes counted repeats out when it compiles them.
_COUNT = regex.compile(r"\{(\d+)")
_MOST_REPEATS = 10**7


def compiled(pattern: str, *, ignore_case: bool = False) -> regex.Pattern[str]:
    """Raises `ValueError` with the reason."""
    repeats = 1
    if regex.search(r"\}[^(]*\)\{", pattern) or any(len(count) > 6 for count in _COUNT.findall(pattern)):
        for count in _COUNT.findall(pattern):
            repeats *= max(1, int(count))
    try:
        if repeats > _MOST_REPEATS:
            raise OverflowError(tr("it repeats too often"))
        return regex.compile(composed(pattern), regex.IGNORECASE if ignore_case else 0)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(tr("The pattern is not a valid regular expression: {reason}.", reason=error)) from None


def is_found(pattern: regex.Pattern[str], text: str, *, whole: bool = False) -> bool:
    """Raises `TimeoutError`."""
    return bool((pattern.fullmatch if whole else pattern.search)(composed(text), timeout=_SECONDS))


def too_slow() -> str:
    return tr("The pattern took more than {seconds:g} s on this output.", seconds=_SECONDS)
