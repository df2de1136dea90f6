import pytest

from evaldesk.clients.models.endings import Ending, ending_of
from tests.clients.helpers import (
    read_reply,
    run_prompt,
)
from tests.support.app_server import chat_reply

UNFINISHED_REASONS = ["content_filter: RECITATION", "error", "abort", "model_length", "anything new"]


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        (None, Ending.WHOLE),
        ("STOP", Ending.WHOLE),
        ("tool-calls", Ending.WHOLE),
        ("MAX_TOKENS", Ending.CUT_OFF),
        ("content_filter: RECITATION", Ending.FILTERED),
        ("anything new", Ending.BROKEN_OFF),
    ],
)
def test_a_finish_reason_is_understood_in_any_spelling(reason, ending):
    assert ending_of(reason) is ending


@pytest.mark.parametrize("reason", UNFINISHED_REASONS)
def test_a_models_reply_that_is_not_known_to_be_whole_is_not_scored(workspace, server, reason):
    server.answer = lambda request: chat_reply("yes", reason)
    assert run_prompt(workspace, server).run.errored == 1


@pytest.mark.parametrize("reason", UNFINISHED_REASONS)
def test_an_app_that_passes_on_an_unfinished_reply_gives_an_error(workspace, server, reason):
    assert read_reply(workspace, server, chat_reply("yes", reason), output="choices.0.message.content").error
