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
    """Sends cases to the app under test, and reads its replies."""

    def __init__(self, spec: ConnectionSpec, session: CallSession) -> None:
        spec = session.secrets.reveal(spec)
        self._spec = spec
        self.reader = ReplyReader(spec, session.secrets.redact)
        accept_header = {"Accept": "text/event-stream"} if spec.reply == "sse" else {}
        auth_headers, auth = open_auth(spec.auth, spec, session)
        self._endpoint = session.endpoint(
            _url_with_query(spec), accept_header | spec.headers | auth_headers, spec, auth
        )

    async def generate(self, content: Content) -> Generation:
        """Ask the app for a case's output. Raises `CallFailed` when there is none."""
        return await self.call(content, self.reader.read)

    async def call[T](self, content: Content, read: Callable[[Reply], T]) -> T:
        """Send a case, and return what `read` makes of the reply."""
        return await self._endpoint.post(render_payload(self._spec.payload, content, uuid4().hex), read)

    async def dispatch(self, content: Content, ticket: str, mark_sent: Callable[[bool], None]) -> None:
        """Send a case to an async agent, which posts its result later under `ticket`."""
        await self._endpoint.dispatch(render_payload(self._spec.payload, content, ticket), mark_sent)


def _url_with_query(spec: ConnectionSpec) -> str:
    url, _, _fragment = spec.url.partition("#")
    if not spec.query:
        return url
    separator = "&" if "?" in url else "?"
    return url + separator + urlencode(spec.query)
