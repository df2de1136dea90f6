"""Calls an AI connection, and reads the output and the other fields from its reply."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

from evaldesk.clients.auth import open_auth
from evaldesk.clients.calls import Calls
from evaldesk.clients.failures import CallFailed
from evaldesk.clients.replies import Frame, cost_of, count_of, excerpt, format_of, frames, parse_json
from evaldesk.clients.wire import Reply
from evaldesk.domain.app_fields import app_field
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import as_text
from evaldesk.domain.connection_spec import ConnectionSpec
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import ABSENT, Steps, follow, steps_of
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.payloads import render_payload

EXTRA_PATHS = ("retrieval_context", "tools_called", "input_tokens", "output_tokens", "cost")


class NothingAtPath(CallFailed):
    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


class ConnectionSource:
    def __init__(self, spec: ConnectionSpec, calls: Calls) -> None:
        self._spec = spec = calls.secrets.reveal(spec)
        self._redact = calls.secrets.redact
        self._paths = {name: steps_of(path) for name in EXTRA_PATHS if (path := getattr(spec, name)) is not None}
        self._output_path = steps_of(spec.output or "")
        url = spec.url.partition("#")[0]
        url += ("&" if "?" in url else "?") + urlencode(spec.query) if spec.query else ""
        accept = {"Accept": "text/event-stream"} if spec.reply == "sse" else {}
        fixed, auth = open_auth(spec.auth, spec, calls)
        self._endpoint = calls.endpoint(url, accept | spec.headers | fixed, spec, auth)

    async def generate(self, content: Content) -> Generation:
        return self.read(await self.call(content))

    async def call(self, content: Content) -> Reply:
        return await self._endpoint.post(render_payload(self._spec.payload, content, uuid4().hex))

    async def dispatch(self, content: Content, ticket: str, mark_sent: Callable[[bool], None]) -> None:
        await self._endpoint.dispatch(render_payload(self._spec.payload, content, ticket), mark_sent)

    def read(self, reply: Reply) -> Generation:
        reply_format = format_of(self._spec.reply, reply.content_type)
        if reply_format == "json":
            document = parse_json(reply.text, self._redact) if self._output_path or self._paths else None
            output = follow(document, self._output_path) if self._output_path else reply.text
            found = {name: follow(document, path, ABSENT) for name, path in self._paths.items()}
        else:
            stream = frames(reply.text, reply_format)
            output = self._streamed_output(stream)
            found = {name: self._last_in(stream, name) for name in self._paths}
        # An app that only calls tools may have nothing to say.
        if output is None and found.get("tools_called") in (None, ABSENT, []):
            raise self._nothing_at("output", self._output_path, reply)
        if found.get("retrieval_context") is ABSENT:
            raise self._nothing_at("retrieval_context", self._paths["retrieval_context"], reply)
        found = {name: None if value is ABSENT else value for name, value in found.items()}
        try:
            fields = {key: app_field(key, found[key]) for key in EXTRA_PATHS[:2] if key in found}
        except InvalidInput as error:
            raise CallFailed(tr("The reply cannot be used: {problem}", problem=error)) from None
        return Generation(
            as_text(output),
            latency_ms=reply.latency_ms,
            input_tokens=count_of(found.get("input_tokens")),
            output_tokens=count_of(found.get("output_tokens")),
            cost=cost_of(found.get("cost")),
            fields=fields or None,
        )

    def _streamed_output(self, stream: list[Frame]) -> str | None:
        pieces = []
        for event, value in stream:
            if event == "error" or follow(value, ["error"]) or follow(value, ["type"]) == "error":
                raise CallFailed(
                    tr("The stream reported an error: {reply}", reply=excerpt(as_text(value), self._redact))
                )
            if event == (self._spec.output_event or event):
                # Bare text among JSON frames is a keep-alive or a status, unless the stream has nothing else.
                pieces.append(
                    (value if isinstance(value, str) else follow(value, self._output_path), isinstance(value, str))
                )
        texts = (
            [as_text(piece) for piece, is_bare in pieces if piece is not None and not is_bare]
            if self._output_path
            else []
        )
        texts = (
            texts
            or [as_text(piece) for piece, is_bare in pieces if is_bare]
            or [as_text(piece) for piece, _ in pieces if piece is not None]
        )
        return ("".join(texts) if self._spec.accumulate else texts[-1]) if texts else None

    def _last_in(self, stream: list[Frame], name: str) -> Any:
        wanted = getattr(self._spec, f"{name}_event", None)
        values = [follow(value, self._paths[name], ABSENT) for event, value in stream if event == (wanted or event)]
        present = [value for value in values if value is not ABSENT]
        return next((value for value in reversed(present) if value is not None), None) if present else ABSENT

    def _nothing_at(self, field: str, path: Steps, reply: Reply) -> NothingAtPath:
        return NothingAtPath(
            tr(
                "The reply has nothing at the key path “{path}”. It was: {reply}",
                path=".".join(map(str, path)),
                reply=excerpt(reply.text, self._redact),
            ),
            field,
        )
