"""Names for an experiment's variants, made from what differs between them."""

from collections.abc import Collection, Sequence

from evaldesk.domain.addresses import origin
from evaldesk.domain.cases import CUSTOM_PREFIX, field_label, is_field_key
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import OutputSource
from evaldesk.domain.spec.model_spec import PromptSpec, Sampling
from evaldesk.domain.text.normalization import MAX_NAME_LENGTH, one_line
from evaldesk.presentation.wording import version_name

SEPARATOR = " · "
# Leaves room for a number.
_LONGEST_NAME = MAX_NAME_LENGTH - 8


def names_for(sources: Sequence[OutputSource]) -> list[str]:
    """A name for each. Two that differ in nothing that a name can show get the same."""
    prompts = [source.prompt for source in sources if source.prompt]
    of_prompts = iter(_prompt_names(prompts))
    return [next(of_prompts) if source.prompt else _name_without_prompt(source) for source in sources]


def unused_name(name: str, taken: Collection[str]) -> str:
    """The name, with a number if that is what it takes to be new."""
    name = one_line(name, _LONGEST_NAME)
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
    return next(each for each in (name, *numbered) if each not in taken)


def _name_without_prompt(source: OutputSource) -> str:
    if connection := source.connection:
        return connection.saved or _host(connection.url)
    key = source.stored_field
    return field_label(key) if is_field_key(key) else key.removeprefix(CUSTOM_PREFIX)


def _prompt_names(prompts: Sequence[PromptSpec]) -> list[str]:
    texts = _text_names(prompts)
    models = [prompt.saved_model or prompt.model for prompt in prompts]
    facets = [texts, models]
    if len(set(models)) < len({(model, _host(prompt.base_url)) for model, prompt in zip(models, prompts, strict=True)}):
        facets.append([_host(prompt.base_url) for prompt in prompts])
    facets += [_setting_names(prompts, key, texts, models) for key in Sampling.model_fields]
    differing = [facet for facet in facets if len(set(facet)) > 1]
    if not differing:
        differing = [texts, models] if prompts and prompts[0].saved else [models]
    return [SEPARATOR.join(filter(None, parts)) or tr("Default") for parts in zip(*differing, strict=True)]


def _text_names(prompts: Sequence[PromptSpec]) -> list[str]:
    """A saved prompt goes by its name and version, and any other by a number."""
    unsaved = list(dict.fromkeys(repr((prompt.turns, prompt.variables)) for prompt in prompts if not prompt.saved))
    return [
        version_name(prompt.saved)
        if prompt.saved
        else tr("Prompt {n}", n=unsaved.index(repr((prompt.turns, prompt.variables))) + 1)
        for prompt in prompts
    ]


def _setting_names(prompts: Sequence[PromptSpec], key: str, texts: Sequence[str], models: Sequence[str]) -> list[str]:
    """A setting is named only if it varies by itself, and not just along with the prompt or the model."""
    values = [getattr(prompt, key) for prompt in prompts]
    if len(set(zip(texts, models, values, strict=True))) == len(set(zip(texts, models, strict=True))):
        return [""] * len(prompts)
    shown = [f"{value:g}" if isinstance(value, float) else value for value in values]
    return ["" if value is None else f"{key} {value}" for value in shown]


def _host(url: str) -> str:
    return origin(url).rpartition("://")[-1]
