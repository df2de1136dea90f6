"""Triggers on PostgreSQL, for the limits that a row policy cannot state."""

import re
from typing import NamedTuple

from sqlalchemy import Connection, text

from evaldesk.domain.text.privacy import ALL_MARKERS

_MARKER = "|".join(map(re.escape, ALL_MARKERS))
_FUNCTIONS = rf"""
-- Whether a text is the old one, with markers such as [PHONE] in place of some of it.
CREATE OR REPLACE FUNCTION is_erasure(new_text text, old_text text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT old_text LIKE regexp_replace(regexp_replace(new_text, '([\\%_])', '\\\1', 'g'), '{_MARKER}', '%', 'g')
$$;

-- A dataset's creator may stop teammates' jobs on it, and purge text from their work and labels, but no more.
-- The arguments are the columns in which text may be erased, and those that may be emptied.
CREATE OR REPLACE FUNCTION guard_teammates() RETURNS trigger LANGUAGE plpgsql SET search_path = public, pg_temp AS $$
DECLARE
    was jsonb := to_jsonb(OLD);
    owner text := was ->> 'creator';
    figures CONSTANT jsonpath := 'strict $.** ? (@.type() == "number" || @.type() == "boolean")';
    change record;
BEGIN
    IF NOT row_security_active(TG_RELID) THEN RETURN NEW; END IF;
    IF was -> 'dataset_id' <> to_jsonb(NEW) -> 'dataset_id' THEN RAISE insufficient_privilege; END IF;
    IF coalesce(owner, (SELECT creator FROM runs WHERE id = (was ->> 'run_id')::bigint)) = session_user THEN
        RETURN NEW;
    END IF;
    FOR change IN
        SELECT key, value, value #>> '{{}}' AS written FROM jsonb_each(to_jsonb(NEW)) WHERE value <> was -> key
    LOOP
        -- A job that is going may be asked to stop, or be marked as interrupted, which drops such a request.
        CONTINUE WHEN was ->> 'status' IN ('pending', 'running') AND CASE
            WHEN change.key = 'status' THEN change.written = 'interrupted'
            WHEN change.key <> 'requested_status' THEN false
            WHEN change.written IS NULL THEN to_jsonb(NEW) ->> 'status' = 'interrupted'
            ELSE change.written IN ('paused', 'cancelled')
        END;
        CONTINUE WHEN change.key = ANY(string_to_array(TG_ARGV[1], ' ')) AND coalesce(change.written, '') = '';
        CONTINUE WHEN change.key = ANY(string_to_array(TG_ARGV[0], ' '))
            AND is_erasure(change.written, was ->> change.key)
            AND jsonb_path_query_array(change.value, figures) = jsonb_path_query_array(was -> change.key, figures);
        RAISE insufficient_privilege;
    END LOOP;
    RETURN NEW;
END $$;

-- It runs as the administrator, since a member cannot see the personal case that they would attach a row to.
CREATE OR REPLACE FUNCTION guard_cases() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    IF EXISTS (
        SELECT FROM added, LATERAL (
            SELECT FROM revisions WHERE case_id = added.case_id AND dataset_id <> added.dataset_id LIMIT 1
        ) AS elsewhere
    ) THEN RAISE insufficient_privilege; END IF;
    RETURN NULL;
END $$;

DROP FUNCTION IF EXISTS guard_runs CASCADE;
"""


class _PurgeableColumns(NamedTuple):
    """What a dataset's creator may change in a teammate's row: the arguments of `guard_teammates`."""

    erasable: tuple[str, ...]
    """Markers may take the place of text in these."""
    emptiable: tuple[str, ...] = ()


_PURGEABLE = {
    "jobs": _PurgeableColumns(erasable=("name", "message")),
    "runs": _PurgeableColumns(erasable=("name", "source", "spec", "eval_path"), emptiable=("summary", "themes")),
    "results": _PurgeableColumns(erasable=("output", "error", "reasoning", "fields"), emptiable=("fields",)),
    "scores": _PurgeableColumns(erasable=("reason", "tally"), emptiable=("tally",)),
    "evidence": _PurgeableColumns(erasable=("body",)),
    "pairwise": _PurgeableColumns(erasable=("setup", "eval_path")),
    "judged_pairs": _PurgeableColumns(erasable=("reason_a_first", "reason_b_first")),
    "labels": _PurgeableColumns(erasable=("note",), emptiable=("note",)),
}


def install(connection: Connection) -> None:
    """Create the functions and their triggers, or bring them up to date."""
    # Without parameters, so that the driver leaves the percent signs alone.
    connection.exec_driver_sql(_FUNCTIONS, execution_options={"no_parameters": True})
    for table, columns in _PURGEABLE.items():
        erasable = " ".join(columns.erasable)
        emptiable = " ".join(columns.emptiable)
        trigger = f"BEFORE UPDATE ON {table} FOR EACH ROW EXECUTE FUNCTION guard_teammates('{erasable}', '{emptiable}')"
        connection.execute(text(f"CREATE OR REPLACE TRIGGER guard_teammates {trigger}"))
    for table in ("revisions", "findings"):
        trigger = f"AFTER INSERT ON {table} REFERENCING NEW TABLE AS added EXECUTE FUNCTION guard_cases()"
        connection.execute(text(f"CREATE OR REPLACE TRIGGER guard_cases {trigger}"))
    connection.execute(text("GRANT EXECUTE ON FUNCTION is_erasure TO PUBLIC"))
