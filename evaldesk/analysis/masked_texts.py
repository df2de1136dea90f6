"""What an edit has masked, found by setting a case's earlier text against its later one."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import Indel

from evaldesk.domain.cases import Content
from evaldesk.domain.cells import texts_in

# What people type over a text to hide it: ***, ○○, XXX, OO, ###, [name] or <NAME>.
_MASK = re.compile(
    r"\*+|[○●◯]+|\b[Xx]{3,}\b|(?<![A-Za-z])O{2,}(?![A-Za-z])|#{3,}|\[[^\W\d][^\[\]\d]{0,29}\]|<[A-Z_ ]{2,30}>"
)
_TOKEN = re.compile(rf"{_MASK.pattern}|[A-Za-z0-9]+|.", re.S)
_HANGUL = re.compile("[가-힣]")
# A single character occurs everywhere, so it cannot be purged.
_SHORTEST_TEXT = 2
_LONGEST_GIVEN_NAME = 2


def masked_texts(earlier: Content, later: Content) -> Iterator[str]:
    """Yield the parts of the earlier content that now read as a mask, such as *** or [NAME]."""
    for key in earlier.filled_keys():
        before = "\n".join(texts_in(earlier.field(key)))
        after = "\n".join(texts_in(later.field(key)))
        if before != after and _MASK.search(after):
            yield from (text for text in _replaced_by_masks(before, after) if len(text) >= _SHORTEST_TEXT)


def _replaced_by_masks(before: str, after: str) -> Iterator[str]:
    old = _TOKEN.findall(before)
    new = _TOKEN.findall(after)
    old_position = new_position = 0
    # What lies between one unchanged block and the next was replaced.
    for old_start, new_start, size in Indel.opcodes(old, new).as_matching_blocks():
        removed = "".join(old[old_position:old_start])
        added = "".join(new[new_position:new_start]).strip()
        if removed.strip() and _MASK.fullmatch(added):
            left = old[old_position - 1] if old_position else ""
            right = old[old_start] if old_start < len(old) else ""
            yield _whole_name(removed, added, left, right).strip()
        old_position = old_start + size
        new_position = new_start + size


def _whole_name(removed: str, mask: str, left: str, right: str) -> str:
    """Widen the masked part of a Korean name, as in 홍*동 or 홍○○, to the whole name. Other text stays as it is."""
    could_be_given_name = len(removed) <= _LONGEST_GIVEN_NAME and _HANGUL.match(removed) and _HANGUL.match(left)
    if not could_be_given_name or len(mask) != len(removed):
        return removed
    if len(removed) == 1 and _HANGUL.match(right):
        return left + removed + right
    return left + removed
