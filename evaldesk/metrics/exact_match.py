from evaldesk.domain.cases import Content
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import Metric
from evaldesk.metrics.comparable import TextSettings, comparable


def score(output: str, case: Content, settings: TextSettings) -> Score:
    if comparable(output, settings) == comparable(case.expected_output, settings):
        return Score.of(1)
    return Score.of(0, tr("The output differs from the reference answer."))


METRIC = Metric(
    kind="exact_match",
    title=later("Exact match"),
    summary=later("The output is the reference answer, apart from outer spaces."),
    needs=("expected_output",),
    threshold=1.0,
    settings=TextSettings,
    score=score,
)
