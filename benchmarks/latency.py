"""Whether an app's latency reads as its own, whatever is scored. The app takes 100 ms for 3,000 characters."""

import asyncio
import json
import multiprocessing
import random
import socket
from contextlib import closing
from pathlib import Path

from aiohttp import web

from evaldesk.domain.cases import make_content
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.catalog import DatasetDetails, create_dataset
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import start_run
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.results.reports import run_report
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import changing_cases

_CASES = 400
_SECONDS = 0.1
_SENTENCES = (
    "Refunds reach your card within {n} business days.",
    "The monthly pass costs ${n} and renews by itself.",
    "환불은 영업일 기준 {n}일 안에 처리됩니다.",
    "정기권은 멤버십 메뉴에서 {n}회까지 해지할 수 있습니다.",
)
_SCORING = {
    "length alone": {"metrics": [{"kind": "length"}]},
    "auto": {"collection": "auto"},
    "five overlap metrics": {
        "metrics": [{"kind": kind} for kind in ("bleu", "chrf", "rouge_1", "rouge_l", "token_f1")]
    },
    "rag, with an instant judge": {"collection": "rag"},
}


def measure(folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = multiprocessing.Process(target=_serve, args=(listener,), daemon=True)
        server.start()
    with closing(Workspace(folder / "latency.evaldesk")) as workspace:
        dataset_id = create_dataset(workspace, DatasetDetails("Long answers")).id
        cases = [make_content({"input": f"Question {n}?", "expected_output": _text(n)}) for n in range(_CASES)]
        with changing_cases(workspace, dataset_id) as (connection, dataset):
            edits.write(connection, dataset, added=cases)
        for name, scoring in _SCORING.items():
            written = {"name": name, "dataset": "-", "summary": False, **scoring}
            written["connection"] = {"url": f"{url}/app", "retrieval_context": "passages"}
            if "judge" in name:
                written["judge"] = {"base_url": url, "model": "mock"}
            report = run_report(
                workspace, start_run(workspace, dataset_id, resolve_spec(workspace, written), Observer())
            )
            assert not report.run.with_errors, report.errors
            latency = report.latency_ms
            print(f"{name}: median {latency['median']:.1f} ms, 95th percentile {latency['p95']:.1f} ms")
    server.kill()


def _text(seed: object) -> str:
    chance = random.Random(str(seed))
    return " ".join(chance.choice(_SENTENCES).format(n=chance.randrange(99)) for _ in range(75))


def _serve(listener: socket.socket) -> None:
    async def answer(request: web.Request) -> web.Response:
        text = _text((await request.json())["input"])
        await asyncio.sleep(_SECONDS)
        return web.json_response({"output": text, "passages": [text[:1000], text[1000:2000]]})

    async def judge(request: web.Request) -> web.Response:
        wanted = (await request.json())["response_format"]["json_schema"]["schema"]["properties"]["verdicts"]
        word = wanted["items"]["properties"]["verdict"]["enum"][0]
        verdicts = [{"n": n + 1, "reason": "fine", "verdict": word} for n in range(wanted["minItems"])]
        message = {"content": json.dumps({"verdicts": verdicts})}
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}]})

    app = web.Application()
    app.add_routes([web.post("/app", answer), web.post("/{rest:.*}", judge)])
    web.run_app(app, sock=listener, print=None)
