import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

from pydantic import Field

from evaldesk.domain.cells import json_document
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.key_paths import ABSENT
from evaldesk.domain.outcomes import Score
from evaldesk.domain.references import reference_list
from evaldesk.domain.text.normalization import composed, one_line
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings

_FENCED = re.compile(r"```(?:json)?[ \t]*\r?\n(.*?)```", re.S | re.I)
_POSITION = re.compile(r"\[\d+\]")
_WHOLE = "$"
_MOST_IN_REASON = 3
_MOST_FIELDS = 50


class JsonMatchSettings(Settings):
    allow_extra_fields: bool = Field(default=False, title=later("Allow other fields"))
    ignore_case: bool = Field(default=False, title=later("Ignore case"))
    ignore_order: bool = Field(default=False, title=later("Ignore the order of lists"))


class _Leaf(NamedTuple):
    path: str
    expected: Any
    given: Any
    is_right: bool


def score(attempt: Attempt, settings: JsonMatchSettings) -> Score:
    case = attempt.case
    if whole := reference_list(case):
        references = [whole]
    else:
        parsed = map(_parsed, [case.expected_output, *case.accepted_outputs])
        references = [reference for reference in parsed if reference is not ABSENT]
    if not references:
        return Score.not_applicable(tr("The reference answer is not JSON."))
    if (given := _parsed(attempt.output)) is ABSENT:
        return Score.of(0, tr("The output is not JSON."), json.dumps([_WHOLE]))
    scores = [_score(list(_leaves("", reference, given, settings))) for reference in references]
    return max(scores, key=lambda score: score.value or 0)


def overall(tallies: Mapping[str, int]) -> dict[str, Any]:
    """`fields` says in how many outputs each field was wrong, the worst first."""
    wrong: Counter[str] = Counter()
    for tally, count in tallies.items():
        wrong.update(dict.fromkeys(json.loads(tally), count))
    return {"fields": dict(wrong.most_common(_MOST_FIELDS))}


def _parsed(text: str) -> Any:
    """The JSON that is the whole text, or that its only code fence holds, or its only object."""
    fenced = _FENCED.findall(text)
    braced = text[text.find("{") : text.rfind("}") + 1]
    for candidate in [text, *(fenced if len(fenced) == 1 else ()), braced]:
        try:
            return json_document(composed(candidate))
        except InvalidInput:
            continue
    return ABSENT


def _leaves(path: str, expected: Any, given: Any, settings: JsonMatchSettings) -> Iterator[_Leaf]:
    if isinstance(expected, dict) and isinstance(given, dict) and (expected or given):
        extra = [] if settings.allow_extra_fields else [key for key in given if given[key] is not None]
        for key in dict.fromkeys([*expected, *extra]):
            inner = f"{path}.{key}" if path else key
            yield from _leaves(inner, expected.get(key, ABSENT), given.get(key, ABSENT), settings)
    elif isinstance(expected, list) and isinstance(given, list) and (expected or given):
        if settings.ignore_order:
            expected, given = (sorted(items, key=lambda item: _sort_key(item, settings)) for items in (expected, given))
        for position, (ours, theirs) in enumerate(zip_longest(expected, given, fillvalue=ABSENT)):
            yield from _leaves(f"{path}[{position}]", ours, theirs, settings)
    else:
        yield _Leaf(path or _WHOLE, expected, given, _is_equal(expected, given, settings))


def _is_equal(expected: Any, given: Any, settings: JsonMatchSettings) -> bool:
    """A field that is null may also be left out."""
    if isinstance(expected, str) and isinstance(given, str):
        return _sort_key(expected.strip(), settings) == _sort_key(given.strip(), settings)
    if expected is None and given is ABSENT:
        return True
    return isinstance(expected, bool) == isinstance(given, bool) and bool(expected == given)


def _sort_key(value: Any, settings: JsonMatchSettings) -> str:
    text = json.dumps(value, sort_keys=True, ensure_ascii=False)
    return text.casefold() if settings.ignore_case else text


def _score(leaves: list[_Leaf]) -> Score:
    if not (wrong := [leaf for leaf in leaves if not leaf.is_right]):
        return Score.of(1, tr("Every field agrees with the reference."))
    sentences = [_described(leaf) for leaf in wrong[:_MOST_IN_REASON]]
    if more := len(wrong[_MOST_IN_REASON:]):
        sentences.append(trn("{n} more field differs.", "{n} more fields differ.", more))
    fields = sorted({one_line(_POSITION.sub("[]", leaf.path), 80) for leaf in wrong})[:_MOST_FIELDS]
    value = round(1 - len(wrong) / len(leaves), 12)
    return Score.of(value, " ".join(sentences), json.dumps(fields, ensure_ascii=False))


def _described(leaf: _Leaf) -> str:
    field = one_line(leaf.path, 80)
    if leaf.given is ABSENT:
        return tr("“{field}” is missing.", field=field)
    if leaf.expected is ABSENT:
        return tr("“{field}” is not in the reference.", field=field)
    expected, given = (one_line(json.dumps(value, ensure_ascii=False), 60) for value in (leaf.expected, leaf.given))
    return tr("“{field}” should be {expected}, but is {given}.", field=field, expected=expected, given=given)


METRIC = PlainMetric(
    kind="json_match",
    title=later("JSON match"),
    summary=later("The share of JSON fields that equal the reference's. Shows which fields fail most."),
    needs=(OUTPUT, REFERENCE),
    threshold=1.0,
    settings=JsonMatchSettings,
    score=score,
    takes_all_references=True,
    overall=overall,
)
