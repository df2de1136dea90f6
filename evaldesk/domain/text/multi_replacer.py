"""Finds and replaces many known texts at once, however each is spelled.

An app may change a text's case, spacing or punctuation, or escape it for JSON, a URL or HTML. So only the letters and
digits are compared, both as they stand and with the escapes undone.
"""

import html
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import unquote

_BYTE = "%(?:25)?"
_ESCAPE = re.compile(
    rf"\\++(?:u[0-9a-f]{{4}}|[nrt])|&#?\w{{2,8}};"
    rf"|{_BYTE}(?:[0-7][0-9a-f]|[c-f][0-9a-f](?:{_BYTE}[89ab][0-9a-f]){{1,3}})",
    re.I,
)
# With the accents and the Hangul letters that combine with it.
_CHARACTER = "(?s:.)[\u0300-\u036f\u1160-\u11ff]*"
_UNITS = {False: re.compile(_CHARACTER), True: re.compile(f"{_ESCAPE.pattern}|{_CHARACTER}", re.I)}
_NO_LETTER = re.compile(r"[\W_]+")
_KOREAN_PHONE = re.compile(r"0\d{8,10}")
_KEY_LENGTH = 6
_ELLIPSIS = "…"
_BROKEN_ESCAPE = re.compile(
    r"(?:(?:%(?:25)?[89a-f][0-9a-f]){0,3}%(?:25)?[0-9a-f]?|\\++u[0-9a-f]{0,3}|&#?\w{0,8})\Z", re.I
)
# Anything shorter, spread over several words, is a coincidence.
_SHORTEST_RESPACED = 3


class _Wanted(NamedTuple):
    marker: str
    opening: str
    closing: str
    """The punctuation around it, such as the plus of a phone number, which goes with it."""


class _Letter(NamedTuple):
    letter: str
    start: int
    end: int


class MultiReplacer:
    def __init__(self, markers: Mapping[str, str]) -> None:
        """By text: what takes its place."""
        self._wanted: dict[str, _Wanted] = {}
        for text, marker in markers.items():
            gaps = _NO_LETTER.findall(f" {text} ")
            wanted = _Wanted(marker, gaps[0].lstrip(), gaps[-1].rstrip())
            for letters in filter(None, (_letters(text), _letters(_unescaped(text)))):
                self._wanted[letters] = wanted
                if _KOREAN_PHONE.fullmatch(letters):
                    self._wanted[f"82{letters[1:]}"] = wanted._replace(opening="+")
        self._in_order = sorted(self._wanted)
        self._lengths = sorted({len(letters) for letters in self._wanted}, reverse=True)
        self._starts = re.compile(f"(?={_any_of(sorted({letters[:_KEY_LENGTH] for letters in self._wanted}))})")

    def __call__(self, text: str) -> str:
        text = self._in_either_reading(text, is_cut=False)
        if _ELLIPSIS not in text:
            return text
        # A reason or an error quotes only the start of a long text, which may end within a wanted one.
        *cut, last = text.split(_ELLIPSIS)
        return _ELLIPSIS.join([*map(self._in_cut_text, cut), last])

    def finds(self, text: str) -> bool:
        return self(text) != text

    def within(self, value: Any) -> Any:
        """In every text of a JSON value, and in its keys and whole numbers."""
        if isinstance(value, str):
            return self(value)
        if isinstance(value, int) and not isinstance(value, bool):
            return self(str(value)) if self.finds(str(value)) else value
        if isinstance(value, list | tuple):
            return type(value)(map(self.within, value))
        if not isinstance(value, Mapping):
            return value
        erased: dict[str, Any] = {}
        for key, item in value.items():
            new_key = self(key)
            # Two keys may become one marker.
            while new_key != key and (new_key in erased or new_key in value):
                new_key += self(key)
            erased[new_key] = self.within(item)
        return erased

    def _in_cut_text(self, text: str) -> str:
        text = self._in_either_reading(text, is_cut=True)
        # The cut may fall inside an escape, whose rest would read as letters.
        whole = _BROKEN_ESCAPE.sub("", text)
        erased = self._in_either_reading(whole, is_cut=True)
        return text if erased == whole else erased

    def _in_either_reading(self, text: str, *, is_cut: bool) -> str:
        for undoes_escapes in (True, False) if _ESCAPE.search(text) else (False,):
            letters = _letters(_unescaped(text) if undoes_escapes else text)
            # Most texts hold nothing, and need not be taken apart letter by letter.
            if next(self._candidates(letters, is_cut), None):
                text = self._erased(text, undoes_escapes, is_cut)
        return text

    def _candidates(self, letters: str, is_cut: bool) -> Iterator[tuple[int, int, _Wanted]]:
        for match in self._starts.finditer(letters):
            start = match.start()
            for length in self._lengths:
                if start + length <= len(letters) and (wanted := self._wanted.get(letters[start : start + length])):
                    yield start, start + length, wanted
            if is_cut and len(tail := letters[start:]) >= _KEY_LENGTH:
                position = bisect_left(self._in_order, tail)
                if position < len(self._in_order) and self._in_order[position].startswith(tail):
                    yield start, len(letters), self._wanted[self._in_order[position]]

    def _erased(self, text: str, undoes_escapes: bool, is_cut: bool) -> str:
        found = [
            _Letter(letter, *unit.span())
            for unit in _UNITS[undoes_escapes].finditer(text)
            for letter in _letters(_unescaped(unit[0]) if undoes_escapes else unit[0])
        ]
        letters, pieces, position = "".join(each.letter for each in found), [], 0
        for first, end, wanted in self._candidates(letters, is_cut):
            if found[first].start >= position and _stands_alone(found, first, end):
                pieces += [text[position : found[first].start].removesuffix(wanted.opening), wanted.marker]
                position = found[end - 1].end
                position += len(wanted.closing) if text.startswith(wanted.closing, position) else 0
        return "".join(pieces) + text[position:]


def _stands_alone(found: list[_Letter], first: int, end: int) -> bool:
    """kim@corp.kr is not in jookim@corp.kr. Korean particles do follow with no space."""

    def is_joined(position: int) -> bool:
        """To the letter before it."""
        return 0 < position < len(found) and found[position - 1].end >= found[position].start

    def is_within_a_word(position: int) -> bool:
        return is_joined(position) and (found[position - 1].letter + found[position].letter).isascii()

    if is_within_a_word(first) or is_within_a_word(end):
        return False
    is_one_word = all(map(is_joined, range(first + 1, end)))
    return is_one_word or end - first > _KEY_LENGTH or (end - first >= _SHORTEST_RESPACED and not is_joined(first))


def _letters(text: str) -> str:
    return _NO_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(_character_of, text)


def _character_of(escape: re.Match[str]) -> str:
    if escape[0].startswith("&"):
        return html.unescape(escape[0])
    if escape[0].startswith("%"):
        return unquote(unquote(escape[0]))
    code = escape[0].lstrip("\\")[1:]
    return chr(int(code, 16)) if code else " "


def _any_of(sorted_words: Iterable[str]) -> str:
    """A pattern that branches letter by letter, so that its speed does not depend on the number of words."""
    branches = []
    for first, words in groupby(sorted_words, lambda word: word[:1]):
        if not first:
            return ""
        branches.append(re.escape(first) + _any_of([word[1:] for word in words]))
    return f"(?:{'|'.join(branches)})" if branches else "(?!)"
