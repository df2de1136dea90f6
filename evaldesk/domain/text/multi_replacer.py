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

# The percent sign of a URL escape, which is itself escaped in a URL that was encoded twice.
_PERCENT = "%(?:25)?"
# Any byte of a UTF-8 character but its first.
_LATER_BYTE = f"{_PERCENT}[89ab][0-9a-f]"
# One character as JSON, HTML or a URL escapes it.
_ESCAPE = re.compile(
    rf"\\++(?:u[0-9a-f]{{4}}|[nrt])|&#?\w{{2,8}};"
    rf"|{_PERCENT}(?:[0-7][0-9a-f]|[c-f][0-9a-f](?:{_LATER_BYTE}){{1,3}})",
    re.I,
)
# A character's first UTF-8 byte, with fewer bytes after it than it calls for.
_UNFINISHED_CHARACTER = rf"{_PERCENT}(?:[cd][0-9a-f]|e[0-9a-f](?:{_LATER_BYTE})?|f[0-9a-f](?:{_LATER_BYTE}){{0,2}})"
_UNFINISHED_BYTE = f"{_PERCENT}[0-9a-f]?"
# The start of an escape at the very end of a text.
_BROKEN_ESCAPE = re.compile(
    rf"(?:{_UNFINISHED_CHARACTER}(?:{_UNFINISHED_BYTE})?|{_UNFINISHED_BYTE}|\\++u[0-9a-f]{{0,3}}|&#?\w{{0,8}})\Z", re.I
)
# One character, with the accents and the Hangul letters that combine with it.
_CHARACTER = re.compile("(?s:.)[\u0300-\u036f\u1160-\u11ff]*")
_ESCAPE_OR_CHARACTER = re.compile(f"{_ESCAPE.pattern}|{_CHARACTER.pattern}", re.I)
_NO_LETTER = re.compile(r"[\W_]+")
_KOREAN_PHONE = re.compile(r"0\d{8,10}")
_KOREAN_COUNTRY_CODE = "82"
_ELLIPSIS = "…"
# Texts are looked up by this many of their first letters, which seldom agree by chance.
_PREFIX_LENGTH = 6
# Anything shorter, spread over several words, is a coincidence.
_SHORTEST_RESPACED = 3


class _Replacement(NamedTuple):
    """What takes a text's place, and the punctuation around the text that goes with it, such as a leading plus."""

    marker: str
    opening: str
    closing: str


class _Candidate(NamedTuple):
    """A run of letters that equals a wanted text's. Its positions count letters, not characters."""

    start: int
    end: int
    replacement: _Replacement


class _Letter(NamedTuple):
    """A letter or digit in its compared form, and where the text has the character or escape that gave it."""

    letter: str
    start: int
    end: int


class MultiReplacer:
    """A function from text to text that puts a marker in place of each wanted text.

    `markers` maps each wanted text to its marker.
    """

    def __init__(self, markers: Mapping[str, str]) -> None:
        self._by_letters: dict[str, _Replacement] = {}
        for text, marker in markers.items():
            self._add(text, marker)
        self._sorted_letters = sorted(self._by_letters)
        self._lengths = sorted({len(letters) for letters in self._by_letters}, reverse=True)
        prefixes = sorted({letters[:_PREFIX_LENGTH] for letters in self._by_letters})
        self._prefixes = re.compile(f"(?={_any_of(prefixes)})")

    def __call__(self, text: str) -> str:
        text = self._replace(text, is_cut=False)
        if _ELLIPSIS not in text:
            return text
        # A reason or an error quotes only the start of a long text, which may end within a wanted one.
        *cut, last = text.split(_ELLIPSIS)
        return _ELLIPSIS.join([*map(self._replace_in_cut_text, cut), last])

    def finds(self, text: str) -> bool:
        return self(text) != text

    def within(self, value: Any) -> Any:
        """Replace throughout a JSON value: in its strings, its keys and its whole numbers."""
        if isinstance(value, str):
            return self(value)
        if isinstance(value, int) and not isinstance(value, bool):
            return self(str(value)) if self.finds(str(value)) else value
        if isinstance(value, list | tuple):
            return type(value)(map(self.within, value))
        if not isinstance(value, Mapping):
            return value
        replaced: dict[str, Any] = {}
        for key, item in value.items():
            new_key = self(key)
            # Two keys may become one marker.
            while new_key != key and (new_key in replaced or new_key in value):
                new_key += self(key)
            replaced[new_key] = self.within(item)
        return replaced

    def _add(self, text: str, marker: str) -> None:
        # The added spaces make sure of a gap at each end.
        gaps = _NO_LETTER.findall(f" {text} ")
        replacement = _Replacement(marker, opening=gaps[0].lstrip(), closing=gaps[-1].rstrip())
        for letters in (_letters(text), _letters(_unescaped(text))):
            if letters:
                self._by_letters[letters] = replacement
            if _KOREAN_PHONE.fullmatch(letters):
                international = _KOREAN_COUNTRY_CODE + letters.removeprefix("0")
                self._by_letters[international] = replacement._replace(opening="+")

    def _replace_in_cut_text(self, text: str) -> str:
        text = self._replace(text, is_cut=True)
        # The cut may fall inside an escape, whose rest would read as letters.
        trimmed = _BROKEN_ESCAPE.sub("", text)
        replaced = self._replace(trimmed, is_cut=True)
        return text if replaced == trimmed else replaced

    def _replace(self, text: str, *, is_cut: bool) -> str:
        """Replace with the escapes undone, if there are any, and then in the text as it stands."""
        passes = (True, False) if _ESCAPE.search(text) else (False,)
        for undoes_escapes in passes:
            letters = _letters(_unescaped(text) if undoes_escapes else text)
            # Most texts hold nothing, and need not be taken apart letter by letter.
            if next(self._candidates(letters, is_cut), None):
                text = self._replace_candidates(text, _located_letters(text, undoes_escapes), is_cut)
        return text

    def _candidates(self, letters: str, is_cut: bool) -> Iterator[_Candidate]:
        """Yield the matches from left to right, and the longest first. Cut text may end in part of a wanted one."""
        for match in self._prefixes.finditer(letters):
            start = match.start()
            for length in self._lengths:
                end = start + length
                if end <= len(letters) and (replacement := self._by_letters.get(letters[start:end])):
                    yield _Candidate(start, end, replacement)
            if is_cut and (replacement := self._replacement_by_prefix(letters[start:])):
                yield _Candidate(start, len(letters), replacement)

    def _replacement_by_prefix(self, prefix: str) -> _Replacement | None:
        if len(prefix) < _PREFIX_LENGTH:
            return None
        position = bisect_left(self._sorted_letters, prefix)
        if position < len(self._sorted_letters) and self._sorted_letters[position].startswith(prefix):
            return self._by_letters[self._sorted_letters[position]]
        return None

    def _replace_candidates(self, text: str, located: list[_Letter], is_cut: bool) -> str:
        letters = "".join(each.letter for each in located)
        pieces = []
        position = 0
        for start, end, replacement in self._candidates(letters, is_cut):
            if located[start].start < position or not _stands_alone(located, start, end):
                continue
            before = text[position : located[start].start]
            pieces += [before.removesuffix(replacement.opening), replacement.marker]
            position = located[end - 1].end
            if text.startswith(replacement.closing, position):
                position += len(replacement.closing)
        return "".join(pieces) + text[position:]


def _located_letters(text: str, undoes_escapes: bool) -> list[_Letter]:
    pattern = _ESCAPE_OR_CHARACTER if undoes_escapes else _CHARACTER
    return [
        _Letter(letter, *match.span())
        for match in pattern.finditer(text)
        for letter in _letters(_unescaped(match[0]) if undoes_escapes else match[0])
    ]


def _stands_alone(located: list[_Letter], start: int, end: int) -> bool:
    """Whether a run of letters is a text of its own, and not part of other words by chance.

    kim@corp.kr is not in jookim@corp.kr. Korean particles do follow with no space.
    """

    def touches_previous(position: int) -> bool:
        return 0 < position < len(located) and located[position - 1].end >= located[position].start

    def is_within_ascii_word(position: int) -> bool:
        return touches_previous(position) and (located[position - 1].letter + located[position].letter).isascii()

    if is_within_ascii_word(start) or is_within_ascii_word(end):
        return False
    length = end - start
    is_one_word = all(map(touches_previous, range(start + 1, end)))
    if is_one_word or length > _PREFIX_LENGTH:
        return True
    return length >= _SHORTEST_RESPACED and not touches_previous(start)


def _letters(text: str) -> str:
    """Reduce text to the form that is compared: its letters and digits, in one case and one Unicode form."""
    return _NO_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(_character_of, text)


def _character_of(escape: re.Match[str]) -> str:
    if escape[0].startswith("&"):
        return html.unescape(escape[0])
    if escape[0].startswith("%"):
        return unquote(unquote(escape[0]))
    # After the backslashes come a "u" and its digits, or the single letter of a line break or a tab.
    hex_digits = escape[0].lstrip("\\")[1:]
    return chr(int(hex_digits, 16)) if hex_digits else " "


def _any_of(sorted_words: Iterable[str]) -> str:
    """A pattern that branches letter by letter, so that its speed does not depend on the number of words."""
    branches = []
    for first, words in groupby(sorted_words, lambda word: word[:1]):
        if not first:
            # A word ends here, so the longer words that start with it need no branch.
            return ""
        branches.append(re.escape(first) + _any_of([word[1:] for word in words]))
    if not branches:
        return "(?!)"  # Matches nothing.
    return f"(?:{'|'.join(branches)})"
