from typing import get_args

import pytest

from evaldesk.clients.models.presets import PRESETS
from evaldesk.domain.spec.model_spec import ModelSpec
from tests.clients.helpers import (
    provider_with,
)

PROVIDER_NAMES = get_args(ModelSpec.model_fields["provider"].annotation)


def test_every_provider_has_a_preset():
    assert {preset.values["provider"] for preset in PRESETS} == set(PROVIDER_NAMES)


@pytest.mark.parametrize("preset", PRESETS, ids=lambda preset: preset.title)
def test_a_preset_is_valid_and_finds_the_module_of_its_provider(preset):
    module_name = type(provider_with(**preset.values)).__module__
    assert module_name == f"evaldesk.clients.models.providers.{preset.values['provider']}"
