import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from evaldesk.services.workspace import Workspace
from tests.support.app_server import AppServer
from tests.support.postgres import Postgres

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALDESK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("LANGUAGE", "en")
    monkeypatch.delenv("EVALDESK_WORKSPACE", raising=False)


def pytest_generate_tests(metafunc):
    """The tests of the store and the services run on both databases."""
    if "workspace" in metafunc.fixturenames:
        package = metafunc.definition.path.relative_to(Path(__file__).parent).parts[0]
        is_portable = package in ("store", "services") or metafunc.definition.get_closest_marker("both")
        stated = metafunc.definition.get_closest_marker("database")
        metafunc.parametrize(
            "workspace", stated.args if stated else ["file", "server"] if is_portable else ["file"], indirect=True
        )


@pytest.fixture(scope="session")
def postgres():
    started = Postgres()
    yield started
    started.remove()


@pytest.fixture
def workspace(request, tmp_path):
    if request.param == "server":
        postgres = request.getfixturevalue("postgres")
        opened = Workspace(postgres.url("analyst", postgres.new_workspace()))
    else:
        opened = Workspace(tmp_path / "data" / "test.evaldesk")
    yield opened
    opened.close()


@pytest.fixture
def server():
    with AppServer() as started:
        yield started


class Process(subprocess.Popen):
    def __exit__(self, kind, *details):
        if kind:
            self.kill()
        super().__exit__(kind, *details)


class CommandLine:
    def __init__(self, workspace, folder):
        self._command = [sys.executable, "-P", "-m", "evaldesk", "--workspace", workspace.database.address]
        self._folder = folder

    def start(self, *arguments, **environment):
        return Process(
            [*self._command, *map(str, arguments)],
            cwd=self._folder,
            env=os.environ | {"PYTHONUTF8": "1"} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, *arguments, code=0, **environment):
        process = self.start(*arguments, **environment)
        out, err = process.communicate()
        assert "Traceback" not in err
        assert process.returncode == code, err
        return subprocess.CompletedProcess(arguments, code, out, err)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def cli(workspace, tmp_path):
    return CommandLine(workspace, tmp_path)
