import pytest

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.metrics.registry import scorer_for
from tests.metrics.scoring import score_case


@pytest.mark.parametrize(("latency_ms", "value"), [(1000, 1), (1001, 0), (None, None)])
def test_a_call_passes_up_to_the_limit(latency_ms, value):
    assert score_case("latency", Generation("x", latency_ms=latency_ms), Content("q"), max_seconds=1).value == value


def test_a_call_whose_time_was_lost_is_unsure():
    assert scorer_for(MetricSpec(kind="latency")).score(Generation("x"), Content("q"), is_timed=True).state == "unsure"
