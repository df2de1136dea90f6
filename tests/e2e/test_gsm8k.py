"""The published GSM8K solutions (Cobbe et al.), served over HTTP, must score as their authors marked them."""

import json

from tests.support.building import public_file


def test_the_published_results_are_reproduced(cli, server, tmp_path):
    with public_file("gsm8k_example_model_solutions.jsonl").open() as file:
        published = {record["question"].strip(): record for record in map(json.loads, file)}
    server.answer = lambda request: {"output": published[request.json["input"]][request.path[1:]]["solution"]}
    cli("dataset", "import", public_file("gsm8k_test.jsonl"), "--name", "GSM8K")
    passes_of = {"6b_finetuning": 286, "6b_verification": 515, "175b_finetuning": 458, "175b_verification": 742}
    for model, passes in passes_of.items():
        (tmp_path / f"{model}.toml").write_text(
            f'dataset = "GSM8K"\n[connection]\nurl = "{server.url}/{model}"\n[[metrics]]\nkind = "numeric_match"'
        )
        run = cli.json("run", f"{model}.toml")
        assert (run["passed"], run["failed"], run["total"]) == (passes, 1319 - passes, 1319)
        cli("export", model, "run.json")
        for case in json.loads((tmp_path / "run.json").read_text("utf-8"))["cases"]:
            assert (case["status"] == "passed") == published[case["input"]][model]["is_correct"]
    for a, b, *expected in (
        ("175b_finetuning", "175b_verification", 76, 360, "better"),
        ("6b_finetuning", "6b_verification", 64, 293, "better"),
        ("6b_verification", "175b_finetuning", 209, 152, "worse"),
    ):
        compared = cli.json("compare", a, b)
        assert [compared[key] for key in ("matched", "pass_to_fail", "fail_to_pass", "verdict")] == [1319, *expected]
