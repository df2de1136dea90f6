"""Every screen on a small laptop. With EVALDESK_TEST_SCREENSHOTS=FOLDER, each is also saved there."""

import asyncio
import gettext
import json
import os
import random
from pathlib import Path

import pytest
from PySide6.QtWidgets import QTabWidget
from shiboken6 import isValid

from evaldesk.demo.sample import add_sample_dataset
from evaldesk.demo.server import serving_bots
from evaldesk.domain.errors import StorageError
from evaldesk.domain.grades import GradeChange, Label
from evaldesk.domain.i18n import use_catalogue
from evaldesk.domain.items import ItemKind
from evaldesk.domain.jobs import JobStatus
from evaldesk.environment import choose_language, use_language
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.catalog import trash_dataset
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.evaluation.result_receiver import rotate_key
from evaldesk.services.library import prompts
from evaldesk.services.library.items import save_item
from evaldesk.services.results.grades import give_grades
from evaldesk.services.results.runs import overview
from evaldesk.services.workspace.jobs import request_end
from evaldesk.ui import theme
from evaldesk.ui.application import preload, translate_qt
from evaldesk.ui.items.editor import ItemDialog
from evaldesk.ui.jobs.cap_fields import RaiseCapDialog
from evaldesk.ui.widgets.dialogs import Dialog
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.app_server import Raw, chat_reply
from tests.support.building import dataset_with, evaluate, results_of, spec_with
from tests.support.experiments import board_of, experiment
from tests.support.judge import fitting, model_at
from tests.support.screen_rules import faults_of
from tests.support.window import Analyst

SECTIONS = ("datasets", "prompts", "metrics", "runs", "experiments", "trash")
LONG_NAME = "2027 상반기 고객센터 FAQ 회귀 테스트 – final (copy) " * 3


class Inspector(Analyst):
    def __init__(self, analyst, look):
        super().__init__(analyst.qtbot, analyst.window)
        self.faults, self._look = [], look

    def see(self, name, window=None):
        window = window or self.window
        # Loading and laying out each take a few turns of the event loop.
        self.qtbot.wait(150)
        if folder := os.environ.get("EVALDESK_TEST_SCREENSHOTS"):
            assert window.grab().save(str(Path(folder) / f"{self._look}-{name}.png"))
        self.faults += [f"{name}: {fault}" for fault in faults_of(window)]

    def see_dialog(self, name, command=None, kind=Dialog):
        if command:
            self.command(command)
        dialog = self.dialog(kind)
        self.see(name, dialog)
        self.click(dialog.cancel if dialog.cancel.isVisible() else dialog.confirm)
        self.wait(lambda: not isValid(dialog) or dialog.isHidden())

    def see_tabs(self, name, tabs, window=None):
        for position in filter(tabs.isTabVisible, range(tabs.count())):
            tabs.setCurrentIndex(position)
            self.see(f"{name}-{position}", window)
        tabs.setCurrentIndex(0)


@pytest.fixture(params=os.environ.get("EVALDESK_TEST_LOOKS", "en-light ko-dark").split())
def inspector(request, open_window):
    language, mode = request.param.split("-")
    choose_language(language)
    use_language()
    translate_qt()
    theme.apply(mode)
    yield Inspector(open_window(), request.param)
    use_catalogue(gettext.NullTranslations())
    translate_qt()
    theme.apply("light")


@pytest.fixture
def app(server):
    """A RAG app, a model and a judge."""
    chance = random.Random(1)

    def answer(request):
        if request.path == "/rag":
            passages = ["환불은 구매 후 7일 이내에 신청할 수 있습니다.", "The help desk opens at nine."]
            return {"answer": "환불은 7일 이내에 가능합니다. The fee is 3,000 won.", "passages": passages}
        if request.path == "/broken":
            return Raw(b"The index is not loaded.", 500)
        if wanted := request.json.get("response_format"):
            verdict = fitting(wanted["json_schema"]["schema"], lambda options: options[chance.random() < 0.3])
            return chat_reply(json.dumps(verdict))
        return chat_reply("You can ride for 45 minutes.")

    server.answer = answer
    return server


def rag_at(app):
    return {"url": f"{app.url}/rag", "output": "answer", "retrieval_context": "passages"}


def save_items(workspace, app):
    model = save_item(workspace, ItemKind.MODEL, "Local judge", model_at(app, input_price=1, output_price=3))
    save_item(workspace, ItemKind.CONNECTION, "Help bot", rag_at(app) | {"headers": {"X-Api-Key": "abcdefghijk"}})
    save_item(workspace, ItemKind.CONNECTION, "Research agent", {"url": app.url, "async_responses": True})
    prompt = prompts.save_version(workspace, "Support", {"template": "Answer: {{question}}", "saved_model": model.uuid})
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Answer: {{question}}"}]
    prompts.save_version(workspace, "Support", {"messages": messages, "saved_model": model.uuid}, prompt)
    metrics = [{"kind": "faithfulness"}, {"kind": "g_eval", "criteria": "Polite"}, {"kind": "numeric_match"}]
    save_item(workspace, ItemKind.COLLECTION, "RAG", {"metrics": metrics, "judge": model.uuid})


def test_empty(inspector, workspace):
    for page in SECTIONS:
        inspector.open(page)
        inspector.see(f"empty-{page}")
    inspector.see_tabs("empty-settings", inspector.open("settings").tabs)
    for command in ("new_prompt", "new_collection", "new_model", "new_connection"):
        inspector.command(command)
        inspector.see(command)
    for command in ("new_dataset", "open_workspace", "about"):
        inspector.see_dialog(command, command)
    inspector.open_dataset(dataset_with(workspace, []))
    inspector.see("empty-dataset")
    run = evaluate(workspace, dataset_with(workspace, [("q", "", "a")], "Unscored")).run
    inspector.see_tabs("empty-run", inspector.open("run", run.id).tabs)
    assert not inspector.faults, "\n".join(inspector.faults)


def test_datasets(inspector, workspace, tmp_path):
    dataset_id = add_sample_dataset(workspace)
    risky = {"input": "제 번호는 010-1234-5678입니다", "context": ["지문"], "expected_tools": [{"name": "search"}]}
    edits.add_case(workspace, dataset_id, risky)
    trash_dataset(workspace, dataset_with(workspace, [("q",)], "Old"))
    dataset_with(workspace, [("q",)], LONG_NAME)
    for name in ("datasets", "trash"):
        inspector.open(name)
        inspector.see(name)
    inspector.see_dialog("erase_dataset", "erase_dataset")
    page = inspector.open_dataset(dataset_id)
    inspector.see_tabs("dataset", page.tabs)
    inspector.command("check")
    inspector.cell(page.check.table, 0, 0)
    inspector.see("dataset-check")
    for command in ("tag", "replace", "delete_cases", "purge", "edit_dataset", "copy_dataset", "copy_cases"):
        inspector.see_dialog(command, command)
    inspector.type(page.filters.search, "no such words")
    inspector.wait(page.no_match.isVisible)
    inspector.see("dataset-no-match")
    inspector.type(page.editor.fields["input"].box, " ")
    inspector.command("save")
    inspector.see("dataset-invalid")
    inspector.command("go_runs")
    inspector.see_dialog("unsaved-case")
    inspector.click(page.editor.discard)
    for name, content in (("good", "질문,답변,분류\n환불은?,7일,결제\n,빈 질문,기타\n"), ("failed", "\0\1\2")):
        (tmp_path / f"{name}.csv").write_bytes(content.encode("cp949"))
        inspector.window.import_files([tmp_path / f"{name}.csv"])
        inspector.see_dialog(f"import-{name}")
    assert not inspector.faults, "\n".join(inspector.faults)


def test_saved_items(inspector, workspace, app):
    add_sample_dataset(workspace)
    save_items(workspace, app)
    editor = inspector.open("prompts").saved_items.editor
    inspector.wait(editor.cases.table.current_key)
    inspector.click(editor.play)
    inspector.wait(lambda: "45" in editor.results.text())
    inspector.see_tabs("prompts", editor.tabs)
    editor = inspector.open("metrics").saved_items.editor
    inspector.wait(editor.output.text)
    inspector.click(editor.metrics.cards[1].options)
    inspector.click(editor.try_button)
    inspector.wait(editor.results.text)
    inspector.see("metrics")
    page = inspector.open("settings")
    inspector.see_tabs("model", page.models.editor.findChild(QTabWidget))
    inspector.command("go_connections")
    editor = page.connections.editor
    inspector.click(editor.ping.ping)
    inspector.wait(editor.ping.outcome.text)
    inspector.see_tabs("connection", editor.tabs)
    inspector.fill(editor.form, url=f"{app.url}/broken")
    inspector.click(editor.ping.ping)
    inspector.wait(lambda: "500" in editor.ping.outcome.text() or editor.notice.text())
    inspector.see("connection-failed")
    inspector.command("go_runs")
    inspector.see_dialog("unsaved-item")
    page.tabs.setCurrentIndex(2)
    inspector.click(page.receiver.card.key)
    inspector.see_dialog("receiver-key")
    assert not inspector.faults, "\n".join(inspector.faults)


def test_the_wizard(inspector, workspace, app):
    save_items(workspace, app)
    inspector.open_dataset(add_sample_dataset(workspace))
    inspector.command("evaluate")
    wizard = inspector.dialog(Wizard)
    inspector.choose(wizard.metrics.collection, "RAG")
    inspector.see("wizard-metrics", wizard)
    inspector.click(wizard.confirm)
    inspector.click(wizard.confirm)
    inspector.see("wizard-failed", wizard)
    assert wizard.notice.text()
    inspector.choose(wizard.source.connection.box, "Research")
    assert not wizard.notice.text()
    inspector.click(wizard.source.choices["variants"])
    inspector.tick(wizard.source.variants.prompts, "Support v2")
    for source in ("variants", "connection", "stored", "prompt"):
        inspector.click(wizard.source.choices[source])
        inspector.see(f"wizard-{source}", wizard)
    for picker in (wizard.source.prompt.prompt, wizard.source.prompt.model):
        inspector.click(picker.edit)
        inspector.see_dialog(f"wizard-edit-{picker.item.kind}", kind=ItemDialog)
    inspector.click(wizard.confirm)
    inspector.wait(lambda: wizard.plan)
    inspector.click(wizard.review.try_button)
    inspector.wait(lambda: "45 minutes" in wizard.review.summary.text())
    inspector.see_dialog("wizard-review")
    assert not inspector.faults, "\n".join(inspector.faults)


def test_runs(inspector, workspace, app):
    dataset_id = add_sample_dataset(workspace)
    metrics = ["contains", {"kind": "token_f1", "threshold": 0.05}, {"kind": "chrf", "threshold": 0.1}]
    with serving_bots() as url:
        a, b = (
            evaluate(workspace, dataset_id, name=v, metrics=metrics, connection={"url": f"{url}/{v}"}).run.id
            for v in ("v1", "v2")
        )
    judged = evaluate(
        workspace,
        dataset_id,
        name=LONG_NAME,
        metrics=["faithfulness", "contextual_recall", "label_match"],
        connection=rag_at(app),
        judge=model_at(app),
    ).run.id
    broken = evaluate(
        workspace, dataset_id, name="Broken", connection={"url": f"{app.url}/broken", "retries": 0}
    ).run.id
    preload()
    inspector.open("runs")
    inspector.see("runs")
    page = inspector.open("run", judged)
    inspector.wait(page.tabs.isVisible)
    inspector.see_tabs("run", page.tabs)
    for command in ("rescore", "rename_run", "summarize", "delete_run", "new_regression_test"):
        inspector.see_dialog(command, command)
    inspector.see_tabs("run-errored", inspector.open("run", broken).tabs)
    compare = inspector.open("run", b, a).compare
    inspector.wait(lambda: compare.comparison)
    for position in range(compare.views.stack.count()):
        compare.views.choose(compare.views.stack.widget(position))
        inspector.see(f"compare-{position}")
    assert not inspector.faults, "\n".join(inspector.faults)


def test_an_experiment(inspector, workspace, app):
    save_items(workspace, app)
    rows = [
        {"input": f"{n}번째 대여는 몇 분인가요?", "expected_output": "45 minutes", "custom.vendor": "모릅니다."}
        for n in range(24)
    ]
    variants = [
        {"prompt": {"saved": ["Support@1", "Support@2"], "variables": {"question": "input"}}},
        {"name": LONG_NAME, "output_column": "vendor"},
    ]
    keys = {"metrics": [{"kind": "contains"}], "judge": "Local judge", "pairwise": {}, "drop_losers": True}
    page = inspector.open("experiment", experiment(workspace, dataset_with(workspace, rows), variants, **keys))
    inspector.wait(lambda: page.ranking)
    inspector.see_tabs("experiment", page.tabs)
    for command in ("add_variant", "judge_pairs"):
        inspector.see_dialog(command, command)
    inspector.open("experiments")
    inspector.see("experiments")
    assert not inspector.faults, "\n".join(inspector.faults)


def test_a_run_that_goes_and_pauses(inspector, workspace, server):
    rotate_key(workspace)
    agent = {"url": server.url, "async_responses": True}
    run_id = launch_run(workspace, add_sample_dataset(workspace), spec_with(connection=agent))
    try:
        page = inspector.open("run", run_id)
        inspector.wait(page.progress.waiting.text)
        inspector.see_tabs("run-going", page.tabs)
        inspector.see_dialog("closing", "quit")
    finally:
        request_end(workspace, run_id, JobStatus.PAUSED)
    inspector.wait(page.buttons["resume"].isVisible)
    inspector.see("run-paused")
    inspector.see_dialog("closing-paused", "quit")
    assert not inspector.faults, "\n".join(inspector.faults)


def test_loading_and_failing(inspector, workspace, monkeypatch):
    dataset_id = dataset_with(workspace, [("q", "a", "a")])
    run = evaluate(workspace, dataset_id).run
    call, outcome = inspector.window.backend.call, asyncio.get_running_loop().create_future()

    async def slow_disk(service, *arguments, **named):
        if service is not overview and (error := await asyncio.shield(outcome)):
            raise error
        return await call(service, *arguments, **named)

    monkeypatch.setattr(inspector.window.backend, "call", slow_disk)
    for place in (("dataset", dataset_id), ("run", run.id)):
        page = inspector.open(*place)
        inspector.see(f"loading-{place[0]}")
    assert page.loading.isVisible()
    assert not page.tabs.isVisible()
    outcome.set_result(StorageError("The disk failed."))
    inspector.wait(page.failed.isVisible)
    inspector.see("failed-run")
    inspector.open("dataset", dataset_id)
    inspector.see("failed-dataset")
    assert inspector.page.failed.isVisible()
    assert inspector.page.failed.text.text() == "The disk failed."
    inspector.open("run", run.id)
    inspector.wait(page.failed.isVisible)
    monkeypatch.setattr(inspector.window.backend, "call", call)
    inspector.click(page.failed.buttons[0])
    inspector.wait(page.tabs.isVisible)
    assert not inspector.faults, "\n".join(inspector.faults)


def test_a_job_that_its_spending_cap_holds(inspector, workspace, server):
    server.answer = lambda request: {"output": "영업일 기준 3일 안에 배송됩니다.", "cost": 0.0125}
    app = {"url": server.url, "cost": "cost"}
    cap = {"calls": 12, "cost": 1.5}
    run = evaluate(workspace, add_sample_dataset(workspace), name=LONG_NAME, connection=app, spending_cap=cap).run
    jobs = inspector.open("jobs")
    inspector.wait(lambda: jobs.table.current_key() == run.id)
    inspector.see("jobs")
    inspector.open("run", run.id)
    inspector.see("run-at-cap")
    inspector.command("resume")
    dialog = inspector.dialog(RaiseCapDialog)
    inspector.click(dialog.confirm)
    inspector.wait(dialog.notice.isVisible)
    inspector.see_dialog("raise-cap", kind=RaiseCapDialog)
    inspector.see_dialog("rescore-with-cap", "rescore")
    assert not inspector.faults, "\n".join(inspector.faults)


def test_grading(inspector, workspace):
    question = "해외에서 구매한 전기 자전거의 배터리를 반품하려면 며칠 안에 어떤 서류를 내야 하나요? "
    answer = "안녕하세요, 고객님. 배터리는 수령한 날부터 {}일 안에 구매 영수증과 함께 반품하실 수 있습니다. "
    answer += "포장을 뜯은 경우에는 상담이 필요합니다."
    rows = [
        {
            "input": f"{question}({n})",
            "expected_output": "14일",
            "retrieval_context": ["반품은 14일 이내.", "영수증 필요."],
        }
        | {"custom.a": answer.format(30), "custom.b": answer.format("14일 또는 30" if n else 14)}
        for n in range(12)
    ]
    variants = [{"output_column": ["a", "b"]}]
    experiment_id = experiment(workspace, dataset_with(workspace, rows), variants, metrics=[{"kind": "answer_match"}])
    a, b = board_of(workspace, experiment_id).runs
    give_grades(workspace, b.id, [GradeChange(results_of(workspace, b.id)[0].case_id, Label.FAIL, "서류 안내가 빠짐")])
    page = inspector.open("run", b.id, a.id)
    inspector.wait(lambda: page.compare.comparison)
    for command in ("settle", "blind_review", "improve_judge"):
        inspector.see_dialog(command, command)
    inspector.see_tabs("graded", page.tabs)
    assert not inspector.faults, "\n".join(inspector.faults)
