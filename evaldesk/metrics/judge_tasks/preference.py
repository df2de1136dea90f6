"""Asks the judge which of two outputs is better."""

from evaldesk.domain.cases import Content
from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.pairwise import Preference, Vote
from evaldesk.domain.references import references_of
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.judge.request import TEXT_SCHEMA, JudgeRequest, ParsedReply, UnusableReply, object_schema

_DEFAULT_CRITERIA = (
    "The better answer does what the question asks, and is more correct and more helpful. Being longer, more "
    "confident or more polished does not make it better."
)
_TASK = (
    "Two answers were given to the same question. Decide which is better by these criteria:\n{criteria}\n"
    "Their order is arbitrary. Any references are right answers, and any context is true. If neither answer is "
    "clearly better, it is a tie. Give your reason first:\n"
    '{{"reason": "one or two sentences", "winner": "first" or "second" or "tie"}}'
)
_LONGEST_REASON = 1000


def ask_for_preference(
    case: Content, output_a: str, output_b: str, criteria: str | None, *, a_is_first: bool
) -> JudgeRequest:
    """A request whose reply is a `Vote`. The judge is not told which run an output is from."""
    first, second = (output_a, output_b) if a_is_first else (output_b, output_a)
    sides = (Preference.A, Preference.B) if a_is_first else (Preference.B, Preference.A)
    picks = dict(zip(("first", "second", "tie"), (*sides, Preference.TIE), strict=True))
    about_the_case = {"question": case.input, "context": case.context, "references": references_of(case)}
    material = {name: value for name, value in about_the_case.items() if value}
    material |= {"first_answer": first, "second_answer": second}

    def read(reply: ParsedReply) -> Vote:
        winner = as_text(reply.fields["winner"])
        pick = picks.get(winner.strip().lower().removesuffix("_answer"))
        if pick is None:
            raise UnusableReply(
                tr("The judge's winner “{winner}” is not “first”, “second” or “tie”.", winner=one_line(winner, 40))
            )
        return Vote(pick, one_line(as_text(reply.fields.get("reason")), _LONGEST_REASON))

    schema = object_schema(reason=TEXT_SCHEMA, winner={"type": "string", "enum": list(picks)})
    return JudgeRequest(_TASK.format(criteria=criteria or _DEFAULT_CRITERIA), material, schema, read)
