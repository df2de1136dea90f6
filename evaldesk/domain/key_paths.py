"""A place within a JSON value: `choices.0.message.content`, or the same steps as a list."""

from collections.abc import Sequence
from typing import Any

ABSENT: Any = object()
"""A default for `follow` that tells a missing key from a JSON null."""
type Steps = Sequence[str | int]


def steps_of(path: str | Steps) -> Steps:
    if isinstance(path, str):
        return path.split(".") if path else []
    return path


def spelled(steps: Steps) -> str | list[str | int]:
    """Write steps as a dotted path, or as a list if a key is empty or holds a dot."""
    if any(step == "" or "." in str(step) for step in steps):
        return list(steps)
    return ".".join(map(str, steps))


def follow(value: Any, steps: Steps, default: Any = None) -> Any:
    """Return what lies at a path, or `default` if nothing does. The step `*` goes through each item of a list."""
    for position, step in enumerate(steps):
        if step == "*" and isinstance(value, list):
            found = [follow(item, steps[position + 1 :], ABSENT) for item in value]
            return default if any(item is ABSENT for item in found) else found
        try:
            value = value[int(step)] if isinstance(value, list) else value[str(step)]
        except LookupError, TypeError, ValueError:
            return default
    return value
