"""Turns texts into vectors. Texts that are asked for at about the same time share one call."""

import asyncio
from collections.abc import Sequence
from math import isfinite
from typing import TYPE_CHECKING

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed, FailureScope, failure_from_payload
from evaldesk.clients.http.json_replies import count_of, excerpt, parse_json
from evaldesk.clients.models.providers import provider_for
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import ModelSpec, Usage

if TYPE_CHECKING:
    from evaldesk.clients.http.transport import Reply

type Vector = Sequence[float]
type _Batch = dict[str, asyncio.Future[Vector | Exception]]
"""The texts of one call, each with the future for its vector.

A failure is set as the result, since asyncio logs an exception that nobody is left to retrieve.
"""
_BATCH_SIZE = 64
# How long a batch waits for more texts.
_GATHERING_SECONDS = 0.02


class Embedder:
    """An embeddings model that gathers the texts of concurrent callers into batches."""

    def __init__(self, spec: ModelSpec, session: CallSession) -> None:
        self._spec = spec
        self._session = session
        self._provider = provider_for(spec, session)
        if not self._provider.embeddings_path:
            raise InvalidInput(tr("This provider has no embeddings. Choose another model for semantic similarity."))
        self._endpoint = self._provider.endpoint(self._provider.embeddings_path, session)
        self._open_batch: _Batch = {}
        self._senders: set[asyncio.Task[None]] = set()
        """Held here because asyncio keeps only weak references to its tasks."""

    async def embed(self, *texts: str) -> list[Vector]:
        """A vector for each text. Raises the first failure among them."""
        futures = [self._enqueue(text) for text in texts]
        # Shielded, since another caller may be waiting for the same text.
        results = [await asyncio.shield(future) for future in futures]
        vectors = []
        for result in results:
            if isinstance(result, Exception):
                raise result
            vectors.append(result)
        return vectors

    def _enqueue(self, text: str) -> asyncio.Future[Vector | Exception]:
        if len(self._open_batch) >= _BATCH_SIZE:
            self._open_batch = {}
        if not self._open_batch:
            sender = asyncio.create_task(self._send_soon(self._open_batch))
            self._senders.add(sender)
            sender.add_done_callback(self._senders.discard)
        return self._open_batch.setdefault(text, asyncio.get_running_loop().create_future())

    async def _send_soon(self, batch: _Batch) -> None:
        await asyncio.sleep(_GATHERING_SECONDS)
        if batch is self._open_batch:
            self._open_batch = {}
        await self._send(batch)

    async def _send(self, batch: _Batch) -> None:
        """Give each of the batch's futures its vector or its failure."""
        try:
            results: Sequence[Vector | Exception] = await self._fetch(list(batch))
        except CallFailed as failure:
            if len(batch) > 1 and failure.scope is FailureScope.THIS_CASE:
                await self._send_in_halves(batch)
                return
            results = [failure] * len(batch)
        except Exception as error:
            # Those who wait would otherwise wait for ever.
            results = [error] * len(batch)
        for future, result in zip(batch.values(), results, strict=True):
            future.set_result(result)

    async def _send_in_halves(self, batch: _Batch) -> None:
        """Narrow a failure down, so that one text that is too long does not fail the others."""
        entries = list(batch.items())
        await asyncio.gather(self._send(dict(entries[::2])), self._send(dict(entries[1::2])))

    async def _fetch(self, texts: list[str]) -> list[Vector]:
        return await self._endpoint.post(self._provider.embeddings_body(texts), lambda reply: self._read(reply, texts))

    def _read(self, reply: Reply, texts: list[str]) -> list[Vector]:
        redact = self._session.secrets.redact
        document = parse_json(reply.text, redact, exact_numbers=False)
        vectors = self._provider.read_embeddings(document)
        if not vectors and (error := follow(document, ["error"])):
            raise failure_from_payload(error, redact)
        tokens = follow(document, ("usage", "prompt_tokens")) or follow(document, ["prompt_eval_count"])
        self._session.note_scoring_call(self._spec.cost_of(Usage(count_of(tokens), output_tokens=0)))
        if not isinstance(vectors, list) or len(vectors) != len(texts) or not all(map(_is_vector, vectors)):
            raise CallFailed(tr("The reply holds no embeddings. It was: {reply}", reply=excerpt(reply.text, redact)))
        return vectors


def _is_vector(value: object) -> bool:
    """Whether this is a list of finite numbers that are not all zero."""
    try:
        return isinstance(value, list) and any(value) and isfinite(sum(value))
    except TypeError, OverflowError:
        return False
