from evaldesk.analysis.output_columns import likely_output_columns
from evaldesk.domain.cases import Content


def test_columns_are_known_by_their_header_or_by_repeating_the_reference():
    def case(n):
        custom = {
            "A봇 답변": "모릅니다",
            "gpt-4o": f"It takes {n} days.",
            "category": "refunds",
            "answer_is_correct": "true",
        }
        return Content("How long?", f"{n} days", custom=custom | ({"old answer": "x"} if n == 1 else {}))

    assert likely_output_columns([case(n) for n in range(10)]) == ["A봇 답변", "gpt-4o"]


def test_without_references_only_the_header_tells():
    assert likely_output_columns([Content("q", custom={"notes 2": "text", "response b": "text"})]) == ["response b"]
