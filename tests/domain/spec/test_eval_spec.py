import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.jobs import SpendingCap
from evaldesk.domain.spec.eval_spec import SPEC_VERSION, SourceSpec, parse_spec
from evaldesk.domain.spec.model_roles import MODEL_ROLES, RoleSections

MODEL = {"base_url": "http://127.0.0.1:1/v1", "model": "m"}
PROMPT = MODEL | {"template": "{{q}} {{t}}", "variables": {"q": "input", "t": "custom.tenant"}}
CONNECTION = {"url": "http://127.0.0.1:1/app", "payload": {"q": "{{golden.input}}"}}


def written(**keys):
    return {"name": "n", "dataset": "d", "metrics": [{"kind": "contains"}], **keys}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"version": SPEC_VERSION + 1}, "newer version"),
        ({"metrics": []}, "at least one metric"),
        ({"metrics": [{"kind": "contains"}] * 2}, "Two metrics are called"),
        ({"connection": CONNECTION, "prompt": PROMPT}, "not both"),
        ({"repeats": 2}, "cannot be repeated"),
        ({"spending_cap": {"calls": 0}}, "spending_cap.calls: It must be at least 1"),
        ({"spending_cap": {"cots": 1}}, "Did you mean “cost”"),
        ({"judge": MODEL | {"modle": "x"}}, "Did you mean “model”"),
        ({"judge": {"model": "x"}}, "“judge.base_url” is missing"),
        ({"judge": MODEL | {"base_url": "ftp://x"}}, "must start with http"),
        ({"judge": MODEL | {"base_url": "http://x:port"}}, "must start with http"),
        ({"nonsense": 1}, "Known keys"),
        ({"name": 3}, "name: Input should be"),
        ({"prompt": PROMPT | {"variables": {"q": "input"}}}, "“t” is not mapped"),
        ({"prompt": PROMPT | {"template": "No variable"}}, "has no variable"),
        ({"prompt": PROMPT | {"messages": []}}, "either “template” or “messages”"),
        ({"prompt": PROMPT | {"output_schema": "{"}}, "not valid JSON"),
        ({"connection": CONNECTION | {"auth": {"type": "bearer"}}}, "needs “token”"),
        ({"connection": CONNECTION | {"payload": {"q": "fixed"}}}, "holds no case field"),
        ({"connection": CONNECTION | {"payload": {"q": "{{golden.inptu}}"}}}, "not a case field"),
        ({"connection": CONNECTION | {"payload": 3}}, "object or array"),
        ({"connection": CONNECTION | {"payload": {"q": float("nan")}}}, "JSON cannot carry"),
        ({"connection": CONNECTION | {"async_responses": True}}, "testCaseId"),
    ],
)
def test_a_mistake_is_refused_by_name(keys, message):
    with pytest.raises(InvalidInput, match=message):
        parse_spec(written(**keys))


def test_a_stored_spec_without_a_version_has_first_versions_of_deciding_metrics():
    (metric,) = parse_spec(written(), is_stored=True).metrics
    assert (metric.version, metric.informational) == (1, False)


def test_a_written_spec_without_a_version_is_todays():
    assert parse_spec(written()).metrics[0].version is None


def test_a_stored_spec_that_a_purge_has_broken_still_loads_with_its_sections():
    spec = parse_spec(written(judge=MODEL | {"base_url": "[PURGED]"}), is_stored=True)
    assert (spec.judge.base_url, spec.metrics[0].kind) == ("[PURGED]", "contains")


@pytest.mark.parametrize(
    ("source", "fields"),
    [({}, set()), ({"connection": CONNECTION}, {"input"}), ({"prompt": PROMPT}, {"input", "custom.tenant"})],
)
def test_the_fields_that_the_app_is_sent(source, fields):
    assert parse_spec(written(**source)).fields_sent == fields


def test_another_source_leaves_the_scoring_as_it_was():
    spec = parse_spec(written(connection=CONNECTION, repeats=2, judge=MODEL)).with_source_of(SourceSpec())
    assert (spec.source, spec.repeats, list(spec.models)) == (None, 1, ["judge"])


def test_the_cap_of_a_spec_without_one_has_no_limits():
    assert parse_spec(written()).cap == SpendingCap(calls=None, cost=None)


def test_every_role_has_its_section():
    assert list(RoleSections.model_fields) == list(MODEL_ROLES)
