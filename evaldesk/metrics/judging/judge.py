"""Puts an inquiry to the judge model: from the cache if it can, with one repair attempt if it must."""

import asyncio
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from math import exp
from typing import Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.models.chat import ChatModel, Completion
from evaldesk.clients.models.endings import Ending
from evaldesk.domain.cells import map_text
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.outcomes import Score
from evaldesk.domain.spec.model_spec import ModelSpec, Sampling
from evaldesk.domain.text.normalization import one_line, storable
from evaldesk.metrics.judging.inquiry import JudgeRequest, Reading, Unusable, messages_for

_DEFAULTS = {"temperature": 0, "max_tokens": 4096}
_MORE_ROOM = 4
_MOST_OBJECTS_TRIED = 200
_OBJECT_START = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)


class VerdictCache(Protocol):
    async def get(self, key: str) -> Mapping[str, Any] | None: ...

    def put(self, key: str, entry: Mapping[str, Any], *, is_kept: bool) -> None: ...


class JudgeReply(NamedTuple):
    value: Any
    """What the inquiry's `read` gave."""
    problem: str | None
    exchanges: list[dict[str, Any]]
    cached: bool


class Judge:
    def __init__(
        self, spec: ModelSpec, calls: CallSession, cache: VerdictCache, language: str, *, reads_cache: bool
    ) -> None:
        self._model = ChatModel(spec, calls, _DEFAULTS)
        self._calls, self._cache, self._language, self._reads_cache = calls, cache, language, reads_cache
        self._room = spec.max_tokens or _DEFAULTS["max_tokens"]
        # With its variables filled in, or another server would get this one's verdicts.
        self._identity = calls.secrets.reveal(spec).model_dump(
            include={"provider", "base_url", "model", "context_length", *Sampling.model_fields}
        )
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def score(self, inquiry: JudgeRequest) -> Score:
        """For an inquiry whose `read` gives a score."""
        return scored(await self.ask(inquiry))

    async def ask(self, inquiry: JudgeRequest) -> JudgeReply:
        await self._calls.give_way()
        messages = messages_for(inquiry, self._language)
        key = sha256(json.dumps([self._identity, messages, inquiry.schema], sort_keys=True).encode()).hexdigest()
        # Two cases with one prompt get one verdict.
        async with self._asking.setdefault(key, asyncio.Lock()):
            if (self._reads_cache or inquiry.is_kept) and (entry := await self._cache.get(key)):
                with suppress(Unusable):
                    exchange = _exchange(messages, entry["reply"]) | {"cost_saved": entry.get("cost")}
                    return JudgeReply(_read(inquiry, entry), None, [exchange], True)
            return await self._call(inquiry, messages, key)

    async def _call(self, inquiry: JudgeRequest, messages: list[dict[str, str]], key: str) -> JudgeReply:
        exchanges, room, problem = [], None, ""
        for _ in range(2):
            await self._calls.give_way()
            said = await self._model.complete(
                messages, schema=inquiry.schema, logprobs=inquiry.wants_chances, max_tokens=room
            )
            self._calls.note_scoring_call(said.cost)
            await self._calls.give_way()
            entry = {"reply": storable(self._calls.secrets.redact(said.text)), "chances": _chances(said.logprobs)}
            spent = {"input_tokens": said.input_tokens, "output_tokens": said.output_tokens, "cost": said.cost}
            exchanges.append(_exchange(messages, entry["reply"]) | spent)
            try:
                _require_whole(said)
                value = _read(inquiry, entry)
            except Unusable as error:
                problem = str(error)
            else:
                self._cache.put(key, entry | {"cost": said.cost}, is_kept=inquiry.is_kept)
                return JudgeReply(value, None, exchanges, False)
            if said.lost_prompt:
                break
            if said.ending is Ending.CUT_OFF:
                room = self._room * _MORE_ROOM
            else:
                complaint = f"That reply cannot be used. {problem} Reply again, with only the JSON that was asked for."
                messages = [
                    *messages,
                    {"role": "assistant", "content": str(entry["reply"])[:4000] or "…"},
                    {"role": "user", "content": complaint},
                ]
        return JudgeReply(None, problem, exchanges, False)


def scored(ruling: JudgeReply) -> Score:
    """The ruling's score or error."""
    return with_exchanges(Score.error(ruling.problem) if ruling.problem else ruling.value, [ruling])


def with_exchanges(score: Score, rulings: Sequence[JudgeReply]) -> Score:
    """The score, with the prompts and replies behind it."""
    exchanges = [exchange for ruling in rulings for exchange in ruling.exchanges]
    is_cached = all(ruling.cached for ruling in rulings)
    return score._replace(evidence={**(score.evidence or {}), "exchanges": exchanges, "cached": is_cached})


def _exchange(messages: list[dict[str, str]], reply: object) -> dict[str, Any]:
    return {"prompt": "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages), "reply": reply}


def _require_whole(said: Completion) -> None:
    if said.ending is Ending.REFUSED:
        raise Unusable(tr("The judge refused to answer."))
    if said.ending is Ending.CUT_OFF and not said.lost_prompt:
        raise Unusable(tr("The judge's reply was cut off at its token limit."))
    if said.problem:
        raise Unusable(said.problem)


def _read(inquiry: JudgeRequest, entry: Mapping[str, Any]) -> Any:
    return inquiry.read(Reading(_reply_object(entry["reply"], inquiry.schema["required"][-1]), entry["chances"]))


def _reply_object(text: str, needed_key: str) -> dict[str, Any]:
    """The JSON object in a reply that may have a code fence and sentences around it."""
    found, position = [], 0
    for _ in range(_MOST_OBJECTS_TRIED):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except ValueError, RecursionError:
            position = start.end()
            continue
        if needed_key in value:
            found.append(value)
    if not found:
        raise Unusable(
            tr("The judge's reply holds no JSON with “{key}”: {reply}", key=needed_key, reply=one_line(text, 120))
        )
    # One of them may be quoted from the case.
    if any(value != found[0] for value in found):
        raise Unusable(tr("The judge's reply holds several answers that differ."))
    return dict(map_text(found[0], storable))


def _chances(logprobs: Any) -> dict[str, Any] | None:
    def number(entry: Any) -> str | None:
        token = str(follow(entry, ["token"])).strip()
        return token if token.isascii() and token.isdecimal() and len(token) < 4 else None

    last = next((entry for entry in reversed(logprobs) if number(entry)), None) if isinstance(logprobs, list) else None
    if not last or not isinstance(others := last.get("top_logprobs"), list):
        return None
    top_logprobs = [
        [int(token), exp(min(logprob, 0))]
        for entry in others
        if (token := number(entry)) and isinstance(logprob := entry.get("logprob"), int | float)
    ]
    return {"token": int(number(last) or 0), "rivals": top_logprobs}
