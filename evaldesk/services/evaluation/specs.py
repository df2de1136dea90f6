"""From what a user wrote or chose to the spec that a run freezes."""

import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import pbkdf2_hmac
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from evaldesk.domain.addresses import origin
from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.errors import EvaldeskError, InvalidInput, NotFound
from evaldesk.domain.i18n import language_name, tr
from evaldesk.domain.items import ItemKind
from evaldesk.domain.jobs import SpendingCap
from evaldesk.domain.spec.eval_spec import CaseChoice, Collection, EvalSpec, ScoringSpec, VariantSpec, parse_spec
from evaldesk.domain.spec.model_roles import JUDGE, MODEL_ROLES
from evaldesk.domain.spec.model_spec import PromptVersion
from evaldesk.domain.spec.payloads import fields_in
from evaldesk.domain.spec.sections import parse
from evaldesk.domain.spec.variant_mixes import expanded, require_few_enough
from evaldesk.domain.text.normalization import checked_name, composed
from evaldesk.formats.eval_file import read_eval_file
from evaldesk.metrics.auto import AUTO
from evaldesk.metrics.base import OUTPUT
from evaldesk.metrics.comparability import roles_used
from evaldesk.metrics.registry import scorer_for
from evaldesk.metrics.starters import STARTERS, informing
from evaldesk.presentation.variant_names import SEPARATOR, names_for, unused_name
from evaldesk.presentation.wording import version_name
from evaldesk.secrets.references import Secrets, protect_spec
from evaldesk.secrets.vault import Vault
from evaldesk.services.library.items import find_item
from evaldesk.services.library.prompts import find_version
from evaldesk.services.workspace import Workspace
from evaldesk.store import cases as case_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

# Makes guessing a private address from its hash slow.
_HASH_ROUNDS = 20_000
_SAVED_KINDS = {"connection": ItemKind.CONNECTION, **dict.fromkeys(MODEL_ROLES, ItemKind.MODEL)}


def spec_from_file(workspace: Workspace, path: Path, **defaults: Any) -> EvalSpec:
    """Read an eval file. `defaults` are for keys that it may leave out."""
    written = defaults | read_eval_file(path)
    try:
        return resolve_spec(workspace, written)
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None


def resolve_spec(workspace: Workspace, written: Mapping[str, Any], beside: Sequence[VariantSpec] = ()) -> EvalSpec:
    """Fill in the saved items that are named, and name the variants. `beside` are those of the same experiment."""
    data = dict(written)
    if isinstance(data.get("collection"), str):
        data = _with_collection(workspace, data)
    elif "pairwise" in data and "metrics" not in data:
        # The judge's preferences are the result, and no case needs to pass or fail.
        data["metrics"] = informing("length")
    data = _with_saved_items(workspace, data)
    source = data.get("connection") or data.get("prompt")
    if isinstance(source, dict) and source.get("concurrency"):
        data.setdefault("concurrency", source["concurrency"])
    variants = data.get("variants")
    # Anything else is left for the spec's own check to refuse.
    if not isinstance(variants, list) or not all(isinstance(variant, dict) for variant in variants):
        return parse_spec(data)
    require_few_enough(len(variants))
    mixes = [expanded(variant) for variant in variants]
    require_few_enough(sum(map(len, mixes)) + len(beside))
    spec = parse_spec(data | {"variants": [_with_saved_items(workspace, each) for mix in mixes for each in mix]})
    return spec.model_copy(update={"variants": _named(spec.variants or [], list(map(len, mixes)), beside)})


def resolve_variants(
    workspace: Workspace, written: Sequence[Mapping[str, Any]], beside: Sequence[VariantSpec] = ()
) -> list[VariantSpec]:
    """Variants by themselves, with no cases or metrics chosen for them."""
    keys = {"name": "-", "dataset": "-", "metrics": informing("length"), "variants": list(written)}
    return resolve_spec(workspace, keys, beside).variants or []


def _with_saved_items(workspace: Workspace, written: Mapping[str, Any]) -> dict[str, Any]:
    """Fill in the sections that name a saved item. Keys written beside a name override the item's."""
    data = dict(written)
    for key in ("prompt", *_SAVED_KINDS):
        section = data.get(key)
        # A bare name is short for a section with only `saved`.
        if isinstance(section, str):
            section = {"saved": section}
        if isinstance(section, dict) and key == "prompt":
            data[key] = _filled_prompt(workspace, section)
        elif isinstance(section, dict):
            data[key] = _filled(workspace, _SAVED_KINDS[key], section)
    return data


def _named(
    variants: Sequence[VariantSpec], mix_sizes: Sequence[int], beside: Sequence[VariantSpec]
) -> list[VariantSpec]:
    """The variants, each with a name of its own. A name that was given to a whole mix begins each of its variants'."""
    made_names = names_for([*beside, *variants])[len(beside) :]
    names: list[str | None] = []
    for size in mix_sizes:
        mix = variants[len(names) : len(names) + size]
        given = None if mix[0].name is None else checked_name(mix[0].name)
        if given and size > 1:
            made_names[len(names) : len(names) + size] = [given + SEPARATOR + name for name in names_for(mix)]
            names += [None] * size
        else:
            names += [given] * size
    taken = [name for name in (*(variant.name for variant in beside), *names) if name]
    if repeated := [name for name in names if name and taken.count(name) > 1]:
        raise InvalidInput(tr("Two variants are called “{name}”.", name=repeated[0]))
    named = []
    for variant, name, made_name in zip(variants, names, made_names, strict=True):
        if not name:
            name = unused_name(composed(made_name), taken)
            taken.append(name)
        named.append(variant.model_copy(update={"name": name}))
    return named


def frozen_spec(vault: Vault, dataset: Dataset, spec: EvalSpec) -> EvalSpec:
    """The spec as a run keeps it: checked against the dataset, defaults written out, secrets as references."""
    require_keepable_cap(spec, spec.cap)
    scorers = [scorer_for(metric) for metric in spec.metrics]
    # The judge stays even if no metric asks it, since it sums up the failures.
    unused_roles = MODEL_ROLES.keys() - roles_used(spec) - {JUDGE}
    updates: dict[str, object] = {
        "name": checked_name(spec.name),
        "dataset": dataset.name,
        "metrics": [scorer.frozen_spec() for scorer in scorers],
        "language": spec.language or language_name(),
        "pairwise": None,
        "drop_losers": None,
        **dict.fromkeys(unused_roles),
    }
    if spec.output_column:
        updates["output_column"] = _output_key(dataset, spec.output_column)
    if prompt := spec.prompt:
        variables = {name: _field_key(dataset, prompt.variables[name]) for name in prompt.variable_names}
        updates["prompt"] = prompt.model_copy(update={"variables": variables})
    for key in fields_in(spec.connection.payload) if spec.connection else ():
        if key.startswith(CUSTOM_PREFIX):
            _field_key(dataset, key)
    return protect_spec(spec.model_copy(update=updates), vault)


def spec_to_run(workspace: Workspace, run_id: int) -> EvalSpec:
    """A run's frozen spec, checked, and with its secrets at hand.

    The run's eval file is read again, because the secrets that it spells out were never stored.
    """
    with workspace.database.reading() as connection:
        spec = run_store.spec_of(connection, run_id)
        eval_path = run_store.detail(connection, run_id, "eval_path")
    if eval_path:
        read_secrets_again(workspace, Path(eval_path))
    return parse_spec(spec.model_dump(exclude_none=True))


def read_secrets_again(workspace: Workspace, eval_path: Path) -> None:
    """Put the secrets that an eval file spells out into this process's vault, if the file can still be read."""
    with suppress(EvaldeskError):
        protect_spec(spec_from_file(workspace, eval_path, dataset="-", collection=AUTO), workspace.vault)


def address_hashes(vault: Vault, scoring: ScoringSpec) -> dict[str, str]:
    """Where each model that scores really is, by role, in a form that can be compared and not read.

    The address may come from the environment and be private. The salt is the model's name, so that two runs agree.
    """
    hashes = {}
    for role in roles_used(scoring) & scoring.models.keys():
        model = scoring.models[role]
        url = Secrets(vault).reveal(model).base_url
        address = origin(url) + urlsplit(url).path.rstrip("/")
        hashes[role] = pbkdf2_hmac("sha256", address.encode(), model.model.encode(), _HASH_ROUNDS)[:8].hex()
    return hashes


def require_keepable_cap(spec: EvalSpec, cap: SpendingCap) -> None:
    if cap.cost is not None and spec.is_async and not roles_used(spec):
        raise InvalidInput(tr("An agent tells its cost only after the cases are sent. Cap the calls instead."))


def require_outputs(dataset: Dataset, spec: EvalSpec) -> None:
    reads_output = all(OUTPUT in scorer_for(metric).needs for metric in spec.metrics)
    if not spec.source and not spec.output_column and reads_output and OUTPUT not in dataset.field_keys:
        raise InvalidInput(
            tr("“{name}” has no stored outputs to score. Give a connection or a prompt.", name=dataset.name)
        )


def chosen_case_ids(connection: Connection, dataset_id: int, choice: CaseChoice | None) -> Sequence[int]:
    """The ids of the chosen cases, in order. The same seed draws the same sample from the same cases."""
    choice = choice or CaseChoice()
    case_ids = case_store.matching_ids(connection, dataset_id, CaseFilter(choice.search, choice.tag))
    if not choice.sample or choice.sample >= len(case_ids):
        return case_ids
    positions = random.Random(choice.seed).sample(range(len(case_ids)), choice.sample)
    return [case_ids[position] for position in sorted(positions)]


def describe_source(spec: EvalSpec) -> str:
    """The name under which a run records its source. Empty for stored outputs."""
    if prompt := spec.prompt:
        return f"{version_name(prompt.saved)} · {prompt.model}" if prompt.saved else prompt.model
    if connection := spec.connection:
        return connection.saved or origin(connection.url).rpartition("://")[-1]
    return ""


def _with_collection(workspace: Workspace, data: Mapping[str, Any]) -> dict[str, Any]:
    title, collection = _collection(workspace, data["collection"])
    merged = {**collection, **data, "collection": title}
    # Anything but a list is left for the spec's own check to refuse.
    if isinstance(own := data.get("metrics", []), list):
        merged["metrics"] = _added(collection["metrics"], own)
    return merged


def _collection(workspace: Workspace, name: str) -> tuple[str, dict[str, Any]]:
    """The title and the keys of a saved collection, of `auto` or of a starter."""
    try:
        item = find_item(workspace, ItemKind.COLLECTION, name)
    except NotFound:
        if name.lower() == AUTO:
            # The metrics are chosen when the dataset is known.
            return tr("Auto"), {"metrics": [], "auto": {}}
        if not (starter := STARTERS.get(name.lower())):
            raise
        return tr(starter.title), {"metrics": starter.metrics}
    return item.name, parse(Collection, item.body).model_dump(exclude_none=True)


def _added(metrics: list[dict[str, Any]], own: list[Any]) -> list[Any]:
    """A collection's metrics and the spec's own, which replace any of the same name."""
    names = {str(entry.get("name") or entry.get("kind")) for entry in own if isinstance(entry, dict)}
    return [entry for entry in metrics if (entry.get("name") or entry["kind"]) not in names] + own


def _filled(workspace: Workspace, kind: ItemKind, section: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(name := section.get("saved"), str):
        return section
    item = find_item(workspace, kind, name)
    return item.body | section | {"saved": item.name, "saved_id": item.uuid}


def _filled_prompt(workspace: Workspace, section: dict[str, Any]) -> dict[str, Any]:
    if isinstance(reference := section.get("saved"), str):
        prompt, version = find_version(workspace, reference)
        # Parsed, so that a version which someone stored by hand cannot name an address of its own.
        section = (
            parse(PromptVersion, version.body).model_dump(exclude_none=True)
            | section
            | {"saved": f"{prompt.name}@{version.number}"}
        )
    if isinstance(name := section.get("saved_model"), str):
        model = find_item(workspace, ItemKind.MODEL, name)
        section = model.body | section | {"saved_model": model.name, "saved_id": model.uuid}
    return section


def _output_key(dataset: Dataset, column: str) -> str:
    key = _field_key(dataset, column)
    if key != OUTPUT and not key.startswith(CUSTOM_PREFIX):
        raise InvalidInput(tr("“{field}” is part of the case itself, and cannot be scored as an output.", field=column))
    return key


def _field_key(dataset: Dataset, field: str) -> str:
    """The key of the dataset's field or custom column that goes by this name."""
    field = field.removeprefix("golden.")
    for key in (field, CUSTOM_PREFIX + field):
        if key == "input" or key in dataset.field_keys:
            return key
    known = ", ".join(key.removeprefix(CUSTOM_PREFIX) for key in dataset.field_keys)
    raise InvalidInput(
        tr("“{name}” has no field “{field}”. Its fields: {known}.", name=dataset.name, field=field, known=known)
    )
