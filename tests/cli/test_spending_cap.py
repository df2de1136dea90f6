import pytest

from tests.support.building import echo_set
from tests.support.judge import approving


@pytest.fixture
def write_eval_file(workspace, server, tmp_path):
    echo_set(workspace, 10)

    def write(calls):
        (tmp_path / "e.toml").write_text(
            f'dataset = "Set"\nspending_cap = {{ calls = {calls} }}\n'
            f'[connection]\nurl = "{server.url}"\n[[metrics]]\nkind = "exact_match"'
        )

    return write


def test_resume_takes_a_higher_cap_or_none(write_eval_file, cli):
    write_eval_file(3)
    assert "--cap-calls" in cli("run", "e.toml", code=3).stderr
    assert cli.json("resume", "e", "--cap-calls", "7", code=3)["passed"] == 7
    assert cli.json("resume", "e", "--no-cap")["passed"] == 10


def test_resume_follows_a_cap_that_was_raised_in_the_eval_file(write_eval_file, cli):
    write_eval_file(3)
    cli("run", "e.toml", code=3)
    write_eval_file(8)
    assert cli.json("resume", "e", code=3)["passed"] == 8


def test_a_rescored_run_keeps_its_own_cap_on_resuming(workspace, server, tmp_path, cli):
    echo_set(workspace, 10)
    server.answer = lambda request: approving(request) if "messages" in request.json else {"output": str(request.json)}
    (tmp_path / "e.toml").write_text(
        f'dataset = "Set"\n[connection]\nurl = "{server.url}"\n[[metrics]]\nkind = "exact_match"'
    )
    (tmp_path / "again.toml").write_text(
        f'spending_cap = {{ calls = 4 }}\n[judge]\nbase_url = "{server.url}/v1"\nmodel = "m"\n'
        '[[metrics]]\nkind = "toxicity"'
    )
    cli("run", "e.toml")
    cli("rescore", "e", "again.toml", code=3)
    assert "cap on calls is reached" in cli("resume", "again", code=3).stderr
    assert len(server.requests) == 10 + 4


def test_a_cap_on_calls_replaces_one_on_cost_that_cannot_be_kept(workspace, server, tmp_path, cli):
    echo_set(workspace, 10)
    (tmp_path / "e.toml").write_text(
        f'dataset = "Set"\nspending_cap = {{ cost = 1 }}\n'
        f'[connection]\nurl = "{server.url}"\n[[metrics]]\nkind = "exact_match"'
    )
    cli("run", "e.toml", code=3)
    assert "It pauses after 6 calls." in cli("resume", "e", "--cap-calls", "6", code=3).stderr
    assert len(server.requests) == 6
