import gettext

import pytest

from evaldesk.domain.i18n import language_code, language_name, tr, trn, use_catalogue
from evaldesk.domain.outcomes import Verdict
from evaldesk.environment import choose_language, use_language
from evaldesk.presentation.wording import case_count, verdict_text


@pytest.fixture
def english_afterwards():
    yield
    use_catalogue(gettext.NullTranslations())


@pytest.mark.usefixtures("english_afterwards")
def test_choosing_korean_gives_korean_text():
    choose_language("ko")
    use_language()
    assert (language_code(), language_name()) == ("ko", "Korean")
    assert tr("Case {order}", order=3) == "케이스 3"
    assert trn("{n} dataset", "{n} datasets", 1) == "데이터셋 1개"
    assert case_count(1200) == "케이스 1,200개"
    assert verdict_text(Verdict.PASSED) == ("통과", "good")


@pytest.mark.usefixtures("english_afterwards")
def test_a_korean_system_gives_korean_until_english_is_chosen(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "ko_KR.UTF-8")
    use_language()
    assert tr("Save") == "저장"
    choose_language("en")
    use_language()
    assert tr("Save") == "Save"


def test_a_message_with_no_values_keeps_its_braces():
    assert tr("Write {{name}}") == "Write {{name}}"


@pytest.mark.parametrize(("count", "text"), [(1, "1 cat of Kim"), (1200, "1,200 cats of Kim")])
def test_a_count_chooses_the_form_and_is_written_with_separators(count, text):
    assert trn("{n} cat of {owner}", "{n} cats of {owner}", count, owner="Kim") == text


def test_the_language_is_english_until_another_is_chosen():
    assert (language_code(), language_name()) == ("en", "English")
