"""Where a run's outputs come from: an AI connection, a prompt on a model, or the dataset itself."""

from typing import Protocol

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.models.chat import ChatModel
from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.spec.model_spec import PromptSpec


class Source(Protocol):
    async def generate(self, content: Content) -> Generation:
        """Raises `CallFailed` when there is no output."""


def open_source(spec: EvalSpec, calls: CallSession) -> Source:
    if spec.connection:
        from evaldesk.clients.connections.source import ConnectionSource

        return ConnectionSource(spec.connection, calls)
    return PromptSource(spec.prompt, calls) if spec.prompt else StoredSource(spec.stored_field)


class StoredSource:
    """Gives the output that the case holds in a field."""

    def __init__(self, key: str) -> None:
        self._key = key

    async def generate(self, content: Content) -> Generation:
        return Generation(content.field(self._key) or None)


class PromptSource:
    """Runs a prompt on a model."""

    def __init__(self, spec: PromptSpec, calls: CallSession) -> None:
        self._spec = spec
        self._model = ChatModel(spec, calls)

    async def generate(self, content: Content) -> Generation:
        said = await self._model.complete(self._spec.render(content), schema=self._spec.output_schema)
        return Generation(
            said.text, said.problem, said.latency_ms, said.reasoning, said.input_tokens, said.output_tokens, said.cost
        )
