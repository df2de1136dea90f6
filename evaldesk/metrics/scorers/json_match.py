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
_LIST_INDEX = re.compile(r"\[\d+\]")
_ROOT_PATH = "$"
_MOST_IN_REASON = 3
_MOST_FIELDS = 50


class JsonMatchSettings(Settings):
    allow_extra_fields: bool = Field(default=False, title=later("Allow other fields"))
    ignore_case: bool = Field(default=False, title=later("Ignore case"))
    ignore_order: bool = Field(default=False, title=later("Ignore the order of lists"))


class _Leaf(NamedTuple):
    """One value that is compared whole. Either side may be `ABSENT`."""

    path: str
    expected: Any
    given: Any
    is_right: bool


def score(attempt: Attempt, settings: JsonMatchSettings) -> Score:
    case = attempt.case
    if whole_list := reference_list(case):
        references = [whole_list]
    else:
        parsed = map(_json_in, [case.expected_output, *case.accepted_outputs])
        references = [reference for reference in parsed if reference is not ABSENT]
    if not references:
        return Score.not_applicable(tr("The reference answer is not JSON."))
    given = _json_in(attempt.output)
    if given is ABSENT:
        return Score.of(0, tr("The output is not JSON."), tally=json.dumps([_ROOT_PATH]))
    scores = [_score_leaves(list(_leaves("", reference, given, settings))) for reference in references]
    return max(scores, key=lambda score: score.value or 0)


def overall(tallies: Mapping[str, int]) -> dict[str, Any]:
    """Counts in how many outputs each field was wrong, the worst first."""
    wrong: Counter[str] = Counter()
    for tally, count in tallies.items():
        wrong.update(dict.fromkeys(json.loads(tally), count))
    return {"fields": dict(wrong.most_common(_MOST_FIELDS))}


def _json_in(text: str) -> Any:
    """The JSON that is the whole text, or that its only code fence holds, or its only object. Else `ABSENT`."""
    candidates = [text]
    fenced = _FENCED.findall(text)
    if len(fenced) == 1:
        candidates += fenced
    candidates.append(text[text.find("{") : text.rfind("}") + 1])
    for candidate in candidates:
        try:
            return json_document(composed(candidate))
        except InvalidInput:
            continue
    return ABSENT


def _leaves(path: str, expected: Any, given: Any, settings: JsonMatchSettings) -> Iterator[_Leaf]:
    """Walks both documents together. Two empty objects or lists are one leaf, so that there is something to count."""
    if isinstance(expected, dict) and isinstance(given, dict) and (expected or given):
        keys = list(expected)
        if not settings.allow_extra_fields:
            keys += [key for key in given if key not in expected and given[key] is not None]
        for key in keys:
            key_path = f"{path}.{key}" if path else key
            yield from _leaves(key_path, expected.get(key, ABSENT), given.get(key, ABSENT), settings)
    elif isinstance(expected, list) and isinstance(given, list) and (expected or given):
        if settings.ignore_order:
            expected = sorted(expected, key=lambda item: _canonical(item, settings))
            given = sorted(given, key=lambda item: _canonical(item, settings))
        for index, (expected_item, given_item) in enumerate(zip_longest(expected, given, fillvalue=ABSENT)):
            yield from _leaves(f"{path}[{index}]", expected_item, given_item, settings)
    else:
        yield _Leaf(path or _ROOT_PATH, expected, given, _is_equal(expected, given, settings))


def _is_equal(expected: Any, given: Any, settings: JsonMatchSettings) -> bool:
    if isinstance(expected, str) and isinstance(given, str):
        return _canonical(expected.strip(), settings) == _canonical(given.strip(), settings)
    # A field that is null may also be left out.
    if expected is None and given is ABSENT:
        return True
    # To Python, True equals 1.
    return isinstance(expected, bool) == isinstance(given, bool) and bool(expected == given)


def _canonical(value: Any, settings: JsonMatchSettings) -> str:
    text = json.dumps(value, sort_keys=True, ensure_ascii=False)
    return text.casefold() if settings.ignore_case else text


def _score_leaves(leaves: list[_Leaf]) -> Score:
    """Scores the share that is right. The tally lists the wrong fields, with `items[2]` as `items[]`."""
    wrong = [leaf for leaf in leaves if not leaf.is_right]
    if not wrong:
        return Score.of(1, tr("Every field agrees with the reference."))
    sentences = [_describe(leaf) for leaf in wrong[:_MOST_IN_REASON]]
    if len(wrong) > _MOST_IN_REASON:
        sentences.append(trn("{n} more field differs.", "{n} more fields differ.", len(wrong) - _MOST_IN_REASON))
    fields = sorted({one_line(_LIST_INDEX.sub("[]", leaf.path), 80) for leaf in wrong})
    tally = json.dumps(fields[:_MOST_FIELDS], ensure_ascii=False)
    return Score.of(round(1 - len(wrong) / len(leaves), 12), " ".join(sentences), tally)


def _describe(leaf: _Leaf) -> str:
    field = one_line(leaf.path, 80)
    if leaf.given is ABSENT:
        return tr("“{field}” is missing.", field=field)
    if leaf.expected is ABSENT:
        return tr("“{field}” is not in the reference.", field=field)
    expected = one_line(json.dumps(leaf.expected, ensure_ascii=False), 60)
    given = one_line(json.dumps(leaf.given, ensure_ascii=False), 60)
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
