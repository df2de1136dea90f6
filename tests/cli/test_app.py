import subprocess
import sys

from tests.support.building import echo_set


def test_offline_work_opens_no_connection(tmp_path):
    (tmp_path / "a.csv").write_text("input,expected_output,actual_output\n010-2345-6789,a,a\n")
    (tmp_path / "e.toml").write_text('dataset = "a.csv"\n[[metrics]]\nkind = "contains"')
    script = (
        "import os, sys; from evaldesk.cli import main;"
        "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') and os._exit(99)); main()"
    )
    for command in ("run e.toml", "dataset check a", "dataset export a a.xlsx", "compare e e"):
        assert subprocess.run([sys.executable, "-P", "-c", script, *command.split()], cwd=tmp_path).returncode == 0


def test_help_follows_the_language(cli):
    assert "평가 파일을 실행합니다" in cli("run", "--help", LANGUAGE="ko").stdout


def test_a_reader_that_stops_early_causes_no_complaint(cli, workspace):
    echo_set(workspace, 20_000)
    with cli.start("case", "list", "Set") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)
