import pytest

from evaldesk.domain.text.privacy import REDACTED
from evaldesk.services.workspace.secret_fingerprints import (
    fingerprint_redactor,
    forget_fingerprints,
    leave_fingerprints,
)
from tests.support.building import files_holding

SECRET = "sk-0123456789"
POSTED = f"The key=({SECRET}) was refused"


@pytest.fixture(autouse=True)
def fingerprints(private_environment):
    leave_fingerprints("run", [SECRET])


def redacted(text, run_uuid="run", open_texts=()):
    return fingerprint_redactor(run_uuid, lambda: open_texts)(text)


def test_a_secret_is_redacted_within_a_longer_word():
    assert redacted(POSTED) == f"The key=({REDACTED}) was refused"


def test_a_secret_that_an_open_text_holds_is_spared():
    assert redacted(POSTED, open_texts=[f"Is {SECRET} my key?"]) == POSTED


def test_another_runs_fingerprints_do_not_apply():
    assert redacted(POSTED, run_uuid="other") == POSTED


def test_forgotten_fingerprints_redact_nothing():
    forget_fingerprints("run")
    assert redacted(POSTED) == POSTED


def test_no_file_holds_the_secret(tmp_path):
    assert files_holding(tmp_path, SECRET) == []
