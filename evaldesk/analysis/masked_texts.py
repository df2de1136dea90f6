"""What an edit has masked, found by setting a case's earlier text against its later one."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import Indel

from evaldesk.domain.cases import Content
from evaldesk.domain.cells import texts_in

_MASK = r"\*+|[○●◯]+|\b[Xx]{3,}\b|(?<![A-Za-z])O{2,}(?![A-Za-z])|#{3,}|\[[^\W\d][^\[\]\d]{0,29}\]|<[A-Z_ ]{2,30}>"
_PIECE = re.compile(rf"{_MASK}|[A-Za-z0-9]+|.", re.S)
_IS_MASK = re.compile(_MASK)
_HANGUL = re.compile("[가-힣]")
_SHORTEST = 2


def masked_texts(earlier: Content, later: Content) -> Iterator[str]:
    """The stretches that now read as a mask, such as *** or [NAME]."""
    for key in earlier.filled_keys():
        before, after = ("\n".join(texts_in(content.field(key))) for content in (earlier, later))
        if before != after and _IS_MASK.search(after):
            yield from (text for text in _replaced(before, after) if len(text) >= _SHORTEST)


def _replaced(before: str, after: str) -> Iterator[str]:
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    old_start = new_start = 0
    for kept in Indel.opcodes(old, new).as_matching_blocks():
        removed, added = "".join(old[old_start : kept.a]), "".join(new[new_start : kept.b]).strip()
        if removed.strip() and _IS_MASK.fullmatch(added):
            yield _whole_name(removed, added, "".join(old[:old_start][-1:]), "".join(old[kept.a : kept.a + 1])).strip()
        old_start, new_start = kept.a + kept.size, kept.b + kept.size


def _whole_name(removed: str, mask: str, left: str, right: str) -> str:
    """A Korean name is often masked in part, as 홍*동 or 홍○○."""
    if len(mask) != len(removed) or len(removed) > 2 or not _HANGUL.match(removed) or not _HANGUL.match(left):
        return removed
    return left + removed + (right if len(removed) == 1 and _HANGUL.match(right) else "")
