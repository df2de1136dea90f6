import pytest

from evaldesk.domain.observations import (
    CommonError,
    NearlyAllPassed,
    NearlyNonePassed,
    Suspicion,
    UnscoredCases,
    UnstableCases,
    UnsureCases,
    WeakestMetric,
    WeakSlice,
)
from evaldesk.presentation.observation_wording import observation_text
from evaldesk.presentation.tones import Tone
from tests.domain.examples import F1


@pytest.mark.parametrize(
    ("observation", "ending", "tone"),
    [
        (NearlyAllPassed(Suspicion.UNKNOWN), "or the metrics too lenient.", Tone.WARNING),
        (NearlyNonePassed(Suspicion.LONGER, F1), "which Token F1 counts against them: try Answer match.", Tone.WARNING),
        (UnsureCases(2, could_judge_settle=False), "2 cases could be right or wrong.", Tone.ACCENT),
        (UnsureCases(2, could_judge_settle=True), "add other right answers to those cases.", Tone.ACCENT),
        (
            WeakestMetric(F1, position=0, threshold=0.5, failed=3, scored=9),
            "Token F1: 3 of 9 fall below 0.5.",
            Tone.BAD,
        ),
        (
            WeakSlice("custom.via", "web", passed=1, total=9),
            "“via: web” does worse than the rest: 1 of 9 passed.",
            Tone.BAD,
        ),
        (CommonError("It broke.", 1), "1 case erred with: It broke.", Tone.WARNING),
        (CommonError("It broke at", 2), "2 cases erred with: It broke at …", Tone.WARNING),
        (UnscoredCases(1), "so it does not count as passed.", Tone.MUTED),
        (UnstableCases(2), "2 cases passed in some repeats and failed in others.", Tone.WARNING),
    ],
)
def test_each_observation_has_its_sentence_and_tone(observation, ending, tone):
    shown = observation_text(observation)
    assert shown.text.endswith(ending)
    assert shown.tone is tone
