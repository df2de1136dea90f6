import pytest

from evaldesk.domain.errors import NotFound
from evaldesk.domain.items import ItemKind
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.library import prompts
from evaldesk.services.library.items import save_item
from tests.support.judge import model_at


def spec_naming(workspace, **written):
    """The spec of an eval file with these keys, which may name saved items."""
    return resolve_spec(workspace, {"name": "run", "dataset": "Set", "collection": "classification", **written})


@pytest.fixture
def prompt(workspace, server):
    """Version 1, labelled `live`, was saved twice. Version 2 has another template and its own temperature."""
    model = save_item(workspace, ItemKind.MODEL, "Local", model_at(server, temperature=1))
    body = {"template": "One {{q}}", "variables": {"q": "input"}, "saved_model": model.uuid}
    prompt = prompts.save_version(workspace, "me@work", body)
    prompt = prompts.set_labels(workspace, prompt, 1, ["live"])
    prompt = prompts.save_version(workspace, "me@work", body, prompt)
    return prompts.save_version(workspace, "me@work", body | {"template": "Two {{q}}", "temperature": 0}, prompt)


def test_only_a_change_makes_a_new_version(workspace, prompt):
    versions = prompts.list_versions(workspace, prompt)
    assert [(version.number, version.labels) for version in versions] == [(2, []), (1, ["live"])]


@pytest.mark.database("file")
@pytest.mark.parametrize(
    ("name", "template", "temperature", "saved"),
    [("me@work", "Two {{q}}", 0, "me@work@2"), ("me@work@live", "One {{q}}", 1, "me@work@1")],
)
def test_a_name_means_the_newest_version_and_a_label_its_own(workspace, prompt, name, template, temperature, saved):
    found = spec_naming(workspace, prompt=name).prompt
    assert (found.template, found.temperature, found.saved) == (template, temperature, saved)


def test_a_label_moves_to_another_version(workspace, prompt):
    prompts.set_labels(workspace, prompt, 2, ["live"])
    assert spec_naming(workspace, prompt={"saved": "me@work@live", "top_p": 0.5}).prompt.template == "Two {{q}}"


@pytest.mark.database("file")
def test_a_version_that_does_not_exist_is_named_in_the_error(workspace, prompt):
    with pytest.raises(NotFound, match="no version or label “9”"):
        spec_naming(workspace, prompt="me@work@9")
