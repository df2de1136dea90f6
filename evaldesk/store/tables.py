"""The schema. Changing it needs a migration and a new `SCHEMA_VERSION`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    text,
)

from evaldesk.domain.case_fields import CASE_FIELDS, STRUCTURED_FIELDS

SCHEMA_VERSION = "0006"

metadata = MetaData()

# SQLite uses a key as the row id only when it is declared INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")


class Moment(TypeDecorator[datetime]):
    """A time, stored as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


def now() -> datetime:
    return datetime.now(UTC)


# One row. Ids are never reused, because runs pair cases by id after the cases are gone.
id_counter = Table("id_counter", metadata, Column("next_id", BigInteger, nullable=False))

_IS_LIVE = text("deleted_at IS NULL AND NOT staged")

datasets = Table(
    "datasets",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("uuid", String(32), nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("creator", Text, nullable=False),
    Column("scope", String(16), nullable=False),
    Column("allow_empty_reference", Boolean, nullable=False),
    Column("total_cases", Integer, nullable=False),
    Column("field_keys", JSON, nullable=False),
    Column("version", Integer, nullable=False),
    Column("open_findings", Integer, nullable=False),
    Column("checked_at", Moment),
    Column("updated_at", Moment, nullable=False),
    Column("deleted_at", Moment),
    # Being filled, and visible to nobody.
    Column("staged", Boolean, nullable=False),
    # The digest of the file that an eval file named, for as long as the cases equal that file.
    Column("source_digest", String(64)),
    Index("datasets_live_name", "creator", "name", unique=True, sqlite_where=_IS_LIVE, postgresql_where=_IS_LIVE),
)

cases = Table(
    "cases",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("uuid", String(32), nullable=False),
    Column("dataset_id", Id, ForeignKey("datasets.id"), nullable=False),
    Column("case_order", Integer, nullable=False),
    Column("revision_id", Id, nullable=False),
    Index("cases_in_order", "dataset_id", "case_order"),
)

# The cases that were deleted, so that copying the dataset from another workspace does not bring them back.
deleted_cases = Table(
    "deleted_cases",
    metadata,
    Column("dataset_id", Id, ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("uuid", String(32), primary_key=True),
)

# The revisions of a case from before a moment were erased. A copy from another workspace must not bring them back.
purged_cases = Table(
    "purged_cases",
    metadata,
    Column("dataset_id", Id, ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("uuid", String(32), primary_key=True),
    Column("before", Float, nullable=False),
)

# A revision outlives its case while a run uses it. Lists and objects are JSON text, or NULL when empty.
revisions = Table(
    "revisions",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("case_id", Id, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("dataset_id", Id, nullable=False),
    *(Column(key, Text, nullable=key in STRUCTURED_FIELDS) for key in CASE_FIELDS),
    # Two lists, so that a search finds a column's values and not its name.
    Column("custom_names", Text),
    Column("custom_values", Text),
    Index("revisions_of_case", "case_id"),
    Index("revisions_of_dataset", "dataset_id"),
)

# What a dataset's check found in its cases, such as a duplicate or a phone number.
findings = Table(
    "findings",
    metadata,
    Column("case_id", Id, ForeignKey("cases.id", ondelete="CASCADE"), primary_key=True),
    Column("kind", String(32), primary_key=True),
    Column("field", Text, primary_key=True),
    Column("digest", String(16), primary_key=True),
    Column("dataset_id", Id, nullable=False),
    Column("other_case_id", Id),
    Column("dismissed", Boolean, nullable=False),
    Index("findings_of_dataset", "dataset_id", "dismissed", "kind"),
    sqlite_with_rowid=False,
)

# Long work that can be paused and resumed, with its status, progress, spend and spending cap.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    # Names the lock that the job's process holds.
    Column("uuid", String(32), nullable=False, unique=True),
    Column("kind", String(16), nullable=False),
    Column("name", Text, nullable=False),
    Column("creator", Text, nullable=False),
    Column("dataset_id", Id, ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
    Column("status", String(16), nullable=False),
    Column("message", Text, nullable=False),
    Column("pause_cause", String(16)),
    Column("failing_item", String(32)),
    # The status that the user asked the job to end in.
    Column("requested_status", String(16)),
    # Rises with each claim. A write that carries an older one is refused.
    Column("fence", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    Column("done", Integer, nullable=False),
    Column("active_seconds", Float, nullable=False),
    Column("calls", BigInteger, nullable=False),
    Column("cost", Float, nullable=False),
    Column("unpriced_calls", BigInteger, nullable=False),
    Column("calls_cap", BigInteger),
    Column("cost_cap", Float),
    # The experiment whose process carries this job out.
    Column("parent_id", Id),
)

# A run has the id and the UUID of its job.
runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("uuid", String(32), nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("creator", Text, nullable=False),
    Column("dataset_id", Id, ForeignKey("datasets.id"), nullable=False),
    Column("source", Text, nullable=False),
    Column("total", Integer, nullable=False),
    Column("passed", Integer, nullable=False),
    Column("failed", Integer, nullable=False),
    Column("errored", Integer, nullable=False),
    Column("unscored", Integer, nullable=False),
    Column("unsure", Integer, nullable=False),
    Column("passed_repeats", Integer, nullable=False),
    Column("unsure_repeats", Integer, nullable=False),
    Column("with_errors", Integer, nullable=False),
    # From the spec, so that a list of runs need not load it.
    Column("scoring_key", String(32), nullable=False),
    Column("scored_by", JSON, nullable=False),
    Column("repeats", Integer, nullable=False),
    # The cost of the outputs. The judge and embeddings count under `scoring_cost`.
    Column("cost", Float, nullable=False),
    Column("scoring_cost", Float, nullable=False),
    Column("scoring_calls", Integer, nullable=False),
    Column("unpriced_outputs", Integer, nullable=False),
    Column("unpriced_scoring_calls", Integer, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("eval_path", Text),
    Column("spec", JSON, nullable=False),
    # Each metric's figures, kept from the run's end so that a dashboard opens at once.
    Column("summary", JSON(none_as_null=True)),
    # The judge's summary of the failures.
    Column("themes", JSON(none_as_null=True)),
)

_HAS_ARRIVED = text("arrived IS NOT NULL")
# The revision of each case that a run took, and how the case ended.
run_cases = Table(
    "run_cases",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("case_id", Id, primary_key=True),
    Column("case_order", Integer, nullable=False),
    Column("revision_id", Id, nullable=False),
    Column("verdict", String(16)),
    # Some of its repeats passed, and some did not.
    Column("is_unstable", Boolean),
    Column("passed_repeats", Integer),
    Column("failed_repeats", Integer),
    Column("unsure_repeats", Integer),
    Column("has_error", Boolean),
    # How many posted results it has, until the runner takes it up.
    Column("arrived", Integer),
    Index("run_cases_arrived", "run_id", "arrived", sqlite_where=_HAS_ARRIVED, postgresql_where=_HAS_ARRIVED),
    Index("run_cases_in_order", "run_id", "case_order"),
    sqlite_with_rowid=False,
)

# What the app gave for each repeat of a case. From `output` on, the columns are those of a `Generation`.
results = Table(
    "results",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("case_id", Id, primary_key=True),
    Column("repeat", Integer, primary_key=True),
    Column("output", Text),
    Column("error", Text),
    Column("latency_ms", Float),
    Column("reasoning", Text),
    Column("input_tokens", Integer),
    Column("output_tokens", Integer),
    Column("cost", Float),
    Column("fields", Text),
)

scores = Table(
    "scores",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("case_id", Id, primary_key=True),
    # 0 holds the case's score. With repeats that is their mean, and their own scores are numbered from 1.
    Column("repeat", Integer, primary_key=True),
    # The metric's position in the run's spec.
    Column("metric", Integer, primary_key=True),
    Column("state", String(16), nullable=False),
    Column("value", Float),
    Column("reason", Text, nullable=False),
    Column("tally", Text),
    Column("grader", String(16)),
    Column("cause", String(16)),
    sqlite_with_rowid=False,
)

# What a score was based on, as JSON. It is kept apart so that the scores stay small enough to scan.
evidence = Table(
    "evidence",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("case_id", Id, primary_key=True),
    Column("repeat", Integer, primary_key=True),
    Column("metric", Integer, primary_key=True),
    Column("body", Text, nullable=False),
)

# The runs that an experiment ranks. The experiment itself is only a job.
variants = Table(
    "variants",
    metadata,
    Column("experiment_id", Id, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, nullable=False),
    Column("may_drop", Boolean, nullable=False),
)

# A job of pairwise judging has the id of its job. Its dataset is run B's.
pairwise = Table(
    "pairwise",
    metadata,
    Column("id", Id, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("creator", Text, nullable=False),
    Column("dataset_id", Id, nullable=False),
    Column("a_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("b_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("setup", JSON, nullable=False),
    Column("eval_path", Text),
)

# What the judge said of each case, with A's output first and with B's first.
judged_pairs = Table(
    "judged_pairs",
    metadata,
    Column("pairwise_id", Id, ForeignKey("pairwise.id", ondelete="CASCADE"), primary_key=True),
    Column("case_in_b", Id, primary_key=True),
    Column("case_in_a", Id, nullable=False),
    # Both are the job's, and say who may purge the reasons.
    Column("creator", Text, nullable=False),
    Column("dataset_id", Id, nullable=False),
    Column("preference", String(16), nullable=False),
    Column("longer_won", Boolean),
    Column("pick_a_first", String(16)),
    Column("reason_a_first", Text, nullable=False),
    Column("pick_b_first", String(16)),
    Column("reason_b_first", Text, nullable=False),
)

_IS_OPEN = text("NOT is_answered")
# One per request to an async agent.
tickets = Table(
    "tickets",
    metadata,
    Column("token", String(32), primary_key=True),
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("case_id", Id, nullable=False),
    Column("repeat", Integer, nullable=False),
    # NULL until the request has been fully sent.
    Column("sent_at", Float),
    Column("expires_at", Float),
    Column("is_answered", Boolean, nullable=False),
    # Why the last post for it was turned away.
    Column("refusal", Text),
    Index("tickets_of_case", "run_id", "case_id", "repeat", unique=True),
    Index("tickets_open", "run_id", "expires_at", sqlite_where=_IS_OPEN, postgresql_where=_IS_OPEN),
)

# The judge's replies. Clearing the cache leaves those that are marked `is_kept`.
judge_cache = Table(
    "judge_cache",
    metadata,
    Column("creator", Text, primary_key=True),
    Column("key", String(64), primary_key=True),
    Column("is_kept", Boolean, nullable=False),
    Column("entry", Text, nullable=False),
    # So that a purge of one dataset spares what teammates have cached for others.
    Column("dataset_id", Id),
)

# A person's grade of one exact output, in whichever run it appears. From `label` on, the columns are a `Grade`'s.
labels = Table(
    "labels",
    metadata,
    Column("dataset_id", Id, ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("creator", Text, primary_key=True),
    Column("case_id", Id, primary_key=True),
    Column("digest", String(32), primary_key=True),
    Column("label", String(16), nullable=False),
    Column("note", Text, nullable=False),
    Column("is_applied", Boolean, nullable=False),
    Column("blind_label", String(16)),
    Column("given_at", Float, nullable=False),
    Column("tuned_at", Float),
    Column("has_tested", Boolean, nullable=False),
)

# How a run's case ends under people's grades. It lies over `run_cases`, which keeps what the metrics said.
graded_cases = Table(
    "graded_cases",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("case_id", Id, primary_key=True),
    Column("digest", String(32), nullable=False),
    Column("label", String(16), nullable=False),
    Column("verdict", String(16), nullable=False),
    Column("passed_repeats", Integer, nullable=False),
    Column("failed_repeats", Integer, nullable=False),
    Column("unsure_repeats", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# The sums of a run's `graded_cases`. From `passed` on, each column is added to the run's own.
grade_totals = Table(
    "grade_totals",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("graded", Integer, nullable=False),
    Column("overruled", Integer, nullable=False),
    Column("disputed", Integer, nullable=False),
    Column("changed_at", Float, nullable=False),
    Column("passed", Integer, nullable=False),
    Column("failed", Integer, nullable=False),
    Column("unsure", Integer, nullable=False),
    Column("errored", Integer, nullable=False),
    Column("unscored", Integer, nullable=False),
    Column("passed_repeats", Integer, nullable=False),
    Column("unsure_repeats", Integer, nullable=False),
)

# Which of two runs' outputs a person preferred, without knowing whose they were. Run A is the older.
blind_picks = Table(
    "blind_picks",
    metadata,
    Column("a_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("b_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("creator", Text, primary_key=True),
    Column("case_in_b", Id, primary_key=True),
    Column("preference", String(16), nullable=False),
)

# Saved models, connections, prompts, collections and comparisons.
items = Table(
    "items",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("uuid", String(32), nullable=False, unique=True),
    Column("kind", String(16), nullable=False),
    Column("name", Text, nullable=False),
    Column("creator", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("body", JSON, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Index("items_by_name", "creator", "kind", "name", unique=True),
)

prompt_versions = Table(
    "prompt_versions",
    metadata,
    Column("item_id", Id, ForeignKey("items.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("body", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
)

settings = Table(
    "settings",
    metadata,
    Column("creator", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)
