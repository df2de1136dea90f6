"""Sends a request to the judge model, unless the cache has the reply. An unusable reply gets one more try."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple, Protocol

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.models.chat import ChatModel, Completion
from evaldesk.clients.models.endings import Ending
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.spec.model_spec import ModelSpec, Sampling
from evaldesk.metrics.judge.replies import cache_entry, parse_reply
from evaldesk.metrics.judge.request import JudgeRequest, UnusableReply, messages_for

_DEFAULT_SAMPLING = {"temperature": 0, "max_tokens": 4096}
_TRIES = 2
# After a reply that was cut off, the second try may be this many times as long.
_TOKEN_LIMIT_GROWTH = 4
# The judge sees at most this many characters of its unusable reply.
_LONGEST_QUOTED_REPLY = 4000


class ReplyCache(Protocol):
    """Keeps usable replies, so that the same request is paid for once."""

    async def get(self, key: str) -> Mapping[str, Any] | None: ...

    def put(self, key: str, entry: Mapping[str, Any], *, is_kept: bool) -> None: ...


class JudgeReply(NamedTuple):
    """The result of a request: a value, or the problem that left it without one."""

    value: Any
    """What the request's `read` gave."""
    problem: str | None
    exchanges: list[dict[str, Any]]
    """The prompt, the reply and the cost of each try."""
    cached: bool


class Judge:
    """A chat model that answers requests in JSON, behind a cache."""

    def __init__(
        self,
        spec: ModelSpec,
        calls: CallSession,
        cache: ReplyCache,
        language: str,
        *,
        reads_cache: bool,
        scope: str = "",
    ) -> None:
        """With a `scope`, it finds only the replies that were cached under the same one."""
        self._model = ChatModel(spec, calls, _DEFAULT_SAMPLING)
        self._calls = calls
        self._cache = cache
        self._language = language
        self._reads_cache = reads_cache
        self._token_limit = spec.max_tokens or _DEFAULT_SAMPLING["max_tokens"]
        # Part of the cache key. Its variables are filled in, or another server would get this one's replies.
        self._identity = calls.secrets.reveal(spec).model_dump(
            include={"provider", "base_url", "model", "context_length", *Sampling.model_fields}
        )
        if scope:
            self._identity["scope"] = scope

    async def score(self, request: JudgeRequest) -> Score:
        """Asks a request whose `read` gives a score. An unusable reply gives an error score."""
        return score_from_reply(await self.ask(request))

    async def ask(self, request: JudgeRequest) -> JudgeReply:
        """Answers the request from the cache, or else by calling the model. Raises `CallFailed`."""
        await self._calls.give_way()
        messages = messages_for(request, self._language)
        key = sha256(json.dumps([self._identity, messages, request.schema], sort_keys=True).encode()).hexdigest()
        # Of two cases with one prompt, the second waits and then finds the reply in the cache.
        async with self._calls.prompt_locks.setdefault(key, asyncio.Lock()):
            if (self._reads_cache or request.is_kept) and (entry := await self._cache.get(key)):
                with suppress(UnusableReply):
                    exchange = _exchange(messages, entry["reply"]) | {"cost_saved": entry.get("cost")}
                    return JudgeReply(_read(request, entry), problem=None, exchanges=[exchange], cached=True)
            return await self._call(request, messages, key)

    async def _call(self, request: JudgeRequest, messages: list[dict[str, str]], key: str) -> JudgeReply:
        exchanges = []
        max_tokens = None
        problem = ""
        for _ in range(_TRIES):
            await self._calls.give_way()
            said = await self._model.complete(
                messages, schema=request.schema, logprobs=request.wants_logprobs, max_tokens=max_tokens
            )
            self._calls.note_scoring_call(said.cost)
            await self._calls.give_way()
            entry = cache_entry(self._calls.secrets.redact(said.text), said.logprobs)
            spent = {"input_tokens": said.input_tokens, "output_tokens": said.output_tokens, "cost": said.cost}
            exchanges.append(_exchange(messages, entry["reply"]) | spent)
            try:
                _require_whole(said)
                value = _read(request, entry)
            except UnusableReply as error:
                problem = str(error)
            else:
                self._cache.put(key, entry | {"cost": said.cost}, is_kept=request.is_kept)
                return JudgeReply(value, problem=None, exchanges=exchanges, cached=False)
            if said.is_prompt_truncated:
                # A second prompt would be longer still.
                break
            if said.ending is Ending.CUT_OFF:
                max_tokens = self._token_limit * _TOKEN_LIMIT_GROWTH
            else:
                messages = [*messages, *_repair_messages(entry["reply"], problem)]
        return JudgeReply(None, problem=problem, exchanges=exchanges, cached=False)


def score_from_reply(reply: JudgeReply) -> Score:
    """The score that the reply holds, or an error score with its problem."""
    score = Score.error(reply.problem) if reply.problem else reply.value
    return with_exchanges(score, [reply])


def with_exchanges(score: Score, replies: Sequence[JudgeReply]) -> Score:
    """Adds the prompts and replies behind a score to its evidence."""
    exchanges = [exchange for reply in replies for exchange in reply.exchanges]
    is_cached = all(reply.cached for reply in replies)
    return score._replace(evidence={**(score.evidence or {}), "exchanges": exchanges, "cached": is_cached})


def _exchange(messages: list[dict[str, str]], reply: str) -> dict[str, Any]:
    prompt = "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)
    return {"prompt": prompt, "reply": reply}


def _repair_messages(reply: str, problem: str) -> list[dict[str, str]]:
    complaint = f"That reply cannot be used. {problem} Reply again, with only the JSON that was asked for."
    return [
        {"role": "assistant", "content": reply[:_LONGEST_QUOTED_REPLY] or "…"},
        {"role": "user", "content": complaint},
    ]


def _require_whole(completion: Completion) -> None:
    if completion.ending is Ending.REFUSED:
        raise UnusableReply(tr("The judge refused to answer."))
    if completion.ending is Ending.CUT_OFF and not completion.is_prompt_truncated:
        raise UnusableReply(tr("The judge's reply was cut off at its token limit."))
    if completion.problem:
        raise UnusableReply(completion.problem)


def _read(request: JudgeRequest, entry: Mapping[str, Any]) -> Any:
    # A schema asks for the reason first, so its last key is the one that holds the result.
    result_key = request.schema["required"][-1]
    return request.read(parse_reply(entry, result_key))
