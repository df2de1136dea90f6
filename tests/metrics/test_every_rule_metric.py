"""What holds for every metric that calls no model, or for a whole family of them."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.outcomes import ScoreState
from evaldesk.metrics.base import PlainMetric
from evaldesk.metrics.registry import all_metrics
from tests.metrics.scoring import score

PIECES = (
    "14| days|-|.|,|/|:|1e9|^2|0|만|천|원|월|시|한 번|서울|입니다|않|불가| |\n|not |or |No|Yes|Lisbon|March|A|twenty|"
    '[1]|**|$|%|(|)|{|}|"|<think>|</think>|\\boxed{|Answer: |③|½|😀|ſ|İ|٣'
)
TEXTS = st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=12).map("".join).filter(str.strip)
MATCHING = [
    "answer_match",
    "reference_coverage",
    "numeric_match",
    "label_match",
    "json_match",
    "exact_match",
    "contains",
]
OVERLAP = ["token_f1", "rouge_1", "rouge_2", "rouge_l", "bleu", "chrf"]
WITH_REFERENCE = [
    kind
    for kind, metric in all_metrics().items()
    if isinstance(metric, PlainMetric) and "expected_output" in metric.needs
]


@pytest.mark.parametrize("kind", MATCHING)
@given(TEXTS, TEXTS, TEXTS)
def test_no_text_trips_a_rule(kind, question, reference, output):
    assert score(kind, output, reference, question).state != "error"


@pytest.mark.parametrize("kind", MATCHING)
@given(TEXTS)
def test_an_output_that_is_identical_to_the_reference_never_fails(kind, text):
    result = score(kind, text, text)
    assert result.value in (1, None)
    assert result.state in ("scored", "not_applicable")


@pytest.mark.parametrize("kind", [*MATCHING, "token_f1", "rouge_l", "chrf", "fuzzy_similarity"])
def test_reasoning_markup_and_citations_change_no_score(kind):
    marked = "<think>Perhaps 30.</think>\n**14** [2]" if kind != "json_match" else "<think>30?</think>14"
    assert score(kind, marked, "14").value == 1


@pytest.mark.parametrize("kind", WITH_REFERENCE)
@pytest.mark.parametrize(("output", "reference"), [("5", " "), (None, "5")])
def test_a_blank_reference_or_no_stored_output_is_not_applicable(kind, output, reference):
    assert score(kind, output, reference).state is ScoreState.NOT_APPLICABLE


@pytest.mark.parametrize("kind", WITH_REFERENCE)
def test_an_empty_output_fails(kind):
    assert score(kind, " ", "5").value == 0


@pytest.mark.parametrize("kind", [*OVERLAP, "fuzzy_similarity"])
@given(text=st.text("가나각 ab1.яあ", min_size=1).filter(str.strip))
def test_a_text_scores_one_against_itself_in_either_normal_form(kind, text):
    assert score(kind, unicodedata.normalize("NFD", text), text).value == 1


@pytest.mark.parametrize("kind", OVERLAP)
def test_another_korean_particle_gets_partial_credit(kind):
    assert 0.4 < score(kind, "배송비가 무료입니다", "배송비는 무료입니다").value < 1


@pytest.mark.parametrize("kind", OVERLAP)
def test_an_unrelated_korean_sentence_gets_almost_no_credit(kind):
    assert score(kind, "내일 휴업해요", "배송비는 무료입니다").value < 0.1


@pytest.mark.parametrize("kind", ["answer_match", "reference_coverage"])
def test_an_output_past_the_limit_is_unsure(kind):
    assert score(kind, "환불은 14일입니다. " * 20_000, "14일").state is ScoreState.UNSURE
