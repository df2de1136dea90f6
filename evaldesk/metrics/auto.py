"""The `auto` collection: what a dataset holds, and the metrics that suit it."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from evaldesk.domain.cases import Content
from evaldesk.domain.cells import json_document
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.references import reference_list, references_of
from evaldesk.domain.spec.eval_spec import AutoChoice, ReferenceKind
from evaldesk.metrics.reading.outputs import marked_answer, plain_text
from evaldesk.metrics.starters import deciding, informing

AUTO = "auto"
# A kind of reference is the dataset's from this share on. Mixed ones get `answer_match`, which reads them all.
_NEARLY_ALL = 0.95
# References are prose if more than this share of them are too long for a short answer.
_SHARE_OF_PROSE = 0.25
_MOST_WORDS_OF_SHORT_ANSWER = 6
_MOST_WORDS_OF_LABEL = 3
_FEWEST_CASES_PER_LABEL = 3
_MOST_NUMBERED_LABELS = 10
_NUMBER = re.compile(r"[-−]?[$€£₩]?[\d,]*\.?\d+(?:/\d+)?%?\.?")
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_OPTION = re.compile(r"\(?[A-J]\)?|[①-⑩]")
# Answers to a question, which come in polite sentences, even where few of them recur.
_NO_LABEL = re.compile(r"yes|no|네|예|아니[요오]|\d.*[^\d.].*|.*[다요]\.?", re.I)

_METRICS: dict[ReferenceKind, list[dict[str, Any]]] = {
    "numbers": deciding("numeric_match"),
    "labels": deciding("label_match"),
    "json": deciding("json_match"),
    "short": deciding("answer_match"),
    "prose": deciding("answer_match") + informing("reference_coverage"),
}
_REASONS: dict[ReferenceKind, str] = {
    "numbers": later("The references are numbers, so each output's final number is compared."),
    "labels": later("The references are a few labels that recur, so each output must choose the right one."),
    "json": later("The references are JSON, so outputs are compared field by field."),
    "short": later("The references are short answers, so each output is checked for that answer."),
    "prose": later(
        "The references are sentences, so each output is checked for what they say. Rules leave many paraphrases "
        "unsure; a judge settles them."
    ),
}


def choose_for(cases: Sequence[Content]) -> AutoChoice:
    """Finds out what a dataset holds, from a sample of its cases."""
    answered = [case for case in cases if references_of(case)]
    return AutoChoice(
        references=_kind_of(answered) if answered else "none",
        passages=any(case.retrieval_context for case in cases),
        tools=any(len(case.expected_tools) for case in cases),
    )


def auto_metrics(choice: AutoChoice, *, has_judge: bool) -> list[dict[str, Any]]:
    """The metrics that suit what a dataset holds, as an eval file would list them."""
    metrics = list(_METRICS.get(choice.references or "none", ()))
    if choice.tools:
        metrics += deciding("tool_correctness")
    if has_judge and not metrics:
        metrics += deciding("answer_relevancy")
    if has_judge and choice.passages:
        metrics += deciding("faithfulness")
    return metrics or informing("length", "personal_data")


def explanation(choice: AutoChoice, *, has_judge: bool) -> str:
    """Tells the user which metrics were chosen, and why."""
    sentences = []
    if choice.references in _REASONS:
        sentences.append(tr(_REASONS[choice.references]))
    if choice.tools:
        sentences.append(tr("The cases expect tool calls, so those are compared."))
    if not sentences and has_judge:
        sentences.append(tr("There are no references, so the judge checks only that each output is to the point."))
    elif not sentences:
        sentences.append(
            tr(
                "There are no references and no judge, so nothing can tell whether an output is right. The outputs "
                "are kept for you to read."
            )
        )
    if choice.passages and has_judge:
        sentences.append(tr("The judge also checks each output against the retrieved passages."))
    elif choice.passages:
        sentences.append(tr("With a judge, each output would also be checked against the retrieved passages."))
    return " ".join(sentences)


def _nearly_all[T](holds: Callable[[T], object], items: Sequence[T]) -> bool:
    return sum(1 for item in items if holds(item)) >= _NEARLY_ALL * len(items)


def _kind_of(cases: Sequence[Content]) -> ReferenceKind:
    if _nearly_all(_is_json, cases):
        return "json"
    references = [references_of(case)[0].strip() for case in cases]
    if _nearly_all(_OPTION.fullmatch, references) or _are_labels(references):
        return "labels"
    final_answers = [marked_answer(reference) or plain_text(reference) for reference in references]
    # Years count as short answers, which are looked for anywhere: an output often goes on to other years.
    if _nearly_all(_NUMBER.fullmatch, final_answers) and not _nearly_all(_YEAR.fullmatch, final_answers):
        return "numbers"
    long_ones = sum(len(reference.split()) > _MOST_WORDS_OF_SHORT_ANSWER for reference in references)
    return "prose" if long_ones > _SHARE_OF_PROSE * len(references) else "short"


def _is_json(case: Content) -> bool:
    # A list of texts is a choice of right answers, unless the outputs are lists too.
    if reference_list(case):
        return plain_text(case.actual_output).startswith("[")
    try:
        return isinstance(json_document(plain_text(case.expected_output)), dict | list)
    except InvalidInput:
        return False


def _are_labels(references: Sequence[str]) -> bool:
    labels = {reference.casefold() for reference in references}
    recur = len(labels) > 1 and len(references) >= _FEWEST_CASES_PER_LABEL * len(labels)
    are_brief = all(len(label.split()) <= _MOST_WORDS_OF_LABEL for label in labels)
    # Many different numbers are results, however often each recurs.
    are_results = sum(label.isdecimal() for label in labels) > _MOST_NUMBERED_LABELS
    return recur and are_brief and not are_results and not any(map(_NO_LABEL.fullmatch, labels))
