"""Serves the sample bots on loopback: POST {"input": …} to /v1, /v2 or /v3."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from evaldesk.demo.faq_bot import FragmentBot, KeywordBot, load_articles

_LONGEST_REQUEST = 2**20


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    bots: dict[str, Callable[[str], str]]


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        try:
            length = int(self.headers["Content-Length"])
            question = json.loads(self.rfile.read(max(0, min(length, _LONGEST_REQUEST))))["input"]
            status = HTTPStatus.OK
            reply = {"output": self.server.bots[self.path](str(question))}
        except LookupError, TypeError, ValueError:
            status = HTTPStatus.BAD_REQUEST
            reply = {"error": 'POST {"input": "a question"} to /v1, /v2 or /v3'}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving_bots() -> Iterator[str]:
    """Yields the server's URL."""
    articles = load_articles()
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.bots = {
            "/v1": KeywordBot(articles).answer,
            "/v2": FragmentBot(articles).answer,
            "/v3": FragmentBot(articles, reads_answers=True).answer,
        }
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
