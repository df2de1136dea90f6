"""A real HTTP server on loopback, whose answers a test decides."""

import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: object
    json: object
    data: bytes

    def __str__(self):
        return f"{self.path} {self.headers} {self.json}"


@dataclass
class Raw:
    """A reply other than 200 with JSON. `body` is bytes, or an iterator of bytes that is sent as it comes."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_json = data and "json" in self.headers.get("Content-Type", "")
        request = Request(self.path, self.headers, json.loads(data) if is_json else None, data)
        self.server.requests.append(request)
        reply = self.server.answer(request)
        if not isinstance(reply, Raw):
            reply = Raw(json.dumps(reply).encode())
        self.send_response(reply.status)
        is_whole = isinstance(reply.body, bytes)
        framing = {"Content-Length": str(len(reply.body))} if is_whole else {"Connection": "close"}
        for name, value in ({"Content-Type": "application/json"} | framing | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [reply.body] if is_whole else reply.body:
            self.wfile.write(piece)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class AppServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.answer = lambda request: {"output": request.json["input"]}
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in these tests."""

    def questions(self):
        return [request.json["input"] for request in self.requests]


def chat_reply(content, finish_reason="stop", **message):
    return {
        "choices": [{"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 7},
    }


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
