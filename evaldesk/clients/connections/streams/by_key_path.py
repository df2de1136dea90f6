"""A stream in an app's own form, read by the connection's key paths and by what its frames call themselves."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import ABSENT, Steps, follow

_ASIDE = re.compile(
    r"reason|think|thought|status|progress|step|\blog|debug|ping|heartbeat|keep.?alive|tool|source|citation|meta|usage",
    re.I,
)
_LAST = re.compile(r"(?<![a-z])(?:done|end|finish(?:ed)?|stop|close|final|result|completed?)(?![a-z])", re.I)
_WHOLE_TEXT = re.compile(r"final|result|complete|replace", re.I)
# Two pieces may begin alike by chance.
_FEWEST_SNAPSHOTS = 3


def output_in(frames: Sequence[Frame], path: Steps, event: str | None, *, accumulate: bool) -> str | None:
    """None if no frame has one."""
    chosen = [frame for frame in frames if event in (frame.event, frame.kind)] if event else _without_asides(frames)
    found = [(frame, follow(frame.value, path)) for frame in chosen if not isinstance(frame.value, str)]
    in_json = [(frame, as_text(value)) for frame, value in found if value is not None]
    # Bare text among JSON frames is a keep-alive or a status, unless the stream has nothing else.
    bare = [(frame, frame.value) for frame in chosen if isinstance(frame.value, str)]
    pieces = (in_json if path else []) or _without_end_marks(bare, event) or in_json
    if not pieces:
        return None
    return _joined(pieces) if accumulate else pieces[-1][1]


def last_in(frames: Sequence[Frame], path: Steps, event: str | None) -> Any:
    """`ABSENT` if no frame has the key path."""
    values = [follow(frame.value, path, ABSENT) for frame in frames if frame.event == (event or frame.event)]
    present = [value for value in values if value is not ABSENT]
    return next((value for value in reversed(present) if value is not None), None) if present else ABSENT


def _without_asides(frames: Sequence[Frame]) -> list[Frame]:
    return [frame for frame in frames if not _ASIDE.search(frame.kind) and not _ASIDE.search(frame.event)]


def _without_end_marks(bare: list[tuple[Frame, str]], event: str | None) -> list[tuple[Frame, str]]:
    return [(frame, text) for frame, text in bare if event or _WHOLE_TEXT.search(frame.kind) or not _is_last(frame)]


def _is_last(frame: Frame) -> bool:
    return _LAST.search(frame.kind) is not None or frame.get("done") is True


def _joined(pieces: list[tuple[Frame, str]]) -> str:
    texts: list[str] = []
    has_other_kinds = len({frame.kind for frame, _ in pieces}) > 1
    for frame, text in filter(lambda piece: piece[1], pieces):
        repeats_all = _is_last(frame) and text.strip().startswith(_whole(texts).strip())
        if repeats_all or (has_other_kinds and _WHOLE_TEXT.search(frame.kind)):
            texts.clear()
        texts.append(text)
    return _whole(texts)


def _whole(texts: list[str]) -> str:
    """Some apps send the whole text so far in each frame."""
    grows = len(set(texts)) >= _FEWEST_SNAPSHOTS and all(new.startswith(old) for old, new in pairwise(texts))
    return texts[-1] if grows else "".join(texts)
