"""Removes known secrets from whatever a server sends back."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from evaldesk.domain.text.privacy import REDACTED

# Placeholder keys for local servers ("none", "EMPTY") are ordinary words in an answer.
_SHORTEST_SECRET = 8
# A shorter key still counts if it mixes letters and digits.
_SHORT_KEY = re.compile(r"(?=.*\d)(?=.*[^\W\d])\S{5,}")
_PLAIN_WORD = re.compile(r"[^\W\d_]{1,12}")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")

type RedactorFactory = Callable[[Callable[[], Iterable[str]]], Callable[[str], str]]
"""The type of `Redactor.sparing`: given a source of texts that are not secret, it makes a `redact` function."""


class Redactor:
    """Remembers secrets, and replaces them in any text, however a server may have escaped them."""

    def __init__(self) -> None:
        self._secret_by_spelling: dict[str, str] = {}
        self.spellings: list[str] = []
        """Every text to replace. The longest come first, so that a secret is not broken up by one within it."""

    def remember(self, secret: str, *, is_key: bool = True) -> None:
        """Redact this secret from now on. Unless it `is_key`, one plain word such as "production" is left alone."""
        for part in _parts_of(secret):
            if _is_distinctive(part, is_key=is_key):
                self._secret_by_spelling |= dict.fromkeys(_spellings_of(part), part)
        self.spellings = sorted(self._secret_by_spelling, key=len, reverse=True)

    def redact(self, text: str) -> str:
        for spelling in self.spellings:
            text = text.replace(spelling, REDACTED)
        return text

    def redactor_except(self, open_texts: Callable[[], Iterable[str]]) -> Callable[[str], str]:
        """Make a `redact` that leaves a secret if it also occurs in texts that anyone can read, such as the case.

        A tenant's name in a header may be the right answer too. `open_texts` is called only once a secret is found.
        """

        def redact(text: str) -> str:
            for spelling in self.spellings:
                if spelling in text and not is_among(self._secret_by_spelling[spelling], open_texts()):
                    text = text.replace(spelling, REDACTED)
            return text

        return redact


def is_among(secret: str, texts: Iterable[str]) -> bool:
    """Whether any of the texts holds the secret, in any letter case, spacing or punctuation."""
    folded_secret = _folded(secret)
    return bool(folded_secret) and any(folded_secret in _folded(text) for text in texts)


def _folded(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text).casefold()


def _parts_of(secret: str) -> Iterator[str]:
    """Yield the secret, and each part of it that a server may echo on its own."""
    yield secret
    # The token without its "Bearer".
    if words := secret.split():
        yield words[-1]
    yield unquote(secret)
    for cookie in secret.split(";"):
        _name, _, value = cookie.partition("=")
        yield value.strip(' "')


def _is_distinctive(text: str, *, is_key: bool) -> bool:
    """Whether the text can be replaced everywhere without spoiling ordinary answers."""
    is_long = len(text) >= _SHORTEST_SECRET
    if is_key:
        return is_long or _SHORT_KEY.fullmatch(text) is not None
    return is_long and not _PLAIN_WORD.fullmatch(text)


def _spellings_of(secret: str) -> set[str]:
    """The secret in each letter case, and as escaped for HTML, JSON and URLs."""
    in_json = json.dumps(secret).removeprefix('"').removesuffix('"')
    return {
        secret,
        secret.lower(),
        secret.upper(),
        html.escape(secret),
        in_json,
        in_json.replace("/", r"\/"),
        quote(secret),
        quote(secret, safe=""),
        quote_plus(secret),
    }
