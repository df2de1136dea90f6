"""What the rules conclude about one output and one reference."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line

_LONGEST_QUOTE = 80
_MOST_LISTED = 6
# Korean text this long takes seconds to analyse.
_LONGEST_OUTPUT = 100_000


class Strength(IntEnum):
    """How well an output matches. Among several references, the highest counts."""

    CONTRADICTED = 0
    NOT_FOUND = 1
    """A failure that rests only on finding no match, so a judge may overturn it."""
    UNSURE = 2
    PASSED = 3


class Match(NamedTuple):
    """What the rules conclude, with the reason that the user sees."""

    strength: Strength
    reason: str
    in_output: str = ""
    in_reference: str = ""
    """The words of each that the reason is about."""


def quoted(text: str) -> str:
    return one_line(text, _LONGEST_QUOTE)


def listed(words: Sequence[str]) -> str:
    """The first few distinct words, with commas between them."""
    distinct = list(dict.fromkeys(map(quoted, words)))
    if len(distinct) > _MOST_LISTED:
        distinct[_MOST_LISTED:] = ["…"]
    return ", ".join(distinct)


def reason_if_too_long(output: str) -> str | None:
    if len(output) <= _LONGEST_OUTPUT:
        return None
    return tr("The output has over {limit:,} characters, which is more than the rules read.", limit=_LONGEST_OUTPUT)


def passed(answer: str) -> Match:
    return Match(Strength.PASSED, tr("The output gives “{answer}”.", answer=quoted(answer)), in_output=answer)


def unsure(reason: str, in_output: str = "", in_reference: str = "") -> Match:
    return Match(Strength.UNSURE, reason, in_output, in_reference)


def one_of_several(answer: str) -> Match:
    return unsure(tr("The output gives “{answer}” as only one of several answers.", answer=quoted(answer)), answer)


def only_part(answer: str) -> Match:
    return unsure(tr("The output gives only part of “{answer}”.", answer=quoted(answer)), in_reference=answer)


def perhaps_opposite(sentence: str) -> Match:
    return unsure(tr("The output may be saying the opposite: “{sentence}”", sentence=quoted(sentence)), sentence)


def not_found(answer: str) -> Match:
    return Match(
        Strength.NOT_FOUND, tr("The output does not give “{answer}”.", answer=quoted(answer)), in_reference=answer
    )


def differs(expected: str, given: str, strength: Strength = Strength.CONTRADICTED) -> Match:
    """Says what the reference gives, and what the output gives in its place."""
    shown = {"expected": quoted(expected).rstrip("."), "given": quoted(given).rstrip(".")}
    if strength is Strength.UNSURE:
        return unsure(
            tr("The reference says {expected}; the output says {given}, which may not be the same.", **shown),
            given,
            expected,
        )
    return Match(strength, tr("The reference says {expected}; the output says {given}.", **shown), given, expected)


def softened(conflict: Match) -> Match:
    """Makes a conflict unsure, where it is in a minor point of an output that otherwise agrees."""
    return unsure(
        tr("Most of the output agrees with the reference.") + " " + conflict.reason,
        conflict.in_output,
        conflict.in_reference,
    )
