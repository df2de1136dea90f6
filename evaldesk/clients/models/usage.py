"""The tokens that a call used, as each provider counts them."""

from typing import Any

from evaldesk.clients.http.json_replies import cost_of, count_of
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import Usage


def openai_usage(given: Any) -> Usage:
    read, written, total = (
        count_of(follow(given, [key])) for key in ("prompt_tokens", "completion_tokens", "total_tokens")
    )
    # Gemini counts its thinking only in the total.
    if read is not None and total is not None:
        written = max(written or 0, total - read)
    cached = follow(given, ["prompt_tokens_details", "cached_tokens"]) or follow(given, ["prompt_cache_hit_tokens"])
    return Usage(read, written, count_of(cached) or 0, cost=cost_of(follow(given, ["cost"])))


def anthropic_usage(given: Any) -> Usage:
    fresh, stored, cached = (
        count_of(follow(given, [key]))
        for key in ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    )
    read = None if fresh is None else fresh + (stored or 0) + (cached or 0)
    return Usage(read, count_of(follow(given, ["output_tokens"])), cached or 0, stored or 0)
