"""Checking a dataset, and keeping what was found true as cases change."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import NamedTuple

from evaldesk.analysis.case_checks import case_findings, digest_of
from evaldesk.domain.cases import Case, field_label
from evaldesk.domain.cells import texts_in, to_cell
from evaldesk.domain.dataset_reports import CheckReport
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.findings import PAIR_KINDS, SENSITIVE_KINDS, Finding, FindingKind
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
from evaldesk.domain.text.normalization import one_line
from evaldesk.domain.text.privacy import sensitive_spans
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import live_jobs, readable_dataset, require_creator
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store
from evaldesk.store import findings as finding_store
from evaldesk.store import revisions as revision_store
from evaldesk.store.database import Connection
from evaldesk.store.tables import now

# The history of this many cases is read in one query.
_CASES_PER_BATCH = 1000
# Characters in an excerpt, by how many texts share its line.
_WHOLE_LINE = 120
_HALF_LINE = 60
_COMPARED_VALUE = 40
_QUESTION_BEFORE_VALUES = 30


class FindingDetail(NamedTuple):
    """A finding with what a list shows beside it: the numbers of its cases, and the text concerned."""

    finding: Finding
    case_order: int
    other_case_order: int | None
    excerpt: str


def check_dataset(workspace: Workspace, dataset_id: int, progress: Progress = ignore_progress) -> CheckReport:
    """Look through every case for problems, and store the findings in place of the earlier ones."""
    from evaldesk.analysis.duplicates import DuplicateFinder

    finder = DuplicateFinder()
    found: list[Finding] = []
    checked_revision: dict[int, int] = {}
    empty = longest_question = longest_reference = 0
    started = now()
    with workspace.database.reading() as connection:
        dataset = readable_dataset(connection, dataset_id)
        if workspace.is_shared:
            # Its findings are stored with the dataset.
            require_creator(workspace, dataset.name, dataset.creator)
        cases = with_progress(case_store.every(connection, dataset_id), dataset.total_cases, progress)
        for batch in batched(cases, _CASES_PER_BATCH):
            found += _single_case_findings(connection, dataset, batch)
            for case_id, _, revision_id, content in batch:
                finder.add(case_id, content)
                checked_revision[case_id] = revision_id
                if not content.expected_output.strip():
                    empty += 1
                longest_question = max(longest_question, len(content.input))
                longest_reference = max(longest_reference, len(content.expected_output))
    found += finder.findings()
    with workspace.database.writing() as connection:
        found = _allow_for_edits(connection, dataset, found, checked_revision)
        finding_store.replace(connection, dataset_id, finding_store.of_dataset(connection, dataset_id), found)
        dataset_store.change(connection, dataset_id, checked_at=started)
        active_runs = (run.name for run in live_jobs(workspace, connection) if run.dataset_id == dataset_id)
        return CheckReport(
            total=len(checked_revision),
            total_cases=dataset.total_cases,
            empty_references=empty,
            longest_question=longest_question,
            longest_reference=longest_reference,
            active_run=next(active_runs, None),
            counts=finding_store.counts(connection, dataset_id),
        )


def refresh_findings(
    connection: Connection, dataset: Dataset, case_ids: Sequence[int], reworded: Sequence[int]
) -> None:
    """Check edited cases again, if their dataset has ever been checked.

    The `reworded` ones are also checked against the cases that they were paired with. New pairs take a full check.
    """
    if not dataset.checked_at or not case_ids:
        return
    _refresh_pairs(connection, dataset.id, reworded)
    old = [stored for stored in finding_store.of_cases(connection, case_ids) if stored.finding.kind not in PAIR_KINDS]
    cases = list(case_store.by_ids(connection, dataset.id, case_ids))
    finding_store.replace(connection, dataset.id, old, _single_case_findings(connection, dataset, cases))


def finding_counts(workspace: Workspace, dataset_id: int, dismissed: bool = False) -> dict[FindingKind, int]:
    """Count a dataset's open or dismissed findings by kind."""
    with workspace.database.reading() as connection:
        return finding_store.counts(connection, dataset_id, dismissed=dismissed)


def flagged_kinds(workspace: Workspace, case_ids: Sequence[int]) -> dict[int, list[FindingKind]]:
    """List the kinds of the open findings of each case that has any."""
    kinds_by_case: dict[int, list[FindingKind]] = {}
    with workspace.database.reading() as connection:
        for finding, dismissed in finding_store.of_cases(connection, case_ids):
            if dismissed:
                continue
            kinds = kinds_by_case.setdefault(finding.case_id, [])
            if finding.kind not in kinds:
                kinds.append(finding.kind)
    return kinds_by_case


def list_findings(
    workspace: Workspace,
    dataset_id: int,
    kind: FindingKind | None = None,
    dismissed: bool = False,
    start: int = 0,
    limit: int | None = None,
) -> list[FindingDetail]:
    """List findings with their excerpts: the most serious kinds first, and within a kind in the cases' order."""
    with workspace.database.reading() as connection:
        findings = finding_store.page(connection, dataset_id, kind, dismissed, start, limit)
        cases = {case.id: case for case in case_store.by_ids(connection, dataset_id, _case_ids_in(findings))}
    details = []
    for finding in findings:
        case = cases[finding.case_id]
        other = cases.get(finding.other_case_id) if finding.other_case_id else None
        other_order = other.case_order if other else None
        details.append(FindingDetail(finding, case.case_order, other_order, _excerpt(finding, case, other)))
    return details


def dismiss(workspace: Workspace, dataset_id: int, findings: Sequence[Finding], dismissed: bool = True) -> None:
    """Mark findings as harmless, or with `dismissed=False` open them again."""
    with workspace.database.writing() as connection:
        dataset = readable_dataset(connection, dataset_id)
        require_creator(workspace, dataset.name, dataset.creator)
        finding_store.set_dismissed(connection, dataset_id, findings, dismissed)


def _allow_for_edits(
    connection: Connection, dataset: Dataset, found: Sequence[Finding], checked_revision: Mapping[int, int]
) -> list[Finding]:
    """Correct a check's findings for the cases that were added, edited or deleted while it was reading."""
    current = case_store.current_revisions(connection, dataset.id)
    changed = {case_id for case_id, _ in current.items() ^ checked_revision.items()}
    kept = [finding for finding in found if finding.case_id not in changed and finding.other_case_id not in changed]
    changed_cases = list(case_store.by_ids(connection, dataset.id, changed))
    return kept + _single_case_findings(connection, dataset, changed_cases)


def _refresh_pairs(connection: Connection, dataset_id: int, case_ids: Sequence[int]) -> None:
    pairs = finding_store.pairs_with(connection, dataset_id, case_ids)
    if not pairs:
        return
    from evaldesk.analysis.duplicates import DuplicateFinder

    finder = DuplicateFinder()
    involved = case_store.by_ids(connection, dataset_id, _case_ids_in(pair.finding for pair in pairs))
    for case in sorted(involved, key=lambda case: case.case_order):
        finder.add(case.id, case.content)
    finding_store.replace(connection, dataset_id, pairs, finder.findings())


def _single_case_findings(connection: Connection, dataset: Dataset, cases: Sequence[Case]) -> list[Finding]:
    # A case that was never edited still has the id of its revision.
    edited_ids = [case.id for case in cases if case.revision_id != case.id]
    answered = revision_store.answered_questions(connection, edited_ids)
    return [
        finding
        for case in cases
        for finding in case_findings(
            case.id,
            case.content,
            allow_empty_reference=dataset.allow_empty_reference,
            answered_question=answered.get(case.id),
        )
    ]


def _case_ids_in(findings: Iterable[Finding]) -> set[int]:
    return {case_id for finding in findings for case_id in (finding.case_id, finding.other_case_id) if case_id}


def _excerpt(finding: Finding, case: Case, other: Case | None) -> str:
    """Show on one line the flagged text, or how the two cases of a pair differ."""
    question = case.content.input
    if other and finding.kind is FindingKind.CONFLICT:
        return f"{one_line(question, _QUESTION_BEFORE_VALUES)}  →  {_contrast(case, other, 'expected_output')}"
    if other and finding.kind is FindingKind.DUPLICATE:
        keys = dict.fromkeys([*case.content.filled_keys(), *other.content.filled_keys()])
        differing = [key for key in keys if key != "input" and case.content.field(key) != other.content.field(key)]
        differences = [f"{field_label(key)}: {_contrast(case, other, key)}" for key in differing]
        return "  ·  ".join([*differences, one_line(question, _WHOLE_LINE)])
    if other and finding.kind is FindingKind.NEAR_DUPLICATE:
        return f"{one_line(question, _HALF_LINE)}  ≈  {one_line(other.content.input, _HALF_LINE)}"
    return one_line(next(_flagged_texts(case, finding), question), _WHOLE_LINE)


def _contrast(case: Case, other: Case, key: str) -> str:
    cells = [to_cell(key, each.content.field(key)) for each in (case, other)]
    return "  ≠  ".join(one_line(cell, _COMPARED_VALUE) or tr("(empty)") for cell in cells)


def _flagged_texts(case: Case, finding: Finding) -> Iterator[str]:
    """Find the sensitive text again, since a finding holds only its digest."""
    if finding.kind not in SENSITIVE_KINDS:
        return
    for text in texts_in(case.content.field(finding.field)):
        for span in sensitive_spans(text):
            flagged = text[span.start : span.end]
            if digest_of(flagged) == finding.digest:
                yield flagged
