"""Removes known secrets from whatever a server sends back."""

import html
import json
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote, quote_plus, unquote

from evaldesk.domain.text.privacy import REDACTED

# Placeholder keys for local servers ("none", "EMPTY") are ordinary words in an answer.
_SHORTEST_SECRET = 8
_SHORT_KEY = re.compile(r"(?=.*\d)(?=.*[^\W\d])\S{5,}")
_ONE_WORD = re.compile(r"[^\W\d_]{1,12}")
_NO_LETTER = re.compile(r"[\W_]+")

type Sparing = Callable[[Callable[[], Iterable[str]]], Callable[[str], str]]
"""As `Redactor.sparing`."""


class Redactor:
    def __init__(self) -> None:
        self._secret_by_spelling: dict[str, str] = {}
        self.spellings: list[str] = []
        """The longest first."""

    def remember(self, secret: str, *, is_key: bool = True) -> None:
        """Unless it `is_key`, one plain word such as "production" is left where an answer uses it."""
        # A server may echo the token without its "Bearer", one cookie of several, or any of them escaped.
        cookies = (pair.partition("=")[2].strip(' "') for pair in secret.split(";"))
        for part in (secret, *secret.split()[-1:], unquote(secret), *cookies):
            is_long_enough = len(part) >= _SHORTEST_SECRET or (is_key and _SHORT_KEY.fullmatch(part))
            if is_long_enough and (is_key or not _ONE_WORD.fullmatch(part)):
                self._secret_by_spelling |= dict.fromkeys(_spellings_of(part), part)
        self.spellings = sorted(self._secret_by_spelling, key=len, reverse=True)

    def redact(self, text: str) -> str:
        for spelling in self.spellings:
            text = text.replace(spelling, REDACTED)
        return text

    def sparing(self, open_texts: Callable[[], Iterable[str]]) -> Callable[[str], str]:
        """A `redact` that leaves what the open texts hold too, such as a tenant's name that is the right answer."""

        def redact(text: str) -> str:
            for spelling in self.spellings:
                if spelling in text and not is_among(self._secret_by_spelling[spelling], open_texts()):
                    text = text.replace(spelling, REDACTED)
            return text

        return redact


def is_among(secret: str, texts: Iterable[str]) -> bool:
    """In any letter case, spacing or punctuation."""
    letters = _letters(secret)
    return bool(letters) and any(letters in _letters(text) for text in texts)


def _letters(text: str) -> str:
    return _NO_LETTER.sub("", text).casefold()


def _spellings_of(secret: str) -> set[str]:
    in_json = json.dumps(secret)[1:-1]
    escaped = (in_json, in_json.replace("/", r"\/"), quote(secret), quote(secret, safe=""), quote_plus(secret))
    return {secret, secret.lower(), secret.upper(), html.escape(secret), *escaped}
