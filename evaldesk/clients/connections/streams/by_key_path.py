"""A stream in an app's own form, read by the connection's key paths and by what its frames call themselves."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import ABSENT, Steps, follow

# These three match the names that apps give their frames. The first is for frames that are no part of the output.
_SIDE_CHANNEL = re.compile(
    r"reason|think|thought|status|progress|step|\blog|debug|ping|heartbeat|keep.?alive|tool|source|citation|meta|usage",
    re.I,
)
_END_MARK = re.compile(r"(?<![a-z])(?:done|end|finish(?:ed)?|stop|close|final|result|completed?)(?![a-z])", re.I)
_WHOLE_TEXT = re.compile(r"final|result|complete|replace", re.I)
# It takes this many growing texts to show that each repeats the last, since two may begin alike by chance.
_FEWEST_SNAPSHOTS = 3


class _Piece(NamedTuple):
    """A part of the output, and the frame that it came in."""

    frame: Frame
    text: str


def output_in(frames: Sequence[Frame], path: Steps, event: str | None, *, accumulate: bool) -> str | None:
    """The output in a stream, or None if no frame has any. Without `accumulate`, only the last piece counts."""
    if event:
        chosen = [frame for frame in frames if event in (frame.event, frame.kind)]
    else:
        chosen = [frame for frame in frames if not _is_side_channel(frame)]

    json_pieces = []
    text_pieces = []
    for frame in chosen:
        if isinstance(frame.value, str):
            if event or not _is_bare_end_mark(frame):
                text_pieces.append(_Piece(frame, frame.value))
        elif (value := follow(frame.value, path)) is not None:
            json_pieces.append(_Piece(frame, as_text(value)))

    # Where the key path finds something, bare text among the JSON frames is a keep-alive or a status.
    pieces = json_pieces if path and json_pieces else text_pieces or json_pieces
    if not pieces:
        return None
    return _accumulated(pieces) if accumulate else pieces[-1].text


def last_in(frames: Sequence[Frame], path: Steps, event: str | None) -> Any:
    """The last value at a key path that is not null. None if all are null, and `ABSENT` if no frame has the path."""
    fallback = ABSENT
    for frame in reversed(frames):
        if event and frame.event != event:
            continue
        value = follow(frame.value, path, ABSENT)
        if value is None:
            fallback = None
        elif value is not ABSENT:
            return value
    return fallback


def _is_side_channel(frame: Frame) -> bool:
    kind = frame.kind
    if _SIDE_CHANNEL.search(kind):
        return True
    return frame.event != kind and _SIDE_CHANNEL.search(frame.event) is not None


def _is_last(frame: Frame) -> bool:
    return _END_MARK.search(frame.kind) is not None or frame.get("done") is True


def _is_bare_end_mark(frame: Frame) -> bool:
    """Whether a frame of plain text only says that the stream is over, rather than giving its result."""
    return _is_last(frame) and not _WHOLE_TEXT.search(frame.kind)


def _accumulated(pieces: list[_Piece]) -> str:
    """Join the pieces. One that gives the whole output again replaces those before it."""
    texts: list[str] = []
    has_several_kinds = len({piece.frame.kind for piece in pieces}) > 1
    for frame, text in pieces:
        if not text:
            continue
        repeats_all = _is_last(frame) and text.strip().startswith(_joined(texts).strip())
        if repeats_all or (has_several_kinds and _WHOLE_TEXT.search(frame.kind)):
            texts.clear()
        texts.append(text)
    return _joined(texts)


def _joined(texts: list[str]) -> str:
    """The texts end to end, or only the last if the app sends the whole text so far in each frame."""
    are_snapshots = len(set(texts)) >= _FEWEST_SNAPSHOTS and all(new.startswith(old) for old, new in pairwise(texts))
    return texts[-1] if are_snapshots else "".join(texts)
