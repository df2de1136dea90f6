"""The thinking that a model writes before its answer."""

import re

_TAG = r"(?:think|thinking|thought|reasoning)"
_START = re.compile(rf"\s*<{_TAG}>", re.I)
_END = re.compile(rf"</{_TAG}>\s*", re.I)


def split_reasoning(text: str) -> tuple[str, str]:
    """Split a reply into the answer and the thinking before it. Some servers leave the opening tag out."""
    if "<" not in text:
        return text, ""
    opening = _START.match(text)
    closing = _END.search(text)
    if opening and not closing:
        # The reply was cut off while the model was still thinking.
        return "", text[opening.end() :].strip()
    if not closing:
        return text, ""
    if not opening and _START.search(text, 0, closing.start()):
        # A pair of tags in the middle of a reply is part of the answer.
        return text, ""
    thinking_start = opening.end() if opening else 0
    return text[closing.end() :], text[thinking_start : closing.start()].strip()
