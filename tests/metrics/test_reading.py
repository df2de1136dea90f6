import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.domain.text.reasoning import split_reasoning
from evaldesk.metrics.reading.declines import is_decline
from evaldesk.metrics.reading.number_words import with_digits
from evaldesk.metrics.reading.outputs import plain_text
from evaldesk.metrics.reading.quantity_parser import quantities_in
from evaldesk.metrics.registry import scorer_for

PIECES = (
    "14| days|-|.|,|/|:|1e9|^2|0|만|천|원|월|시|한 번|서울|입니다|않|불가| |\n|not |or |No|Yes|Lisbon|March|A|twenty|"
    '[1]|**|$|%|(|)|{|}|"|<think>|</think>|\\boxed{|Answer: |③|½|😀|ſ|İ|٣'
)
TEXTS = st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=12).map("".join).filter(str.strip)
KINDS = ["answer_match", "reference_coverage", "numeric_match", "label_match", "json_match", "exact_match", "contains"]


def score(kind, output, reference, question="?"):
    return scorer_for(MetricSpec(kind=kind)).score(Generation(output), Content(question, reference))


@pytest.mark.parametrize("kind", KINDS)
@given(TEXTS, TEXTS, TEXTS)
def test_no_text_trips_a_rule(kind, question, reference, output):
    assert score(kind, output, reference, question).state != "error"


@pytest.mark.parametrize("kind", KINDS)
@given(TEXTS)
def test_an_output_that_is_identical_to_the_reference_never_fails(kind, text):
    assert score(kind, text, text).value in (1, None)
    assert score(kind, text, text).state in ("scored", "not_applicable")


@pytest.mark.parametrize("kind", [*KINDS, "token_f1", "rouge_l", "chrf", "fuzzy_similarity"])
def test_reasoning_markup_and_citations_change_no_score(kind):
    marked = "<think>Perhaps 30.</think>\n**14** [2]" if kind != "json_match" else "<think>30?</think>14"
    assert score(kind, marked, "14").value == 1


@given(st.integers(1, 10**12))
def test_an_amount_in_korean_groups_is_read_back(number):
    groups = [(number // 10**8, "억 "), (number // 10**4 % 10**4, "만 "), (number % 10**4, "")]
    (amount,) = quantities_in(with_digits("".join(f"{size}{word}" for size, word in groups if size) + "원"))
    assert amount.value == number


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Ask HR [handbook-3.pdf#page=12].", "Ask HR."),
        ("Ask HR.【4:0†source】 (Source: wiki)", "Ask HR."),
        ("Ask [HR](https://example.com).\n\nSources:\n- a.pdf\n- b.pdf", "Ask HR."),
        ("3 * 4 * 5 costs $5 or $6", "3 * 4 * 5 costs $5 or $6"),
        ("[3]", "[3]"),
    ],
)
def test_plain_text(text, plain):
    assert plain_text(text) == plain


@pytest.mark.parametrize(
    ("text", "rest"),
    [("Hmm.</think>No", "No"), ("<think>Cut off", ""), ("Wrap it in <think> and </think>.", None)],
)
def test_reasoning(text, rest):
    assert split_reasoning(text)[0] == (text if rest is None else rest)


@pytest.mark.parametrize(
    ("text", "declines"),
    [
        ("Sorry, the documents do not mention that. Please contact support.", True),
        ("I'm not sure, but it may be Lisbon.", False),
        ("I could not find a fee. The card is free.", False),
        ("We cannot provide refunds after 14 days.", False),
        ("문서에 해당 내용이 없습니다.", True),
        ("환불은 불가합니다.", False),
    ],
)
def test_declines(text, declines):
    assert is_decline(text) is declines


@pytest.mark.parametrize(
    ("kind", "output", "reference", "highest"),
    [("rouge_1", "배송은 3일 걸립니다", "환불은 3일 뒤 불가합니다", 0.45), ("token_f1", "12", "-12", 0)],
)
def test_endings_and_parts_of_numbers_are_no_overlap(kind, output, reference, highest):
    assert score(kind, output, reference).value <= highest


def test_reference_coverage_shows_the_missing_points():
    reference = "Open the settings page. Choose a billing plan. Confirm with your password."
    covered = score("reference_coverage", "Open the settings page and choose a billing plan.", reference)
    assert covered.value == 0.75
    assert [point["text"] for point in covered.evidence["points"]] == ["Confirm with your password."]
