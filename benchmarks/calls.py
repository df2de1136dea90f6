"""Times runs that call a model, beside a bare loop that makes the same calls and saves nothing."""

import asyncio
import socket
import threading
from pathlib import Path
from statistics import median

from aiohttp import web

from benchmarks.commands import timed

# Cases, the model's latency in seconds, and calls at once.
_WORKLOADS = {"W0": (1, 0, 1), "W1": (10_000, 0, 64), "W2": (2000, 0.2, 100)}
_EVAL_FILE = """
dataset = "cases.csv"
concurrency = {width}
metrics = [{{ kind = "exact_match" }}, {{ kind = "contains" }}]
prompt = {{ template = "{{{{q}}}}", variables = {{ q = "input" }}, base_url = "{url}", model = "echo" }}
"""
_BARE_LOOP = """
import aiohttp, asyncio, sys
url, waiting, width = sys.argv[1] + "/chat/completions", iter(range(int(sys.argv[2]))), int(sys.argv[3])
async def work(session):
    for n in waiting:
        async with session.post(url, json={"messages": [{"role": "user", "content": f"Case {n}"}]}) as reply:
            await reply.json()
async def main():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work(session) for _ in range(width)))
asyncio.run(main())
"""


async def echo(request):
    content = (await request.json())["messages"][-1]["content"]
    await asyncio.sleep(float(request.match_info["latency"]))
    return web.json_response({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]})


def serve_model():
    app = web.Application()
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    app.router.add_post("/{latency}/chat/completions", echo)
    options = {"sock": listener, "handle_signals": False, "access_log": None, "print": None}
    threading.Thread(target=web.run_app, args=(app,), kwargs=options, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def measure(folder: Path) -> None:
    address = serve_model()
    print("| Workload | Evaldesk, seconds | Bare loop, seconds |\n|---|---|---|")
    for name, (count, latency, width) in _WORKLOADS.items():
        url = f"{address}/{latency}"
        rows = "".join(f"Case {n},Case {n}\n" for n in range(count))
        (folder / "cases.csv").write_text(f"question,reference\n{rows}", "utf-8")
        (folder / "eval.toml").write_text(_EVAL_FILE.format(width=width, url=url), "utf-8")
        run = ("-m", "evaldesk", "run", "eval.toml", "--min-pass-rate", "1", "--workspace")
        ours = median(timed(*run, f"{name}-{n}.evaldesk", folder=folder)[0] for n in range(3))
        bare = median(timed("-c", _BARE_LOOP, url, str(count), str(width), folder=folder)[0] for _ in range(3))
        print(f"| {name} | {ours:.2f} | {bare:.2f} |", flush=True)
