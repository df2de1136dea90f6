"""Testing the model or the connection in a form, with one real call."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from evaldesk.clients.connections.streams.frames import Frame, format_of, frames_of
from evaldesk.clients.connections.streams.protocols import protocol_of
from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed
from evaldesk.clients.http.json_replies import parse_json
from evaldesk.clients.models.chat import ChatModel, list_models
from evaldesk.clients.models.embeddings import Embedder
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import map_text
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.greeting import Greeting
from evaldesk.domain.outcomes import Generation, cleaned
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.domain.spec.sections import CallSettings, parse
from evaldesk.secrets.references import protect
from evaldesk.secrets.vault import Vault
from evaldesk.services.evaluation.foreground_calls import until_done
from evaldesk.services.workspace import Workspace

if TYPE_CHECKING:
    from evaldesk.clients.http.transport import Reply


_GREETING_TOKENS = 64
# How servers answer a chat request to an embeddings model.
_MAY_NOT_CHAT = (400, 404, 500, 501)


@dataclass(frozen=True)
class Ping:
    """One real call to a connection, and how its reply was read."""

    transcript: list[str]
    """The request, and the reply if one came."""
    values: list[tuple[str, Any]]
    """The reply's JSON; of a stream, each frame with its event."""
    generation: Generation
    wrong_path: str | None = None
    """The field whose key path leads nowhere."""
    reply: Reply | None = field(default=None, repr=False)
    """As it came, so it is not for showing."""
    hidden: Sequence[str] = field(default=(), repr=False)
    """The secrets that were sent. A fetched token is known from nowhere else when the reply is read again."""
    protocol: str = ""
    """The stream's, if it was recognised."""
    proposed_paths: Mapping[str, str] = field(default_factory=dict)


def model_names(workspace: Workspace, body: Mapping[str, Any], progress: Progress = ignore_progress) -> list[str]:
    """The models that the server in a form offers."""
    # The form has no model yet, and a spec needs one.
    spec, calls = _unsaved(workspace, ModelSpec, {**body, "model": body.get("model") or "-"})
    return until_done(calls, lambda: list_models(spec, calls), progress)


def greet_model(workspace: Workspace, body: Mapping[str, Any], progress: Progress = ignore_progress) -> Greeting:
    """Send the model in a form one short request."""
    spec, calls = _unsaved(workspace, ModelSpec, body)

    async def greet() -> Greeting:
        model = ChatModel(spec, calls, {"max_tokens": _GREETING_TOKENS})
        try:
            completion = await model.complete([{"role": "user", "content": "Say hello."}])
        except CallFailed as failure:
            if failure.status not in _MAY_NOT_CHAT:
                raise
            try:
                (vector,) = await Embedder(spec, calls).embed("hello")
            except CallFailed, InvalidInput:
                raise failure from None
            return Greeting(dimensions=len(vector))
        return Greeting(calls.secrets.redact(completion.text), completion.latency_ms or 0, notes=list(calls.notes))

    return until_done(calls, greet, progress)


def ping(
    workspace: Workspace,
    body: Mapping[str, Any],
    content: Content,
    earlier: Ping | None = None,
    progress: Progress = ignore_progress,
) -> Ping:
    """Call the connection in a form with one case. With an `earlier` ping, its reply is read again instead."""
    from evaldesk.clients.connections.app_replies import NothingAtPath, proposed_paths
    from evaldesk.clients.connections.source import ConnectionSource

    transcript = list(earlier.transcript) if earlier else []
    spec, calls = _unsaved(workspace, ConnectionSpec, body, transcript)
    source = ConnectionSource(spec, calls)
    redact = calls.secrets.redact
    for secret in earlier.hidden if earlier else ():
        calls.secrets.remember(secret)
    reply = earlier.reply if earlier else None
    wrong_path = None

    async def call() -> Generation:
        nonlocal wrong_path, reply
        try:
            if spec.async_responses:
                await source.dispatch(content, uuid4().hex, lambda is_sent: None)
                return Generation(None)
            reply = reply or await source.call(content, lambda reply: reply)
            return source.reader.read(reply)
        except CallFailed as failure:
            wrong_path = failure.field if isinstance(failure, NothingAtPath) else None
            return Generation(None, error=str(failure))

    generation = cleaned(until_done(calls, call, progress), redact)
    frames, values = _frames_and_values(spec, reply, redact) if reply and not spec.async_responses else ([], [])
    protocol = protocol_of(frames)
    try:
        return Ping(
            transcript=transcript,
            values=[(event, map_text(value, redact, keys_too=True)) for event, value in values],
            generation=generation,
            wrong_path=wrong_path,
            reply=reply,
            hidden=earlier.hidden if earlier and earlier.reply else calls.secrets.spellings,
            protocol=protocol.title if protocol else "",
            proposed_paths=proposed_paths(protocol, frames) if protocol else {},
        )
    except RecursionError:
        return Ping(transcript, [], generation)


def _frames_and_values(
    spec: ConnectionSpec, reply: Reply, redact: Callable[[str], str]
) -> tuple[list[Frame], list[tuple[str, Any]]]:
    """A stream's frames, and the values to pick key paths from. A reply that cannot be read has none."""
    reply_format = format_of(spec.reply, reply.content_type, reply.text)
    with suppress(CallFailed):
        if reply_format != "json":
            frames = list(frames_of(reply.text, reply_format))
            return frames, list(frames)
        if spec.output:
            return [], [("", parse_json(reply.text, redact))]
    return [], []


def _unsaved[S: CallSettings](
    workspace: Workspace, section: type[S], body: Mapping[str, Any], transcript: list[str] | None = None
) -> tuple[S, CallSession]:
    """A form's contents, with its typed secrets in a vault that lasts for these calls alone."""
    vault = Vault(workspace.vault.held)
    spec = protect(parse(section, body, by_title=True), vault, "unsaved")
    return spec, CallSession(vault, is_patient=False, transcript=transcript)
