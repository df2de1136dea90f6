"""Carrying out what an eval file describes."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from evaldesk.domain.case_fields import CASE_FIELDS
from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import EvalSpec, VariantSpec
from evaldesk.domain.text.normalization import checked_name
from evaldesk.formats.mapping import is_known_header
from evaldesk.formats.reading import IMPORT_SUFFIXES
from evaldesk.metrics.auto import AUTO
from evaldesk.presentation.variant_names import names_for, unused_name
from evaldesk.secrets.references import protect_spec, setup_digest
from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.services.datasets.file_import import dataset_for_file
from evaldesk.services.evaluation.experiments import add_variants, require_variants, start_experiment, variants_of
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import start_run
from evaldesk.services.evaluation.run_session import RunSession
from evaldesk.services.evaluation.specs import (
    spec_from_file,
)
from evaldesk.services.workspace import Workspace


def run_eval_file(workspace: Workspace, path: Path, observer: Observer, *, use_cache: bool = True) -> int:
    """Run an eval file, first importing its dataset if that is a file which is new or has changed.

    Returns the id of the run or, if the file has variants, of the experiment.
    """
    spec = protect_spec(spec_from_file(workspace, path), workspace.vault)
    spec = spec.model_copy(update={"cache": spec.cache and use_cache})
    # Mistakes in the eval file come out before its dataset is imported.
    checked_name(spec.name)
    if spec.variants is not None:
        require_variants(spec)
    for run_spec in spec.run_specs:
        RunSession(workspace, run_spec)
    dataset = _dataset_named_by(workspace, spec, path.parent, observer)
    start = start_experiment if spec.variants else start_run
    return start(workspace, dataset.id, spec, observer, path)


def add_from_eval_file(workspace: Workspace, experiment_id: int, path: Path, observer: Observer) -> int:
    """Add those of a file's variants that an experiment lacks. Its cases and its scoring stay."""
    spec = protect_spec(spec_from_file(workspace, path, dataset="-", collection=AUTO), workspace.vault)
    new = _lacking(variants_of(workspace, experiment_id), spec.variants or [])
    if not new:
        raise InvalidInput(tr("{file} has no variant that the experiment lacks.", file=path.name))
    return add_variants(
        workspace, experiment_id, new, observer, cap=spec.cap if spec.spending_cap else None, eval_path=path
    )


def _lacking(present: Sequence[VariantSpec], written: Sequence[VariantSpec]) -> list[VariantSpec]:
    """The written variants whose set-up is not present, each with a name that is not taken."""
    unmatched = [(setup_digest(variant), variant.name) for variant in present]
    # Of two with one set-up, the one whose name is present is the old one.
    is_known = [(setup_digest(variant), variant.name) in unmatched for variant in written]
    spare_setups = Counter(setup for setup, _ in unmatched)
    spare_setups.subtract(map(setup_digest, compress(written, is_known)))
    new = []
    for variant, made_name, known in zip(written, names_for(written), is_known, strict=True):
        setup = setup_digest(variant)
        if not known and spare_setups[setup] > 0:
            spare_setups[setup] -= 1
        elif not known:
            # A name that was made up is made again, from what sets it apart within the experiment.
            new.append(variant.model_copy(update={"name": None}) if variant.name == made_name else variant)
    taken = [str(variant.name) for variant in present]
    named = []
    for variant, made_name in zip(new, names_for([*present, *new])[len(present) :], strict=True):
        taken.append(unused_name(variant.name or made_name, taken))
        named.append(variant.model_copy(update={"name": taken[-1]}))
    return named


def _dataset_named_by(workspace: Workspace, spec: EvalSpec, folder: Path, observer: Observer) -> Dataset:
    """The workspace's dataset of that name, or the file's. A file in a format of datasets comes first."""
    path = folder / spec.dataset
    if path.suffix.lower() not in IMPORT_SUFFIXES or not path.is_file():
        try:
            return find_dataset(workspace, spec.dataset)
        except NotFound:
            if not path.is_file():
                raise NotFound(
                    tr("There is no dataset “{name}”, and no file “{path}”.", name=spec.dataset, path=path)
                ) from None
    found = dataset_for_file(workspace, path, spec.columns | _kept_as_custom(spec))
    if isinstance(found, Dataset):
        return found
    observer.imported(found)
    return found.dataset


def _kept_as_custom(spec: EvalSpec) -> dict[str, str]:
    """The columns of outputs whose headers, such as "answer", would otherwise be taken for a field of the case."""
    columns = [run.output_column for run in spec.run_specs if run.output_column]
    return {
        CUSTOM_PREFIX + column: column
        for column in columns
        if is_known_header(column) and column not in CASE_FIELDS and column not in spec.columns.values()
    }
