import asyncio

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed
from evaldesk.clients.models.embeddings import Embedder
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.secrets.vault import Vault
from tests.support.app_server import Raw
from tests.support.building import (
    dataset_with,
    evaluate,
)
from tests.support.judge import model_at


def embed_at_once(server, *texts):
    """Ask for each text separately and concurrently. Gives each one's list of vectors, or its failure."""

    async def embed():
        session = CallSession(Vault())
        embedder = Embedder(ModelSpec(**model_at(server)), session)
        results = await asyncio.gather(*(embedder.embed(text) for text in texts), return_exceptions=True)
        await session.close()
        return results

    return asyncio.run(embed())


def lengths_as_vectors(request):
    return {"data": [{"embedding": [len(text)]} for text in request.json["input"]]}


def test_texts_that_are_asked_for_together_share_one_call(server):
    server.answer = lengths_as_vectors
    assert embed_at_once(server, "a", "bb", "a") == [[[1]], [[2]], [[1]]]
    assert server.questions() == [["a", "bb"]]


def test_a_text_that_is_refused_fails_no_other(server):
    server.answer = lambda request: (
        Raw(status=400) if "too long" in request.json["input"] else lengths_as_vectors(request)
    )
    before, refused, after = embed_at_once(server, "a", "too long", "bb")
    assert (before, after) == ([[1]], [[2]])
    assert isinstance(refused, CallFailed)


def test_an_unexpected_error_in_embedding_is_one_cases_error(workspace, server, monkeypatch):
    monkeypatch.setattr(Embedder, "_fetch", lambda self, texts: 1 / 0)
    dataset_id = dataset_with(workspace, [("q", "a", "b")])
    assert (
        evaluate(workspace, dataset_id, metrics=["semantic_similarity"], embeddings=model_at(server)).run.errored == 1
    )
