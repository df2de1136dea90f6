from evaldesk.domain.reviews import Disagreement, Trust
from evaldesk.presentation.review_wording import disagreement_text, trust_text
from evaldesk.presentation.tones import Tone


def test_only_high_and_low_trust_have_a_tone():
    tones = [trust_text(trust).tone for trust in (Trust.HIGH, Trust.FAIR, Trust.LOW, None)]
    assert tones == [Tone.GOOD, Tone.PLAIN, Tone.BAD, Tone.PLAIN]


def test_a_disagreement_gives_its_run_and_its_figures():
    assert disagreement_text(Disagreement("nightly", agreed=30, labelled=50)) == (
        "Do not rely on these verdicts: when “nightly” was reviewed, this way of scoring agreed with a person "
        "on only 60% of 50 cases."
    )
