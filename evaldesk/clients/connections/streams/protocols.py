"""The protocols that are recognised by their frames."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams import ag_ui, ai_sdk, anthropic, dify, langserve, n8n, openai
from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.clients.connections.streams.protocol import StreamProtocol

# The first that recognises a stream reads it.
_PROTOCOLS = (
    openai.CHAT_PROTOCOL,
    openai.RESPONSES_PROTOCOL,
    anthropic.PROTOCOL,
    dify.PROTOCOL,
    ai_sdk.PROTOCOL,
    ai_sdk.CODED_PROTOCOL,
    ag_ui.PROTOCOL,
    n8n.PROTOCOL,
    langserve.PROTOCOL,
)


def protocol_of(frames: Sequence[Frame]) -> StreamProtocol | None:
    """The protocol that a stream follows, or None if it is in an app's own form."""
    return next((protocol for protocol in _PROTOCOLS if protocol.recognises(frames)), None)
