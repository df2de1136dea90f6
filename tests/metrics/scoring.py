"""Short ways to score one invented case."""

import json

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.metrics.matching.answers import match_answer
from evaldesk.metrics.registry import scorer_for
from tests.support.app_server import chat_reply

JUDGED_CASE = {
    "input": "환불은 되나요?",
    "expected_output": "One. Two.",
    "actual_output": "A first. B second. C third. D fourth.",
    "context": ["해지는 앱에서 가능", "c2"],
    "retrieval_context": ["R one. R two.", "R three.", "R four."],
    "tools_called": [{"name": "a"}, {"name": "b"}],
}


def score(kind, output, reference="", question="?", **settings):
    return score_case(kind, Generation(output), Content(question, reference), **settings)


def score_case(kind, generation, case, **settings):
    return scorer_for(MetricSpec(kind=kind, **settings)).score(generation, case)


def matched(question, reference, output):
    """What the rules conclude, as in "PASSED: The output gives “Lisbon”."."""
    match = match_answer(question, [reference], output)
    return f"{match.strength.name}: {match.reason}"


def rating(number, **extra):
    """A judge's reply that rates a case."""
    return chat_reply(json.dumps({"reason": "r", "score": number}), **extra)
