"""Calls an AI connection."""

from collections.abc import Callable
from urllib.parse import urlencode
from uuid import uuid4

from evaldesk.clients.connections.app_replies import ReplyReader
from evaldesk.clients.http.auth import open_auth
from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.transport import Reply
from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.spec.payloads import render_payload


class ConnectionSource:
    def __init__(self, spec: ConnectionSpec, calls: CallSession) -> None:
        self._spec = spec = calls.secrets.reveal(spec)
        self.reader = ReplyReader(spec, calls.secrets.redact)
        url = spec.url.partition("#")[0]
        url += ("&" if "?" in url else "?") + urlencode(spec.query) if spec.query else ""
        accept = {"Accept": "text/event-stream"} if spec.reply == "sse" else {}
        fixed, auth = open_auth(spec.auth, spec, calls)
        self._endpoint = calls.endpoint(url, accept | spec.headers | fixed, spec, auth)

    async def generate(self, content: Content) -> Generation:
        return await self.call(content, self.reader.read)

    async def call[T](self, content: Content, read: Callable[[Reply], T]) -> T:
        return await self._endpoint.post(render_payload(self._spec.payload, content, uuid4().hex), read)

    async def dispatch(self, content: Content, ticket: str, mark_sent: Callable[[bool], None]) -> None:
        await self._endpoint.dispatch(render_payload(self._spec.payload, content, ticket), mark_sent)
