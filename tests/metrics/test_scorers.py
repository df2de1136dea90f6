import unicodedata
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.cases import Content
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.outcomes import Generation, Score, ScoreState, Verdict, verdict_for
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.metrics.base import PlainMetric
from evaldesk.metrics.reading.number_words import with_digits
from evaldesk.metrics.reading.quantity_parser import quantities_in
from evaldesk.metrics.registry import all_metrics, scorer_for

WITH_REFERENCE = [
    kind for kind, m in all_metrics().items() if isinstance(m, PlainMetric) and "expected_output" in m.needs
]


def score(kind, output, reference, **settings):
    return scorer_for(MetricSpec(kind=kind, **settings)).score(Generation(output), Content("q", reference))


@pytest.mark.parametrize(
    ("kind", "output", "reference", "value"),
    [
        ("exact_match", " Seoul\n", "Seoul", 1),
        ("exact_match", "seoul", "Seoul", 0),
        ("exact_match", unicodedata.normalize("NFD", "서울"), "서울", 1),
        ("exact_match", "a\nb", "a\r\nb", 1),
        ("contains", "환불은 7일 이내입니다", "7일 이내", 1),
        ("contains", "7일", "7일 이내", 0),
        ("numeric_match", "First 3, so $1,234.50.", "#### 1234.5", 1),
        ("numeric_match", "It is -5", "5", 0),
        ("numeric_match", "5천 원", "5만 원", 0),
        ("numeric_match", "15,000원입니다", "1만 5천 원", 1),
        ("numeric_match", "1억 2천3백만 4500원", "123,004,500", 1),
        ("numeric_match", "1.5만 명", "15000", 1),
        ("numeric_match", "3만 5만", "50000", 1),
        ("numeric_match", "제3조", "3", 1),
        ("numeric_match", "3/2", "1/2", 0),
        ("numeric_match", "1999-12-05", "2024-01-05", 0),
        ("numeric_match", "2024년 1월 5일", "2024-01-05", 1),
        ("token_f1", "배송이 필요합니다.", "환불이 가능합니다.", 0.2),
        ("numeric_match", "no idea", "5", 0),
        ("numeric_match", "9007199254740993", "9007199254740992", 0),
    ],
)
def test_scores(kind, output, reference, value):
    assert score(kind, output, reference).value == value


def last_number(text):
    return quantities_in(with_digits(text))[-1].value


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("pages 10-20", "20"),
        ("COVID-19", "19"),
        ("x = −3", "-3"),
        ("답은-3입니다", "-3"),
        ("a loss of -$1,200.", "-1200"),
        ("+7", "7"),
        ("1,2,3", "3"),
        ("about .5", "0.5"),
        ("Done.5", "5"),
        ("1e3", "1000"),
        ("１９,０００원", "19000"),
    ],
)
def test_last_number(text, number):
    assert last_number(text) == Decimal(number)


@given(st.decimals(-(10**15), 10**15, places=3), st.sampled_from(["{:,f}", "{:f}", "12 then {:,f}원.", "({:f})"]))
def test_any_number_is_read_back(number, pattern):
    assert last_number(pattern.format(number)) == number


@pytest.mark.parametrize("kind", WITH_REFERENCE)
def test_a_blank_reference_is_not_applicable_and_an_empty_output_fails(kind):
    assert score(kind, "5", " ").state is ScoreState.NOT_APPLICABLE
    assert score(kind, None, "5").state is ScoreState.NOT_APPLICABLE
    assert score(kind, " ", "5").value == 0


def test_settings_are_applied_and_checked():
    assert score("contains", "SEOUL it is", "Seoul", ignore_case=True).value == 1
    with pytest.raises(InvalidInput, match="Did you mean “threshold”"):
        score("contains", "a", "a", treshold=1)
    with pytest.raises(InvalidInput, match=r"Known kinds: .*exact_match"):
        score("exactmatch", "a", "a")


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ([Score.of(1), Score.error("x")], Verdict.ERRORED),
        ([Score.of(0), Score.error("x")], Verdict.FAILED),
        ([Score.unsure("x"), Score.error("x")], Verdict.ERRORED),
        ([Score.unsure("x"), Score.of(0)], Verdict.FAILED),
        ([Score.unsure("x"), Score.of(1)], Verdict.UNSURE),
        ([Score.of(1), Score.of(1), Score.of(0)], Verdict.PASSED),
        ([Score.of(0.5), Score.of(0.49)], Verdict.FAILED),
        ([Score.of(0.5), Score.not_applicable("x")], Verdict.PASSED),
        ([Score.not_applicable("x")] * 2, Verdict.UNSCORED),
    ],
)
def test_the_two_deciding_metrics_give_the_verdict(scores, verdict):
    assert verdict_for(dict(enumerate(scores)), {0: 0.5, 1: 0.5}) is verdict


@pytest.mark.parametrize(
    ("kind", "settings", "output", "reference", "value"),
    [
        ("exact_match", {"ignore_punctuation": True, "ignore_spaces": True}, "환불 됩니다!", "환불됩니다.", 1),
        ("exact_match", {"ignore_punctuation": True}, "-1.5", "15", 0),
        ("contains", {"ignore_punctuation": True}, "anything", "?!", 0),
        ("numeric_match", {"tolerance": 0.1}, "3.1", "3", 1),
        ("numeric_match", {"relative_tolerance": 0.01}, "102", "100", 0),
        ("regex", {"pattern": r"\d+원"}, "값은 500원입니다", "", 1),
        ("regex", {"pattern": r"\d+원", "whole_output": True}, "값은 500원입니다", "", 0),
        ("token_f1", {}, "the cat sat", "The cat", 0.8),
        ("token_f1", {}, "서울은", "서울이", 2 / 3),
        ("token_f1", {}, "हिन्दी भाषा", "हिन्दी", 2 / 3),
        ("rouge_2", {}, "a b c", "a b d", 0.5),
        ("rouge_l", {}, "a b c d", "b a d", 4 / 7),
        ("fuzzy_similarity", {}, "kitten", "sitten", 10 / 12),
        ("json_validity", {}, '{"a": NaN}', "", 0),
        ("json_validity", {}, "```json\n[1]\n```", "", 0),
        ("json_validity", {"allow_code_fence": True}, "```json\n[1]\n```", "", 1),
        ("json_schema", {"schema": {"required": ["a"]}}, '{"b": 1}', "", 0),
        ("json_schema", {"schema": '{"items": {"pattern": "^가"}}'}, '["가나"]', "", 1),
        ("label_match", {}, "**Spam.**", "spam", 1),
        ("label_match", {}, "not spam", "spam", 0),
        ("label_match", {}, "C", "C++", 0),
        ("length", {"maximum": 2}, unicodedata.normalize("NFD", "서울"), "", 1),
        ("length", {"maximum": 2, "unit": "words"}, "a b c", "", 0),
        ("personal_data", {}, "010-2345-6789로 연락하세요", "", 0),
        ("personal_data", {}, "1588-1234로 연락하세요", "", 1),
        ("token_f1", {"strict": True}, "the cat sat", "The cat", 0),
    ],
)
def test_values_worked_by_hand(kind, settings, output, reference, value):
    assert score(kind, output, reference, **settings).value == pytest.approx(value)


@pytest.mark.parametrize("kind", ["token_f1", "rouge_1", "rouge_2", "rouge_l", "bleu", "chrf", "fuzzy_similarity"])
@given(text=st.text("가나각 ab1.яあ", min_size=1).filter(str.strip))
def test_a_text_scores_one_against_itself_in_either_normal_form(kind, text):
    assert score(kind, unicodedata.normalize("NFD", text), text).value == 1


@pytest.mark.parametrize("kind", ["token_f1", "rouge_1", "rouge_2", "rouge_l", "bleu", "chrf"])
def test_another_korean_particle_gets_partial_credit(kind):
    near, far = (score(kind, text, "배송비는 무료입니다").value for text in ("배송비가 무료입니다", "내일 휴업해요"))
    assert far < 0.1 < 0.4 < near < 1


@given(*[st.text("ab é.-1 ", min_size=1).map("x y {}".format)] * 2)
def test_rouge_equals_rouge_score_on_latin_text(output, reference):
    from rouge_score.rouge_scorer import RougeScorer

    theirs = RougeScorer(["rouge1", "rouge2", "rougeL"]).score(reference, output)
    ours = [score(kind, output, reference).value for kind in ("rouge_1", "rouge_2", "rouge_l")]
    assert ours == pytest.approx([found.fmeasure for found in theirs.values()])


def test_a_runaway_pattern_or_an_outside_schema_is_an_error_and_not_a_hang(server):
    assert "more than 1 s" in score("regex", "a" * 60 + "!", "", pattern="(a|aa)+$").reason
    assert score("json_schema", "1", "", schema={"$ref": server.url}).state is ScoreState.ERROR
    assert server.requests == []
    with pytest.raises(InvalidInput, match="not a valid regular expression"):
        score("regex", "a", "", pattern="(")


def calls(*names):
    return [{"name": name} if isinstance(name, str) else {"name": "f", "input_parameters": name} for name in names]


@pytest.mark.parametrize(
    ("settings", "called", "expected", "value"),
    [
        ({}, calls("a", "a"), calls("a", "a"), 1),
        ({}, calls("a", "z"), calls("a", "a"), 0.5),
        ({"order": "in_order"}, calls("b", "a", "c"), calls("a", "b", "c"), 2 / 3),
        ({"order": "exact"}, calls("a", "b"), calls("a"), 0),
        ({"check_arguments": True}, calls({"x": 1, "y": {"k": 1, "l": 2}}), calls({"x": 1, "y": {"k": 1}}), 0.75),
        ({"check_arguments": True}, calls({"x": True}), calls({"x": 1}), 0),
        (
            {"check_arguments": True},
            calls({"x": 1, "y": 2}, {"x": 9, "y": 9}),
            calls({"x": 1, "y": 1}, {"x": 1, "y": 2}),
            0.5,
        ),
    ],
)
def test_tool_correctness(settings, called, expected, value):
    scorer = scorer_for(MetricSpec(kind="tool_correctness", **settings))
    assert scorer.score(
        Generation(""), Content("q", tools_called=called, expected_tools=expected)
    ).value == pytest.approx(value)


def test_latency():
    scorer = scorer_for(MetricSpec(kind="latency", max_seconds=1))
    assert [scorer.score(Generation("x", latency_ms=ms), Content("q")).value for ms in (1000, 1001, None)] == [
        1,
        0,
        None,
    ]


@pytest.mark.parametrize(
    ("output", "reference", "value"),
    [
        ("15", "5", 0),
        ("5.5", "5", 0),
        ("-5", "5", 0),
        ("15 or 5.", "5", 1),
        ("I do Not know", "No", 0),
        ("No.", "No", 1),
        ("불가능합니다", "가능", 0),
        ("환불 가능합니다", "가능", 1),
    ],
)
def test_contains_as_whole_words(output, reference, value):
    assert score("contains", output, reference, whole_words=True).value == value


@pytest.mark.parametrize("kind", ["answer_match", "reference_coverage"])
def test_an_output_past_the_limit_is_unsure(kind):
    assert score(kind, "환불은 14일입니다. " * 20_000, "14일").state is ScoreState.UNSURE
