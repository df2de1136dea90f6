from pathlib import Path

import pytest

from evaldesk.domain.dataset_reports import PurgeReport, TransferReport
from evaldesk.presentation.dataset_wording import import_summary, purge_summary, transfer_summary

FILES_UNCHANGED = "Files that you imported or exported are not changed."


def test_an_import_names_its_dataset():
    assert import_summary("FAQ", imported=1200, skipped=0) == "Imported 1,200 cases into “FAQ”."


def test_an_import_counts_the_rows_that_it_skipped():
    assert import_summary("FAQ", imported=1, skipped=2) == "Imported 1 case into “FAQ”. Skipped 2 bad rows."


def test_a_transfer_counts_what_it_brought():
    report = TransferReport("FAQ", "laptop.evaldesk", new_cases=1000, edited_cases=2, new_runs=3)
    assert transfer_summary(report) == (
        "Copied to “FAQ” in laptop.evaldesk. New cases: 1,000. Edited cases: 2. New runs: 3."
    )


def test_a_purge_that_left_nothing_says_that_the_text_is_gone():
    assert purge_summary(PurgeReport()) == f"The text is gone from the workspace. {FILES_UNCHANGED}"


@pytest.mark.parametrize(
    ("report", "sentence"),
    [
        (PurgeReport(datasets=["A", "B"]), "These datasets still hold it, and were not changed: A, B."),
        (PurgeReport(runs=["A"]), "These runs still hold it: A."),
        (PurgeReport(items=["A"]), "These saved items still hold it, and were not changed: A."),
        (PurgeReport(is_in_others_settings=True), "Another user's saved choices still hold it."),
        (PurgeReport(backups=[Path("old.evaldesk")]), "These backups still hold it: old.evaldesk."),
        (PurgeReport(servers=["team"]), "Copies in these workspaces may still hold it: team."),
        (
            PurgeReport(log_emptied=False),
            "Another program is reading the workspace. Old copies leave the file when it closes.",
        ),
        (
            PurgeReport(log_emptied=False, is_on_server=True),
            "The server's logs and backups keep old rows until its administrator expires them.",
        ),
    ],
)
def test_a_purge_names_the_place_that_may_still_hold_the_text(report, sentence):
    assert purge_summary(report) == f"The text has been purged from history and runs. {sentence} {FILES_UNCHANGED}"


def test_a_purge_counts_the_histories_that_keep_other_wording():
    assert purge_summary(PurgeReport(other_edits=2)) == (
        "The text is gone from the workspace. "
        f"The histories of 2 cases keep other wording that was edited out. {FILES_UNCHANGED}"
    )
