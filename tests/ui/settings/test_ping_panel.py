import pytest
from PySide6.QtCore import Qt

from evaldesk.domain.outcomes import Generation
from evaldesk.services.evaluation.probes import Ping
from evaldesk.ui.settings.ping_panel import PingPanel

REPLY = {"docs": [{"body": "one"}, {"body": "two"}], "choices": [{"passages": ["three"]}]}


@pytest.mark.parametrize(
    ("field", "clicked", "steps"),
    [
        ("output", "two", ["docs", 1, "body"]),
        ("retrieval_context", "two", ["docs", "*", "body"]),
        ("tools_called", "two", ["docs"]),
        ("retrieval_context", "docs", ["docs"]),
        ("retrieval_context", "three", ["choices", 0, "passages"]),
        ("retrieval_context", "passages", ["choices", 0, "passages"]),
    ],
)
def test_a_click_gives_the_key_path_of_the_value_or_of_its_whole_list(qtbot, field, clicked, steps):
    panel = PingPanel()
    qtbot.addWidget(panel)
    panel.present(Ping(transcript=[], values=[("", REPLY)], generation=Generation("")))
    panel.target.setCurrentIndex(panel.target.findData(field))
    anywhere = Qt.MatchFlag.MatchRecursive | Qt.MatchFlag.MatchFixedString
    (item,) = panel.tree.findItems(clicked, anywhere, 0) + panel.tree.findItems(clicked, anywhere, 1)
    with qtbot.waitSignal(panel.picked) as picked:
        panel.tree.itemClicked.emit(item, 0)
    assert picked.args == [field, steps, ""]
