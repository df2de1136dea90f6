import pytest

from evaldesk.domain.spec.differences import Difference, PromptMessage
from evaldesk.presentation.setup_wording import difference_text, setting_title


@pytest.mark.parametrize(
    ("key", "title"),
    [
        ("repeats", "Repeats per case"),
        ("connection.url", "AI connection: URL"),
        ("metrics.mine", "Metrics: mine"),
        ("new", "new"),
    ],
)
def test_a_setting_is_named_as_in_the_forms(key, title):
    assert setting_title(key) == title


def test_a_prompts_messages_are_headed_by_their_roles():
    messages = PromptMessage("system", "Be brief."), PromptMessage("user", "Hi")
    shown = difference_text(Difference("prompt.messages", "", messages))
    assert shown == ("Prompt: Text", "", "[System]\nBe brief.\n\n[User]\nHi")


def test_a_saved_prompt_is_shown_with_its_version():
    shown = difference_text(Difference("prompt.saved", "Support@1", "Support@2"))
    assert shown == ("Prompt: Name", "Support v1", "Support v2")
