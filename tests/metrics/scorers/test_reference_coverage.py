from tests.metrics.scoring import score


def test_the_evidence_shows_the_missing_points():
    reference = "Open the settings page. Choose a billing plan. Confirm with your password."
    result = score("reference_coverage", "Open the settings page and choose a billing plan.", reference)
    assert result.value == 0.75
    assert [point["text"] for point in result.evidence["points"]] == ["Confirm with your password."]


def test_the_reason_lists_the_missing_words_of_a_single_point():
    assert score("reference_coverage", "Open the page.", "Open the billing page.").reason == "Missing: billing."


def test_repeating_the_question_covers_nothing():
    assert score("reference_coverage", "The office is.", "The office is in Lisbon.", "Where is the office?").value == 0
