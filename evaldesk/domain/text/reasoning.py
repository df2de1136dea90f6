"""The thinking that a model writes before its answer."""

import re

_TAG = r"(?:think|thinking|thought|reasoning)"
_START = re.compile(rf"\s*<{_TAG}>", re.I)
_END = re.compile(rf"</{_TAG}>\s*", re.I)


def split_reasoning(text: str) -> tuple[str, str]:
    """The answer, and the thinking before it. Some servers leave the opening tag out."""
    if "<" not in text:
        return text, ""
    opening, closing = _START.match(text), _END.search(text)
    start = opening.end() if opening else 0
    if closing is None:
        return ("", text[start:].strip()) if opening else (text, "")
    is_only_mentioned = not opening and _START.search(text, 0, closing.start()) is not None
    return (text, "") if is_only_mentioned else (text[closing.end() :], text[start : closing.start()].strip())
