import pytest

from tests.support.app_server import Raw
from tests.support.building import dataset_with, evaluate
from tests.support.judge import model_at


def test_embeddings_are_batched_and_one_bad_text_fails_alone(workspace, server):
    def answer(request):
        texts = request.json["input"]
        if "b7" in texts:
            return Raw(b"too long", 400)
        vectors = [
            {"index": index, "embedding": [3, 4] if text[0] == "a" else [4, 3]} for index, text in enumerate(texts)
        ]
        return {"data": vectors[::-1]}

    server.answer = answer
    dataset_id = dataset_with(workspace, [("q", f"a{number}", f"b{number}") for number in range(100)])
    report = evaluate(workspace, dataset_id, metrics=["semantic_similarity"], embeddings=model_at(server))
    assert report.run.errored == 1
    assert report.metrics[0].mean == pytest.approx(24 / 25)
    assert len(server.requests) < 30
