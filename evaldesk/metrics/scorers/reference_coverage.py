from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.matching.coverage import COVERED, coverage, points_of
from evaldesk.metrics.matching.match import listed, reason_if_too_long
from evaldesk.metrics.matching.questions import parse_question
from evaldesk.metrics.reading.parsed_text import parse_text

_MOST_SHOWN = 20


def score(attempt: Attempt, settings: Settings) -> Score:
    if too_long := reason_if_too_long(attempt.output):
        return Score.unsure(too_long)
    reference = attempt.plain_reference
    output = attempt.plain_output
    if reference.casefold() == output.casefold():
        return Score.of(1, tr("The output is the reference answer."))
    points = points_of(parse_question(attempt.case.input), parse_text(reference), parse_text(output))
    if not points:
        return Score.not_applicable(tr("The reference answer has no key words."))
    value = round(coverage(points), 12)
    missed = [point for point in points if point.share < COVERED]
    if len(points) == 1 or not missed:
        words = listed([word for point in points for word in point.missing_words])
        return Score.of(value, tr("Missing: {words}.", words=words) if words else "")
    reason = trn(
        "{n} of the reference's {total} points is missing: “{first}”",
        "{n} of the reference's {total} points are missing, first “{first}”",
        len(missed),
        total=len(points),
        first=one_line(missed[0].sentence.written, 120),
    )
    shown = [
        {"text": point.sentence.written, "field": REFERENCE, "verdict": later("Missing"), "good": False, "reason": ""}
        for point in missed[:_MOST_SHOWN]
    ]
    return Score.of(value, reason)._replace(evidence={"points": shown})


METRIC = PlainMetric(
    kind="reference_coverage",
    title=later("Reference coverage"),
    summary=later("The share of the reference's points that the output covers, by their key words."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.5,
    settings=Settings,
    score=score,
    informs=True,
    measures_wording=True,
)
