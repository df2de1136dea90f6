"""Replaces many known texts at once."""

import re
from collections.abc import Mapping


class Eraser:
    """Replaces many texts in one pass, whatever their number, by looking up each position's first characters."""

    _KEY_LENGTH = 3

    def __init__(self, markers: Mapping[str, str]) -> None:
        self._markers = markers
        self._lengths: dict[str, list[int]] = {}
        for text in sorted(markers, key=len, reverse=True):
            lengths = self._lengths.setdefault(text[: self._KEY_LENGTH], [])
            if len(text) not in lengths:
                lengths.append(len(text))
        self._first_character = re.compile("|".join({re.escape(text[0]) for text in markers}) or "(?!)")

    def __call__(self, text: str) -> str:
        pieces, position = [], 0
        for match in self._first_character.finditer(text):
            start = match.start()
            for length in self._lengths.get(text[start : start + self._KEY_LENGTH], ()) if start >= position else ():
                if (marker := self._markers.get(text[start : start + length])) and not _is_within_a_word(
                    text, start, start + length
                ):
                    pieces += [text[position:start], marker]
                    position = start + length
                    break
        return "".join(pieces) + text[position:]


def _is_within_a_word(text: str, start: int, end: int) -> bool:
    """kim@corp.kr is not in jookim@corp.kr. Korean particles do follow with no space."""
    return any(
        len(pair) == 2 and pair.isascii() and pair.isalnum()
        for pair in (text[max(0, start - 1) : start + 1][: 2 * bool(start)], text[end - 1 : end + 1])
    )
