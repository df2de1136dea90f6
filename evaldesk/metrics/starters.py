"""The collections that every workspace offers."""

from typing import Any, NamedTuple

from evaldesk.domain.i18n import later


class Starter(NamedTuple):
    title: str
    metrics: list[dict[str, Any]]


def _plain(*kinds: str) -> list[dict[str, Any]]:
    return [{"kind": kind} for kind in kinds]


STARTERS = {
    "offline": Starter(later("Offline"), [{"kind": "token_f1", "threshold": 0.4}, {"kind": "chrf", "threshold": 0.3}]),
    "qa": Starter(later("Q&A"), _plain("correctness", "answer_relevancy")),
    "rag": Starter(
        later("RAG"),
        _plain("answer_relevancy", "faithfulness", "contextual_precision", "contextual_recall", "contextual_relevancy"),
    ),
    "summarization": Starter(later("Summarization"), _plain("summarization")),
    "classification": Starter(later("Classification"), _plain("label_match")),
    "tools": Starter(later("Tool use"), _plain("tool_correctness", "argument_correctness", "task_completion")),
}
