"""A chat model, whoever provides it."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed, FailureScope, failure_inside
from evaldesk.clients.http.json_replies import excerpt, parse_json
from evaldesk.clients.models.endings import Ending, ending_of, problem_with
from evaldesk.clients.models.providers import provider_for
from evaldesk.clients.models.providers.base import Request
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import ModelSpec, Sampling
from evaldesk.domain.text.reasoning import split_reasoning

if TYPE_CHECKING:
    from evaldesk.clients.http.transport import Reply

Messages = Sequence[Mapping[str, str]]
# What a server's 400 says when it lacks an option.
_COMPLAINTS = {
    # Where a server takes only one of these two, the temperature matters more.
    "top_p": ("top_p",),
    "temperature": ("temperature",),
    "reasoning_effort": ("effort", "thinking"),
    "logprobs": ("logprobs",),
    "schema": ("response_format", "json_schema", "output_config", "grammar", "structured output"),
    "max_tokens": ("max_tokens", "max_completion_tokens", "maximum context length"),
    "json_mode": ("response_format", "json_object"),
}
_NO_ROOM = re.compile("context (?:length|size|window)", re.I)
_SHORTEST_CHECKED_PROMPT = 8000
_SMALLEST_WINDOW = 256
_MOST_CHARACTERS_PER_TOKEN = 12


class Completion(NamedTuple):
    text: str
    reasoning: str | None
    ending: Ending
    problem: str | None
    """Why the text is not the model's whole answer to the whole prompt. A refusal is an answer."""
    lost_prompt: bool
    """The server reported far fewer tokens than were sent."""
    latency_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    logprobs: Any


class ChatModel:
    def __init__(self, spec: ModelSpec, calls: CallSession, defaults: Mapping[str, Any] | None = None) -> None:
        self._spec, self._calls = spec, calls
        self._provider = provider_for(spec, calls)
        self._endpoint = self._provider.endpoint(self._provider.chat_path, calls)
        self._chosen = spec.model_dump(include=set(Sampling.model_fields), exclude_none=True)
        self._options = dict(defaults or {}) | self._chosen
        self._refused: set[str] = set()

    async def complete(self, messages: Messages, **extra: Any) -> Completion:
        """An option that the server refuses is left out from then on. `extra` holds options of `Request`."""
        wanted = self._options | {key: value for key, value in extra.items() if value}
        try:
            said = await self._negotiate(messages, wanted)
        except CallFailed as failure:
            if _NO_ROOM.search(failure.body) and self._provider.make_room(self._request(messages, wanted), 0):
                return await self._negotiate(messages, wanted)
            return await self._try_plainer(messages, wanted, failure)
        ran_out = said.ending is Ending.CUT_OFF and (said.output_tokens or 0) < wanted.get("max_tokens", inf)
        tokens_used = (said.input_tokens or 0) + (said.output_tokens or 0)
        if (said.lost_prompt or ran_out) and self._provider.make_room(self._request(messages, wanted), tokens_used):
            return await self._negotiate(messages, wanted)
        return said

    async def _negotiate(self, messages: Messages, wanted: Mapping[str, Any]) -> Completion:
        while True:
            request = self._request(messages, wanted)
            body = self._provider.chat_body(request)
            try:
                return await self._send(request)
            except CallFailed as failure:
                # Some gateways forbid log-probabilities, and say so as they would of a bad key.
                is_complaint = failure.status in (400, 422) or (failure.status == 403 and "logprobs" in failure.body)
                # Another call may have learnt the same lesson meanwhile.
                is_outdated = body != self._provider.chat_body(self._request(messages, wanted))
                if not is_complaint or not (is_outdated or self._learn(failure.body, request)):
                    raise

    async def _try_plainer(self, messages: Messages, wanted: Mapping[str, Any], failure: CallFailed) -> Completion:
        """A refusal may name no cause. If the call works without an option that is only a help, that was the cause."""
        is_unexplained = failure.status == 403 or (failure.status == 400 and failure.reach is FailureScope.THIS_CASE)
        left_out: set[str] = set()
        for option in ("logprobs", "schema") if failure.status == 400 else ("logprobs",):
            if is_unexplained and option in wanted and option not in self._refused:
                left_out.add(option)
                with suppress(CallFailed):
                    said = await self._send(self._request(messages, wanted, left_out))
                    for each in left_out:
                        self._refuse(each)
                    return said
        raise failure

    async def _send(self, request: Request) -> Completion:
        body, headers = self._provider.chat_body(request), self._provider.chat_headers(request)
        return await self._endpoint.post(body, lambda reply: self._read(reply, request), headers)

    def _read(self, reply: Reply, request: Request) -> Completion:
        redact = self._calls.secrets.redact
        document = parse_json(reply.text, redact)
        answer = self._provider.read_chat(document)
        if error := follow(document, ["choices", 0, "error"]) or (not answer and follow(document, ["error"])):
            raise failure_inside(error, redact)
        if not answer:
            message = tr("The reply is not a chat completion. It was: {reply}", reply=excerpt(reply.text, redact))
            raise CallFailed(message, FailureScope.MAYBE_ALL)
        text, thought = split_reasoning(answer.text)
        reasoning, usage = answer.reasoning or thought, answer.usage
        wants_json = "schema" in request.options or "json_mode" in request.options
        # LM Studio files a reasoning model's JSON under its reasoning.
        if wants_json and not text.strip() and reasoning.lstrip().startswith(("{", "[")):
            text, reasoning = reasoning, ""
        lost_prompt = _is_too_few(usage.input_tokens, request.messages)
        return Completion(
            text,
            reasoning or None,
            Ending.REFUSED if answer.is_refusal else ending_of(answer.finish_reason),
            _lost_prompt_text(usage.input_tokens) if lost_prompt else problem_with(answer.finish_reason),
            lost_prompt,
            reply.latency_ms,
            usage.input_tokens,
            usage.output_tokens,
            self._spec.cost_of(usage),
            answer.logprobs,
        )

    def _request(self, messages: Messages, wanted: Mapping[str, Any], left_out: Set[str] = frozenset()) -> Request:
        refused = self._refused | left_out
        if "schema" in wanted and "schema" in refused:
            rule = (
                "Reply with one JSON value that fits this JSON schema: "
                f"{json.dumps(wanted['schema'], ensure_ascii=False)}"
            )
            messages = [*messages[:-1], {**messages[-1], "content": f"{messages[-1]['content']}\n\n{rule}"}]
            wanted = {**wanted, "json_mode": True}
        return Request(messages, {key: value for key, value in wanted.items() if key not in refused})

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
                self._refuse(option)
                return True
        return False

    def _refuse(self, option: str) -> None:
        """The run says so where it changes what the model writes."""
        self._refused.add(option)
        is_users = option in self._chosen or (option == "schema" and hasattr(self._spec, "output_schema"))
        if is_users or option == "temperature":
            note = tr("{model} does not accept “{option}”, so it was left out.", model=self._spec.model, option=option)
            self._calls.notes[note] = None


async def list_models(spec: ModelSpec, calls: CallSession) -> list[str]:
    provider = provider_for(spec, calls)
    endpoint = provider.endpoint(provider.models_path, calls)
    document = await endpoint.get(lambda reply: parse_json(reply.text, calls.secrets.redact))
    if not isinstance(names := provider.read_models(document), list):
        raise CallFailed(tr("The server has no list of models. Type the model's name."))
    return sorted(str(name).removeprefix("models/") for name in names)


def _lost_prompt_text(tokens: int | None) -> str:
    return tr(
        "The server read only {tokens:,} tokens of a longer prompt, so the reply is probably based on "
        "part of the text. "
        "Raise the model's context length on the server; for Ollama, choose the Ollama provider.",
        tokens=tokens,
    )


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
