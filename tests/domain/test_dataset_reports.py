from pathlib import Path

import pytest

from evaldesk.domain.dataset_reports import PurgeReport


@pytest.mark.parametrize(
    "report", [PurgeReport(), PurgeReport(other_edits=1), PurgeReport(is_on_server=True, log_emptied=False)]
)
def test_a_text_that_no_known_place_holds_is_gone(report):
    assert report.is_gone


@pytest.mark.parametrize(
    "report",
    [
        PurgeReport(datasets=["A"]),
        PurgeReport(runs=["A"]),
        PurgeReport(items=["A"]),
        PurgeReport(is_in_others_settings=True),
        PurgeReport(backups=[Path("old.evaldesk")]),
        PurgeReport(servers=["team"]),
        PurgeReport(log_emptied=False),
    ],
)
def test_a_text_that_one_place_may_hold_is_not_gone(report):
    assert not report.is_gone
