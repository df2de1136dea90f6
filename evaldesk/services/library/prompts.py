"""A prompt's immutable versions, and the labels that point to them."""

from collections.abc import Mapping, Sequence
from typing import Any

from evaldesk.domain.errors import InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import Item, ItemKind, SavedVersion
from evaldesk.domain.spec.model_spec import PromptVersion
from evaldesk.domain.spec.sections import parse
from evaldesk.domain.text.normalization import checked_name, composed
from evaldesk.services.library.items import find_item, own_item, put_item
from evaldesk.services.workspace import Workspace
from evaldesk.store import items as item_store


def save_version(workspace: Workspace, name: str, body: Mapping[str, Any], seen: Item | None = None) -> Item:
    """A draft that equals the latest version only renames the prompt."""
    version = parse(PromptVersion, body, by_title=True).model_dump(exclude_none=True)
    with workspace.database.writing() as connection:
        earlier = item_store.versions(connection, seen.id) if seen else []
        is_new = not earlier or earlier[0][1] != version
        summary = {"labels": {}, **(seen.body if seen else {}), "latest": len(earlier) + is_new}
        item = put_item(workspace, connection, ItemKind.PROMPT, name, summary, seen)
        if is_new:
            item_store.add_version(connection, item.id, version)
        return item


def list_versions(workspace: Workspace, prompt: Item) -> list[SavedVersion]:
    """Newest first."""
    with workspace.database.reading() as connection:
        stored = item_store.versions(connection, prompt.id)
    labels = prompt.body["labels"]
    return [
        SavedVersion(n, body, [label for label in labels if labels[label] == n], moment) for n, body, moment in stored
    ]


def set_labels(workspace: Workspace, seen: Item, number: int, labels: Sequence[str]) -> Item:
    """A label that another version has moves to this one."""
    labels = [checked_name(label) for label in labels if label.strip()]
    if any(label.isdecimal() or "@" in label for label in labels):
        raise InvalidInput(tr("A label cannot be a number or hold an @."))
    with workspace.database.writing() as connection:
        prompt = own_item(workspace, connection, seen)
        kept = {label: other for label, other in prompt.body["labels"].items() if other != number}
        body = prompt.body | {"labels": kept | dict.fromkeys(labels, number)}
        return put_item(workspace, connection, ItemKind.PROMPT, prompt.name, body, prompt)


def find_version(workspace: Workspace, reference: str) -> tuple[Item, SavedVersion]:
    """`Name` is the latest version; `Name@3` and `Name@label` are others."""
    try:
        prompt, wanted = find_item(workspace, ItemKind.PROMPT, reference), ""
    except NotFound:
        name, at, wanted = composed(reference).rpartition("@")
        if not at:
            raise
        prompt = find_item(workspace, ItemKind.PROMPT, name)
    for version in list_versions(workspace, prompt):
        if wanted in ("", str(version.number), *version.labels):
            return prompt, version
    raise NotFound(tr("The prompt “{name}” has no version or label “{version}”.", name=prompt.name, version=wanted))
