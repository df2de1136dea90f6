"""Tool calls, in the forms that providers and frameworks write them. Files and replies are read alike."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

_ARGUMENT_KEYS = ("input_parameters", "inputParameters", "arguments", "args", "input", "parameters")
_OTHER_BLOCKS = ("text", "thinking", "redacted_thinking", "message", "reasoning")


class NoCalls(tuple[Mapping[str, Any], ...]):
    """A list of calls that was given as empty. Unlike a blank field, it says something: no tool is called."""

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NoCalls)

    def __ne__(self, other: object) -> bool:
        return not isinstance(other, NoCalls)

    __hash__ = tuple.__hash__


NO_CALLS = NoCalls()


def is_tool_call(given: Any) -> bool:
    """Tell a call from the blocks of text and thinking that providers list beside it."""
    return not isinstance(given, Mapping) or "name" in given or given.get("type") not in _OTHER_BLOCKS


def tool_call(given: Any) -> Any:
    """Return a call with its name at the top level. OpenAI nests it under `function`, and a bare text is a name."""
    if isinstance(given, str):
        return {"name": given}
    if isinstance(given, Mapping):
        function = given.get("function")
        if isinstance(function, Mapping):
            return {"name": function.get("name"), "input_parameters": arguments_of(function)}
    return given


def arguments_of(call: Mapping[str, Any]) -> Any:
    """Return a call's arguments, parsed if they came as JSON text, or None if it gives none."""
    arguments = next((call[key] for key in _ARGUMENT_KEYS if call.get(key)), None)
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
    return arguments
