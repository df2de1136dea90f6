"""Saved models, connections, prompts, collections and comparisons. Only its creator changes one."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from evaldesk.domain.errors import Conflict, InvalidInput, NotFound, StaleEdit
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.items import Item, ItemKind
from evaldesk.domain.jobs import JobStatus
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

# The kinds of item that can hold secrets, with the section of a spec that each is.
_SECTIONS: dict[ItemKind, type[CallSettings]] = {ItemKind.MODEL: ModelSpec, ItemKind.CONNECTION: ConnectionSpec}
# The id of an item's secret starts with this much of the item's UUID.
_SECRET_PREFIX_LENGTH = 12
_MISSING = {
    ItemKind.MODEL: later("There is no saved model “{name}”."),
    ItemKind.CONNECTION: later("There is no saved connection “{name}”."),
    ItemKind.PROMPT: later("There is no saved prompt “{name}”."),
    ItemKind.COLLECTION: later("There is no metric collection “{name}”."),
    ItemKind.COMPARISON: later("There is no saved comparison “{name}”."),
}


def list_items(workspace: Workspace) -> list[Item]:
    """Everyone's saved items of every kind, oldest first."""
    with workspace.database.reading() as connection:
        return item_store.every(connection)


def find_item(workspace: Workspace, kind: ItemKind, name: str) -> Item:
    """Find an item by its name or its UUID. The user's own comes before a teammate's."""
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
        name = _unused_name(workspace, connection, kind, name, seen)
        if seen:
            own_item(workspace, connection, seen)
    # Outside a transaction, since a keyring may wait for its password.
    checked = _checked_body(workspace, kind, body, uuid)
    with workspace.database.writing() as connection:
        saved = put_item(workspace, connection, kind, name, checked, seen, uuid)
        unfinished = [run.id for run in run_store.every(connection) if run.status is not JobStatus.COMPLETED]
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
    """Store a body that has been checked, within the caller's transaction: as a new item, or over `seen`."""
    name = _unused_name(workspace, connection, kind, name, seen)
    if seen:
        item_id = own_item(workspace, connection, seen).id
        item_store.change(connection, item_id, name=name, body=body)
    else:
        item_id = item_store.add(
            connection, uuid=uuid or uuid4().hex, kind=kind, name=name, creator=workspace.user, body=body
        )
    return _items_by_id(connection)[item_id]


def delete_item(workspace: Workspace, seen: Item) -> None:
    """Delete an item, and its secrets from the keyring. Runs keep their frozen copy of the rest."""
    with workspace.database.reading() as connection:
        own_item(workspace, connection, seen)
    # First, since with the item gone nothing would tell where its secrets are.
    _forget_secrets(workspace, seen, [], besides=seen.id)
    with workspace.database.writing() as connection:
        item_store.remove(connection, own_item(workspace, connection, seen).id)


def _forget_secrets(workspace: Workspace, item: Item, specs: Sequence[EvalSpec], besides: int | None = None) -> None:
    """Remove the item's secrets from the vault, unless a spec or a saved item other than `besides` refers to them."""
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
    """Load an item in order to change it. Raises unless it is the user's, and still as they have `seen` it."""
    item = _items_by_id(connection).get(seen.id)
    if item is None:
        raise NotFound(tr(_MISSING[seen.kind], name=seen.name))
    require_creator(workspace, item.name, item.creator)
    if item.version != seen.version:
        raise StaleEdit(tr("“{name}” has been changed elsewhere since you opened it.", name=item.name))
    return item


def _items_by_id(connection: Connection) -> dict[int, Item]:
    return {item.id: item for item in item_store.every(connection)}


def _unused_name(workspace: Workspace, connection: Connection, kind: ItemKind, name: str, seen: Item | None) -> str:
    """The name as it is stored. Raises if another of the user's items of this kind has it."""
    name = checked_name(name)
    own_id = seen.id if seen else None
    for item in item_store.every(connection):
        if item.kind is kind and item.creator == workspace.user and item.name == name and item.id != own_id:
            raise Conflict(tr("You already have one called “{name}”.", name=name))
    return name


def _checked_body(workspace: Workspace, kind: ItemKind, body: Mapping[str, Any], uuid: str) -> dict[str, Any]:
    """Validate a body, and give it as it is stored: with references to the vault in place of typed secrets."""
    if kind is ItemKind.COLLECTION:
        collection = parse(Collection, body, by_title=True)
        for metric in collection.metrics:
            scorer_for(metric, by_title=True)
        return collection.model_dump(exclude_none=True)
    if kind in _SECTIONS:
        section = parse(_SECTIONS[kind], body, by_title=True)
        section = protect(section, workspace.vault, uuid[:_SECRET_PREFIX_LENGTH], keep=True)
        trust(secret_destinations(section))
        return section.model_dump(exclude_none=True)
    return dict(body)
