import pytest

from evaldesk.clients.models.truncation import is_prompt_truncated
from tests.clients.helpers import (
    run_prompt,
)
from tests.support.app_server import chat_reply
from tests.support.building import (
    results_of,
)


@pytest.mark.parametrize(
    ("text", "input_tokens", "is_truncated"),
    [
        pytest.param("word " * 8000, 2000, True, id="fewer tokens than words"),
        pytest.param("x" * 40_000, 2000, True, id="too few for the characters"),
        pytest.param("word " * 8000, 8000, False, id="a token a word"),
        pytest.param("word " * 8000, None, False, id="no count"),
        pytest.param("word " * 8000, 11, False, id="a placeholder count"),
        pytest.param("a " * 2000, 300, False, id="a short prompt"),
    ],
)
def test_a_prompt_is_truncated_only_if_no_tokenizer_could_give_its_count(text, input_tokens, is_truncated):
    assert is_prompt_truncated(input_tokens, [{"role": "user", "content": text}]) == is_truncated


def test_a_server_that_drops_part_of_the_prompt_gives_an_error(workspace, server):
    server.answer = lambda request: chat_reply("yes") | {"usage": {"prompt_tokens": 2000}}
    run = run_prompt(workspace, server, "word " * 8000 + "?").run
    (result,) = results_of(workspace, run.id)
    assert run.errored == 1
    assert "part of the text" in result.generation.error
    assert "context length" in result.generation.error
