from evaldesk.domain.cases import Content
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import Metric
from evaldesk.metrics.comparable import TextSettings, comparable


def score(output: str, case: Content, settings: TextSettings) -> Score:
    if comparable(case.expected_output, settings) in comparable(output, settings):
        return Score.of(1)
    return Score.of(0, tr("The reference answer does not appear in the output."))


METRIC = Metric(
    kind="contains",
    title=later("Contains"),
    summary=later("The reference answer appears somewhere in the output."),
    needs=("expected_output",),
    threshold=1.0,
    settings=TextSettings,
    score=score,
)
