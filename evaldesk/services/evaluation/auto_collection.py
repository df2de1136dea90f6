"""The `auto` collection of a dataset. Its runs record the choice, so that later ones keep it and compare."""

from typing import NamedTuple

from evaldesk.analysis.output_columns import likely_output_columns
from evaldesk.domain.cases import CUSTOM_PREFIX, Content
from evaldesk.domain.spec.eval_spec import AutoChoice, EvalSpec, MetricSpec
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.auto import auto_metrics, choose_for
from evaldesk.metrics.base import OUTPUT
from evaldesk.services.evaluation.specs import chosen_case_ids
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset
from evaldesk.store import cases as case_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

_SAMPLE_SIZE = 500


class AutoChoices(NamedTuple):
    kept: AutoChoice
    """As the dataset's last run on `auto` had it, or else the fresh one."""
    fresh: AutoChoice
    """For the cases as they are now."""


def auto_choices(workspace: Workspace, dataset_id: int) -> AutoChoices:
    with workspace.database.reading() as connection:
        readable_dataset(connection, dataset_id, or_trashed=True)
        fresh = choose_for(_sample(connection, dataset_id))
        earlier = next((spec.auto for spec in run_store.specs_on(connection, dataset_id) if spec.auto), None)
    # Runs without references have no verdicts to stay comparable with.
    if earlier is None or earlier.references == "none":
        return AutoChoices(kept=fresh, fresh=fresh)
    return AutoChoices(kept=earlier, fresh=fresh)


def likely_outputs(workspace: Workspace, dataset_id: int) -> list[str]:
    """The keys of the fields that seem to hold outputs: the stored outputs, and custom columns."""
    with workspace.database.reading() as connection:
        field_keys = readable_dataset(connection, dataset_id, or_trashed=True).field_keys
        has_custom = any(key.startswith(CUSTOM_PREFIX) for key in field_keys)
        columns = likely_output_columns(_sample(connection, dataset_id)) if has_custom else []
    return [key for key in field_keys if key == OUTPUT or key.removeprefix(CUSTOM_PREFIX) in columns]


def _sample(connection: Connection, dataset_id: int) -> list[Content]:
    case_ids = chosen_case_ids(connection, dataset_id, None)
    spread = case_ids[:: max(1, len(case_ids) // _SAMPLE_SIZE)]
    return [case.content for case in case_store.by_ids(connection, dataset_id, spread)]


def with_auto_metrics(spec: EvalSpec, choice: AutoChoice) -> EvalSpec:
    """The spec's own metrics add to the chosen ones, and replace any of the same name."""
    own = {metric.label for metric in spec.metrics}
    chosen = [parse(MetricSpec, entry) for entry in auto_metrics(choice, has_judge=spec.judge is not None)]
    metrics = [metric for metric in chosen if metric.label not in own] + spec.metrics
    return spec.model_copy(update={"auto": choice, "metrics": metrics})
