"""Sentences that tell what an import, a check, a copy to another workspace or a purge has done."""

from evaldesk.domain.dataset_reports import CheckReport, PurgeReport, TransferReport
from evaldesk.domain.i18n import tr, trn


def import_summary(dataset_name: str, imported: int, skipped: int) -> str:
    summary = trn("Imported {n} case into “{name}”.", "Imported {n} cases into “{name}”.", imported, name=dataset_name)
    if skipped:
        summary += " " + trn("Skipped {n} bad row.", "Skipped {n} bad rows.", skipped)
    return summary


def transfer_summary(report: TransferReport) -> str:
    return tr(
        "Copied to “{name}” in {workspace}. New cases: {added:,}. Edited cases: {updated:,}. New runs: {runs:,}.",
        name=report.name,
        workspace=report.location,
        added=report.new_cases,
        updated=report.edited_cases,
        runs=report.new_runs,
    )


def purge_summary(report: PurgeReport) -> str:
    """Say that the text is gone only if it is, and otherwise name each place that may still hold it."""
    if report.is_gone and not report.is_on_server:
        sentences = [tr("The text is gone from the workspace.")]
    else:
        sentences = [tr("The text has been purged from history and runs."), *_where_text_remains(report)]
    if report.other_edits:
        sentences.append(
            trn(
                "The history of {n} case keeps other wording that was edited out.",
                "The histories of {n} cases keep other wording that was edited out.",
                report.other_edits,
            )
        )
    sentences.append(tr("Files that you imported or exported are not changed."))
    return " ".join(sentences)


def _where_text_remains(report: PurgeReport) -> list[str]:
    sentences = []
    if report.datasets:
        names = ", ".join(report.datasets)
        sentences.append(tr("These datasets still hold it, and were not changed: {names}.", names=names))
    if report.runs:
        sentences.append(tr("These runs still hold it: {names}.", names=", ".join(report.runs)))
    if report.items:
        names = ", ".join(report.items)
        sentences.append(tr("These saved items still hold it, and were not changed: {names}.", names=names))
    if report.is_in_others_settings:
        sentences.append(tr("Another user's saved choices still hold it."))
    if report.backups:
        sentences.append(tr("These backups still hold it: {paths}.", paths=", ".join(map(str, report.backups))))
    if report.servers:
        names = ", ".join(report.servers)
        sentences.append(tr("Copies in these workspaces may still hold it: {names}.", names=names))
    if report.is_in_file_log:
        sentences.append(tr("Another program is reading the workspace. Old copies leave the file when it closes."))
    if report.is_on_server:
        sentences.append(tr("The server's logs and backups keep old rows until its administrator expires them."))
    return sentences


def check_summary(report: CheckReport) -> str:
    sentences = [
        trn(
            "{n} case, {empty:,} with no reference answer.",
            "{n} cases, {empty:,} with no reference answer.",
            report.total,
            empty=report.empty_references,
        ),
        tr(
            "The longest question has {question:,} characters and the longest reference {reference:,}.",
            question=report.longest_question,
            reference=report.longest_reference,
        ),
    ]
    if report.total != report.total_cases:
        sentences.append(tr("The dataset's own count, {count:,}, is wrong.", count=report.total_cases))
    if report.active_run:
        sentences.append(tr("The run “{run}” is using the dataset.", run=report.active_run))
    return " ".join(sentences)
