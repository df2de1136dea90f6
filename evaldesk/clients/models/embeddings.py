"""Turns texts into vectors. Texts that are asked for at about the same time share one call."""

import asyncio
from collections.abc import Sequence
from math import isfinite
from typing import TYPE_CHECKING

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed, FailureScope, failure_inside
from evaldesk.clients.http.json_replies import count_of, excerpt, parse_json
from evaldesk.clients.models.providers import provider_for
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import ModelSpec, Usage

if TYPE_CHECKING:
    from evaldesk.clients.http.transport import Reply

Vector = Sequence[float]
_Batch = dict[str, asyncio.Future[Vector | Exception]]
_BATCH_SIZE = 64
_GATHERING_SECONDS = 0.02


class Embedder:
    def __init__(self, spec: ModelSpec, calls: CallSession) -> None:
        self._provider = provider = provider_for(spec, calls)
        if not provider.embeddings_path:
            raise InvalidInput(tr("This provider has no embeddings. Choose another model for semantic similarity."))
        self._endpoint = provider.endpoint(provider.embeddings_path, calls)
        self._spec, self._calls = spec, calls
        self._gathering: _Batch = {}
        self._senders: set[asyncio.Task[None]] = set()

    async def embed(self, *texts: str) -> list[Vector]:
        pending = [self._enqueue(text) for text in texts]
        found = [await asyncio.shield(future) for future in pending]
        if failures := [item for item in found if isinstance(item, Exception)]:
            raise failures[0]
        return [item for item in found if not isinstance(item, Exception)]

    def _enqueue(self, text: str) -> asyncio.Future[Vector | Exception]:
        if len(self._gathering) >= _BATCH_SIZE:
            self._gathering = {}
        if not self._gathering:
            sender = asyncio.create_task(self._send_soon(self._gathering))
            self._senders.add(sender)
            sender.add_done_callback(self._senders.discard)
        return self._gathering.setdefault(text, asyncio.get_running_loop().create_future())

    async def _send_soon(self, batch: _Batch) -> None:
        await asyncio.sleep(_GATHERING_SECONDS)
        if batch is self._gathering:
            self._gathering = {}
        await self._send(batch)

    async def _send(self, batch: _Batch) -> None:
        try:
            found: Sequence[Vector | Exception] = await self._fetch(list(batch))
        except CallFailed as failure:
            if len(batch) > 1 and failure.reach is FailureScope.THIS_CASE:
                # One text that is too long must not fail the others.
                entries = list(batch.items())
                await asyncio.gather(self._send(dict(entries[::2])), self._send(dict(entries[1::2])))
                return
            found = [failure] * len(batch)
        except Exception as error:
            # Those who wait would otherwise wait for ever.
            found = [error] * len(batch)
        for future, item in zip(batch.values(), found, strict=True):
            future.set_result(item)

    async def _fetch(self, texts: list[str]) -> list[Vector]:
        return await self._endpoint.post(self._provider.embeddings_body(texts), lambda reply: self._read(reply, texts))

    def _read(self, reply: Reply, texts: list[str]) -> list[Vector]:
        redact = self._calls.secrets.redact
        document = parse_json(reply.text, redact, exact_numbers=False)
        vectors = self._provider.read_embeddings(document)
        if not vectors and (error := follow(document, ["error"])):
            raise failure_inside(error, redact)
        tokens = follow(document, ("usage", "prompt_tokens")) or follow(document, ["prompt_eval_count"])
        self._calls.note_scoring_call(self._spec.cost_of(Usage(count_of(tokens), 0)))
        if not isinstance(vectors, list) or len(vectors) != len(texts) or not all(map(_is_vector, vectors)):
            raise CallFailed(tr("The reply holds no embeddings. It was: {reply}", reply=excerpt(reply.text, redact)))
        return vectors


def _is_vector(value: object) -> bool:
    try:
        return isinstance(value, list) and any(value) and isfinite(sum(value))
    except TypeError, OverflowError:
        return False
