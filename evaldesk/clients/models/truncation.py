"""Notices a server that silently read only part of a prompt, by how few tokens it counted."""

from evaldesk.clients.models.providers.base import Messages
from evaldesk.domain.i18n import tr

# A shorter prompt is taken to fit any server's context.
_SHORTEST_CHECKED_PROMPT = 8000
# No context is smaller, so a lower count is a placeholder.
_SMALLEST_CONTEXT_TOKENS = 256
# Hardly any tokenizer puts two words in one token, or this many characters in an average one.
_FEWEST_TOKENS_PER_WORD = 0.8
_MOST_CHARACTERS_PER_TOKEN = 12


def is_prompt_truncated(input_tokens: int | None, messages: Messages) -> bool:
    """Whether the server counted fewer tokens than any tokenizer could make of these messages."""
    if input_tokens is None or input_tokens < _SMALLEST_CONTEXT_TOKENS:
        return False
    if sum(len(message["content"]) for message in messages) < _SHORTEST_CHECKED_PROMPT:
        return False
    words = [word for message in messages for word in message["content"].split()]
    characters = sum(map(len, words))
    fewest_possible = max(len(words) * _FEWEST_TOKENS_PER_WORD, characters / _MOST_CHARACTERS_PER_TOKEN)
    return input_tokens < fewest_possible


def truncated_prompt_message(input_tokens: int | None) -> str:
    return tr(
        "The server read only {tokens:,} tokens of a longer prompt, so the reply is probably based on "
        "part of the text. "
        "Raise the model's context length on the server; for Ollama, choose the Ollama provider.",
        tokens=input_tokens,
    )
