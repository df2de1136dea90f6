"""Checking a dataset, and keeping what was found true as cases change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

from evaldesk.analysis.case_checks import case_findings, digest_of
from evaldesk.domain.cases import Case, field_label
from evaldesk.domain.cells import texts_in, to_cell
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.findings import PAIR_KINDS, SENSITIVE_KINDS, Finding, FindingKind
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.progress import Progress, ignore_progress, reporting
from evaldesk.domain.text.normalization import one_line
from evaldesk.domain.text.privacy import sensitive_spans
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import live_runs, readable_dataset, require_creator
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store
from evaldesk.store import findings as finding_store
from evaldesk.store import revisions as revision_store
from evaldesk.store.database import Connection
from evaldesk.store.tables import now


@dataclass(frozen=True)
class CheckReport:
    total: int
    total_cases: int
    empty_references: int
    longest_question: int
    longest_reference: int
    active_run: str | None
    counts: dict[FindingKind, int]

    @property
    def summary(self) -> str:
        sentences = [
            trn(
                "{n} case, {empty:,} with no reference answer.",
                "{n} cases, {empty:,} with no reference answer.",
                self.total,
                empty=self.empty_references,
            ),
            tr(
                "The longest question has {question:,} characters and the longest reference {reference:,}.",
                question=self.longest_question,
                reference=self.longest_reference,
            ),
        ]
        if self.total != self.total_cases:
            sentences.append(tr("The dataset's own count, {count:,}, is wrong.", count=self.total_cases))
        if self.active_run:
            sentences.append(tr("The run “{run}” is using the dataset.", run=self.active_run))
        return " ".join(sentences)


class FindingDetail(NamedTuple):
    finding: Finding
    case_order: int
    other_case_order: int | None
    excerpt: str


def check_dataset(workspace: Workspace, dataset_id: int, progress: Progress = ignore_progress) -> CheckReport:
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
        for batch in batched(reporting(case_store.every(connection, dataset_id), dataset.total_cases, progress), 1000):
            found += _own_findings(connection, dataset, batch)
            for case_id, _, revision_id, content in batch:
                finder.add(case_id, content)
                checked_revision[case_id] = revision_id
                empty += not content.expected_output.strip()
                longest_question = max(longest_question, len(content.input))
                longest_reference = max(longest_reference, len(content.expected_output))
    found += finder.findings()
    with workspace.database.writing() as connection:
        # Cases may have been edited while the check was reading.
        current = case_store.current_revisions(connection, dataset_id)
        changed = {case_id for case_id, _ in current.items() ^ checked_revision.items()}
        found = [
            finding for finding in found if finding.case_id not in changed and finding.other_case_id not in changed
        ]
        found += _own_findings(connection, dataset, list(case_store.by_ids(connection, dataset_id, changed)))
        finding_store.replace(connection, dataset_id, finding_store.of_dataset(connection, dataset_id), found)
        dataset_store.change(connection, dataset_id, checked_at=started)
        active = next((run.name for run in live_runs(workspace, connection) if run.dataset_id == dataset_id), None)
        counts = finding_store.counts(connection, dataset_id)
    return CheckReport(
        len(checked_revision), dataset.total_cases, empty, longest_question, longest_reference, active, counts
    )


def refresh_findings(
    connection: Connection, dataset: Dataset, case_ids: Sequence[int], reworded: Sequence[int]
) -> None:
    """Re-check edited cases on their own, and against those they were paired with. New pairs take a full check."""
    if not dataset.checked_at or not case_ids:
        return
    if pairs := finding_store.pairs_with(connection, dataset.id, reworded):
        from evaldesk.analysis.duplicates import DuplicateFinder

        finder = DuplicateFinder()
        involved = {case_id for finding, _ in pairs for case_id in (finding.case_id, finding.other_case_id) if case_id}
        for case in sorted(case_store.by_ids(connection, dataset.id, involved), key=lambda case: case.case_order):
            finder.add(case.id, case.content)
        finding_store.replace(connection, dataset.id, pairs, finder.findings())
    old = [stored for stored in finding_store.of_cases(connection, case_ids) if stored.finding.kind not in PAIR_KINDS]
    cases = list(case_store.by_ids(connection, dataset.id, case_ids))
    finding_store.replace(connection, dataset.id, old, _own_findings(connection, dataset, cases))


def finding_counts(workspace: Workspace, dataset_id: int, dismissed: bool = False) -> dict[FindingKind, int]:
    with workspace.database.reading() as connection:
        return finding_store.counts(connection, dataset_id, dismissed=dismissed)


def flagged_kinds(workspace: Workspace, case_ids: Sequence[int]) -> dict[int, list[FindingKind]]:
    kinds: dict[int, list[FindingKind]] = {}
    with workspace.database.reading() as connection:
        for finding, dismissed in finding_store.of_cases(connection, case_ids):
            if not dismissed and finding.kind not in kinds.setdefault(finding.case_id, []):
                kinds[finding.case_id].append(finding.kind)
    return kinds


def list_findings(
    workspace: Workspace,
    dataset_id: int,
    kind: FindingKind | None = None,
    dismissed: bool = False,
    start: int = 0,
    limit: int | None = None,
) -> list[FindingDetail]:
    """The most serious kinds first, and within a kind in the cases' order."""
    with workspace.database.reading() as connection:
        findings = finding_store.page(connection, dataset_id, kind, dismissed, start, limit)
        ids = {case_id for finding in findings for case_id in (finding.case_id, finding.other_case_id) if case_id}
        cases = {case.id: case for case in case_store.by_ids(connection, dataset_id, ids)}
    return [
        FindingDetail(
            finding,
            cases[finding.case_id].case_order,
            other.case_order if (other := cases.get(finding.other_case_id or 0)) else None,
            _excerpt(finding, cases[finding.case_id], other),
        )
        for finding in findings
    ]


def flagged_texts(case: Case, finding: Finding) -> Iterator[str]:
    if finding.kind in SENSITIVE_KINDS:
        for text in texts_in(case.content.field(finding.field)):
            yield from (text[a:b] for _, a, b in sensitive_spans(text) if digest_of(text[a:b]) == finding.digest)


def dismiss(workspace: Workspace, dataset_id: int, findings: Sequence[Finding], dismissed: bool = True) -> None:
    with workspace.database.writing() as connection:
        dataset = readable_dataset(connection, dataset_id)
        require_creator(workspace, dataset.name, dataset.creator)
        finding_store.set_dismissed(connection, dataset_id, findings, dismissed)


def _excerpt(finding: Finding, case: Case, other: Case | None) -> str:
    if other and finding.kind is FindingKind.CONFLICT:
        return f"{one_line(case.content.input, 30)}  →  {_unlike(case, other, 'expected_output')}"
    if other and finding.kind is FindingKind.DUPLICATE:
        keys = dict.fromkeys([*case.content.filled_keys(), *other.content.filled_keys()])
        differing = [key for key in keys if key != "input" and case.content.field(key) != other.content.field(key)]
        return "  ·  ".join(
            [
                *(f"{field_label(key)}: {_unlike(case, other, key)}" for key in differing),
                one_line(case.content.input, 120),
            ]
        )
    if other and finding.kind is FindingKind.NEAR_DUPLICATE:
        return f"{one_line(case.content.input, 60)}  ≈  {one_line(other.content.input, 60)}"
    return one_line(next(flagged_texts(case, finding), case.content.input), 120)


def _unlike(case: Case, other: Case, key: str) -> str:
    return "  ≠  ".join(one_line(to_cell(key, each.content.field(key)), 40) or tr("(empty)") for each in (case, other))


def _own_findings(connection: Connection, dataset: Dataset, cases: Sequence[Case]) -> list[Finding]:
    # A case's first revision shares its id.
    answered = revision_store.answered_questions(connection, [case.id for case in cases if case.revision_id != case.id])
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
