"""Deleting cases, masking sensitive text, and purging either from history and runs."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from evaldesk.analysis.case_checks import digest_of
from evaldesk.analysis.masked_texts import masked_texts
from evaldesk.domain.cases import Case, Content
from evaldesk.domain.cells import map_text, texts_in
from evaldesk.domain.dataset_reports import PurgeReport
from evaldesk.domain.errors import Conflict, InvalidInput
from evaldesk.domain.findings import SENSITIVE_KINDS, Finding
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
from evaldesk.domain.text.privacy import ALL_MARKERS, PURGED, mask, sensitive_spans
from evaldesk.domain.text.tokens import words
from evaldesk.services.datasets.cases import existing_case, no_such_case
from evaldesk.services.datasets.dataset_check import refresh_findings
from evaldesk.services.datasets.edits import Edit, write
from evaldesk.services.datasets.purge import markers_for, markers_for_removed, purge_texts, verify_purge
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import changing_cases, readable_dataset, require_creator, require_no_active_job
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store
from evaldesk.store import findings as finding_store
from evaldesk.store import judge_cache
from evaldesk.store import purge as purge_store
from evaldesk.store import revisions as revision_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection


class _History(NamedTuple):
    """The earlier revisions of one case, and its present content unless it has been deleted."""

    earlier: list[Content]
    present: Content | None

    @property
    def kept(self) -> list[Content]:
        return [] if self.present is None else [self.present]


def delete_cases(
    workspace: Workspace,
    dataset_id: int,
    ids: Sequence[int],
    purge: bool = False,
    progress: Progress = ignore_progress,
) -> PurgeReport | None:
    """Delete cases for good. Past runs keep their copy of them, unless `purge` erases that too."""
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        existing = case_store.current_revisions(connection, dataset_id)
        for case_id in ids:
            if case_id not in existing:
                raise no_such_case(case_id)
        erased: list[Content] = []
        if purge:
            # Both need the cases to be still there.
            erased = revision_store.all_of_cases(connection, ids)
            purge_store.note_purged(connection, dataset_id, ids, time.time())
        case_store.remove(connection, dataset_id, ids)
        refresh_findings(connection, dataset, ids, reworded=ids)
        if not purge:
            return None
        purge_store.blank_revisions(connection, dataset_id, ids)
        markers = markers_for(erased)
        purge_texts(workspace, connection, dataset_id, markers, progress)
    questions = {content.input for content in erased} - {PURGED}
    return verify_purge(workspace, markers, questions)


def mask_findings(
    workspace: Workspace, dataset_id: int, findings: Sequence[Finding] | None, progress: Progress = ignore_progress
) -> Edit:
    """Mask the given findings, or with None every open sensitive one. History keeps the old text until a purge."""
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        if findings is None:
            stored = finding_store.of_dataset(connection, dataset_id, SENSITIVE_KINDS)
            findings = [finding for finding, dismissed in stored if not dismissed]
        # By case id: the field and the digest of each text to mask.
        chosen: dict[int, set[tuple[str, str]]] = {}
        for finding in findings:
            chosen.setdefault(finding.case_id, set()).add((finding.field, finding.digest))
        cases = with_progress(case_store.by_ids(connection, dataset_id, chosen), len(chosen), progress)
        return write(connection, dataset, [(case, _masked(case, chosen[case.id])) for case in cases])


def masked_by_hand(workspace: Workspace, dataset_id: int, progress: Progress = ignore_progress) -> list[str]:
    """List the texts that edits have turned into a mask such as ***, apart from what the check detects."""
    with workspace.database.reading() as connection:
        readable_dataset(connection, dataset_id)
        histories = _histories(connection, dataset_id)
    found: list[str] = []
    for earlier, present in with_progress(histories, len(histories), progress):
        if present is not None:
            for content in earlier:
                found += masked_texts(content, present)
    return [text for text in dict.fromkeys(found) if not sensitive_spans(text) and text not in ALL_MARKERS]


def purge_history(
    workspace: Workspace, dataset_id: int, also: Sequence[str] | None = None, progress: Progress = ignore_progress
) -> PurgeReport:
    """Erase, throughout the workspace, the sensitive texts that were masked or removed from this dataset's cases.

    `also` gives further texts. By default they are those that were masked by hand.
    """
    if also is None:
        also = masked_by_hand(workspace, dataset_id)
    markers = dict.fromkeys(also, PURGED)
    with changing_cases(workspace, dataset_id) as (connection, _):
        stored = finding_store.of_dataset(connection, dataset_id, SENSITIVE_KINDS)
        harmless = {finding.digest for finding, dismissed in stored if dismissed}
        for history in _histories(connection, dataset_id):
            removed = markers_for_removed(history.earlier, history.kept)
            markers |= {text: marker for text, marker in removed.items() if digest_of(text) not in harmless}
        if not markers:
            raise InvalidInput(
                tr("Nothing that Check can detect has been masked or removed in this dataset. Type the text to purge.")
            )
        purge_texts(workspace, connection, dataset_id, markers, progress)
        other_edits = sum(map(_has_other_wording, _histories(connection, dataset_id)))
    return replace(verify_purge(workspace, markers), other_edits=other_edits)


def erase_revisions(
    workspace: Workspace, dataset_id: int, case_id: int, progress: Progress = ignore_progress
) -> PurgeReport:
    """Leave only the case's current text. Runs that used an earlier one keep their scores and nothing else."""
    with changing_cases(workspace, dataset_id) as (connection, _):
        current = existing_case(connection, dataset_id, case_id).content
        earlier = [content for content in revision_store.all_of_cases(connection, [case_id]) if content != current]
        if moment := purge_store.moment_of_last_earlier_revision(connection, case_id):
            purge_store.note_purged(connection, dataset_id, [case_id], moment)
        revision_store.delete_unused(connection, dataset_id, [case_id])
        purge_store.blank_revisions(connection, dataset_id, [case_id])
        dataset_store.note_case_change(connection, dataset_id, added=0)
        markers = markers_for_removed(earlier, [current])
        purge_texts(workspace, connection, dataset_id, markers, progress)
    # A question that is still part of the current one would always be found.
    questions = {content.input for content in earlier if content.input not in current.input} - {PURGED}
    return verify_purge(workspace, markers, questions)


def erase_dataset(workspace: Workspace, dataset_id: int, progress: Progress = ignore_progress) -> None:
    """Delete a dataset that is in the trash for good, with its runs."""
    with workspace.database.writing() as connection:
        dataset = readable_dataset(connection, dataset_id, or_trashed=True)
        require_creator(workspace, dataset.name, dataset.creator)
        require_no_active_job(workspace, connection, dataset_id)
        if not dataset.deleted_at:
            raise Conflict(tr("Move “{name}” to the trash first.", name=dataset.name))
        case_store.remove(connection, dataset_id, case_store.current_revisions(connection, dataset_id))
        for run in run_store.every(connection):
            if run.dataset_id == dataset_id:
                run_store.remove(connection, run)
        judge_cache.clear_for_purge(connection, workspace.user, [dataset_id])
        dataset_store.remove_empty(connection, dataset_id)
    workspace.database.scrub()


def _histories(connection: Connection, dataset_id: int) -> list[_History]:
    """Load the history of each case that has earlier revisions."""
    past = purge_store.past_revisions(connection, dataset_id)
    present = {case.id: case.content for case in case_store.by_ids(connection, dataset_id, past)}
    return [_History(earlier, present.get(case_id)) for case_id, earlier in past.items()]


def _has_other_wording(history: _History) -> bool:
    """Whether earlier revisions hold words that are neither in the present one nor part of a marker."""
    marker_words = words(" ".join(ALL_MARKERS))
    return bool(_words_in(history.earlier).difference(_words_in(history.kept), marker_words))


def _words_in(contents: Iterable[Content]) -> set[str]:
    return {word for content in contents for text in texts_in(tuple(content)) for word in words(text)}


def _masked(case: Case, chosen: Collection[tuple[str, str]]) -> Content:
    """Mask the texts whose field key and digest are in `chosen`."""

    def masked_field(key: str) -> object:
        def is_chosen(flagged: str) -> bool:
            return (key, digest_of(flagged)) in chosen

        return map_text(case.content.field(key), lambda text: mask(text, is_chosen))

    return case.content.with_fields({key: masked_field(key) for key, _ in chosen})
