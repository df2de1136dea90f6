"""Sending a run's outputs out on a sheet, and taking the grades back in."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.grades import GradeChange
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
from evaldesk.domain.references import references_of
from evaldesk.domain.runs import ResultFilter, Run, RunCase
from evaldesk.domain.text.normalization import composed, one_line
from evaldesk.formats.grade_sheet import FilledRow, SheetRow, read_grade_sheet, write_grade_sheet
from evaldesk.formats.reading import BadRow
from evaldesk.presentation.readable_text import numbered
from evaldesk.services.datasets.applied_grades import in_full, output_key, with_grades
from evaldesk.services.results.grades import MAX_NOTE_LENGTH
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import require_not_workspace
from evaldesk.store import results as result_store
from evaldesk.store.database import Connection

# Texts are told apart by this many characters. A cell may have lost the end of a longer one.
_COMPARED_LENGTH = 10_000
_NOT_A_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


class SheetGrade(NamedTuple):
    """A grade that a sheet would give."""

    change: GradeChange
    case_order: int
    question: str
    verdict: Verdict | None
    """The case's, before the grade."""


@dataclass
class SheetPreview:
    """What importing a sheet would do. Its `grades` are then given with `give_grades`."""

    grades: list[SheetGrade] = field(default_factory=list)
    unchanged: int = 0
    blank: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)

    @property
    def changes(self) -> list[GradeChange]:
        return [grade.change for grade in self.grades]


class _Candidate(NamedTuple):
    """What matching a row needs to know of a case."""

    case_id: int
    case_order: int
    question: str
    output: str
    digest: str
    verdict: Verdict | None
    own_grade: GradeChange | None
    shown_question: str


def export_sheet(
    workspace: Workspace,
    run_id: int,
    path: Path,
    case_ids: Sequence[int] | None = None,
    progress: Progress = ignore_progress,
) -> int:
    """Write a run's outputs for someone to grade, without the metrics' verdicts. Returns the number of rows."""
    require_not_workspace(workspace, path)
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        chosen = result_store.matching_ids(connection, run_id, ResultFilter()) if case_ids is None else case_ids
        written = 0

        def rows() -> Iterator[SheetRow]:
            nonlocal written
            written = 0
            for case in with_progress(_gradable(connection, run, chosen, workspace.user), len(chosen), progress):
                written += 1
                yield _sheet_row(case, workspace.user)

        write_grade_sheet(path, rows, len(chosen))
    return written


def _gradable(connection: Connection, run: Run, case_ids: Sequence[int], user: str) -> Iterator[RunCase]:
    for cases in in_full(connection, run, case_ids):
        yield from (case for case in with_grades(connection, run, cases, user) if case.can_be_graded)


def _sheet_row(case: RunCase, user: str) -> SheetRow:
    content = case.as_scored
    own = _own_grade(case, user)
    return SheetRow(
        case=case.case_order,
        question=content.input,
        output=_output_text(case),
        reference="\n".join(references_of(content)),
        verdict=own.label.value if own else "",
        note=own.note if own else "",
        passages=numbered(content.retrieval_context or content.context),
    )


def _own_grade(case: RunCase, user: str) -> GradeChange | None:
    own = next((grade for grade in case.grades if grade.by == user and grade.is_applied), None)
    return GradeChange(case.case_id, own.label, own.note) if own else None


def _output_text(case: RunCase) -> str:
    """The output or, with repeats, a list of those that differ."""
    outputs = list(dict.fromkeys(repeat.generation.output or "" for repeat in case.repeats))
    return outputs[0] if len(outputs) == 1 else numbered(outputs)


def preview_sheet(workspace: Workspace, run_id: int, path: Path, progress: Progress = ignore_progress) -> SheetPreview:
    """Match a filled sheet's rows with a run's cases, in any order. Nothing is stored."""
    try:
        rows = list(read_grade_sheet(path))
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        case_ids = result_store.matching_ids(connection, run_id, ResultFilter())
        cases = with_progress(_gradable(connection, run, case_ids, workspace.user), len(case_ids), progress)
        matcher = _Matcher([_candidate(case, workspace.user) for case in cases])
    for row in rows:
        matcher.take(row)
    return matcher.preview


def _candidate(case: RunCase, user: str) -> _Candidate:
    return _Candidate(
        case_id=case.case_id,
        case_order=case.case_order,
        question=_comparable(case.content.input),
        output=_comparable(_output_text(case)),
        digest=output_key(case)[1],
        verdict=case.verdict,
        own_grade=_own_grade(case, user),
        shown_question=one_line(case.content.input),
    )


def _comparable(text: str) -> str:
    """What is left of a text however a spreadsheet has saved it: its letters and digits that CP949 has."""
    kept = composed(text[:_COMPARED_LENGTH]).encode("cp949", "ignore").decode("cp949")
    return _NOT_A_LETTER_OR_DIGIT.sub("", kept).casefold()


class _Matcher:
    """Takes a sheet's rows one by one, and fills a preview."""

    def __init__(self, candidates: Sequence[_Candidate]) -> None:
        self.preview = SheetPreview()
        self._by_order = {candidate.case_order: candidate for candidate in candidates}
        self._by_question: defaultdict[str, list[_Candidate]] = defaultdict(list)
        for candidate in candidates:
            self._by_question[candidate.question].append(candidate)
        self._first_rows: dict[str, FilledRow] = {}
        """By the digest of the output that they grade."""
        self._contradicted: set[str] = set()

    def take(self, row: FilledRow | BadRow | None) -> None:
        if row is None:
            self.preview.blank += 1
        elif isinstance(row, BadRow):
            self.preview.bad_rows.append(row)
        else:
            try:
                self._grade(row, self._case_of(row))
            except InvalidInput as error:
                self.preview.bad_rows.append(BadRow(row.number, str(error)))

    def _case_of(self, row: FilledRow) -> _Candidate:
        numbered_case = self._by_order.get(row.case) if row.case is not None else None
        question = None if row.question is None else _comparable(row.question)
        if numbered_case and question in (None, numbered_case.question):
            found = [numbered_case]
        else:
            found = [] if question is None else self._by_question[question]
        if not found:
            raise InvalidInput(tr("The run has no output for this case."))
        if row.output is not None:
            found = [candidate for candidate in found if candidate.output == _comparable(row.output)]
        if not found:
            raise InvalidInput(tr("Its output is not this run's. The sheet may be from another run."))
        if len({candidate.digest for candidate in found}) > 1:
            raise InvalidInput(tr("Several cases have this question. Give the row its case's number."))
        return found[0]

    def _leave_out(self, row: FilledRow, case: _Candidate, other_row: int) -> None:
        """Take back a row that a later one contradicts, so that their order decides nothing."""
        if case.digest in self._contradicted:
            return
        self._contradicted.add(case.digest)
        kept = [each for each in self.preview.grades if self._by_order[each.case_order].digest != case.digest]
        self.preview.grades = kept
        self.preview.bad_rows.append(
            BadRow(row.number, tr("Row {row} gives the same output another verdict.", row=other_row))
        )

    def _grade(self, row: FilledRow, case: _Candidate) -> None:
        first = self._first_rows.setdefault(case.digest, row)
        if first.label is not row.label or case.digest in self._contradicted:
            self._leave_out(first, case, row.number)
            raise InvalidInput(tr("Row {row} gives the same output another verdict.", row=first.number))
        # A sheet with no column for notes leaves them as they are.
        note = (case.own_grade.note if case.own_grade else "") if row.note is None else row.note.strip()
        if len(note) > MAX_NOTE_LENGTH:
            raise InvalidInput(tr("A note can have at most {limit:,} characters.", limit=MAX_NOTE_LENGTH))
        change = GradeChange(case.case_id, row.label, note)
        if change == case.own_grade:
            self.preview.unchanged += 1
        else:
            self.preview.grades.append(SheetGrade(change, case.case_order, case.shown_question, case.verdict))
