"""The label, or labels, that an output chooses."""

import json
import re
import unicodedata
from collections.abc import Iterator

from evaldesk.metrics.reading.outputs import marked_answer, plain_text

_LABEL_KEYS = ("label", "labels", "answer", "intent", "category", "class", "classification", "sentiment", "result")
_KOREAN_ENDING = re.compile(r"(?:(?<=\d)번)?(?:입니다|이에요|예요)?$")
# "(B)", "[spam]" or "B)".
_ENCLOSED = re.compile(r"[(\[](.{1,40})[)\]]|(\w{1,2})\)")
# The start of a line such as "B. Lisbon" or "③ 서울".
_OPTION = re.compile(r"\(?([A-Ja-j]|\d{1,2})(?:[.):]|번\.?) +\S|(?=[①-⑳])(.)")
# The end of a line such as "This message is spam".
_CONCLUSION = re.compile(r"(?:\b(?:is|as)|:|[은는]) ((?:(?! is )[^:\n]){1,60})$", re.I)
_NAMED = re.compile(rf"^\W*(?:{'|'.join(_LABEL_KEYS)}|분류|유형|의도|카테고리)\W*?: *(\S[^\n]{{0,60}})$", re.I | re.M)
_SEPARATOR = re.compile(r" ?[,;&] ?(?:and )?| and |[와과] | 및 ")


def normal_label(text: str) -> str:
    """The form in which labels are compared. Only what surrounds one is dropped: A-, C# and C++ are labels."""
    label = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).strip(" .!\"'`*“”‘’。")
    if enclosed := _ENCLOSED.fullmatch(label):
        label = enclosed[1] or enclosed[2]
    return _KOREAN_ENDING.sub("", label) or label or text


def label_set(label: str) -> frozenset[str]:
    """The labels in "a, c" or "a and c". An underscore stands for a space."""
    return frozenset(normal_label(part.replace("_", " ")) for part in _SEPARATOR.split(label))


def chosen_labels(output: str) -> Iterator[str]:
    """The ways to read the output as a label, the likeliest first."""
    plain = declared_label(output) or plain_text(output)
    lines = [line for line in plain.splitlines() if line.strip()] or [""]
    option = _OPTION.match(lines[0])
    # An output that lists every option has chosen none by that.
    if option and not any(map(_OPTION.match, lines[1:])):
        yield normal_label(option[1] or option[2])
    yield normal_label(plain)
    if len(lines) > 1:
        yield normal_label(lines[-1])
        yield normal_label(lines[0])
    elif conclusion := _CONCLUSION.search(plain):
        yield normal_label(conclusion[1])


def declared_label(output: str) -> str | None:
    """What the output itself marks as its choice, in JSON or as in "Category: billing"."""
    plain = plain_text(output)
    named = _NAMED.search(plain)
    return _from_json(plain) or marked_answer(output) or (named[1] if named else None)


def _from_json(text: str) -> str | None:
    """The labels in a JSON list, or under an object's one label key or only key."""
    if not text.startswith(("{", "[")):
        return None
    try:
        value = json.loads(text)
    except ValueError, RecursionError:
        return None
    if isinstance(value, dict):
        keys = [key for key in value if key.casefold() in _LABEL_KEYS] or list(value)
        if len(keys) != 1:
            return None
        value = value[keys[0]]
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return None if value is None else str(value)
