"""The tokens that a call used, as each provider counts them."""

from typing import Any

from evaldesk.clients.http.json_replies import cost_of, count_of
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import Usage


def openai_usage(usage: Any) -> Usage:
    """Read the `usage` object of a reply in OpenAI's format."""
    input_tokens = count_of(follow(usage, ["prompt_tokens"]))
    output_tokens = count_of(follow(usage, ["completion_tokens"]))
    total_tokens = count_of(follow(usage, ["total_tokens"]))
    # Gemini counts its thinking only in the total.
    if input_tokens is not None and total_tokens is not None:
        output_tokens = max(output_tokens or 0, total_tokens - input_tokens)
    cached = follow(usage, ["prompt_tokens_details", "cached_tokens"]) or follow(usage, ["prompt_cache_hit_tokens"])
    cost = cost_of(follow(usage, ["cost"]))
    return Usage(input_tokens, output_tokens, cached_tokens=count_of(cached) or 0, cost=cost)


def anthropic_usage(usage: Any) -> Usage:
    """Read Anthropic's `usage` object, whose `input_tokens` leaves out what went to or came from the cache."""
    uncached_tokens = count_of(follow(usage, ["input_tokens"]))
    cached_tokens = count_of(follow(usage, ["cache_read_input_tokens"])) or 0
    tokens_put_in_cache = count_of(follow(usage, ["cache_creation_input_tokens"])) or 0
    input_tokens = None if uncached_tokens is None else uncached_tokens + cached_tokens + tokens_put_in_cache
    output_tokens = count_of(follow(usage, ["output_tokens"]))
    return Usage(input_tokens, output_tokens, cached_tokens, tokens_put_in_cache)
