import signal
import subprocess
import sys
import time

import pytest

from evaldesk.services.results.runs import list_runs
from tests.support.building import (
    echo_set,
    wait_for,
)


def test_calls_that_the_computer_slept_through_are_made_again(workspace, server, cli, tmp_path):
    echo_set(workspace, 2)
    server.answer = lambda request: (
        {"output": request.json["input"]} if len(server.requests) > 2 else server.closing.wait()
    )
    (tmp_path / "e.toml").write_text(
        f'dataset = "Set"\n[connection]\nurl = "{server.url}"\nretries = 0\ntimeout_seconds = 3\n[[metrics]]\nkind '
        '= "contains"'
    )
    with cli.start("run", "e.toml") as process:
        wait_for(lambda: len(server.requests) == 2)
        process.send_signal(signal.SIGSTOP)
        time.sleep(3.5)
        process.send_signal(signal.SIGCONT)
    assert list_runs(workspace)[0].passed == 2


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on open files")
def test_a_run_fits_itself_to_the_limit_on_open_files(workspace, server, tmp_path):
    echo_set(workspace, 400)
    server.answer = lambda request: time.sleep(0.3) or {"output": request.json["input"]}
    (tmp_path / "e.toml").write_text(
        f'dataset = "Set"\nconcurrency = 300\n[connection]\nurl = "{server.url}"\nretries = 0\n'
        '[[metrics]]\nkind = "contains"'
    )
    command = [sys.executable, "-m", "evaldesk", "--workspace", workspace.database.address, "run", tmp_path / "e.toml"]
    subprocess.run(["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh", *command], check=True, capture_output=True)
    assert list_runs(workspace)[0].passed == 400
