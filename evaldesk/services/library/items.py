"""Saved models, connections, prompts, collections and comparisons. Only its creator changes one."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from evaldesk.domain.errors import Conflict, InvalidInput, NotFound, StaleEdit
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.items import Item, ItemKind
from evaldesk.domain.runs import RunStatus
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.spec.eval_spec import Collection, EvalSpec
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.domain.spec.sections import CallSettings, parse
from evaldesk.domain.text.normalization import checked_name, composed
from evaldesk.metrics.registry import scorer_for
from evaldesk.secrets.references import protect, secret_destinations
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import require_creator
from evaldesk.services.workspace.consent import trust
from evaldesk.store import items as item_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

_SECTIONS: dict[ItemKind, type[CallSettings]] = {ItemKind.MODEL: ModelSpec, ItemKind.CONNECTION: ConnectionSpec}
_MISSING = {
    ItemKind.MODEL: later("There is no saved model “{name}”."),
    ItemKind.CONNECTION: later("There is no saved connection “{name}”."),
    ItemKind.PROMPT: later("There is no saved prompt “{name}”."),
    ItemKind.COLLECTION: later("There is no metric collection “{name}”."),
    ItemKind.COMPARISON: later("There is no saved comparison “{name}”."),
}


def list_items(workspace: Workspace) -> list[Item]:
    with workspace.database.reading() as connection:
        return item_store.every(connection)


def find_item(workspace: Workspace, kind: ItemKind, name: str) -> Item:
    """By name or UUID. The user's own comes first."""
    wanted = composed(name.strip())
    named = [item for item in list_items(workspace) if item.kind is kind and wanted in (item.name, item.uuid)]
    candidates = [item for item in named if item.creator == workspace.user] or named
    if not candidates:
        raise NotFound(tr(_MISSING[kind], name=name))
    if len(candidates) > 1:
        choices = ", ".join(f"{item.uuid} ({item.creator})" for item in candidates)
        raise Conflict(tr("Several people have one called “{name}”. Use an id: {choices}.", name=name, choices=choices))
    return candidates[0]


def save_item(
    workspace: Workspace, kind: ItemKind, name: str, body: Mapping[str, Any], seen: Item | None = None
) -> Item:
    """Create an item, or change the one that the user has `seen`. Typed secrets go to the vault."""
    uuid = seen.uuid if seen else uuid4().hex
    with workspace.database.writing() as connection:
        name = _free_name(workspace, connection, kind, name, seen)
        if seen:
            own_item(workspace, connection, seen)
    # Outside a transaction, since a keyring may wait for its password.
    checked = _checked_body(workspace, kind, body, uuid)
    with workspace.database.writing() as connection:
        saved = put_item(workspace, connection, kind, name, checked, seen, uuid)
        unfinished = [run.id for run in run_store.every(connection) if run.status is not RunStatus.COMPLETED]
        still_needed = [run_store.spec_of(connection, run_id) for run_id in unfinished]
    if seen:
        _forget_secrets(workspace, seen, still_needed)
    return saved


def put_item(
    workspace: Workspace,
    connection: Connection,
    kind: ItemKind,
    name: str,
    body: Mapping[str, Any],
    seen: Item | None,
    uuid: str = "",
) -> Item:
    name = _free_name(workspace, connection, kind, name, seen)
    if seen:
        item_id = own_item(workspace, connection, seen).id
        item_store.change(connection, item_id, name=name, body=body)
    else:
        item_id = item_store.add(
            connection, uuid=uuid or uuid4().hex, kind=kind, name=name, creator=workspace.user, body=body
        )
    return next(item for item in item_store.every(connection) if item.id == item_id)


def delete_item(workspace: Workspace, seen: Item) -> None:
    """Its secrets leave the keyring. Runs keep their frozen copy of the rest."""
    with workspace.database.reading() as connection:
        own_item(workspace, connection, seen)
    # First, since with the item gone nothing would tell where its secrets are.
    _forget_secrets(workspace, seen, [], besides=seen.id)
    with workspace.database.writing() as connection:
        item_store.remove(connection, own_item(workspace, connection, seen).id)


def _forget_secrets(workspace: Workspace, item: Item, specs: Sequence[EvalSpec], besides: int | None = None) -> None:
    """Those of the item that no saved item and none of the specs refers to."""
    if item.kind not in _SECTIONS:
        return
    bodies = [other.body for other in list_items(workspace) if other.id != besides]
    in_use = json.dumps([bodies, [spec.model_dump() for spec in specs]])
    try:
        section = parse(_SECTIONS[item.kind], item.body)
    except InvalidInput:
        return
    for destination in secret_destinations(section):
        if destination.vault_key and destination.reference not in in_use:
            workspace.vault.forget(destination.vault_key)


def own_item(workspace: Workspace, connection: Connection, seen: Item) -> Item:
    if not (item := next((item for item in item_store.every(connection) if item.id == seen.id), None)):
        raise NotFound(tr(_MISSING[seen.kind], name=seen.name))
    require_creator(workspace, item.name, item.creator)
    if item.version != seen.version:
        raise StaleEdit(tr("“{name}” has been changed elsewhere since you opened it.", name=item.name))
    return item


def _free_name(workspace: Workspace, connection: Connection, kind: ItemKind, name: str, seen: Item | None) -> str:
    name = checked_name(name)
    for item in item_store.every(connection):
        if (item.kind, item.creator, item.name) == (kind, workspace.user, name) and item.id != (seen and seen.id):
            raise Conflict(tr("You already have one called “{name}”.", name=name))
    return name


def _checked_body(workspace: Workspace, kind: ItemKind, body: Mapping[str, Any], uuid: str) -> dict[str, Any]:
    if kind is ItemKind.COLLECTION:
        collection = parse(Collection, body, by_title=True)
        for metric in collection.metrics:
            scorer_for(metric, by_title=True)
        return collection.model_dump(exclude_none=True)
    if kind in _SECTIONS:
        section = parse(_SECTIONS[kind], body, by_title=True)
        section = protect(section, workspace.vault, uuid[:12], keep=True)
        trust(secret_destinations(section))
        return section.model_dump(exclude_none=True)
    return dict(body)
