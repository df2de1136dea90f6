"""The collections that every workspace offers."""

from typing import Any, NamedTuple

from evaldesk.domain.i18n import later


class Starter(NamedTuple):
    """A ready-made collection, with its metrics as an eval file would list them."""

    title: str
    metrics: list[dict[str, Any]]


def deciding(*kinds: str) -> list[dict[str, Any]]:
    """Entries for metrics that pass or fail a case."""
    return [{"kind": kind} for kind in kinds]


def informing(*kinds: str) -> list[dict[str, Any]]:
    """Entries for metrics that are only shown."""
    return [{"kind": kind, "informational": True} for kind in kinds]


_RETRIEVAL = ("contextual_precision", "contextual_recall", "contextual_relevancy")
STARTERS = {
    "offline": Starter(later("Offline"), deciding("answer_match") + informing("reference_coverage")),
    "qa": Starter(later("Q&A"), deciding("correctness", "answer_relevancy")),
    "rag": Starter(later("RAG"), deciding("correctness", "faithfulness") + informing("answer_relevancy", *_RETRIEVAL)),
    "summarization": Starter(later("Summarization"), deciding("summarization")),
    "classification": Starter(later("Classification"), deciding("label_match")),
    "tools": Starter(later("Tool use"), deciding("tool_correctness", "argument_correctness", "task_completion")),
}
