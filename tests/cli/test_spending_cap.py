import pytest

from tests.support.building import echo_set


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
