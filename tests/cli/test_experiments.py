import json
import time
from collections import Counter

from evaldesk.domain.jobs import SpendingCap
from evaldesk.services.evaluation.eval_files import add_from_eval_file, run_eval_file
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.resumption import resume_job
from evaldesk.services.results.runs import list_runs
from tests.support.app_server import chat_reply
from tests.support.building import dataset_with, echo_set, public_file, wait_for, workspace_holds
from tests.support.experiments import answer_as_bot, answer_sheet, board_of, columns, experiment, preferring


def test_gsm8ks_four_systems_rank_by_their_published_counts(cli, tmp_path):
    systems = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"]
    variants = "".join(f'[[variants]]\nname = "{name}"\noutput_column = "{name}.solution"\n' for name in systems)
    dataset = json.dumps(str(public_file("gsm8k_example_model_solutions.jsonl")))
    (tmp_path / "e.toml").write_text(f'dataset = {dataset}\ncollection = "auto"\n{variants}')
    result = cli.json("run", "e.toml")
    passed = {run["name"]: run["passed"] for run in result["runs"]}
    assert [(each["rank"], passed[each["name"]]) for each in result["ranking"]] == [
        (1, 742),
        (2, 515),
        (3, 458),
        (4, 286),
    ]
    assert result["ship"] == "175b_verification"


def test_columns_whose_headers_name_a_field_are_outputs_and_one_can_be_added(cli, tmp_path):
    (tmp_path / "d.csv").write_text("question,reference,answer,response,vendor\nq1,a,a,x,x\nq2,b,b,b,x\n")
    start = 'dataset = "d.csv"\ncollection = "offline"\n[[variants]]\noutput_column = '
    (tmp_path / "e.toml").write_text(start + '["response", "answer"]')
    cli("run", "e.toml", "--min-pass-rate", "1", code=0)
    (tmp_path / "e.toml").write_text(start + '["response", "answer", "vendor"]')
    ranking = cli.json("run", "e.toml", "--add-to", "e")["ranking"]
    assert [(each["name"], each["pass_rate"]) for each in ranking] == [("answer", 1), ("response", 0.5), ("vendor", 0)]


def test_a_killed_experiment_resumes_with_each_variants_own_key(workspace, server, cli, tmp_path):
    echo_set(workspace, 40)

    def answer(request):
        time.sleep(0.02)
        return answer_as_bot(request)

    server.answer = answer
    variants = "".join(
        f'[[variants]]\nconnection = {{ url = "{server.url}/{n}", headers = {{ X-Api-Key = "secret-key-{n}" }} }}\n'
        for n in (50, 100)
    )
    (tmp_path / "e.toml").write_text(f'dataset = "Set"\nconcurrency = 2\n[[metrics]]\nkind = "exact_match"\n{variants}')
    with cli.start("run", "e.toml") as process:
        wait_for(lambda: any(run.done > 3 for run in list_runs(workspace)))
        process.kill()
    assert {run.status for run in list_runs(workspace)} == {"interrupted"}
    saved = sum(run.done for run in list_runs(workspace))
    server.requests.clear()
    assert [run["passed"] for run in cli.json("resume", "e")["runs"]] == [20, 40]
    assert len(server.requests) <= 80 - saved
    keys = Counter((request.path, request.headers["X-Api-Key"]) for request in server.requests)
    assert set(keys) == {("/50", "secret-key-50"), ("/100", "secret-key-100")}
    assert not workspace_holds(workspace, "secret-key")


def test_three_runs_are_ranked_exported_and_gated_against_the_first(workspace, cli, tmp_path):
    experiment(workspace, answer_sheet(workspace, a="1" * 19 + "0", b="0" * 20, c="1" * 20), columns("a", "b", "c"))
    ended = cli("compare", "a", "b", "c", "--fail-on-worse", "--export", "grid.csv", "--json", code=1)
    assert [(each["name"], each["rank"]) for each in json.loads(ended.stdout)["ranking"]] == [
        ("c", 1),
        ("a", 1),
        ("b", 3),
    ]
    assert ended.stderr == "b: “b” is worse than “a”.\n"
    assert len((tmp_path / "grid.csv").read_text().splitlines()) == 21


def test_an_experiments_leaderboard_is_printed_by_its_name(workspace, cli):
    experiment(workspace, answer_sheet(workspace, a="0" * 20, b="1" * 20), columns("a", "b"))
    assert cli("compare", "trial").stdout.startswith("Ship “b”: it is 100 points ahead of the next, “a”.")


def test_a_file_with_only_a_judge_compares_two_runs_in_pairs(workspace, server, cli, tmp_path):
    server.answer = preferring("yes")
    experiment(workspace, answer_sheet(workspace, a="0" * 8 + "11", b="1" * 9 + "0"), columns("a", "b"))
    (tmp_path / "j.toml").write_text(f'[judge]\nbase_url = "{server.url}"\nmodel = "m"')
    pairwise = cli.json("compare", "a", "b", "--judge", "j.toml")["pairwise"]
    assert [pairwise[key] for key in ("a_wins", "b_wins", "ties", "order_flips", "verdict")] == [1, 8, 1, 0, "better"]


def run_file(workspace, path, text, add_to=None):
    path.write_text(text)
    if add_to:
        return add_from_eval_file(workspace, add_to, path, Observer())
    return run_eval_file(workspace, path, Observer())


def prompts_file(server, *templates, start='collection = "offline"'):
    lines = ['dataset = "Set"', start]
    for each in templates:
        lines += ["[[variants]]", "[variants.prompt]", f'base_url = "{server.url}"', 'model = "m"']
        lines += [f'template = "{each} {{{{q}}}}"', 'variables = { q = "input" }', f'api_key = "key-{each * 9}"']
    return "\n".join(lines)


def templates_and_keys(server):
    return Counter(
        (request.json["messages"][0]["content"][0], request.headers["Authorization"][-1]) for request in server.requests
    )


def test_only_the_variant_with_a_new_set_up_is_added_wherever_it_stands_and_within_the_files_cap(
    workspace, server, tmp_path
):
    echo_set(workspace, 5)
    server.answer = lambda request: chat_reply("x")
    experiment_id = run_file(workspace, tmp_path / "e.toml", prompts_file(server, "A", "B"))
    capped = prompts_file(server, "C", "A", "B", start="spending_cap = { calls = 13 }")
    run_file(workspace, tmp_path / "e.toml", capped, experiment_id)
    assert templates_and_keys(server) == {("A", "A"): 5, ("B", "B"): 5, ("C", "C"): 3}
    assert [run.name for run in board_of(workspace, experiment_id).runs] == ["Prompt 1", "Prompt 2", "Prompt 3"]


def test_each_key_stays_with_its_variant_when_the_file_is_reordered(workspace, server, tmp_path):
    echo_set(workspace, 5)
    server.answer = lambda request: chat_reply("x")
    start = 'collection = "offline"\nspending_cap = { calls = 2 }'
    experiment_id = run_file(workspace, tmp_path / "e.toml", prompts_file(server, "A", "B", start=start))
    (tmp_path / "e.toml").write_text(prompts_file(server, "B", "A"))
    resume_job(workspace, experiment_id, Observer(), cap=SpendingCap())
    assert templates_and_keys(server) == {("A", "A"): 5, ("B", "B"): 5}


def test_an_added_variant_is_scored_alike_though_a_default_is_stored_as_a_whole_number(workspace, tmp_path):
    dataset_with(
        workspace, [{"input": "1+1?", "expected_output": "2", "custom.a": "2", "custom.b": "3", "custom.c": "2"}]
    )
    start = 'dataset = "Set"\n[[metrics]]\nkind = "numeric_match"\n[[variants]]\noutput_column = '
    experiment_id = run_file(workspace, tmp_path / "e.toml", start + '["a", "b"]')
    run_file(workspace, tmp_path / "e.toml", start + '["a", "b", "c"]', experiment_id)
    board = board_of(workspace, experiment_id)
    assert (len(board.runs), board.unfair_metrics) == (3, [])
