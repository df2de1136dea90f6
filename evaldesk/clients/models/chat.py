"""A chat model, whoever provides it."""

import json
import re
from collections.abc import Mapping, Set
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed, FailureScope, failure_from_payload
from evaldesk.clients.http.json_replies import excerpt, parse_json
from evaldesk.clients.models.endings import Ending, ending_of, problem_with
from evaldesk.clients.models.providers import provider_for
from evaldesk.clients.models.providers.base import ChatReply, ChatRequest, Messages
from evaldesk.clients.models.refused_options import options_blamed_by
from evaldesk.clients.models.truncation import is_prompt_truncated, truncated_prompt_message
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import ModelSpec, PromptSpec, Sampling
from evaldesk.domain.text.reasoning import split_reasoning

if TYPE_CHECKING:
    from evaldesk.clients.http.transport import Reply

type _Options = Mapping[str, Any]
"""As in `ChatRequest`."""

# How servers say that a prompt does not fit.
_CONTEXT_OVERFLOW = re.compile("context (?:length|size|window)", re.IGNORECASE)


class Completion(NamedTuple):
    """A chat model's reply to one prompt, with what the call took."""

    text: str
    reasoning: str | None
    ending: Ending
    problem: str | None
    """Why the text is not the model's whole answer to the whole prompt. A refusal is an answer."""
    is_prompt_truncated: bool
    """The server reported far fewer tokens than were sent."""
    latency_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    logprobs: Any


class ChatModel:
    """Asks a chat model for completions. An option that its server refuses is left out from then on."""

    def __init__(self, spec: ModelSpec, session: CallSession, defaults: _Options | None = None) -> None:
        """`defaults` are the options to use where the spec sets none."""
        self._spec = spec
        self._session = session
        self._provider = provider_for(spec, session)
        self._endpoint = self._provider.endpoint(self._provider.chat_path, session)
        self._user_options = spec.model_dump(include=set(Sampling.model_fields), exclude_none=True)
        self._options = dict(defaults or {}) | self._user_options
        self._refused_options: set[str] = set()

    async def complete(self, messages: Messages, **extra: Any) -> Completion:
        """Get the model's reply, or raise `CallFailed`. `extra` holds further options of `ChatRequest`."""
        options = self._options | {name: value for name, value in extra.items() if value}
        try:
            completion = await self._send_until_accepted(messages, options)
        except CallFailed as failure:
            if _CONTEXT_OVERFLOW.search(failure.body) and self._grow_context(messages, options, tokens_used=0):
                return await self._send_until_accepted(messages, options)
            return await self._retry_without_aids(messages, options, failure)
        if _has_filled_context(completion, options):
            tokens_used = (completion.input_tokens or 0) + (completion.output_tokens or 0)
            if self._grow_context(messages, options, tokens_used):
                return await self._send_until_accepted(messages, options)
        return completion

    def _grow_context(self, messages: Messages, options: _Options, tokens_used: int) -> bool:
        return self._provider.grow_context(self._build_request(messages, options), tokens_used)

    async def _send_until_accepted(self, messages: Messages, options: _Options) -> Completion:
        """Send a request, and send it again each time the server names an option that can be changed or dropped."""
        while True:
            request = self._build_request(messages, options)
            body = self._provider.chat_body(request)
            try:
                return await self._send(request, body)
            except CallFailed as failure:
                if not _may_be_about_an_option(failure):
                    raise
                # Another call may have met the same refusal meanwhile, and have dropped the option already.
                is_outdated = body != self._provider.chat_body(self._build_request(messages, options))
                if not is_outdated and not self._adapt_to_error(failure.body, request):
                    raise

    async def _retry_without_aids(self, messages: Messages, options: _Options, failure: CallFailed) -> Completion:
        """After a refusal that names no cause, leave out the options that are only an aid, one more each time.

        If the call then works, they were the cause. Otherwise `failure` is raised.
        """
        left_out: set[str] = set()
        for option in _suspected_aids(failure):
            if option not in options or option in self._refused_options:
                continue
            left_out.add(option)
            request = self._build_request(messages, options, left_out)
            try:
                completion = await self._send(request, self._provider.chat_body(request))
            except CallFailed:
                continue
            for refused in left_out:
                self._drop_option(refused)
            return completion
        raise failure

    async def _send(self, request: ChatRequest, body: dict[str, Any]) -> Completion:
        headers = self._provider.chat_headers(request)
        return await self._endpoint.post(body, lambda reply: self._read(reply, request), headers)

    def _read(self, reply: Reply, request: ChatRequest) -> Completion:
        chat_reply = self._parse(reply)
        text, reasoning = _text_and_reasoning(chat_reply, request)
        usage = chat_reply.usage
        is_truncated = is_prompt_truncated(usage.input_tokens, request.messages)
        if is_truncated:
            problem: str | None = truncated_prompt_message(usage.input_tokens)
        else:
            problem = problem_with(chat_reply.finish_reason)
        return Completion(
            text=text,
            reasoning=reasoning or None,
            ending=Ending.REFUSED if chat_reply.is_refusal else ending_of(chat_reply.finish_reason),
            problem=problem,
            is_prompt_truncated=is_truncated,
            latency_ms=reply.latency_ms,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost=self._spec.cost_of(usage),
            logprobs=chat_reply.logprobs,
        )

    def _parse(self, reply: Reply) -> ChatReply:
        """Have the provider read a reply. Raises `CallFailed` if it reports an error or is no chat completion."""
        redact = self._session.secrets.redact
        document = parse_json(reply.text, redact)
        chat_reply = self._provider.read_chat(document)
        if error := follow(document, ["choices", 0, "error"]):
            raise failure_from_payload(error, redact)
        if chat_reply:
            return chat_reply
        if error := follow(document, ["error"]):
            raise failure_from_payload(error, redact)
        message = tr("The reply is not a chat completion. It was: {reply}", reply=excerpt(reply.text, redact))
        raise CallFailed(message, FailureScope.MAYBE_ALL)

    def _build_request(self, messages: Messages, options: _Options, left_out: Set[str] = frozenset()) -> ChatRequest:
        """A request without the options that were refused or are `left_out`. A schema then goes in the prompt."""
        dropped = self._refused_options | left_out
        if "schema" in options and "schema" in dropped:
            messages = _with_schema_in_prompt(messages, options["schema"])
            options = {**options, "json_mode": True}
        return ChatRequest(messages, {name: value for name, value in options.items() if name not in dropped})

    def _adapt_to_error(self, error_body: str, request: ChatRequest) -> bool:
        """Respell or drop the option that a server's error names. Returns whether anything changed."""
        if "max_tokens" in request.options and self._provider.adapt_to_error(error_body):
            return True
        for option in options_blamed_by(error_body, request):
            # The user's own token limit caps what a call may cost, so it is never dropped.
            if option == "max_tokens" and option in self._user_options:
                continue
            self._drop_option(option)
            return True
        return False

    def _drop_option(self, option: str) -> None:
        """Leave an option out from now on, and tell the user if that changes what the model writes."""
        self._refused_options.add(option)
        # A prompt's schema is the user's, while a judge's is our own.
        is_users_schema = option == "schema" and isinstance(self._spec, PromptSpec)
        if option in self._user_options or is_users_schema or option == "temperature":
            note = tr("{model} does not accept “{option}”, so it was left out.", model=self._spec.model, option=option)
            self._session.notes[note] = None


async def list_models(spec: ModelSpec, session: CallSession) -> list[str]:
    """The names of the models that a spec's server offers, sorted."""
    provider = provider_for(spec, session)
    endpoint = provider.endpoint(provider.models_path, session)
    document = await endpoint.get(lambda reply: parse_json(reply.text, session.secrets.redact))
    names = provider.read_models(document)
    if not isinstance(names, list):
        raise CallFailed(tr("The server has no list of models. Type the model's name."))
    # Gemini puts "models/" before each name.
    return sorted(str(name).removeprefix("models/") for name in names)


def _may_be_about_an_option(failure: CallFailed) -> bool:
    # Some gateways forbid log-probabilities, and say so as they would of a bad key.
    return failure.status in (400, 422) or (failure.status == 403 and "logprobs" in failure.body)


def _suspected_aids(failure: CallFailed) -> tuple[str, ...]:
    """The options that a call can do without, and that may lie behind this failure."""
    if failure.status == 403:
        return ("logprobs",)
    if failure.status == 400 and failure.scope is FailureScope.THIS_CASE:
        return ("logprobs", "schema")
    return ()


def _has_filled_context(completion: Completion, options: _Options) -> bool:
    """Whether the prompt was cut, or the reply was cut off before its own token limit."""
    if completion.is_prompt_truncated:
        return True
    token_limit: float = options.get("max_tokens", inf)
    return completion.ending is Ending.CUT_OFF and (completion.output_tokens or 0) < token_limit


def _text_and_reasoning(chat_reply: ChatReply, request: ChatRequest) -> tuple[str, str]:
    text, inline_reasoning = split_reasoning(chat_reply.text)
    reasoning = chat_reply.reasoning or inline_reasoning
    wants_json = "schema" in request.options or "json_mode" in request.options
    # LM Studio files a reasoning model's JSON under its reasoning.
    if wants_json and not text.strip() and reasoning.lstrip().startswith(("{", "[")):
        return reasoning, ""
    return text, reasoning


def _with_schema_in_prompt(messages: Messages, schema: Any) -> Messages:
    *earlier, last = messages
    instruction = f"Reply with one JSON value that fits this JSON schema: {json.dumps(schema, ensure_ascii=False)}"
    return [*earlier, {**last, "content": f"{last['content']}\n\n{instruction}"}]
