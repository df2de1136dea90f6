import json
import signal
import threading

import pytest

from evaldesk.services.results.runs import list_runs
from tests.support.app_server import Raw, free_port
from tests.support.building import echo_set, evaluate, files_holding, wait_for


@pytest.fixture
def eval_file(tmp_path, server):
    def write(body="", name="baseline", count=4, url=None):
        (tmp_path / "goldens.csv").write_text("Ask,answer\n" + "".join(f"q{n},q{n}\n" for n in range(count)))
        head = f'name = "{name}"\ndataset = "goldens.csv"\nconcurrency = 2\n'
        head += '[columns]\ninput = "Ask"\n[[metrics]]\nkind = "exact_match"\n'
        source = body if body.startswith("[") else f'[connection]\nurl = "{url or server.url}"\n{body}'
        (tmp_path / "eval.toml").write_text(head + source)
        return "eval.toml"

    return write


def test_run_gates_compare_and_export(cli, eval_file, server, tmp_path):
    first = cli.json("run", eval_file(), "--min-pass-rate", 1)
    assert (first["status"], first["total"], first["passed"], first["metrics"]["exact_match"]["mean"]) == (
        "completed",
        4,
        4,
        1,
    )
    server.answer = lambda request: {"output": request.json["input"].replace("q0", "wrong")}
    assert "3 of 4 passed" in cli("run", eval_file(name="candidate"), "--min-pass-rate", 0.8, code=1).stdout
    assert len(cli.json("dataset", "list")) == 1
    compared = cli.json("compare", first["id"], "candidate", "--fail-on-regression", code=1)
    assert (compared["matched"], compared["pass_to_fail"], compared["verdict"]) == (4, 1, "inconclusive")
    cli("compare", "candidate", "baseline", "--fail-on-regression")
    cli("run", eval_file(name="longer", count=5))
    assert cli.json("compare", "candidate", "longer")["only_b"] == 1
    assert [run["name"] for run in cli.json("runs")] == ["longer", "candidate", "baseline"]
    cli("export", "candidate", "run.json")
    case = json.loads((tmp_path / "run.json").read_text())["cases"][0]
    assert (case["status"], case["actual_output"], case["metrics"]["exact_match"]["score"]) == ("failed", "wrong", 0)


def test_a_dataset_edited_since_its_import_is_not_taken_for_the_file(cli, eval_file):
    cli("run", eval_file())
    cli("case", "add", "goldens", "--input", "extra")
    assert cli.json("run", "eval.toml")["total"] == 4


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("timeout = 5", "Unknown key “connection.timeout”"),
        ("retries = ", "not valid TOML"),
        ('headers = { Authorization = "${NO_SUCH_VARIABLE}" }', "NO_SUCH_VARIABLE is not set"),
        ('[prompt]\nbase_url = "http://127.0.0.1:1"\nmodel = "m"\ntemplate = "{{topic}}"', "“topic” is not mapped"),
    ],
)
def test_a_wrong_eval_file_is_refused_before_anything_is_stored(cli, eval_file, server, body, message):
    error = cli("run", eval_file(body), code=2).stderr
    assert error.startswith("VALIDATION_ERROR")
    assert message in error
    assert (cli.json("dataset", "list"), server.requests) == ([], [])


def test_a_dead_endpoint_exits_with_3_and_still_prints_the_run(cli, eval_file):
    result = cli("run", eval_file("retries = 0", url=f"http://127.0.0.1:{free_port()}"), "--json", code=3)
    assert json.loads(result.stdout)["status"] == "paused"
    assert "Cannot reach" in result.stderr
    assert "evaldesk resume" in result.stderr
    cli("compare", "baseline", "baseline", "--fail-on-regression", code=1)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, "interrupted"), (signal.SIGINT, "paused")])
def test_a_run_blocks_edits_until_it_dies_and_then_resumes_without_repeating(
    cli, eval_file, server, workspace, tmp_path, stop, status
):
    released = threading.Event()

    def answer(request):
        if int(request.json["input"][1:]) >= 30:
            released.wait()
        return {"output": request.json["input"]} if request.headers["X-Api-Key"] == "typed-out-key" else Raw(status=401)

    server.answer = answer
    with cli.start("run", eval_file('headers = { X-Api-Key = "typed-out-key" }', count=50)) as process:
        wait_for(lambda: [run.done for run in list_runs(workspace)] == [30])
        assert "CONFLICT: The run “baseline”" in cli("case", "add", "goldens", "--input", "q", code=2).stderr
        assert "CONFLICT" in cli("resume", "baseline", code=2).stderr
        process.send_signal(stop)
        process.communicate()
    cli("case", "add", "goldens", "--input", "q")
    assert cli.json("runs")[0]["status"] == status
    server.requests.clear()
    released.set()
    assert cli.json("resume", "baseline")["passed"] == 50
    assert sorted(server.questions()) == [f"q{n}" for n in range(30, 50)]
    assert files_holding(tmp_path, "typed-out-key") == ["eval.toml"]


def test_the_gates_fail_when_nothing_could_be_scored_in_either_run(cli, workspace, server):
    dataset_id = echo_set(workspace, 2)
    for name in "ab":
        evaluate(workspace, dataset_id, name=name, connection={"url": server.url, "output": "wrong"})
    for gate in ("--fail-on-regression", "--fail-on-worse"):
        assert "No matched case passed or failed" in cli("compare", "a", "b", gate, code=1).stdout
