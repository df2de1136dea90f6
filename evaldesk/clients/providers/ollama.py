"""Ollama's native API, which alone can forbid cutting a long prompt."""

from collections.abc import Sequence
from typing import Any

from evaldesk.clients.providers.base import Answer, Ending, Provider, Request
from evaldesk.clients.replies import count_of
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import follow
from evaldesk.domain.model_spec import ModelSpec

_SMALLEST_DEFAULT_CONTEXT = 4096
_ROOM_FOR_A_REPLY = 1024
_BYTES_PER_TOKEN = 3
_OPTIONS = {"temperature": "temperature", "top_p": "top_p", "max_tokens": "num_predict"}


class Ollama(Provider):
    chat_path, models_path, embeddings_path = "/api/chat", "/api/tags", "/api/embed"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._context = _SMALLEST_DEFAULT_CONTEXT

    def root(self, address: str) -> str:
        return address.removesuffix("/api/chat").removesuffix("/api").removesuffix("/v1")

    def chat_body(self, request: Request) -> dict[str, Any]:
        given = request.options
        options = {theirs: given[ours] for ours, theirs in _OPTIONS.items() if ours in given}
        if context := self.spec.context_length or self._context_for(request):
            options["num_ctx"] = context
        body = {"model": self.spec.model, "messages": request.messages, "options": options}
        extras: dict[str, Any] = {"stream": False, "truncate": False, "shift": False}
        if shape := given.get("schema") or ("json" if given.get("json_mode") else None):
            extras["format"] = shape
        if effort := given.get("reasoning_effort"):
            extras["think"] = effort != "none" and effort
        if given.get("logprobs"):
            extras |= {"logprobs": True, "top_logprobs": 20}
        return body | extras

    def read_chat(self, reply: Any) -> Answer | None:
        if not isinstance(message := follow(reply, ["message"]), dict):
            return None
        is_cut = reply.get("done_reason") == "length" or reply.get("done") is False
        return Answer(
            as_text(message.get("content")),
            as_text(message.get("thinking")),
            Ending.CUT_OFF if is_cut else Ending.WHOLE,
            count_of(reply.get("prompt_eval_count")),
            count_of(reply.get("eval_count")),
            reply.get("logprobs"),
        )

    def embeddings_body(self, texts: Sequence[str]) -> dict[str, Any]:
        return super().embeddings_body(texts) | {"truncate": False}

    def read_embeddings(self, reply: Any) -> Any:
        return follow(reply, ["embeddings"])

    def read_models(self, reply: Any) -> Any:
        return follow(reply, ("models", "*", "name"))

    def _context_for(self, request: Request) -> int | None:
        """It only grows, because each change makes Ollama load the model again."""
        size = sum(len(message["content"].encode()) for message in request.messages)
        while self._context < size // _BYTES_PER_TOKEN + request.options.get("max_tokens", _ROOM_FOR_A_REPLY):
            self._context *= 2
        return self._context if self._context > _SMALLEST_DEFAULT_CONTEXT else None
