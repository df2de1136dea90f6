import pytest

from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.metrics.registry import scorer_for
from evaldesk.metrics.starters import STARTERS


@pytest.mark.parametrize("name", STARTERS)
def test_every_starter_is_valid_and_can_fail_a_case(name):
    scorers = [scorer_for(MetricSpec(**entry)) for entry in STARTERS[name].metrics]
    assert not all(scorer.frozen_spec().informational for scorer in scorers)
