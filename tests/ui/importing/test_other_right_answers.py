from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.ui.importing.dialog import ImportDialog
from tests.support.building import cases_of


def test_other_right_answers_are_split_on_import_and_edited_as_a_list(analyst, workspace, tmp_path):
    rows = "".join(f"Question {n}?,Seoul/서울\n" for n in range(10))
    (tmp_path / "capitals.csv").write_text(f"question,answer\n{rows}", "utf-8")
    analyst.window.import_files([tmp_path / "capitals.csv"])
    dialog = analyst.dialog(ImportDialog)
    analyst.press("Split Them", dialog)
    analyst.wait(lambda: dialog.separator.currentData() == "/" and not dialog.notice.text())
    analyst.click(dialog.confirm)
    analyst.wait(lambda: analyst.window.here.page == "dataset" and analyst.page.editor.case)
    answers = analyst.page.editor.fields["accepted_outputs"]
    analyst.click(answers.add)
    analyst.type(answers.entries[-1].box, "Hanyang")
    analyst.command("save")
    dataset_id = find_dataset(workspace, "capitals").id
    analyst.wait(lambda: cases_of(workspace, dataset_id)[0].content.accepted_outputs == ("서울", "Hanyang"))
    assert cases_of(workspace, dataset_id)[0].content.expected_output == "Seoul"
