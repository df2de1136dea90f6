from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.matching.coverage import COVERED, coverage, points_of
from evaldesk.metrics.matching.match import doubt_about_length, listed
from evaldesk.metrics.matching.questions import wording_of_question
from evaldesk.metrics.reading.wording import wording_of

_MOST_SHOWN = 20


def score(attempt: Attempt, settings: Settings) -> Score:
    if doubt := doubt_about_length(attempt.output):
        return Score.unsure(doubt)
    reference, output = attempt.plain_reference, attempt.plain_output
    if reference.casefold() == output.casefold():
        return Score.of(1, tr("The output is the reference answer."))
    points = points_of(wording_of_question(attempt.case.input), wording_of(reference), wording_of(output))
    if not points:
        return Score.not_applicable(tr("The reference answer has no key words."))
    value = round(coverage(points), 12)
    missed = [point for point in points if point.share < COVERED]
    if len(points) == 1 or not missed:
        words = listed([word for point in points for word in point.missing_words])
        return Score.of(value, words and tr("Missing: {words}.", words=words))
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
