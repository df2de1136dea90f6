import pytest

from evaldesk.domain.observations import CommonError, WeakestMetric, WeakSlice
from evaldesk.domain.runs import ResultFilter
from tests.domain.examples import F1


@pytest.mark.parametrize(
    ("observation", "cases"),
    [
        (WeakestMetric(F1, position=1, threshold=0.5, failed=3, scored=9), ResultFilter(score_range=(1, 0, 0.5))),
        (WeakSlice("tags", "ko", passed=0, total=9), ResultFilter(group=("tags", "ko"))),
        (CommonError("HTTP 400", 2), ResultFilter(error="HTTP 400")),
    ],
)
def test_an_observation_leads_to_the_cases_that_show_it(observation, cases):
    assert observation.cases == cases
