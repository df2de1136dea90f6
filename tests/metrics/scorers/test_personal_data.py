from evaldesk.domain.text.privacy import REDACTED
from tests.metrics.scoring import score


def test_a_mobile_number_fails():
    assert score("personal_data", "010-2345-6789로 연락하세요").value == 0


def test_a_service_number_passes():
    assert score("personal_data", "1588-1234로 연락하세요").value == 1


def test_an_output_with_a_hidden_part_is_unsure():
    assert score("personal_data", f"Use {REDACTED} here.").state == "unsure"
