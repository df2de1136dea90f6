"""Finds the JSON object in a judge's reply, and the probabilities behind the number in it."""

import json
import re
from collections.abc import Mapping
from math import exp
from typing import Any

from evaldesk.domain.cells import map_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.text.normalization import one_line, storable
from evaldesk.metrics.judge.request import NumberLogprobs, ParsedReply, UnusableReply

# No scale reaches 1,000.
MOST_DIGITS_OF_RATING = 3
# Each try may read to the end of the reply, so one that is full of braces would take quadratic time.
_MOST_OBJECTS_TRIED = 200
_OBJECT_START = re.compile(r'\{\s*"')
# Models put raw line breaks inside strings.
_DECODER = json.JSONDecoder(strict=False)


def parse_reply(entry: Mapping[str, Any], needed_key: str) -> ParsedReply:
    """Parses a reply from the form in which the cache holds it. Raises `UnusableReply`."""
    stored = entry["chances"]
    logprobs = NumberLogprobs(stored["token"], stored["rivals"]) if stored else None
    return ParsedReply(_json_object(entry["reply"], needed_key), logprobs)


def cache_entry(text: str, logprobs: Any) -> dict[str, Any]:
    """A reply in the form in which the cache holds it. `logprobs` are as the server sent them."""
    number = _last_number(logprobs)
    stored = {"token": number.written, "rivals": number.probabilities} if number else None
    return {"reply": storable(text), "chances": stored}


def _json_object(text: str, needed_key: str) -> dict[str, Any]:
    """The JSON object with this key, in a reply that may have a code fence and sentences around it."""
    found = []
    position = 0
    for _ in range(_MOST_OBJECTS_TRIED):
        start = _OBJECT_START.search(text, position)
        if not start:
            break
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except ValueError, RecursionError:
            position = start.end()
            continue
        if needed_key in value:
            found.append(value)
    if not found:
        raise UnusableReply(
            tr("The judge's reply holds no JSON with “{key}”: {reply}", key=needed_key, reply=one_line(text, 120))
        )
    # One of them may be quoted from the case.
    if any(value != found[0] for value in found):
        raise UnusableReply(tr("The judge's reply holds several answers that differ."))
    return dict(map_text(found[0], storable))


def _last_number(logprobs: Any) -> NumberLogprobs | None:
    if not isinstance(logprobs, list):
        return None
    for token in reversed(logprobs):
        written = _number_in(token)
        if written is not None:
            top_logprobs = token.get("top_logprobs")
            return NumberLogprobs(written, _probabilities(top_logprobs)) if isinstance(top_logprobs, list) else None
    return None


def _probabilities(top_logprobs: list[Any]) -> list[tuple[int, float]]:
    probabilities = []
    for token in top_logprobs:
        number = _number_in(token)
        if number is not None and isinstance(token.get("logprob"), int | float):
            probabilities.append((number, exp(min(token["logprob"], 0))))
    return probabilities


def _number_in(token: Any) -> int | None:
    text = str(follow(token, ["token"])).strip()
    return int(text) if text.isascii() and text.isdecimal() and len(text) <= MOST_DIGITS_OF_RATING else None
