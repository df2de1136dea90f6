"""Short ways to make a call in the tests of clients."""

import json

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.models.providers import provider_for
from evaldesk.domain.cases import Content
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.domain.tool_calls import arguments_of
from evaldesk.secrets.vault import Vault
from evaldesk.services.evaluation.probes import ping
from tests.support.app_server import Raw
from tests.support.building import (
    dataset_with,
    evaluate,
)
from tests.support.judge import model_at

SSE = {"Content-Type": "text/event-stream"}
NDJSON = {"Content-Type": "application/x-ndjson"}


def read_reply(workspace, server, answer, **connection):
    """What Ping makes of this answer from an app."""
    server.answer = lambda request: answer
    return ping(workspace, {"url": server.url, **connection}, Content("q")).generation


def ping_stream(workspace, server, body, content_type="text/event-stream", **connection):
    """Ping an app that streams `body`, which is text or a list of chunks of bytes."""
    server.answer = lambda request: Raw(
        body.encode() if isinstance(body, str) else iter(body), headers={"Content-Type": content_type}
    )
    return ping(workspace, {"url": server.url, **connection}, Content("q"))


def sse(*frames):
    """A stream of server-sent events. Each frame is its data, or a pair of its event and its data."""
    lines = []
    for frame in frames:
        event, data = frame if isinstance(frame, tuple) else (None, frame)
        if event:
            lines.append(f"event: {event}")
        if data == "[DONE]":
            lines.append("data: [DONE]")
        elif data is not None:
            lines.append(f"data: {json.dumps(data, ensure_ascii=False)}")
        lines.append("")
    return "".join(f"{line}\r\n" for line in lines)


def tool_calls_of(generation):
    return [{"name": call["name"], "arguments": arguments_of(call) or {}} for call in generation.fields["tools_called"]]


def run_prompt(workspace, server, question="q", count=1, **prompt):
    """Run a prompt on `count` cases whose right answer is "yes", and return the report."""
    defaults = {
        "base_url": server.url,
        "model": "m",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{q}}"}],
        "variables": {"q": "input"},
        "api_key": "key-12345",
        "retries": 1,
    }
    dataset_id = dataset_with(workspace, [(question, "yes")] * count)
    return evaluate(workspace, dataset_id, prompt=defaults | prompt, concurrency=2)


def run_judge(workspace, server, metric="correctness", **judge):
    """Have the server judge one stored output, and return the run."""
    dataset_id = dataset_with(workspace, [("q", "a", "b")])
    return evaluate(workspace, dataset_id, metrics=[metric], judge=model_at(server, **judge)).run


def provider_with(**fields):
    """A provider that builds requests and reads replies, and sends nothing."""
    spec = ModelSpec(**{"base_url": "http://127.0.0.1:1", "model": "m"} | fields)
    return provider_for(spec, CallSession(Vault()))
