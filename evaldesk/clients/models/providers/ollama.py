"""Ollama's native API, which alone can forbid cutting a long prompt."""

from collections.abc import Sequence
from typing import Any

from evaldesk.clients.http.json_replies import count_of
from evaldesk.clients.models.providers.base import TOP_LOGPROBS, ChatReply, ChatRequest, Provider
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import ModelSpec, Usage

# Twice Ollama's smallest default, which a request that needs more has outgrown.
_FIRST_GROWN_CONTEXT = 8192
_TOKENS_FOR_A_REPLY = 1024
# A cautious estimate: one Hangul syllable, or three Latin letters.
_BYTES_PER_TOKEN = 3
_OLLAMA_OPTION_NAMES = {"temperature": "temperature", "top_p": "top_p", "max_tokens": "num_predict"}


class Ollama(Provider):
    """Ollama's format. It remembers how large a context the requests so far have needed."""

    chat_path = "/api/chat"
    models_path = "/api/tags"
    embeddings_path = "/api/embed"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._context_length: int | None = None
        """None leaves it to the server, whose default may be far larger than any that a request would ask for."""

    def api_root(self, address: str) -> str:
        return address.removesuffix("/api/chat").removesuffix("/api").removesuffix("/v1")

    def chat_body(self, request: ChatRequest) -> dict[str, Any]:
        options = request.options
        model_options = {theirs: options[ours] for ours, theirs in _OLLAMA_OPTION_NAMES.items() if ours in options}
        if context_length := self.spec.context_length or self._context_length:
            model_options["num_ctx"] = context_length
        body: dict[str, Any] = {
            "model": self.spec.model,
            "messages": request.messages,
            "options": model_options,
            "stream": False,
            # With these two off, a prompt that does not fit is an error instead of being cut.
            "truncate": False,
            "shift": False,
        }
        if schema := options.get("schema"):
            body["format"] = schema
        elif options.get("json_mode"):
            body["format"] = "json"
        if effort := options.get("reasoning_effort"):
            body["think"] = False if effort == "none" else effort
        if options.get("logprobs"):
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        return body

    def read_chat(self, document: Any) -> ChatReply | None:
        message = follow(document, ["message"])
        if not isinstance(message, dict):
            return None
        return ChatReply(
            text=as_text(message.get("content")),
            reasoning=as_text(message.get("thinking")),
            finish_reason="unfinished" if document.get("done") is False else document.get("done_reason"),
            usage=Usage(count_of(document.get("prompt_eval_count")), count_of(document.get("eval_count"))),
            logprobs=document.get("logprobs"),
        )

    def embeddings_body(self, texts: Sequence[str]) -> dict[str, Any]:
        return super().embeddings_body(texts) | {"truncate": False}

    def read_embeddings(self, document: Any) -> Any:
        return follow(document, ["embeddings"])

    def read_models(self, document: Any) -> Any:
        return follow(document, ("models", "*", "name"))

    def grow_context(self, request: ChatRequest, tokens_used: int) -> bool:
        """Double the context until the request fits. It never shrinks, since each change reloads the model."""
        prompt_bytes = sum(len(message["content"].encode()) for message in request.messages)
        reply_tokens = request.options.get("max_tokens", _TOKENS_FOR_A_REPLY)
        tokens_needed = max(prompt_bytes // _BYTES_PER_TOKEN + reply_tokens, tokens_used + 1)
        context_length = self._context_length or _FIRST_GROWN_CONTEXT
        while context_length < tokens_needed:
            context_length *= 2
        self._context_length = context_length
        # A length that the user chose is sent as it is, so another try would fail too.
        return not self.spec.context_length


PROVIDER = Ollama
