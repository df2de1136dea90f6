"""The runs that the tests of the run's page and of A|B look at."""

from tests.support.building import dataset_with, evaluate


def three_runs(workspace, server):
    """A passes everything, B fails the Korean cases, and C is like A."""
    rows = [{"input": str(n), "expected_output": "배송비는 무료", "tags": ["ko" if n < 8 else "en"]} for n in range(80)]
    dataset_id = dataset_with(workspace, rows)
    server.answer = lambda request: {
        "output": "배송비가 유료" if request.path == "/B" and int(request.json["input"]) < 8 else "배송비는 무료"
    }
    metrics = ["label_match", {"kind": "token_f1", "threshold": 0.9}]
    return [
        evaluate(workspace, dataset_id, name=name, metrics=metrics, connection={"url": f"{server.url}/{name}"}).run
        for name in "ABC"
    ]


def wait_for_orders(analyst, table, orders):
    analyst.wait(lambda: analyst.column(table, "#") == list(map(str, orders)))
