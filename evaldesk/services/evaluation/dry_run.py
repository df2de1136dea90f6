"""Trying a model, a connection or a whole set-up before a run. Only the judge's replies are kept, in its cache."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import closing, suppress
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
from evaldesk.domain.cases import Case, Content
from evaldesk.domain.cells import map_text
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.greeting import Greeting
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Spend
from evaldesk.domain.outcomes import Generation, PendingCase, Repeat, Verdict, cleaned
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.domain.spec.sections import CallSettings, parse
from evaldesk.runner.case_evaluator import CaseEvaluator
from evaldesk.runner.job_loop import run_event_loop
from evaldesk.runner.judge_cache import JudgeCache
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.secrets.references import protect
from evaldesk.secrets.vault import Vault
from evaldesk.services.datasets.cases import load_cases
from evaldesk.services.datasets.catalog import get_dataset
from evaldesk.services.evaluation.specs import frozen_spec
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.consent import require_consent
from evaldesk.store import judge_cache

if TYPE_CHECKING:
    from evaldesk.clients.http.transport import Reply


_GREETING_TOKENS = 64
# How servers answer a chat request to an embeddings model.
_MAY_NOT_CHAT = (400, 404, 500, 501)
_CANCEL_CHECK_SECONDS = 0.05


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


@dataclass(frozen=True)
class TriedCase:
    """One case of a dry run."""

    case: Case
    repeat: Repeat
    verdict: Verdict
    seconds: float


@dataclass(frozen=True)
class DryRun:
    """A few cases, evaluated as a run would, with nothing stored."""

    cases: list[TriedCase]
    scoring_spend: Spend
    notes: list[str]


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


def try_cases(
    workspace: Workspace, dataset_id: int, spec: EvalSpec, case_ids: Sequence[int], progress: Progress = ignore_progress
) -> DryRun:
    """Evaluate a few of a dataset's cases, and store nothing but the judge's replies."""
    spec = frozen_spec(workspace.vault, get_dataset(workspace, dataset_id), spec)
    return try_contents(workspace, spec, load_cases(workspace, dataset_id, case_ids), dataset_id, progress)


def try_contents(
    workspace: Workspace,
    spec: EvalSpec,
    cases: Sequence[Case],
    dataset_id: int | None,
    progress: Progress = ignore_progress,
) -> DryRun:
    """Evaluate any cases. `dataset_id` is where they come from, if from anywhere, so that a purge finds the replies."""
    if spec.is_async:
        raise InvalidInput(tr("An async agent answers only within a run. Start one on a sample of three cases."))
    require_consent(workspace, spec.calling_sections())
    calls = CallSession(workspace.vault, is_patient=False)
    buffer = WriteBuffer()
    cache = JudgeCache(workspace.database, workspace.user, buffer)
    evaluator = CaseEvaluator(spec.model_copy(update={"repeats": 1}), calls, buffer, cache, scores_apart=True)

    async def attempt(case: Case) -> TriedCase:
        started = time.perf_counter()
        outcome = await evaluator.evaluate(PendingCase(case))
        return TriedCase(case, outcome.repeats[0], outcome.verdict, time.perf_counter() - started)

    async def attempt_all() -> list[TriedCase]:
        with closing(evaluator):
            for case in cases[:1]:
                await evaluator.warm_up(case.content)
            # One at a time, so that a case's time does not include waiting for another's.
            return [await attempt(case) for case in cases]

    tried = until_done(calls, attempt_all, progress)
    with workspace.database.writing() as connection:
        judge_cache.put(connection, workspace.user, buffer.batch.cached, dataset_id)
    return DryRun(tried, calls.scoring_spend, list(calls.notes))


def until_done[T](calls: CallSession, work: Callable[[], Awaitable[T]], progress: Progress) -> T:
    """Run calls on this thread. Cancelling through `progress` ends them at once."""

    async def supervise() -> T:
        task = asyncio.ensure_future(work())
        try:
            await asyncio.wait([task], timeout=_CANCEL_CHECK_SECONDS)
            while not task.done():
                progress(0)
                await asyncio.wait([task], timeout=_CANCEL_CHECK_SECONDS)
            return task.result()
        except CallFailed as failure:
            raise InvalidInput(str(failure)) from None
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            await calls.close()

    return run_event_loop(supervise())


def _unsaved[S: CallSettings](
    workspace: Workspace, section: type[S], body: Mapping[str, Any], transcript: list[str] | None = None
) -> tuple[S, CallSession]:
    """A form's contents, with its typed secrets in a vault that lasts for these calls alone."""
    vault = Vault(workspace.vault.held)
    spec = protect(parse(section, body, by_title=True), vault, "unsaved")
    return spec, CallSession(vault, is_patient=False, transcript=transcript)
