"""Which rows of each table a member of a team workspace may read and write. `security` installs these policies."""

from typing import NamedTuple


class Policy(NamedTuple):
    """For each command, an SQL condition on the rows that a member may use it on. None is not granted at all."""

    select: str
    insert: str | None = None
    update: str | None = None
    delete: str | None = None

    def by_command(self) -> dict[str, str | None]:
        return {"SELECT": self.select, "INSERT": self.insert, "UPDATE": self.update, "DELETE": self.delete}


_MINE = "creator = session_user"
# Also binds a role that may read every table, such as pg_read_all_data.
_IS_MEMBER = "(SELECT has_column_privilege(session_user, 'datasets', 'name', 'UPDATE'))"

# A subquery is itself subject to its table's policies, so it finds only what the member can see.
_IN_VISIBLE_DATASET = "dataset_id IN (SELECT id FROM datasets)"
_IN_MY_DATASET = f"dataset_id IN (SELECT id FROM datasets WHERE {_MINE})"
_IN_MY_TRASHED_DATASET = f"dataset_id IN (SELECT id FROM datasets WHERE {_MINE} AND deleted_at IS NOT NULL)"
_IN_VISIBLE_RUN = "run_id IN (SELECT id FROM runs)"
_IN_MY_RUN = f"run_id IN (SELECT id FROM runs WHERE {_MINE})"
# A dataset's creator may purge its text from teammates' runs too. The triggers in `guards` allow no other change.
_IN_PURGEABLE_RUN = f"run_id IN (SELECT id FROM runs WHERE {_MINE} OR {_IN_MY_DATASET})"

# An id that is not yet handed out would collide with a teammate's next row.
_ID_IS_ISSUED = "id < (SELECT next_id FROM id_counter)"
_CASE_ID_IS_ISSUED = "case_id < (SELECT next_id FROM id_counter)"

# A run is found through its job. Without one it would be invisible, and would keep its dataset from being erased.
_HAS_MY_JOB = f"(id, dataset_id) IN (SELECT id, dataset_id FROM jobs WHERE {_MINE})"
# Only in a dataset that the member can see does the subquery find every run.
_HAS_NO_RUN = f"{_IN_VISIBLE_DATASET} AND id NOT IN (SELECT id FROM runs)"

_IN_MY_EXPERIMENT = f"experiment_id IN (SELECT id FROM jobs WHERE {_MINE})"
# The judge's reasons may quote either run.
_OF_VISIBLE_RUNS = "a_id IN (SELECT id FROM runs) AND b_id IN (SELECT id FROM runs)"

POLICIES = {
    "datasets": Policy(
        select=f"{_IS_MEMBER} AND ({_MINE} OR (scope = 'workspace' AND NOT staged))",
        insert=f"{_MINE} AND {_ID_IS_ISSUED}",
        update=_MINE,
        delete=_MINE,
    ),
    "cases": Policy(
        select=_IN_VISIBLE_DATASET,
        insert=f"{_IN_MY_DATASET} AND {_ID_IS_ISSUED}",
        update=_IN_MY_DATASET,
        delete=_IN_MY_DATASET,
    ),
    "deleted_cases": Policy(select=_IN_VISIBLE_DATASET, insert=_IN_MY_DATASET),
    "purged_cases": Policy(select=_IN_VISIBLE_DATASET, insert=_IN_MY_DATASET, delete=_IN_MY_DATASET),
    "revisions": Policy(
        select=_IN_VISIBLE_DATASET,
        insert=f"{_IN_MY_DATASET} AND {_ID_IS_ISSUED} AND {_CASE_ID_IS_ISSUED}",
        update=_IN_MY_DATASET,
        delete=_IN_MY_DATASET,
    ),
    "findings": Policy(select=_IN_VISIBLE_DATASET, insert=_IN_MY_DATASET, update=_IN_MY_DATASET, delete=_IN_MY_DATASET),
    "jobs": Policy(
        select=_IN_VISIBLE_DATASET,
        insert=f"{_MINE} AND {_IN_VISIBLE_DATASET} AND {_ID_IS_ISSUED}",
        update=f"{_MINE} OR {_IN_MY_DATASET}",
        delete=f"({_MINE} OR {_IN_MY_TRASHED_DATASET}) AND {_HAS_NO_RUN}",
    ),
    "runs": Policy(
        select=_IN_VISIBLE_DATASET,
        insert=f"{_MINE} AND {_HAS_MY_JOB} AND {_IN_VISIBLE_DATASET}",
        update=f"{_MINE} OR {_IN_MY_DATASET}",
        delete=f"{_MINE} OR {_IN_MY_TRASHED_DATASET}",
    ),
    "run_cases": Policy(select=_IN_VISIBLE_RUN, insert=_IN_MY_RUN, update=_IN_MY_RUN),
    "results": Policy(select=_IN_VISIBLE_RUN, insert=_IN_MY_RUN, update=_IN_PURGEABLE_RUN, delete=_IN_MY_RUN),
    "scores": Policy(select=_IN_VISIBLE_RUN, insert=_IN_MY_RUN, update=_IN_PURGEABLE_RUN, delete=_IN_MY_RUN),
    "evidence": Policy(select=_IN_VISIBLE_RUN, insert=_IN_MY_RUN, update=_IN_PURGEABLE_RUN, delete=_IN_PURGEABLE_RUN),
    "variants": Policy(
        select=f"{_IN_VISIBLE_RUN} AND experiment_id IN (SELECT id FROM jobs)",
        insert=f"{_IN_MY_EXPERIMENT} AND {_IN_VISIBLE_RUN}",
        update=_IN_MY_EXPERIMENT,
    ),
    "pairwise": Policy(
        select=_OF_VISIBLE_RUNS,
        insert=f"{_MINE} AND {_HAS_MY_JOB} AND {_OF_VISIBLE_RUNS}",
        update=f"{_MINE} OR {_IN_MY_DATASET}",
    ),
    "judged_pairs": Policy(
        select="pairwise_id IN (SELECT id FROM pairwise)",
        insert=f"{_MINE} AND (pairwise_id, dataset_id) IN (SELECT id, dataset_id FROM pairwise WHERE {_MINE})",
        update=f"{_MINE} OR {_IN_MY_DATASET}",
        delete=_MINE,
    ),
    "tickets": Policy(select=_IN_MY_RUN, insert=_IN_MY_RUN, update=_IN_MY_RUN, delete=_IN_MY_RUN),
    "labels": Policy(
        select=f"{_IN_VISIBLE_DATASET} AND ({_MINE} OR {_IN_MY_DATASET} OR is_applied)",
        insert=f"{_MINE} AND {_IN_VISIBLE_DATASET}",
        update=f"{_MINE} OR {_IN_MY_DATASET}",
        delete=_MINE,
    ),
    # Whoever can see a run can grade it.
    "graded_cases": Policy(select=_IN_VISIBLE_RUN, insert=_IN_VISIBLE_RUN, delete=_IN_VISIBLE_RUN),
    "grade_totals": Policy(select=_IN_VISIBLE_RUN, insert=_IN_VISIBLE_RUN, delete=_IN_VISIBLE_RUN),
    "blind_picks": Policy(select=_MINE, insert=f"{_MINE} AND {_OF_VISIBLE_RUNS}", delete=_MINE),
    "items": Policy(select=_IS_MEMBER, insert=f"{_MINE} AND {_ID_IS_ISSUED}", update=_MINE, delete=_MINE),
    "prompt_versions": Policy(select=_IS_MEMBER, insert=f"item_id IN (SELECT id FROM items WHERE {_MINE})"),
    "judge_cache": Policy(select=_MINE, insert=_MINE, delete=_MINE),
    "settings": Policy(select=_MINE, insert=_MINE, update=_MINE, delete=_MINE),
    "id_counter": Policy(select="true"),
}

# Columns of these names say whose a row is, or what was graded. No member may update them, in any table.
_FIXED_COLUMNS = (
    "id",
    "uuid",
    "creator",
    "run_id",
    "case_id",
    "repeat",
    "metric",
    "state",
    "value",
    "grader",
    "cause",
    "label",
    "digest",
    "kind",
    "parent_id",
    "experiment_id",
    "pairwise_id",
    "a_id",
    "b_id",
    "case_in_a",
    "case_in_b",
    "preference",
)


def is_updatable(table: str, column: str) -> bool:
    """Whether members are granted UPDATE on a column."""
    is_dataset_of_label = table == "labels" and column == "dataset_id"
    return column not in _FIXED_COLUMNS and not is_dataset_of_label
