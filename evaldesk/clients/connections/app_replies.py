"""Reads the output and the other fields from an app's reply, whether it is one document or a stream."""

import re
from dataclasses import dataclass
from typing import Any

from evaldesk.clients.connections.streams.by_key_path import last_in, output_in
from evaldesk.clients.connections.streams.frames import Frame, format_of, frames_of
from evaldesk.clients.connections.streams.protocol import StreamProtocol, StreamState
from evaldesk.clients.connections.streams.protocols import protocol_of
from evaldesk.clients.http.failures import CallFailed, FailureScope, Redact, failure_from_payload
from evaldesk.clients.http.json_replies import cost_of, count_of, excerpt, parse_json
from evaldesk.clients.http.transport import Reply
from evaldesk.clients.models.endings import Ending, ending_of, problem_with
from evaldesk.domain.app_fields import app_field
from evaldesk.domain.cells import as_text
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import ABSENT, follow, steps_of
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.text.reasoning import split_reasoning

_CASE_FIELDS = ("retrieval_context", "tools_called")
_USAGE_FIELDS = ("input_tokens", "output_tokens", "cost")
# Where a model's reply says why it ended, if the app passes that on.
_CHAT_FINISH_REASON = ("choices", 0, "finish_reason")
_OTHER_FINISH_REASONS = (
    ("stop_reason",),
    ("done_reason",),
    ("incomplete_details", "reason"),
    ("candidates", 0, "finishReason"),
)
_WEB_PAGE = re.compile(r"\s*<(?:!doctype html|html)", re.I)


class NothingAtPath(CallFailed):
    """The key path of `field` leads nowhere in a reply."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(slots=True)
class _Extracted:
    """What was found in a reply, before it is checked and converted."""

    output: Any
    values: dict[str, Any]
    """The case fields and the usage, by name. `ABSENT` where a key path leads nowhere."""
    problem: str | None
    """Why the output is not the app's whole answer."""
    reasoning: str = ""


class ReplyReader:
    """Turns an app's replies into generations, by one connection's key paths."""

    def __init__(self, spec: ConnectionSpec, redact: Redact) -> None:
        self._spec = spec
        self._redact = redact
        self._output_path = steps_of(spec.output or "")
        given = {name: getattr(spec, name) for name in (*_CASE_FIELDS, *_USAGE_FIELDS)}
        self._paths = {name: steps_of(path) for name, path in given.items() if path is not None}
        """The key paths besides the output's, by field."""

    def read(self, reply: Reply) -> Generation:
        """Read one reply. Raises `CallFailed` if it reports an error, or lacks what the connection asks for."""
        if "html" in reply.content_type and _WEB_PAGE.match(reply.text):
            message = tr("The reply is a web page, such as one for signing in. Check the URL and the authentication.")
            raise CallFailed(message, FailureScope.LIKELY_ALL)
        reply_format = format_of(self._spec.reply, reply.content_type, reply.text)
        if reply_format == "json":
            extracted = self._extract_from_document(reply.text)
        else:
            extracted = self._extract_from_stream(frames_of(reply.text, reply_format))
        # A reply that broke off is bound to lack something, and that it broke off is the more useful error.
        if not extracted.problem:
            self._require_complete(extracted, reply)

        values = extracted.values
        case_fields = _case_fields_in(values)
        output, inline_reasoning = split_reasoning(as_text(extracted.output))
        return Generation(
            output=output,
            error=extracted.problem,
            latency_ms=reply.latency_ms,
            reasoning=extracted.reasoning or inline_reasoning or None,
            input_tokens=count_of(values.get("input_tokens")),
            output_tokens=count_of(values.get("output_tokens")),
            cost=cost_of(values.get("cost")),
            fields=case_fields or None,
        )

    def _require_complete(self, extracted: _Extracted, reply: Reply) -> None:
        # An app that only calls tools may have nothing to say.
        if extracted.output is None and extracted.values.get("tools_called") in (None, ABSENT, []):
            raise self._nothing_at("output", reply)
        if extracted.values.get("retrieval_context") is ABSENT:
            raise self._nothing_at("retrieval_context", reply)

    def _extract_from_document(self, text: str) -> _Extracted:
        # With no key path, the text itself is the output and need not be JSON.
        document = parse_json(text, self._redact) if self._output_path or self._paths else None
        output = follow(document, self._output_path) if self._output_path else text
        if output in (None, ""):
            error = follow(document, ["error"]) or follow(document, ["data", "error"])
            if error:
                raise failure_from_payload(error, self._redact)
        values = {name: follow(document, path, ABSENT) for name, path in self._paths.items()}
        return _Extracted(output, values, _problem_in(document))

    def _extract_from_stream(self, frames: list[Frame]) -> _Extracted:
        for frame in frames:
            error = frame.get("error")
            if error or "error" in (frame.event, frame.kind):
                raise failure_from_payload(error or frame.value or frame.event, self._redact)
        values = {
            name: last_in(frames, path, getattr(self._spec, f"{name}_event", None))
            for name, path in self._paths.items()
        }
        if protocol := protocol_of(frames):
            return self._extract_by_protocol(protocol, frames, values)
        last_value = frames[-1].value if frames else None
        is_unfinished = follow(last_value, ["done"]) is False
        problem = _unfinished_message() if is_unfinished else _problem_in(last_value)
        return _Extracted(self._output_by_key_path(frames), values, problem)

    def _extract_by_protocol(
        self, protocol: StreamProtocol, frames: list[Frame], values_at_paths: dict[str, Any]
    ) -> _Extracted:
        """Read a stream in a known protocol. What the connection's own key paths find takes precedence."""
        state = protocol.read(frames)
        if state.error:
            raise failure_from_payload(state.error, self._redact)

        values = {"input_tokens": state.input_tokens, "output_tokens": state.output_tokens, "cost": state.cost}
        values |= {name: value for name, value in values_at_paths.items() if value is not ABSENT}
        # A key path would find only a fragment of a streamed tool call.
        if "tools_called" in self._paths and (state.partial_tool_calls or self._is_proposed(protocol, "tools_called")):
            values["tools_called"] = state.tool_calls
        if "retrieval_context" in self._paths and "retrieval_context" not in values:
            is_proposed = self._is_proposed(protocol, "retrieval_context")
            values["retrieval_context"] = state.passages if is_proposed else ABSENT

        problem = problem_with(state.finish_reason)
        if not problem and not state.has_ended:
            problem = _unfinished_message()
        return _Extracted(self._output_by_protocol(protocol, state, frames), values, problem, "".join(state.reasoning))

    def _output_by_protocol(self, protocol: StreamProtocol, state: StreamState, frames: list[Frame]) -> str:
        """The text that the protocol gives, unless the connection's own key path finds one."""
        if self._output_path and not self._is_proposed(protocol, "output"):
            json_frames = [frame for frame in frames if not isinstance(frame.value, str)]
            output = self._output_by_key_path(json_frames)
            if output is not None:
                return output
        return state.text

    def _output_by_key_path(self, frames: list[Frame]) -> str | None:
        return output_in(frames, self._output_path, self._spec.output_event, accumulate=self._spec.accumulate)

    def _is_proposed(self, protocol: StreamProtocol, field: str) -> bool:
        """Whether a field's key path is the one that the protocol proposes for it."""
        return self._dotted_path(field) == protocol.paths.get(field)

    def _dotted_path(self, field: str) -> str:
        path = self._output_path if field == "output" else self._paths[field]
        return ".".join(map(str, path))

    def _nothing_at(self, field: str, reply: Reply) -> NothingAtPath:
        message = tr(
            "The reply has nothing at the key path “{path}”. It was: {reply}",
            path=self._dotted_path(field),
            reply=excerpt(reply.text, self._redact),
        )
        return NothingAtPath(message, field)


def proposed_paths(protocol: StreamProtocol, frames: list[Frame]) -> dict[str, str]:
    """The protocol's key paths for those fields that this stream has."""
    state = protocol.read(frames)
    is_present = {
        "output": True,
        "retrieval_context": bool(state.passages),
        "tools_called": bool(state.partial_tool_calls),
    }
    return {field: path for field, path in protocol.paths.items() if is_present[field]}


def _case_fields_in(values: dict[str, Any]) -> dict[str, Any]:
    """The case fields that the app supplied, checked and in their stored form."""
    fields = {}
    for name in _CASE_FIELDS:
        if name in values:
            value = values[name]
            try:
                fields[name] = app_field(name, None if value is ABSENT else value)
            except InvalidInput as error:
                raise CallFailed(tr("The reply cannot be used: {problem}", problem=error)) from None
    return fields


def _problem_in(document: Any) -> str | None:
    """Why the model behind the app did not finish, if the app passes its finish reason on."""
    if reason := follow(document, _CHAT_FINISH_REASON):
        return problem_with(reason)
    # An app may have reasons of its own under these keys, so only those that are known to be bad count.
    for path in _OTHER_FINISH_REASONS:
        reason = follow(document, path)
        if reason and ending_of(reason) in (Ending.CUT_OFF, Ending.FILTERED):
            return problem_with(reason)
    return None


def _unfinished_message() -> str:
    return tr("The stream stopped before its end, so the output is only part of the reply.")
