import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF

from evaldesk.metrics.registry import metric_of
from tests.metrics.scoring import score

LATIN_TEXTS = st.text("ab é.-1 ", min_size=1).map("x y {}".format)


@pytest.mark.parametrize(
    ("kind", "output", "reference", "value"),
    [
        ("token_f1", "the cat sat", "The cat", 0.8),
        ("token_f1", "서울은", "서울이", 2 / 3),
        ("token_f1", "हिन्दी भाषा", "हिन्दी", 2 / 3),
        ("rouge_2", "a b c", "a b d", 0.5),
        ("rouge_l", "a b c d", "b a d", 4 / 7),
        ("fuzzy_similarity", "kitten", "sitten", 10 / 12),
    ],
)
def test_the_score_is_the_share_of_wording_in_common(kind, output, reference, value):
    assert score(kind, output, reference).value == pytest.approx(value)


def test_a_formal_korean_ending_is_no_overlap():
    assert score("token_f1", "배송이 필요합니다.", "환불이 가능합니다.").value == 0.2
    assert score("rouge_1", "배송은 3일 걸립니다", "환불은 3일 뒤 불가합니다").value <= 0.45


def test_a_number_does_not_overlap_its_negative():
    assert score("token_f1", "12", "-12").value == 0


@given(LATIN_TEXTS, LATIN_TEXTS)
def test_rouge_equals_rouge_score_on_latin_text(output, reference):
    from rouge_score.rouge_scorer import RougeScorer

    theirs = RougeScorer(["rouge1", "rouge2", "rougeL"]).score(reference, output)
    ours = [score(kind, output, reference).value for kind in ("rouge_1", "rouge_2", "rouge_l")]
    assert ours == pytest.approx([found.fmeasure for found in theirs.values()])


@pytest.mark.parametrize(("kind", "sacrebleu"), [("bleu", BLEU), ("chrf", CHRF)])
def test_summed_tallies_give_the_corpus_figure_of_sacrebleu(kind, sacrebleu):
    first = ("the cat sat on the mat", "the cat sat on a red mat")
    second = ("a dog ran", "the dog ran away")
    tallies = {score(kind, *first).tally: 2, score(kind, *second).tally: 1}
    outputs, references = zip(first, first, second, strict=True)
    expected = sacrebleu().corpus_score(outputs, [references]).score / 100
    assert metric_of(kind).overall(tallies) == {"corpus": pytest.approx(expected)}
