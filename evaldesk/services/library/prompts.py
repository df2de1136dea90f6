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
    """Save a draft as a new prompt, or as the next version of the prompt `seen`.

    A draft that equals the latest version only renames the prompt.
    """
    draft = parse(PromptVersion, body, by_title=True).model_dump(exclude_none=True)
    with workspace.database.writing() as connection:
        earlier = item_store.versions(connection, seen.id) if seen else []
        is_new = not earlier or earlier[0].body != draft
        latest_number = len(earlier) + 1 if is_new else len(earlier)
        stored_body = seen.body if seen else {}
        item_body = {"labels": {}, **stored_body, "latest": latest_number}
        item = put_item(workspace, connection, ItemKind.PROMPT, name, item_body, seen)
        if is_new:
            item_store.add_version(connection, item.id, draft)
        return item


def list_versions(workspace: Workspace, prompt: Item) -> list[SavedVersion]:
    """List a prompt's versions with their labels, the newest first."""
    with workspace.database.reading() as connection:
        stored = item_store.versions(connection, prompt.id)
    return [
        SavedVersion(version.number, version.body, _labels_of(prompt, version.number), version.created_at)
        for version in stored
    ]


def _labels_of(prompt: Item, number: int) -> list[str]:
    return [label for label, labelled in prompt.body["labels"].items() if labelled == number]


def set_labels(workspace: Workspace, seen: Item, number: int, labels: Sequence[str]) -> Item:
    """Give a version exactly these labels. A label that another version has moves to this one."""
    labels = [checked_name(label) for label in labels if label.strip()]
    if any(label.isdecimal() or "@" in label for label in labels):
        raise InvalidInput(tr("A label cannot be a number or hold an @."))
    with workspace.database.writing() as connection:
        prompt = own_item(workspace, connection, seen)
        kept = {label: other for label, other in prompt.body["labels"].items() if other != number}
        body = prompt.body | {"labels": kept | dict.fromkeys(labels, number)}
        return put_item(workspace, connection, ItemKind.PROMPT, prompt.name, body, prompt)


def find_version(workspace: Workspace, reference: str) -> tuple[Item, SavedVersion]:
    """Find a prompt and one of its versions: `Name` is the latest, and `Name@3` and `Name@label` are others."""
    wanted = ""
    try:
        # The whole reference comes first, since a name may hold an @.
        prompt = find_item(workspace, ItemKind.PROMPT, reference)
    except NotFound:
        name, at, wanted = composed(reference).rpartition("@")
        if not at:
            raise
        prompt = find_item(workspace, ItemKind.PROMPT, name)
    for version in list_versions(workspace, prompt):
        if not wanted or wanted == str(version.number) or wanted in version.labels:
            return prompt, version
    raise NotFound(tr("The prompt “{name}” has no version or label “{version}”.", name=prompt.name, version=wanted))
