"""What differs between two texts: by word, and by syllable within Korean words."""

import re
from collections.abc import Callable, Iterator

from rapidfuzz.distance import Indel, Postfix, Prefix

from evaldesk.domain.text.normalization import composed
from evaldesk.domain.text.tokens import pieces

Segments = list[tuple[str, bool]]
"""A text in parts, each with whether the other text lacks it."""
_WORD = re.compile(r"\S+\s*|\s+")
# Matching takes one bit of memory for each pair of tokens.
_MOST_PAIRS = 6 * 10**8


def text_diff(a: str, b: str) -> tuple[Segments, Segments]:
    left: Segments = []
    right: Segments = []
    for old, new in aligned(a, b):
        _extend(left, old, old != new)
        _extend(right, new, old != new)
    return left, right


def aligned(a: str, b: str) -> Iterator[tuple[str, str]]:
    """Stretches of both texts that are either equal or wholly changed."""
    for old, new in _blocks(composed(a), composed(b), _WORD.findall):
        finer = list(_blocks(old, new, pieces)) if old != new else [(old, new)]
        # Two unrelated passages share spaces and stray syllables, and marking those only distracts.
        shared = sum(len(x.strip()) for x, y in finer if x == y)
        if shared * 3 >= min(len(old.strip()), len(new.strip())):
            yield from finer
        elif (space := old[len(old.rstrip()) :]) and new.endswith(space):
            yield from ((old.removesuffix(space), new.removesuffix(space)), (space, space))
        else:
            yield old, new


def _blocks(a: str, b: str, split: Callable[[str], list[str]]) -> Iterator[tuple[str, str]]:
    """Stretches of both texts that are by turns equal and different."""
    old, new = split(a), split(b)
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    yield "".join(old[:head]), "".join(new[:head])
    at_a = at_b = 0
    if len(middles[0]) * len(middles[1]) <= _MOST_PAIRS:
        for start_a, start_b, size in Indel.editops(*middles).as_matching_blocks():
            yield "".join(middles[0][at_a:start_a]), "".join(middles[1][at_b:start_b])
            at_a, at_b = start_a + size, start_b + size
            yield "".join(middles[0][start_a:at_a]), "".join(middles[1][start_b:at_b])
    yield "".join(middles[0][at_a:]), "".join(middles[1][at_b:])
    yield "".join(old[len(old) - tail :]), "".join(new[len(new) - tail :])


def _extend(segments: Segments, text: str, is_changed: bool) -> None:
    if segments and segments[-1][1] == is_changed:
        segments[-1] = segments[-1][0] + text, is_changed
    elif text:
        segments.append((text, is_changed))
