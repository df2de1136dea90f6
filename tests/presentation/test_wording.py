import pytest

from evaldesk.domain.outcomes import Score
from evaldesk.domain.titled_names import TitledName
from evaldesk.presentation.tones import Tone
from evaldesk.presentation.wording import cost_text, duration_text, score_text, shortened, titles_text
from tests.domain.examples import F1


@pytest.mark.parametrize(
    ("score", "threshold", "shown"),
    [
        (Score.of(0.5), 0.5, ("✓ 0.50", Tone.GOOD)),
        (Score.of(0.499), 0.5, ("✕ 0.49", Tone.BAD)),
        (Score.of(0.2), None, ("0.20", Tone.MUTED)),
        (Score.unsure(""), 0.5, ("? Unsure", Tone.ACCENT)),
        (Score.error(""), 0.5, ("Error", Tone.WARNING)),
        (Score.not_applicable(""), 0.5, ("n/a", Tone.MUTED)),
    ],
)
def test_a_scores_tone_comes_with_a_mark_or_a_word(score, threshold, shown):
    assert score_text(score, threshold) == shown


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "1 s"), (59.4, "59 s"), (59.5, "1 min"), (3599, "1 h"), (3660, "1 h 1 min")]
)
def test_a_duration_is_rounded_to_a_unit_that_suits_it(seconds, text):
    assert duration_text(seconds) == text


@pytest.mark.parametrize(
    ("cost", "text"), [(None, "unknown"), (0, "–"), (0.00001, "< 0.0001"), (0.5, "0.5000"), (1234, "1,234.00")]
)
def test_a_small_cost_never_reads_as_none(cost, text):
    assert cost_text(cost) == text


def test_a_metric_goes_by_its_title_unless_the_user_named_it():
    assert titles_text(F1, TitledName("mine")) == "Token F1, mine"


def test_a_long_text_keeps_its_start_and_its_end():
    assert shortened("abcdefghij", 5) == "ab\n… 6 characters are not shown; an export has them all …\nij"
