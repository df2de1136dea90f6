"""Deleting cases, masking sensitive text, and purging either from history and runs."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evaldesk.analysis.case_checks import digest_of
from evaldesk.domain.cases import Case, Content
from evaldesk.domain.cells import map_text, texts_in
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.findings import SENSITIVE_KINDS, Finding
from evaldesk.domain.i18n import tr
from evaldesk.domain.privacy import MASKS, mask, sensitive_spans
from evaldesk.domain.progress import Progress, ignore_progress, reporting
from evaldesk.services.access import changing_cases, require_no_active_run
from evaldesk.services.cases import no_such_case
from evaldesk.services.checking import refresh_findings
from evaldesk.services.editing import Edit, write
from evaldesk.services.staging import discard_abandoned
from evaldesk.services.workspace import Workspace
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store
from evaldesk.store import findings as finding_store
from evaldesk.store import purge as purge_store
from evaldesk.store import revisions as revision_store
from evaldesk.store.database import Connection

PURGED = "[PURGED]"


@dataclass(frozen=True)
class PurgeReport:
    """Where the text still is. It is gone from everywhere else in the workspace."""

    datasets: list[str] = field(default_factory=list)
    backups: list[Path] = field(default_factory=list)
    log_emptied: bool = True

    @property
    def summary(self) -> str:
        sentences = []
        if self.datasets:
            sentences.append(tr("These datasets still hold a copy: {names}.", names=", ".join(self.datasets)))
        if self.backups:
            sentences.append(tr("These backups still hold it: {paths}.", paths=", ".join(map(str, self.backups))))
        if not self.log_emptied:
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
        purge_store.blank_cases(connection, dataset_id, ids, PURGED)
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
            raise InvalidInput(tr("This dataset's history holds no personal data or secret that its cases have lost."))
        holders = _purge(workspace, connection, markers, (), progress)
    return _scrub(workspace, holders, markers)


def _markers_for(contents: Sequence[Content]) -> dict[str, str]:
    texts = (text for content in contents for text in texts_in(tuple(content)))
    return {text[start:end]: MASKS[kind] for text in texts for kind, start, end in sensitive_spans(text)}


def _masked(case: Case, chosen: Collection[tuple[str, str]]) -> Content:
    def mask_field(key: str) -> object:
        return map_text(
            case.content.field(key), lambda text: mask(text, lambda found: (key, digest_of(found)) in chosen)
        )

    return case.content.with_fields({key: mask_field(key) for key, _ in chosen})


class _Eraser:
    """Replaces many texts in one pass, whatever their number, by looking up each position's first characters."""

    _KEY_LENGTH = 3

    def __init__(self, markers: Mapping[str, str]) -> None:
        self._markers = markers
        self._lengths: dict[str, list[int]] = {}
        for text in sorted(markers, key=len, reverse=True):
            lengths = self._lengths.setdefault(text[: self._KEY_LENGTH], [])
            if len(text) not in lengths:
                lengths.append(len(text))
        self._first_character = re.compile("|".join({re.escape(text[0]) for text in markers}) or "(?!)")

    def __call__(self, text: str) -> str:
        pieces, position = [], 0
        for match in self._first_character.finditer(text):
            start = match.start()
            for length in self._lengths.get(text[start : start + self._KEY_LENGTH], ()) if start >= position else ():
                if marker := self._markers.get(text[start : start + length]):
                    pieces += [text[position:start], marker]
                    position = start + length
                    break
        return "".join(pieces) + text[position:]


def _purge(
    workspace: Workspace,
    connection: Connection,
    markers: Mapping[str, str],
    questions: Collection[str],
    progress: Progress,
) -> list[str]:
    """Erase the markers' texts everywhere. Returns the datasets that keep one, or one of `questions`.

    Those are another user's datasets, and copies of a deleted case that the user did not choose to delete.
    """
    # A runner could write the text back.
    require_no_active_run(workspace, connection, None)
    erase = _Eraser(markers)
    datasets = {dataset.id: dataset for dataset in dataset_store.published(connection)}
    holders: set[int] = set()
    rewritten: list[tuple[int, int, int | None, Content]] = []
    total = sum(dataset.total_cases for dataset in datasets.values())
    for revision_id, case_id, dataset_id, content in reporting(purge_store.all_revisions(connection), total, progress):
        erased = Content(*map_text(tuple(content), erase)) if markers else content
        dataset = datasets.get(dataset_id or 0)
        is_others = dataset is not None and dataset.creator != workspace.user
        if dataset and (content.input in questions or (is_others and erased != content)):
            holders.add(dataset.id)
        if erased != content and not is_others:
            rewritten.append((revision_id, case_id, dataset_id, erased))
    touched: dict[int, list[int]] = {}
    for revision_id, case_id, dataset_id, content in rewritten:
        purge_store.overwrite_revision(connection, revision_id, content)
        if dataset_id in datasets:
            touched.setdefault(dataset_id, []).append(case_id)
    for dataset_id, case_ids in touched.items():
        dataset_store.note_case_change(connection, dataset_id, 0)
        refresh_findings(connection, datasets[dataset_id], case_ids, ())
    if markers:
        purge_store.rewrite_other_text(connection, erase)
    return [datasets[dataset_id].name for dataset_id in sorted(holders)]


def _scrub(workspace: Workspace, holders: list[str], texts: Collection[str]) -> PurgeReport:
    discard_abandoned(workspace)
    log_emptied = workspace.database.scrub()
    return PurgeReport(holders, purge_store.backups_holding(workspace.database.backups(), texts), log_emptied)
