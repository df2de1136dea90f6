"""Deleting cases, masking sensitive text, and purging either from history and runs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evaldesk.analysis.case_checks import digest_of
from evaldesk.analysis.eraser import Eraser
from evaldesk.domain.cases import Case, Content
from evaldesk.domain.cells import map_text, texts_in
from evaldesk.domain.errors import Conflict, InvalidInput
from evaldesk.domain.findings import SENSITIVE_KINDS, Finding
from evaldesk.domain.i18n import tr
from evaldesk.domain.privacy import MASKS, mask, sensitive_spans
from evaldesk.domain.progress import Progress, ignore_progress, reporting
from evaldesk.services.access import changing_cases, live_runs, readable_dataset, require_creator, require_no_active_run
from evaldesk.services.cases import existing_case, no_such_case
from evaldesk.services.checking import refresh_findings
from evaldesk.services.editing import Edit, write
from evaldesk.services.remembering import remembered
from evaldesk.services.staging import discard_abandoned
from evaldesk.services.transferring import BACKUPS
from evaldesk.services.workspace import Workspace
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store
from evaldesk.store import findings as finding_store
from evaldesk.store import judge_cache
from evaldesk.store import purge as purge_store
from evaldesk.store import revisions as revision_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

PURGED = "[PURGED]"


@dataclass(frozen=True)
class PurgeReport:
    """Where the text still is. It is gone from everywhere else in the workspace."""

    datasets: list[str] = field(default_factory=list)
    backups: list[Path] = field(default_factory=list)
    log_emptied: bool = True
    is_on_server: bool = False

    @property
    def summary(self) -> str:
        sentences = []
        if self.datasets:
            sentences.append(
                tr(
                    "Cases in these datasets still hold it, and were not changed: {names}.",
                    names=", ".join(self.datasets),
                )
            )
        if self.backups:
            sentences.append(tr("These backups still hold it: {paths}.", paths=", ".join(map(str, self.backups))))
        if self.is_on_server:
            sentences.append(tr("The server's logs and backups keep old rows until its administrator expires them."))
        elif not self.log_emptied:
            sentences.append(tr("Another program is reading the workspace. Old copies leave the file when it closes."))
        lead = (
            tr("The text has been purged from history and runs.")
            if sentences
            else tr("The text is gone from the workspace.")
        )
        return " ".join([lead, *sentences, tr("Files that you imported or exported are not changed.")])


def delete_cases(
    workspace: Workspace, dataset_id: int, ids: Sequence[int], purge: bool = False, progress: Progress = ignore_progress
) -> PurgeReport | None:
    """Permanent. Past runs keep their copy of the cases, unless `purge` erases that too."""
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        found = case_store.current_revisions(connection, dataset_id)
        if missing := [case_id for case_id in ids if case_id not in found]:
            raise no_such_case(missing[0])
        versions = revision_store.all_of_cases(connection, ids) if purge else []
        case_store.remove(connection, dataset_id, ids)
        refresh_findings(connection, dataset, ids, ids)
        if not purge:
            return None
        purge_store.blank_revisions(connection, dataset_id, ids, PURGED)
        markers = _markers_for(versions)
        questions = {content.input for content in versions}
        holders = _purge(workspace, connection, markers, questions, progress)
    return _scrub(workspace, holders, [*markers, *questions])


def mask_findings(
    workspace: Workspace, dataset_id: int, findings: Sequence[Finding] | None, progress: Progress = ignore_progress
) -> Edit:
    """Mask the given findings, or with None every open sensitive one. History keeps the old text until a purge."""
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        if findings is None:
            stored = finding_store.of_dataset(connection, dataset_id, SENSITIVE_KINDS)
            findings = [finding for finding, dismissed in stored if not dismissed]
        chosen: dict[int, set[tuple[str, str]]] = {}
        for finding in findings:
            chosen.setdefault(finding.case_id, set()).add((finding.field, finding.digest))
        cases = reporting(case_store.by_ids(connection, dataset_id, chosen), len(chosen), progress)
        return write(connection, dataset, [(case, _masked(case, chosen[case.id])) for case in cases])


def purge_history(workspace: Workspace, dataset_id: int, progress: Progress = ignore_progress) -> PurgeReport:
    """Erase, throughout the workspace, the sensitive texts that were masked or removed from this dataset's cases."""
    with changing_cases(workspace, dataset_id) as (connection, _):
        past = purge_store.past_revisions(connection, dataset_id)
        present = {case.id: case.content for case in case_store.by_ids(connection, dataset_id, past)}
        stored = finding_store.of_dataset(connection, dataset_id, SENSITIVE_KINDS)
        harmless = {finding.digest for finding, dismissed in stored if dismissed}
        markers: dict[str, str] = {}
        for case_id, versions in past.items():
            kept = _markers_for([present[case_id]] if case_id in present else [])
            removed = _markers_for(versions).items() - kept.items()
            markers.update((text, marker) for text, marker in removed if digest_of(text) not in harmless)
        if not markers:
            raise InvalidInput(
                tr(
                    "Nothing that Check can detect has been masked or removed in this dataset. "
                    "To erase other old text, open the case's History and choose Erase Earlier Revisions."
                )
            )
        holders = _purge(workspace, connection, markers, (), progress)
    return _scrub(workspace, holders, markers)


def erase_revisions(
    workspace: Workspace, dataset_id: int, case_id: int, progress: Progress = ignore_progress
) -> PurgeReport:
    """Leave only the case's current text. Runs that used an earlier one keep their scores and nothing else."""
    with changing_cases(workspace, dataset_id) as (connection, _):
        current = existing_case(connection, dataset_id, case_id).content
        earlier = [content for content in revision_store.all_of_cases(connection, [case_id]) if content != current]
        revision_store.delete_unused(connection, dataset_id, [case_id])
        purge_store.blank_revisions(connection, dataset_id, [case_id], PURGED)
        dataset_store.note_case_change(connection, dataset_id, 0)
        markers = dict(_markers_for(earlier).items() - _markers_for([current]).items())
        questions = {content.input for content in earlier} - {current.input}
        holders = _purge(workspace, connection, markers, questions, progress)
    return _scrub(workspace, holders, [*markers, *questions])


def erase_dataset(workspace: Workspace, dataset_id: int, progress: Progress = ignore_progress) -> None:
    """Delete a dataset that is in the trash for good, with its runs."""
    with workspace.database.writing() as connection:
        dataset = readable_dataset(connection, dataset_id, or_trashed=True)
        require_creator(workspace, dataset.name, dataset.creator)
        require_no_active_run(workspace, connection, dataset_id)
        if not dataset.deleted_at:
            raise Conflict(tr("Move “{name}” to the trash first.", name=dataset.name))
        case_store.remove(connection, dataset_id, case_store.current_revisions(connection, dataset_id))
        for run in run_store.every(connection):
            if run.dataset_id == dataset_id:
                run_store.remove(connection, run)
        dataset_store.remove_empty(connection, dataset_id)
        judge_cache.clear(connection, workspace.user)
    workspace.database.scrub()


def _markers_for(contents: Sequence[Content]) -> dict[str, str]:
    texts = (text for content in contents for text in texts_in(tuple(content)))
    return {text[start:end]: MASKS[kind] for text in texts for kind, start, end in sensitive_spans(text)}


def _masked(case: Case, chosen: Collection[tuple[str, str]]) -> Content:
    def mask_field(key: str) -> object:
        return map_text(
            case.content.field(key), lambda text: mask(text, lambda found: (key, digest_of(found)) in chosen)
        )

    return case.content.with_fields({key: mask_field(key) for key, _ in chosen})


def _purge(
    workspace: Workspace,
    connection: Connection,
    markers: Mapping[str, str],
    questions: Collection[str],
    progress: Progress,
) -> list[str]:
    """Erase the markers' texts from history, runs and the trash. Returns the datasets that keep one, or a question.

    A case that is in use, or is another user's, is never changed behind its owner's back.
    """
    # A runner could write the text back.
    for run in live_runs(workspace, connection):
        if not workspace.is_shared or run.creator == workspace.user:
            require_no_active_run(workspace, connection, run.dataset_id)
    erase = Eraser(markers)
    datasets = {dataset.id: dataset for dataset in dataset_store.published(connection)}
    holders: set[int] = set()
    rewritten: list[tuple[int, Content]] = []
    total = sum(dataset.total_cases for dataset in datasets.values())
    for revision_id, dataset_id, is_current, content in reporting(
        purge_store.all_revisions(connection), total, progress
    ):
        erased = Content(*map_text(tuple(content), erase)) if markers else content
        dataset = datasets.get(dataset_id)
        is_spared = not dataset or dataset.creator != workspace.user or (is_current and not dataset.deleted_at)
        if dataset and ((content.input in questions and is_current) or (is_spared and erased != content)):
            holders.add(dataset.id)
        if erased != content and not is_spared:
            rewritten.append((revision_id, erased))
    for revision_id, content in rewritten:
        purge_store.overwrite_revision(connection, revision_id, content)
    purge_store.drop_derived_text(connection)
    if markers:
        purge_store.rewrite_other_text(connection, erase)
    return [datasets[dataset_id].name for dataset_id in sorted(holders)]


def _scrub(workspace: Workspace, holders: list[str], texts: Collection[str]) -> PurgeReport:
    discard_abandoned(workspace)
    log_emptied = workspace.database.scrub()
    made = [Path(path) for path in remembered(workspace, BACKUPS) or () if Path(path).is_file()]
    backups = purge_store.backups_holding(workspace.database.backups() + made, texts)
    return PurgeReport(holders, backups, log_emptied, workspace.is_shared)
