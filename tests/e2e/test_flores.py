"""FLORES sentences (Meta AI) with Moonshine AI's translations must score as sacreBLEU and rouge-score have them."""

import pytest

from tests.support.building import public_file


@pytest.mark.parametrize(
    ("output", "reference", "corpus", "means"),
    [
        (3, 2, [0.3643, 0.6411], {"bleu": 0.3406, "chrf": 0.6388}),
        (
            4,
            1,
            [0.4020, 0.6719],
            {"bleu": 0.3786, "chrf": 0.6662, "rouge_1": 0.7268, "rouge_2": 0.5007, "rouge_l": 0.6833},
        ),
    ],
)
def test_the_reference_values_are_reproduced(cli, tmp_path, output, reference, corpus, means):
    columns = [f"--map=input={3 - reference}", f"--map=expected_output={reference}", f"--map=actual_output={output}"]
    cli("dataset", "import", public_file("flores_en_de_moonshine_first500.tsv"), "--name", "F", "--no-header", *columns)
    (tmp_path / "e.toml").write_text('dataset = "F"\n' + "".join(f'[[metrics]]\nkind = "{kind}"\n' for kind in means))
    metrics = cli.json("run", "e.toml")["metrics"]
    assert {kind: round(metrics[kind]["mean"], 4) for kind in means} == means
    assert [round(metrics[kind]["corpus"], 4) for kind in ("bleu", "chrf")] == corpus
