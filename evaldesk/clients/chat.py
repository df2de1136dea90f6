"""A chat model, whoever provides it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from evaldesk.clients.calls import Calls
from evaldesk.clients.failures import CallFailed
from evaldesk.clients.providers import provider_for
from evaldesk.clients.providers.base import Answer, Ending, Request
from evaldesk.clients.replies import excerpt, parse_json
from evaldesk.domain.i18n import tr
from evaldesk.domain.model_spec import ModelSpec, Sampling

Messages = Sequence[Mapping[str, str]]
# What a server's 400 says when it lacks an option.
_COMPLAINTS = {
    "temperature": ("temperature",),
    "top_p": ("top_p",),
    "reasoning_effort": ("effort", "thinking"),
    "logprobs": ("logprobs",),
    "schema": ("response_format", "json_schema", "output_config", "grammar", "structured output"),
    "max_tokens": ("max_tokens", "max_completion_tokens", "maximum context length"),
    "json_mode": ("response_format", "json_object"),
}
_SHORTEST_CHECKED_PROMPT = 8000
_SMALLEST_WINDOW = 256
_MOST_CHARACTERS_PER_TOKEN = 12


class Completion(NamedTuple):
    text: str
    reasoning: str | None
    ending: Ending
    lost_prompt: bool
    """The server reported far fewer tokens than were sent."""
    latency_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    logprobs: Any

    @property
    def problem(self) -> str | None:
        """Why the text is not the model's whole answer to the whole prompt. A refusal is an answer."""
        if self.lost_prompt:
            return tr(
                "The server read only {tokens:,} tokens of a longer prompt, so the reply is probably based on "
                "part of the text. "
                "Raise the model's context length on the server; for Ollama, choose the Ollama provider.",
                tokens=self.input_tokens,
            )
        if self.ending is Ending.CUT_OFF:
            return tr("The model's reply was cut off at its token limit.")
        return tr("The provider's content filter stopped the reply.") if self.ending is Ending.FILTERED else None


class ChatModel:
    def __init__(self, spec: ModelSpec, calls: Calls, defaults: Mapping[str, Any] | None = None) -> None:
        self._spec, self._calls = spec, calls
        self._provider = provider_for(spec, calls)
        self._endpoint = self._provider.endpoint(self._provider.chat_path, calls)
        self._chosen = spec.model_dump(include=set(Sampling.model_fields), exclude_none=True)
        self._options = dict(defaults or {}) | self._chosen
        self._refused: set[str] = set()

    async def complete(self, messages: Messages, **extra: Any) -> Completion:
        """An option that the server refuses is left out from then on. `extra` holds options of `Request`."""
        wanted = self._options | {key: value for key, value in extra.items() if value}
        while True:
            request = self._request(messages, wanted)
            body = self._provider.chat_body(request)
            try:
                reply = await self._endpoint.post(body, self._provider.chat_headers(request))
                break
            except CallFailed as failure:
                # Another call may have learnt the same lesson meanwhile.
                is_outdated = body != self._provider.chat_body(self._request(messages, wanted))
                if failure.status not in (400, 422) or not (is_outdated or self._learn(failure.body, request)):
                    raise
        redact = self._calls.secrets.redact
        if not (answer := self._provider.read_chat(parse_json(reply.text, redact))):
            raise CallFailed(
                tr("The reply is not a chat completion. It was: {reply}", reply=excerpt(reply.text, redact))
            )
        text, reasoning = _split_reasoning(answer)
        tokens = answer.input_tokens, answer.output_tokens
        lost_prompt = _is_too_few(answer.input_tokens, messages)
        return Completion(
            text,
            reasoning,
            answer.ending,
            lost_prompt,
            reply.latency_ms,
            *tokens,
            self._spec.cost_of(*tokens),
            answer.logprobs,
        )

    def _request(self, messages: Messages, wanted: Mapping[str, Any]) -> Request:
        if "schema" in wanted and "schema" in self._refused:
            rule = (
                "Reply with one JSON value that fits this JSON schema: "
                f"{json.dumps(wanted['schema'], ensure_ascii=False)}"
            )
            messages = [*messages[:-1], {**messages[-1], "content": f"{messages[-1]['content']}\n\n{rule}"}]
            wanted = {**wanted, "json_mode": True}
        return Request(messages, {key: value for key, value in wanted.items() if key not in self._refused})

    def _learn(self, complaint: str, request: Request) -> bool:
        if "max_tokens" in request.options and self._provider.adapt(complaint):
            return True
        complaint = complaint.lower()
        for option, signs in _COMPLAINTS.items():
            # Some servers quote the request, and a case may well ask about temperature.
            quoted = any(sign in message["content"].lower() for sign in signs for message in request.messages)
            is_blamed = any(sign in complaint for sign in signs) and not (quoted and len(complaint) > 400)
            # The user's own token limit caps what a call may cost, so it is never dropped.
            if is_blamed and option in request.options and not (option == "max_tokens" and option in self._chosen):
                self._refused.add(option)
                if option in self._chosen or (option == "schema" and hasattr(self._spec, "output_schema")):
                    note = tr(
                        "{model} does not accept “{option}”, so it was left out.", model=self._spec.model, option=option
                    )
                    self._calls.notes[note] = None
                return True
        return False


async def list_models(spec: ModelSpec, calls: Calls) -> list[str]:
    provider = provider_for(spec, calls)
    reply = await provider.endpoint(provider.models_path, calls).get()
    if not isinstance(names := provider.read_models(parse_json(reply.text, calls.secrets.redact)), list):
        raise CallFailed(tr("The server has no list of models. Type the model's name."))
    return sorted(str(name).removeprefix("models/") for name in names)


def _split_reasoning(answer: Answer) -> tuple[str, str | None]:
    thought, closing_tag, rest = answer.text.partition("</think>")
    is_opened = thought.lstrip().startswith("<think>")
    # Some chat templates open the tag themselves, so the reply holds only the closing one.
    if is_opened or (closing_tag and "<think>" not in thought):
        return rest.lstrip(), answer.reasoning or thought.lstrip().removeprefix("<think>").strip()
    return answer.text, answer.reasoning or None


def _is_too_few(tokens: int | None, messages: Messages) -> bool:
    if (
        tokens is None
        or tokens < _SMALLEST_WINDOW
        or sum(len(m["content"]) for m in messages) < _SHORTEST_CHECKED_PROMPT
    ):
        return False
    # No tokenizer puts two words in one token, or this many characters in an average one.
    words = [word for message in messages for word in message["content"].split()]
    return tokens < max(len(words) * 0.8, sum(map(len, words)) / _MOST_CHARACTERS_PER_TOKEN)
