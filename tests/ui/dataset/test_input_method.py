"""Synthetic events do not behave as an input method does, so this types into the real window through a real one."""

import shlex
import shutil
import subprocess
import sys

import pytest

from evaldesk.environment import log_path
from evaldesk.services.datasets.catalog import list_datasets
from tests.support.building import ROOT, cases_of, dataset_with, pairs_of

KOREAN_DESKTOP = ROOT.parent / "shared" / "tools" / "korean-desktop"
# What is pressed on the 2-set layout. Each word ends in a syllable that is still being composed.
KEYS = {
    "고객센터": "rhrortpsxj",
    "불가능합니다": "qnfrksmdgkqslek",
    "가능합니다": "rksmdgkqslek",
    "네": "sp",
    "값": "rkqt",
    "긴급": "rlsrmq",
    "배송": "qothd",
}
STEPS = [
    # "Go to Anything" finds the dataset by a name that is not yet committed.
    *("ctrl+k", "고객센터", "Return"),
    *("불가능합니다", "Tab", "가능합니다", "Tab", "네", "Down", "값", "ctrl+s"),
    # The table gets the focus back from a dialog while its rows reload.
    *("ctrl+t", "긴급", "Return", "Right", "배송", "ctrl+s"),
    *("ctrl+shift+n", "배송", "Return"),
    *("ctrl+n", "네", "Tab", "값", "ctrl+q"),
]


def as_command(step):
    return f"xdotool type --delay 90 {KEYS[step]}; sleep 0.3" if step in KEYS else f"xdotool key {step}; sleep 1.2"


@pytest.mark.skipif(not (KOREAN_DESKTOP.exists() and shutil.which("ibus")), reason="No Hangul input method")
def test_hangul_is_saved_as_it_was_typed(workspace):
    dataset_id = dataset_with(workspace, [("old", "old")] * 3, "고객센터")
    window = shlex.join([sys.executable, "-P", "-m", "evaldesk", "--workspace", workspace.database.address])
    until_shown = "xdotool search --sync --onlyvisible --name Evaldesk; sleep 4"
    script = "\n".join([f"timeout 60 {window} &", until_shown, *map(as_command, STEPS), "wait $!"])
    subprocess.run([KOREAN_DESKTOP, "bash", "-c", script], timeout=90, check=False)
    contents = [case.content for case in cases_of(workspace, dataset_id)]
    typed = [(content.input, content.expected_output, *content.tags) for content in contents]
    assert typed == [("불가능합니다", "가능합니다"), ("네", "old"), ("값", "배송", "긴급")]
    added = list_datasets(workspace)[-1]
    assert added.name == "배송"
    assert pairs_of(workspace, added.id)[0] == ("네", "값")
    assert not log_path().exists() or log_path().read_text("utf-8") == ""
