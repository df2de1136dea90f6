"""Where a run's outputs come from: an AI connection, a prompt on a model, or the dataset itself."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from evaldesk.clients.failures import CallFailed
from evaldesk.clients.secrets import Secrets
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import WrittenNumber, as_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.spec import ConnectionSpec, PromptSpec
from evaldesk.domain.templates import render_payload, render_prompt
from evaldesk.domain.text import one_line

_Redact = Callable[[str], str]


class Source(Protocol):
    async def generate(self, content: Content) -> Generation:
        """Raises `CallFailed` when there is no output."""

    async def close(self) -> None: ...


def open_source(secrets: Secrets) -> Source:
    spec = secrets.revealed_spec
    if spec.connection:
        return ConnectionSource(spec.connection, secrets.redact)
    if spec.prompt:
        return PromptSource(spec.prompt, secrets.redact)
    return StoredSource()


class StoredSource:
    async def generate(self, content: Content) -> Generation:
        return Generation(content.actual_output or None)

    async def close(self) -> None:
        pass


class ConnectionSource:
    def __init__(self, spec: ConnectionSpec, redact: _Redact) -> None:
        from evaldesk.clients.endpoint import Endpoint

        self._payload = spec.payload
        self._path = spec.output_path
        self._redact = redact
        self._endpoint = Endpoint(spec.url, spec.headers, spec, redact)

    async def generate(self, content: Content) -> Generation:
        text, latency_ms = await self._endpoint.post(render_payload(self._payload, content))
        if not self._path:
            return Generation(text, latency_ms=latency_ms)
        value = _follow(_parse(text, self._redact), self._path)
        if value is None:
            raise CallFailed(
                tr(
                    "The reply has nothing at the key path “{path}”. It was: {reply}",
                    path=".".join(map(str, self._path)),
                    reply=one_line(self._redact(text), 300),
                )
            )
        return Generation(as_text(value), latency_ms=latency_ms)

    async def close(self) -> None:
        await self._endpoint.close()


class PromptSource:
    """A prompt sent to an OpenAI-compatible chat endpoint."""

    def __init__(self, spec: PromptSpec, redact: _Redact) -> None:
        from evaldesk.clients.endpoint import Endpoint

        self._spec = spec
        self._redact = redact
        self._options = spec.model_dump(include={"model", "temperature", "max_tokens"}, exclude_none=True)
        address, mark, query = spec.base_url.partition("?")
        url = address.rstrip("/").removesuffix("/chat/completions") + "/chat/completions" + mark + query
        headers = {"Authorization": f"Bearer {spec.api_key}"} if spec.api_key else {}
        self._endpoint = Endpoint(url, headers, spec, redact)

    async def generate(self, content: Content) -> Generation:
        prompt = render_prompt(self._spec.template, self._spec.variables, content)
        text, latency_ms = await self._endpoint.post(
            self._options | {"messages": [{"role": "user", "content": prompt}]}
        )
        reply = _parse(text, self._redact)
        message = _follow(reply, ("choices", 0, "message"))
        if not isinstance(message, dict):
            raise CallFailed(
                tr(
                    "The reply is not a chat completion. It was: {reply}",
                    reply=one_line(self._redact(text), 300),
                )
            )
        output, reasoning = _split_reasoning(message)
        return Generation(
            output,
            error=_incomplete_reason(reply["choices"][0].get("finish_reason")),
            latency_ms=latency_ms,
            reasoning=reasoning,
            input_tokens=_token_count(reply, "prompt_tokens"),
            output_tokens=_token_count(reply, "completion_tokens"),
        )

    async def close(self) -> None:
        await self._endpoint.close()


_DECODER = json.JSONDecoder(parse_float=WrittenNumber, strict=False)


def _parse(text: str, redact: _Redact) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        raise CallFailed(tr("The reply is not JSON. It was: {reply}", reply=one_line(redact(text), 300))) from None


def _follow(value: Any, path: Sequence[str | int]) -> Any:
    for step in path:
        try:
            value = value[int(step)] if isinstance(value, list) else value[str(step)]
        except (LookupError, TypeError, ValueError):
            return None
    return value


def _split_reasoning(message: dict[str, Any]) -> tuple[str, str | None]:
    content = message.get("content") or message.get("refusal")
    if isinstance(content, list):
        content = "".join(as_text(_follow(part, ["text"])) for part in content)
    output = as_text(content)
    reasoning = as_text(message.get("reasoning_content") or message.get("reasoning"))
    thought, closing_tag, answer = output.partition("</think>")
    # Some chat templates open the tag themselves, so the reply holds only the closing one.
    if closing_tag and (thought.lstrip().startswith("<think>") or "<think>" not in thought):
        return answer.lstrip(), reasoning or thought.lstrip().removeprefix("<think>").strip()
    return output, reasoning or None


def _incomplete_reason(finish_reason: object) -> str | None:
    if finish_reason == "length":
        return tr("The model's reply was cut off at its token limit.")
    if finish_reason == "content_filter":
        return tr("The provider's content filter stopped the reply.")
    return None


def _token_count(reply: Any, key: str) -> int | None:
    count = _follow(reply, ("usage", key))
    return count if isinstance(count, int) and 0 <= count < 2**31 else None
