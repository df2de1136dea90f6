"""Secrets are secret by default, and hiding one changes no verdict."""

import json

import pytest

from evaldesk.domain.items import ItemKind
from evaldesk.secrets.vault import Vault
from evaldesk.services.library.items import delete_item, save_item
from evaldesk.services.results.exports import export_run
from tests.support.app_server import Raw
from tests.support.building import (
    dataset_with,
    echo_set,
    evaluate,
    files_holding,
    results_of,
    verdicts_of,
)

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


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("X-Api-Key-V2", "SEKRETvalue33"),
        ("X-Token-Id", "SEKRETvalue33"),
        ("X-Caller", "Bearer SEKRETvalue33"),
        ("X-Caller", "${MY_PAT}"),
        ("Cookie", "sid=SEKRETvalue33; a=b"),
    ],
)
def test_keys_under_unusual_names_are_secrets_too(workspace, server, tmp_path, monkeypatch, name, value):
    monkeypatch.setenv("MY_PAT", "SEKRETvalue33")
    server.answer = lambda request: {"output": "You sent SEKRETvalue33."}
    report = evaluate(workspace, echo_set(workspace, 1), connection={"url": server.url, "headers": {name: value}})
    assert results_of(workspace, report.run.id)[0].generation.output == "You sent [redacted]."
    assert not files_holding(tmp_path, "SEKRETvalue33")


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


MODEL = {"base_url": "http://127.0.0.1:1", "model": "m", "api_key": "first-key"}


@pytest.fixture
def original(workspace, system_keyring):
    """A saved model whose key is in the keyring."""
    workspace.vault = Vault(use_keyring=True)
    return save_item(workspace, ItemKind.MODEL, "A", MODEL)


def test_a_duplicate_keeps_its_key_when_the_original_gets_another(workspace, system_keyring, original):
    save_item(workspace, ItemKind.MODEL, "A copy", original.body)
    save_item(workspace, ItemKind.MODEL, "A", MODEL | {"api_key": "second-key"}, original)
    assert sorted(system_keyring.entries.values()) == ["first-key", "second-key"]


def test_deleting_an_item_deletes_only_its_own_key(workspace, system_keyring, original):
    save_item(workspace, ItemKind.MODEL, "A copy", original.body)
    changed = save_item(workspace, ItemKind.MODEL, "A", MODEL | {"api_key": "second-key"}, original)
    delete_item(workspace, changed)
    assert list(system_keyring.entries.values()) == ["first-key"]


def test_clearing_a_key_removes_it_from_the_keyring(workspace, system_keyring, original):
    duplicate = save_item(workspace, ItemKind.MODEL, "A copy", original.body)
    delete_item(workspace, original)
    save_item(workspace, ItemKind.MODEL, "A copy", MODEL | {"api_key": None}, duplicate)
    assert system_keyring.entries == {}
