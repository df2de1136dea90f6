import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats.eval_file import write_eval_file
from evaldesk.services.evaluation.specs import resolve_spec, resolve_variants, spec_from_file

PROMPT = {"base_url": "http://127.0.0.1:1/v1", "model": "m", "template": "{{q}}", "variables": {"q": "input"}}
APP = {"url": "http://127.0.0.1:2/app"}


def spec_of(workspace, variants, **keys):
    return resolve_spec(workspace, {"name": "e", "dataset": "-", "collection": "offline", "variants": variants, **keys})


@pytest.mark.parametrize(
    ("variants", "names"),
    [
        ([{"prompt": PROMPT | {"model": ["a", "b"]}}], ["a", "b"]),
        (
            [{"prompt": PROMPT | {"template": ["{{q}}", "Say: {{q}}"], "temperature": [0, 0.7]}}],
            [f"Prompt {n} · temperature {value}" for n in (1, 2) for value in (0, 0.7)],
        ),
        ([{"prompt": PROMPT}, {"prompt": PROMPT | {"max_tokens": 9}}], ["Default", "max_tokens 9"]),
        ([{"prompt": PROMPT}, {"prompt": PROMPT | {"base_url": "http://127.0.0.1:3"}}], ["127.0.0.1:1", "127.0.0.1:3"]),
        ([{"prompt": PROMPT}, {"connection": APP}, {"output_column": "vendor"}], ["m", "127.0.0.1:2", "vendor"]),
        ([{"connection": [APP, APP]}], ["127.0.0.1:2", "127.0.0.1:2 (2)"]),
        ([{"name": "old", "prompt": PROMPT | {"model": ["a", "b"]}}], ["old · a", "old · b"]),
        ([{"output_column": "x"}, {"name": "x", "connection": APP}], ["x (2)", "x"]),
    ],
)
def test_names_are_made_from_what_differs(workspace, variants, names):
    assert [run.name for run in spec_of(workspace, variants).run_specs] == names


def test_a_new_variant_is_named_by_what_tells_it_from_those_beside_it(workspace):
    beside = resolve_variants(workspace, [{"prompt": PROMPT | {"model": ["a", "b"]}}])
    (added,) = resolve_variants(workspace, [{"prompt": PROMPT | {"model": "a", "temperature": 1}}], beside)
    assert added.name == "a · temperature 1"


def test_only_variants_that_are_called_are_repeated(workspace):
    spec = spec_of(workspace, [{"connection": APP}, {"output_column": "x"}], repeats=3)
    assert [run.repeats for run in spec.run_specs] == [3, 1]


@pytest.mark.parametrize(
    ("variants", "keys", "message"),
    [
        ([{"name": "a"}], {}, "A variant needs"),
        ([{"connection": APP, "output_column": "x"}], {}, "not from both"),
        ([{"name": "a", "output_column": "x"}, {"name": "a", "output_column": "y"}], {}, "Two variants are called “a”"),
        ([{"output_column": ["x", "y"]}], {"connection": APP}, "each variant has its own source"),
        ([{"output_column": ["x", "y"]}], {"pairwise": {}}, "needs a judge"),
        ([{"output_column": ["x", "y"]}], {"repeats": 2}, "cannot be repeated"),
        ([{"output_colum": "x"}], {}, "Did you mean “output_column”"),
        ([{"output_column": []}], {}, "output_column: It must not be empty"),
        ([{"prompt": PROMPT | {"max_tokens": [1] * 999, "top_p": [1] * 999}}], {}, "998,001 variants"),
        (["x"], {}, "variants.0"),
    ],
)
def test_a_mistake_is_named(workspace, variants, keys, message):
    with pytest.raises(InvalidInput, match=message):
        spec_of(workspace, variants, **keys)


def test_an_experiment_is_saved_as_an_eval_file_that_reads_the_same(workspace, tmp_path):
    spec = spec_of(workspace, [{"prompt": PROMPT | {"model": ["a", "b"]}}, {"output_column": "x"}], drop_losers=True)
    write_eval_file(tmp_path / "e.toml", spec)
    again = spec_from_file(workspace, tmp_path / "e.toml")
    assert (again.variants, again.drop_losers) == (spec.variants, True)
