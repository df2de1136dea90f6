"""Ollama's native API, which alone can forbid cutting a long prompt."""

from collections.abc import Sequence
from typing import Any

from evaldesk.clients.http.json_replies import count_of
from evaldesk.clients.models.providers.base import Answer, Provider, Request
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import ModelSpec, Usage

_SMALLEST_DEFAULT_CONTEXT = 4096
_ROOM_FOR_A_REPLY = 1024
_BYTES_PER_TOKEN = 3
_OPTIONS = {"temperature": "temperature", "top_p": "top_p", "max_tokens": "num_predict"}


class Ollama(Provider):
    chat_path, models_path, embeddings_path = "/api/chat", "/api/tags", "/api/embed"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._context: int | None = None
        """None leaves it to the server, whose default may be far larger than any that a request would ask for."""

    def root(self, address: str) -> str:
        return address.removesuffix("/api/chat").removesuffix("/api").removesuffix("/v1")

    def chat_body(self, request: Request) -> dict[str, Any]:
        given = request.options
        options = {theirs: given[ours] for ours, theirs in _OPTIONS.items() if ours in given}
        if context := self.spec.context_length or self._context:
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
        return Answer(
            as_text(message.get("content")),
            as_text(message.get("thinking")),
            "unfinished" if reply.get("done") is False else reply.get("done_reason"),
            Usage(count_of(reply.get("prompt_eval_count")), count_of(reply.get("eval_count"))),
            reply.get("logprobs"),
        )

    def embeddings_body(self, texts: Sequence[str]) -> dict[str, Any]:
        return super().embeddings_body(texts) | {"truncate": False}

    def read_embeddings(self, reply: Any) -> Any:
        return follow(reply, ["embeddings"])

    def read_models(self, reply: Any) -> Any:
        return follow(reply, ("models", "*", "name"))

    def make_room(self, request: Request, tokens_used: int) -> bool:
        """It only grows, because each change makes Ollama load the model again."""
        size = sum(len(message["content"].encode()) for message in request.messages)
        needed = max(size // _BYTES_PER_TOKEN + request.options.get("max_tokens", _ROOM_FOR_A_REPLY), tokens_used + 1)
        context = max(self._context or 0, _SMALLEST_DEFAULT_CONTEXT * 2)
        while context < needed:
            context *= 2
        self._context = context
        return not self.spec.context_length
