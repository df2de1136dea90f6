"""Erasing known texts from a workspace's history and runs, and searching again to see whether they are gone."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from evaldesk.domain.cases import Content
from evaldesk.domain.cells import texts_in
from evaldesk.domain.dataset_reports import PurgeReport
from evaldesk.domain.progress import Progress, with_progress
from evaldesk.domain.text.multi_replacer import MultiReplacer
from evaldesk.domain.text.privacy import MASKS, PURGED, sensitive_spans
from evaldesk.environment import data_folder, log_path
from evaldesk.formats.output_file import remove_abandoned_scratch
from evaldesk.services.datasets.staging_area import discard_abandoned
from evaldesk.services.workspace import Workspace, is_url
from evaldesk.services.workspace.access import live_jobs, require_no_active_job
from evaldesk.services.workspace.backups import known_copies
from evaldesk.store import datasets as dataset_store
from evaldesk.store import purge as purge_store
from evaldesk.store.database import Connection

type Markers = Mapping[str, str]
"""Maps each text that is to be purged to the marker that takes its place."""

# A shorter question may occur anywhere by chance.
_SHORTEST_SEARCHED_QUESTION = 15


def markers_for(contents: Iterable[Content]) -> dict[str, str]:
    """Map each sensitive text that the dataset check detects in these contents to its mask."""
    texts = (text for content in contents for text in texts_in(tuple(content), keys_too=True))
    return {text[start:end]: MASKS[kind] for text in texts for kind, start, end in sensitive_spans(text)}


def markers_for_removed(earlier: Iterable[Content], kept: Iterable[Content]) -> dict[str, str]:
    """Like `markers_for`, but only for the texts that `earlier` holds and `kept` does not."""
    return dict(markers_for(earlier).items() - markers_for(kept).items())


def purge_texts(
    workspace: Workspace, connection: Connection, dataset_id: int, markers: Markers, progress: Progress
) -> None:
    """Replace texts in history, runs and the trash. A case that is in use, or another user's, is left as it is."""
    # A runner could write the text back.
    for run in live_jobs(workspace, connection):
        if not workspace.is_shared or run.creator == workspace.user:
            require_no_active_job(workspace, connection, run.dataset_id)
    replacer = MultiReplacer(markers)
    touched_ids = {dataset_id}
    if markers:
        touched_ids |= _rewrite_revisions(connection, workspace.user, replacer, progress)
    purge_store.drop_derived_text(connection, workspace.user, touched_ids)
    if markers:
        purge_store.rewrite_other_text(connection, replacer)


def verify_purge(workspace: Workspace, markers: Markers, questions: Collection[str] = ()) -> PurgeReport:
    """Finish a purge that is committed: drop what storage keeps of old rows, then search for the texts again.

    `questions` are those of erased revisions. They are searched for, but not replaced in the database.
    """
    discard_abandoned(workspace)
    log_emptied = workspace.database.scrub()
    searched = {question: PURGED for question in questions if len(question) >= _SHORTEST_SEARCHED_QUESTION}
    replacer = MultiReplacer(searched | dict(markers))
    with workspace.database.reading() as connection:
        holders = purge_store.holders_of(connection, replacer)
        asking = dataset_store.names_with_questions(connection, questions)
    copies = known_copies(workspace)
    copied_files = [Path(copy) for copy in copies if not is_url(copy) and Path(copy).is_file()]
    files = workspace.database.backups() + copied_files
    _purge_scratch_and_logs(replacer, {data_folder(), *(path.parent for path in files)})
    file_search = MultiReplacer(dict.fromkeys([*questions, *markers], PURGED))
    return PurgeReport(
        datasets=list(dict.fromkeys(holders.datasets + asking)),
        runs=holders.runs,
        items=holders.items,
        is_in_others_settings=holders.has_others,
        backups=[path for path in dict.fromkeys(files) if purge_store.file_holds(path, file_search)],
        servers=list(filter(is_url, copies)),
        log_emptied=log_emptied,
        is_on_server=workspace.is_shared,
    )


def _rewrite_revisions(connection: Connection, user: str, replacer: MultiReplacer, progress: Progress) -> set[int]:
    """Replace the texts in the user's revisions that are not in use. Returns the ids of the datasets that changed."""
    datasets = {dataset.id: dataset for dataset in dataset_store.published(connection)}
    total = sum(dataset.total_cases for dataset in datasets.values())
    rewritten: dict[int, Content] = {}
    changed_ids = set()
    revisions = with_progress(purge_store.all_revisions(connection), total, progress)
    for revision_id, dataset_id, is_current, content in revisions:
        dataset = datasets.get(dataset_id)
        if dataset is None or dataset.creator != user:
            continue
        is_in_use = is_current and not dataset.deleted_at
        if is_in_use:
            continue
        purged = Content(*replacer.within(tuple(content)))
        if purged != content:
            rewritten[revision_id] = purged
            changed_ids.add(dataset_id)
    # Not while the revisions are still being streamed.
    for revision_id, content in rewritten.items():
        purge_store.overwrite_revision(connection, revision_id, content)
    return changed_ids


def _purge_scratch_and_logs(replacer: MultiReplacer, folders: Iterable[Path]) -> None:
    """Remove what a killed export left in these folders, and replace the texts in tracebacks that were logged."""
    for folder in folders:
        remove_abandoned_scratch(folder)
    for log in log_path().parent.glob(f"{log_path().name}*"):
        with suppress(OSError):
            text = log.read_text("utf-8", "replace")
            if replacer.finds(text):
                log.write_text(replacer(text), "utf-8")
