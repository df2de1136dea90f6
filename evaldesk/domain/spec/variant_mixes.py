"""One written variant stands for several if it has a list in place of a value: one for each combination."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import Any

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import MAX_VARIANTS
from evaldesk.domain.spec.model_spec import Sampling

_OF_A_VARIANT = ("connection", "output_column")
_OF_A_PROMPT = ("saved", "template", "saved_model", "model", *Sampling.model_fields)


def expanded(variant: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The variants that a written one stands for."""
    if isinstance(prompt := variant.get("prompt"), Mapping):
        variant = {**variant, "prompt": _combinations(prompt, _OF_A_PROMPT)}
    return _combinations(variant, ("prompt", *_OF_A_VARIANT))


def require_few_enough(count: int) -> None:
    if count > MAX_VARIANTS:
        raise InvalidInput(
            tr("That makes {count:,} variants. An experiment can have {limit}.", count=count, limit=MAX_VARIANTS)
        )


def _combinations(section: Mapping[str, Any], keys: tuple[str, ...]) -> list[dict[str, Any]]:
    lists = {key: section[key] for key in keys if isinstance(section.get(key), list)}
    if empty := [key for key, values in lists.items() if not values]:
        raise InvalidInput(f"{empty[0]}: {tr('It must not be empty.')}")
    require_few_enough(prod(map(len, lists.values())))
    return [{**section, **dict(zip(lists, values, strict=True))} for values in product(*lists.values())]
