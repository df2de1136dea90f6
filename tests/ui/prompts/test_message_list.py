import pytest

from evaldesk.ui.prompts.message_list import MessageList, Turn


@pytest.fixture
def messages(qtbot):
    messages = MessageList()
    qtbot.addWidget(messages)
    return messages


@pytest.mark.parametrize(("text", "start"), [("Say {{질문}} {x}", 4), ("😀 {{질문}}", 3)])
def test_only_variables_are_highlighted(messages, text, start):
    messages.set_turns([Turn("user", text)])
    (marked,) = messages.rows[0].box.document().firstBlock().layout().formats()
    assert (marked.start, marked.length) == (start, 6)


def test_the_first_added_message_is_the_systems_and_the_rest_alternate(messages):
    messages.set_turns([Turn("user", "Hello")])
    for _ in range(3):
        messages.add.click()
    assert [turn.role for turn in messages.turns()] == ["system", "user", "assistant", "user"]
