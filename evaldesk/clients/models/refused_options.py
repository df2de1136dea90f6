"""Works out which option a server lacks, from its own words when it refuses a request."""

from collections.abc import Iterator

from evaldesk.clients.models.providers.base import ChatRequest

# By option, the words that a server's 400 uses for it.
_WORDS_BY_OPTION = {
    # This comes first: where a server takes only one of the two, the temperature matters more.
    "top_p": ("top_p",),
    "temperature": ("temperature",),
    "reasoning_effort": ("effort", "thinking"),
    "logprobs": ("logprobs",),
    "schema": ("response_format", "json_schema", "output_config", "grammar", "structured output"),
    "max_tokens": ("max_tokens", "max_completion_tokens", "maximum context length"),
    "json_mode": ("response_format", "json_object"),
}
# A longer error may be quoting the request.
_LONGEST_PLAIN_ERROR = 400


def options_blamed_by(error_body: str, request: ChatRequest) -> Iterator[str]:
    """Yield the request's options that a server's error names, starting with the one to give up first."""
    error_body = error_body.lower()
    may_quote_request = len(error_body) > _LONGEST_PLAIN_ERROR
    for option, words in _WORDS_BY_OPTION.items():
        if option not in request.options or not _mentions(error_body, words):
            continue
        # A case may well ask about temperature.
        if may_quote_request and any(_mentions(message["content"].lower(), words) for message in request.messages):
            continue
        yield option


def _mentions(text: str, words: tuple[str, ...]) -> bool:
    return any(word in text for word in words)
