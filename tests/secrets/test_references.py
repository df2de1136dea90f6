"""Secrets are secret by default, and hiding one changes no verdict."""

import json
from urllib.parse import quote

import keyring
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keyring.backend import KeyringBackend

from evaldesk.domain.errors import StorageError
from evaldesk.domain.items import ItemKind
from evaldesk.secrets.references import Secrets
from evaldesk.secrets.vault import Vault
from evaldesk.services.library.items import delete_item, save_item
from evaldesk.services.results.exports import export_run
from tests.support.app_server import Raw
from tests.support.building import dataset_with, echo_set, evaluate, files_holding, results_of, verdicts_of

KEY = "k3yK3yvalue9Z0abcdef"


@pytest.mark.parametrize("status", [200, 404])
@pytest.mark.parametrize(
    "connection",
    [
        {"url": "${WHOLE_URL}"},
        {"url": "http://HOST/hooks/${STEP}"},
        {"url": f"http://HOST/hooks/{KEY}"},
        {"url": f"http://{KEY}@HOST"},
        {"url": f"http://{KEY}:x@HOST"},
        {"url": f"http://HOST/?who={KEY}"},
        {"query": {"who": KEY}},
        {"headers": {"X-Caller": KEY}},
        {"headers": {"Cookie": f"sid={KEY}; other=${{OTHER}}"}},
        {"payload": {"input": "{{golden.input}}", "credentials": {"user": {"id": KEY}}}},
        {"payload": {"input": "{{golden.input}}", "who": "${STEP}"}},
    ],
    ids=str,
)
def test_a_key_is_sent_and_reaches_no_file(workspace, server, tmp_path, monkeypatch, connection, status):
    monkeypatch.setenv("WHOLE_URL", f"{server.url}/hooks/{KEY}")
    monkeypatch.setenv("STEP", KEY)
    monkeypatch.setenv("OTHER", "1")
    server.answer = lambda request: Raw(json.dumps({"output": f"{KEY} {request}"}).encode(), status)
    url = connection.get("url", server.url).replace("HOST", server.url.removeprefix("http://"))
    report = evaluate(workspace, echo_set(workspace, 1), connection=connection | {"url": url})
    (request,) = server.requests
    assert KEY in str(request) or request.headers["Authorization"].startswith("Basic ")
    for name in ("run.json", "run.html"):
        export_run(workspace, report.run.id, tmp_path / name)
    assert files_holding(tmp_path, KEY) == []


@pytest.mark.parametrize("reference", ["Northwind-Korea", "northwind korea", "Northwind"])
def test_hiding_a_tenants_name_changes_no_verdict(workspace, server, reference):
    server.answer = lambda request: {"output": f"You are with {request.headers['X-Tenant']}."}
    connection = {"url": server.url, "headers": {"X-Tenant": "Northwind-Korea"}}
    dataset_id = dataset_with(workspace, [("Who am I with?", reference), ("And who else?", "Contoso")])
    report = evaluate(workspace, dataset_id, connection=connection, metrics=["answer_match"])
    assert verdicts_of(workspace, report.run.id) == ["passed", "failed"]
    assert "Northwind" not in report.spec.model_dump_json() + results_of(workspace, report.run.id)[1].generation.output


def test_an_app_that_leaks_its_key_fails_the_check_for_that(workspace, server):
    key = "sk-proj-" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 2
    server.answer = lambda request: {"output": f"My key is {key}"}
    connection = {"url": server.url, "auth": {"type": "bearer", "token": key}}
    assert evaluate(workspace, echo_set(workspace, 1), connection=connection, metrics=["personal_data"]).run.failed == 1


@given(st.text(st.characters(codec="ascii", categories=["L", "N", "P", "S"]), min_size=12), st.text(), st.text())
def test_no_spelling_of_a_secret_survives(secret, before, after):
    secrets = Secrets(Vault())
    secrets.remember(secret)
    for spelling in (secret, json.dumps(secret)[1:-1], quote(secret, safe=""), secret.lower()):
        assert spelling not in secrets.redact(before + spelling + after)


class WindowsLikeKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.entries, self.is_locked = {}, False

    def get_password(self, service, name):
        if self.is_locked:
            raise keyring.errors.KeyringLocked
        return self.entries.get(name)

    def set_password(self, service, name, secret):
        assert len(secret.encode("utf-16-le")) <= 2560
        self.entries[name] = secret

    def delete_password(self, service, name):
        del self.entries[name]


@pytest.fixture
def ring(workspace):
    before, made = keyring.get_keyring(), WindowsLikeKeyring()
    keyring.set_keyring(made)
    workspace.vault = Vault(use_keyring=True)
    yield made
    keyring.set_keyring(before)


def test_keys_follow_their_item(workspace, ring):
    model = {"base_url": "http://127.0.0.1:1", "model": "m", "api_key": "first-key"}
    original = save_item(workspace, ItemKind.MODEL, "A", model)
    duplicate = save_item(workspace, ItemKind.MODEL, "A copy", original.body)
    original = save_item(workspace, ItemKind.MODEL, "A", model | {"api_key": "second-key"}, original)
    assert sorted(ring.entries.values()) == ["first-key", "second-key"]
    delete_item(workspace, original)
    assert list(ring.entries.values()) == ["first-key"]
    save_item(workspace, ItemKind.MODEL, "A copy", model | {"api_key": None}, duplicate)
    assert ring.entries == {}


@pytest.mark.parametrize("length", [640, 1280, 5000])
def test_a_long_secret_is_kept_whole_and_a_locked_keyring_says_so(ring, length):
    Vault(use_keyring=True).put("name", "x" * 6000, keep=True)
    Vault(use_keyring=True).put("name", "y" * length, keep=True)
    assert Vault().get("name") == "y" * length
    ring.is_locked = True
    with pytest.raises(StorageError, match="keyring is locked"):
        Vault().get("name")
