import pytest

from evaldesk.domain.reviews import Trust


@pytest.mark.parametrize(
    ("kappa", "trust"), [(0.8, Trust.HIGH), (0.79, Trust.FAIR), (0.6, Trust.FAIR), (0.59, Trust.LOW)]
)
def test_trust_follows_kappa(kappa, trust):
    assert Trust.of_kappa(kappa) is trust
