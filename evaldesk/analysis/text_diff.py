"""What differs between two texts: by word, and by syllable within Korean words."""

import re
from collections.abc import Callable, Iterator

from rapidfuzz.distance import Indel, Postfix, Prefix

from evaldesk.domain.text.normalization import composed
from evaldesk.domain.text.tokens import pieces

type Segments = list[tuple[str, bool]]
"""A text in parts, each with whether the other text lacks it."""

_WORD = re.compile(r"\S+\s*|\s+")
# Matching takes one bit of memory for each pair of tokens.
_MOST_PAIRS = 6 * 10**8
# Changes are marked within words only if at least one character in this many is shared.
_CHARACTERS_PER_SHARED = 3


def text_diff(old_text: str, new_text: str) -> tuple[Segments, Segments]:
    """Split each of two texts into the parts that the other has, and the parts that it lacks."""
    old_segments: Segments = []
    new_segments: Segments = []
    for old, new in aligned(old_text, new_text):
        is_changed = old != new
        _extend(old_segments, old, is_changed)
        _extend(new_segments, new, is_changed)
    return old_segments, new_segments


def aligned(old_text: str, new_text: str) -> Iterator[tuple[str, str]]:
    """Pair up parts of the two texts, so that each pair is either equal or wholly changed."""
    for old, new in _blocks(composed(old_text), composed(new_text), _WORD.findall):
        if old == new:
            yield old, new
        else:
            yield from _align_changed_words(old, new)


def _align_changed_words(old: str, new: str) -> Iterator[tuple[str, str]]:
    finer = list(_blocks(old, new, pieces))
    shared = sum(len(old_part.strip()) for old_part, new_part in finer if old_part == new_part)
    if shared * _CHARACTERS_PER_SHARED >= min(len(old.strip()), len(new.strip())):
        yield from finer
        return
    # Two unrelated passages share spaces and stray syllables, and marking those only distracts.
    trailing_space = old.removeprefix(old.rstrip())
    if trailing_space and new.endswith(trailing_space):
        yield old.removesuffix(trailing_space), new.removesuffix(trailing_space)
        yield trailing_space, trailing_space
    else:
        yield old, new


def _blocks(old_text: str, new_text: str, split: Callable[[str], list[str]]) -> Iterator[tuple[str, str]]:
    """Pair up runs of tokens that are by turns equal and different. A run may be empty."""
    old = split(old_text)
    new = split(new_text)
    # The common start and end are set aside, so that a small edit of a huge text is still matched.
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    old_end = len(old) - tail
    new_end = len(new) - tail
    yield "".join(old[:head]), "".join(new[:head])
    yield from _middle_blocks(old[head:old_end], new[head:new_end])
    yield "".join(old[old_end:]), "".join(new[new_end:])


def _middle_blocks(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    old_position = new_position = 0
    if len(old) * len(new) <= _MOST_PAIRS:
        for old_start, new_start, size in Indel.editops(old, new).as_matching_blocks():
            yield "".join(old[old_position:old_start]), "".join(new[new_position:new_start])
            old_position = old_start + size
            new_position = new_start + size
            yield "".join(old[old_start:old_position]), "".join(new[new_start:new_position])
    yield "".join(old[old_position:]), "".join(new[new_position:])


def _extend(segments: Segments, text: str, is_changed: bool) -> None:
    """Add text at the end, as part of the last segment if that is of the same kind."""
    if segments:
        last_text, last_is_changed = segments[-1]
        if last_is_changed == is_changed:
            segments[-1] = (last_text + text, is_changed)
            return
    if text:
        segments.append((text, is_changed))
