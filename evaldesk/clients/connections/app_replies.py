"""Reads the output and the other fields from an app's reply, whether it is one document or a stream."""

import re
from typing import Any

from evaldesk.clients.connections.streams.by_key_path import last_in, output_in
from evaldesk.clients.connections.streams.frames import Frame, format_of, frames_of
from evaldesk.clients.connections.streams.protocol import Message, Protocol
from evaldesk.clients.connections.streams.protocols import protocol_of
from evaldesk.clients.http.failures import CallFailed, FailureScope, failure_inside
from evaldesk.clients.http.json_replies import Redact, cost_of, count_of, excerpt, parse_json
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
_USAGE = ("input_tokens", "output_tokens", "cost")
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
    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


class ReplyReader:
    def __init__(self, spec: ConnectionSpec, redact: Redact) -> None:
        self._spec, self._redact = spec, redact
        self._output_path = steps_of(spec.output or "")
        given = {name: getattr(spec, name) for name in (*_CASE_FIELDS, *_USAGE)}
        self._paths = {name: steps_of(path) for name, path in given.items() if path is not None}

    def read(self, reply: Reply) -> Generation:
        if "html" in reply.content_type and _WEB_PAGE.match(reply.text):
            message = tr("The reply is a web page, such as one for signing in. Check the URL and the authentication.")
            raise CallFailed(message, FailureScope.LIKELY_ALL)
        reply_format = format_of(self._spec.reply, reply.content_type, reply.text)
        found = self._in_document(reply) if reply_format == "json" else self._in_stream(reply, reply_format)
        problem = found.get("problem")
        # An app that only calls tools may have nothing to say.
        if found["output"] is None and found.get("tools_called") in (None, ABSENT, []) and not problem:
            raise self._nothing_at("output", reply)
        if found.get("retrieval_context") is ABSENT and not problem:
            raise self._nothing_at("retrieval_context", reply)
        found = {name: None if value is ABSENT else value for name, value in found.items()}
        try:
            fields = {key: app_field(key, found[key]) for key in _CASE_FIELDS if key in found}
        except InvalidInput as error:
            raise CallFailed(tr("The reply cannot be used: {problem}", problem=error)) from None
        output, thought = split_reasoning(as_text(found["output"]))
        return Generation(
            output,
            problem,
            reply.latency_ms,
            found.get("reasoning") or thought or None,
            count_of(found.get("input_tokens")),
            count_of(found.get("output_tokens")),
            cost_of(found.get("cost")),
            fields or None,
        )

    def _in_document(self, reply: Reply) -> dict[str, Any]:
        document = parse_json(reply.text, self._redact) if self._output_path or self._paths else None
        found = {name: follow(document, path, ABSENT) for name, path in self._paths.items()}
        found["output"] = follow(document, self._output_path) if self._output_path else reply.text
        if found["output"] in (None, "") and (
            error := follow(document, ["error"]) or follow(document, ["data", "error"])
        ):
            raise failure_inside(error, self._redact)
        return found | {"problem": _problem_in(document)}

    def _in_stream(self, reply: Reply, reply_format: str) -> dict[str, Any]:
        frames = frames_of(reply.text, reply_format)
        for frame in frames:
            if "error" in (frame.event, frame.kind) or frame.get("error"):
                raise failure_inside(frame.get("error") or frame.value or frame.event, self._redact)
        found = {
            name: last_in(frames, path, getattr(self._spec, f"{name}_event", None))
            for name, path in self._paths.items()
        }
        if protocol := protocol_of(frames):
            return self._by_protocol(protocol, frames, found)
        last = frames[-1].value if frames else None
        problem = _unfinished() if follow(last, ["done"]) is False else _problem_in(last)
        return found | {"output": self._by_key_path(frames), "problem": problem}

    def _by_protocol(self, protocol: Protocol, frames: list[Frame], at_paths: dict[str, Any]) -> dict[str, Any]:
        """A key path that leads somewhere else than the protocol's own is followed."""
        message = protocol.read(frames)
        if message.error:
            raise failure_inside(message.error, self._redact)
        found = {name: getattr(message, name) for name in _USAGE}
        found |= {name: value for name, value in at_paths.items() if value is not ABSENT}
        if "tools_called" in self._paths and (message.calls or self._is_own_path(protocol, "tools_called")):
            found["tools_called"] = message.tool_calls
        if "retrieval_context" in self._paths and "retrieval_context" not in found:
            found["retrieval_context"] = (
                message.passages if self._is_own_path(protocol, "retrieval_context") else ABSENT
            )
        return found | {
            "output": self._output_of(protocol, message, frames),
            "reasoning": "".join(message.reasoning),
            "problem": problem_with(message.finish_reason) or (None if message.has_ended else _unfinished()),
        }

    def _output_of(self, protocol: Protocol, message: Message, frames: list[Frame]) -> str:
        if self._output_path and not self._is_own_path(protocol, "output"):
            elsewhere = [frame for frame in frames if not isinstance(frame.value, str)]
            if (output := self._by_key_path(elsewhere)) is not None:
                return output
        return message.text

    def _is_own_path(self, protocol: Protocol, field: str) -> bool:
        path = self._output_path if field == "output" else self._paths[field]
        return ".".join(map(str, path)) == protocol.paths.get(field)

    def _by_key_path(self, frames: list[Frame]) -> str | None:
        return output_in(frames, self._output_path, self._spec.output_event, accumulate=self._spec.accumulate)

    def _nothing_at(self, field: str, reply: Reply) -> NothingAtPath:
        message = tr(
            "The reply has nothing at the key path “{path}”. It was: {reply}",
            path=".".join(map(str, self._paths.get(field, self._output_path))),
            reply=excerpt(reply.text, self._redact),
        )
        return NothingAtPath(message, field)


def proposed_paths(protocol: Protocol, frames: list[Frame]) -> dict[str, str]:
    """For the fields that this stream has."""
    message = protocol.read(frames)
    has = {"output": True, "retrieval_context": message.passages, "tools_called": message.calls}
    return {field: path for field, path in protocol.paths.items() if has[field]}


def _problem_in(document: Any) -> str | None:
    if reason := follow(document, _CHAT_FINISH_REASON):
        return problem_with(reason)
    # An app may have reasons of its own under these keys, so only those that are known to be bad count.
    reasons = (follow(document, path) for path in _OTHER_FINISH_REASONS)
    return problem_with(next((r for r in reasons if ending_of(r) in (Ending.CUT_OFF, Ending.FILTERED)), None))


def _unfinished() -> str:
    return tr("The stream stopped before its end, so the output is only part of the reply.")
