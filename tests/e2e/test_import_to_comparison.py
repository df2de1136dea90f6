import threading

from PySide6.QtCore import Qt

from evaldesk.ui import theme
from evaldesk.ui.importing.dialog import ImportDialog
from evaldesk.ui.items.editor import ItemDialog
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.window import CTRL


def start_run(analyst, button, url, name, extra_metric=None):
    analyst.press(button)
    wizard = analyst.dialog(Wizard)
    if extra_metric:
        analyst.menu(wizard.metrics.set.add, extra_metric)
    if button == "Evaluate":
        analyst.press("Next", wizard)
    analyst.wait(wizard.source.isVisible)
    analyst.press("New…", wizard)
    dialog = analyst.dialog(ItemDialog)
    analyst.fill(dialog.editor.form, url=url)
    analyst.press("Save", dialog)
    analyst.wait(lambda: wizard.source.connection.box.currentText() == url.removeprefix("http://"))
    analyst.press("Next", wizard)
    analyst.wait(wizard.review.name.isVisible)
    analyst.type(wizard.review.name, name)
    analyst.press("Start Run", wizard)
    analyst.wait(lambda: analyst.page.title.text() == name)
    return analyst.page


def test_import_edit_evaluate_stop_read_and_compare(analyst, server, tmp_path):
    rows = [f"{n} 더하기 1은?,{n + 1}" for n in range(10)]
    rows[0] = "0 더하기 1은?,typo"
    (tmp_path / "sums.csv").write_bytes("\r\n".join(["질문,기준답변", *rows]).encode("cp949"))
    released = threading.Event()

    def answer(request):
        n = int(request.json["input"].split()[0])
        if request.path == "/a" and n >= 6:
            released.wait()
        is_wrong = n in {"/a": (1, 2, 3), "/b": (3, 4)}[request.path]
        return {"output": "모르겠습니다" if is_wrong else f"답은 {n + 1}입니다"}

    server.answer = answer

    analyst.press("Import a File")
    analyst.pick_file(tmp_path / "sums.csv")
    dialog = analyst.dialog(ImportDialog)
    analyst.wait(lambda: "cp949" in dialog.reading.text() and dialog.name.text() == "sums")
    analyst.press("Import 10 Cases", dialog)
    analyst.wait(lambda: analyst.page.title.text() == "sums" and analyst.page.editor.case)
    dataset = analyst.page
    analyst.cell(dataset.table, 0, 1)
    reference = dataset.editor.fields["expected_output"].box
    analyst.type(reference, "1")
    analyst.key(reference, Qt.Key.Key_S, CTRL)
    analyst.wait(lambda: analyst.column(dataset.table, "Reference answer")[:2] == ["1", "2"])

    run = start_run(analyst, "Evaluate", f"{server.url}/a", "A", extra_metric="Contains")
    analyst.wait(lambda: run.progress.text.text().startswith("6 of 10, about") and run.progress.isVisible())
    analyst.press("Stop")
    analyst.wait(lambda: run.state.text().startswith("Stopped: 6 of 10"))
    released.set()
    analyst.press("Resume")
    analyst.wait(lambda: run.overview.pass_rate.figure.text() == "70.0%" and run.report.run.status == "completed")
    assert [tile.figure.text() for tile in run.overview.tiles.values()] == ["7", "3", "0", "0", "0"]

    numeric, contains = run.overview.histograms
    assert contains.figure.text() == numeric.figure.text() == "◆ Mean 0.70"
    picture = numeric.plot.grab().toImage()
    failing_bar, passing_bar = (analyst.chart_point(numeric, x, 1) for x in (0.05, 0.95))
    assert (picture.pixelColor(failing_bar), picture.pixelColor(passing_bar)) == (
        theme.color("bad_fill"),
        theme.color("good_fill"),
    )
    analyst.click_chart(numeric, 0.05, 1)
    analyst.wait(lambda: analyst.column(run.cases.table, "#") == ["1", "2", "3"])
    analyst.cell(run.cases.table, 1, 2)
    analyst.wait(lambda: "2 더하기 1은?" in run.cases.detail.text())
    assert "모르겠습니다" in run.cases.detail.text()
    assert "holds no number" in run.cases.detail.text()

    start_run(analyst, "Evaluate Again", f"{server.url}/b", "B")
    analyst.wait(lambda: run.report and run.report.run.status == "completed")
    analyst.tab(run.tabs, "A|B Regression")
    table = run.compare.pairs.table
    analyst.wait(lambda: (analyst.column(table, "#") or [])[:3] == ["4", "1", "2"])
    assert analyst.column(table, "Change")[:4] == ["▼ Regressed", "▲ Improved", "▲ Improved", "Unchanged"]
    assert analyst.column(table, "Numeric match")[:2] == ["1.00 → 0.00", "0.00 → 1.00"]
    assert run.compare.evidence.text().startswith("1 pass → fail, 2 fail → pass.")
    analyst.cell(table, 2, 2)
    analyst.wait(
        lambda: "모르겠습니다" in run.compare.pairs.side_a.text() and "답은 3입니다" in run.compare.pairs.side_b.text()
    )
    table.scrollToTop()
    picture = table.viewport().grab().toImage()
    tints = [picture.pixelColor(table.visualRect(table.rows.index(row, 2)).topRight()) for row in (0, 1)]
    assert tints == [theme.color("bad_soft"), theme.color("good_soft")]
