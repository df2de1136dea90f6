"""What the sections of an eval spec share, and how a mistake in one is put into words.

A field's title and description label its control in the window.
"""

import json
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Annotated, Any, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import later, tr

MAX_CONCURRENCY = 1000


def _http_url(url: str) -> str:
    url = url.strip()
    if "${" in url.split("?")[0]:
        return url  # Checked when the environment has been read.
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(tr("The URL must start with http:// or https:// and name a host."))
    return url


def _from_json_text(value: Any) -> Any:
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
        json.dumps(parsed, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(tr("This is not valid JSON: {reason}", reason=error)) from None
    return parsed


HttpUrl = Annotated[str, AfterValidator(_http_url)]
# TOML has no null, so a schema may also be given as JSON text.
JsonObject = Annotated[dict[str, Any], BeforeValidator(_from_json_text)]


class Section(BaseModel):
    """A table of settings. It never changes, takes no unknown key, and converts no value to another type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


class CallSettings(Section):
    """What every section that names something to call has."""

    saved: str | None = None
    """The saved item that the section was filled from."""
    saved_id: str | None = None
    """Its UUID, which outlasts its name. In a prompt, the model's."""
    headers: dict[str, str] = Field(default={}, title=later("Headers"))
    timeout_seconds: float = Field(default=60, gt=0, le=86_400, title=later("Timeout in seconds"))
    retries: int = Field(default=2, ge=0, le=20, title=later("Retries"))
    concurrency: int | None = Field(default=None, ge=1, le=MAX_CONCURRENCY, title=later("Calls at once"))
    requests_per_minute: float | None = Field(default=None, gt=0, title=later("Requests per minute"))


def parse[M: BaseModel](model: type[M], data: Mapping[str, Any], *, by_title: bool = False) -> M:
    """`by_title` names a field as its form does, and not by its key."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InvalidInput(explain(error, model, by_title=by_title)) from None


def unchecked[M: BaseModel](model: type[M], data: Mapping[str, Any]) -> M:
    """Build a section and those within it, whatever rules their values break."""
    values = dict(data)
    for key, value in data.items():
        inner = _section_of(model, key)
        if inner and isinstance(value, Mapping):
            values[key] = unchecked(inner, value)
        elif inner and isinstance(value, list):
            values[key] = [unchecked(inner, entry) for entry in value]
    return model.model_construct(**values)


def explain(
    error: ValidationError, model: type[BaseModel], also_known: Sequence[str] = (), *, by_title: bool = False
) -> str:
    """Pydantic's findings as sentences. They never quote a value, which might be a secret."""
    sentences = [_sentence(problem, model, also_known, by_title) for problem in error.errors()]
    return "\n".join(dict.fromkeys(sentences))


def _sentence(problem: ErrorDetails, model: type[BaseModel], also_known: Sequence[str], by_title: bool) -> str:
    # A step in brackets is pydantic's name for one choice of a union.
    path = [str(step) for step in problem["loc"] if "[" not in str(step)]
    key = ".".join(path)
    siblings = _fields_at(model, path[:-1])
    field = siblings.get(path[-1]) if path else None
    title = tr(field.title) if by_title and field and field.title else None
    match problem["type"]:
        case "extra_forbidden":
            known = [*also_known, *siblings]
            if close := get_close_matches(path[-1], known, n=1):
                return tr("Unknown key “{key}”. Did you mean “{close}”?", key=key, close=close[0])
            return tr("Unknown key “{key}”. Known keys: {known}.", key=key, known=", ".join(known))
        case "missing":
            return tr("Fill in “{field}”.", field=title) if title else tr("The key “{key}” is missing.", key=key)
        case "value_error":
            reason = str(problem["ctx"]["error"])
            return f"{title or key}: {reason}" if title or len(path) > 1 else reason
        case kind if kind in _REQUIREMENTS:
            return f"{title or key}: {tr(_REQUIREMENTS[kind], **problem.get('ctx', {}))}"
        case _:
            return f"{title or key}: {problem['msg']}"


_REQUIREMENTS = {
    "greater_than": later("It must be more than {gt}."),
    "greater_than_equal": later("It must be at least {ge}."),
    "less_than_equal": later("It must be at most {le}."),
    "literal_error": later("It must be one of: {expected}."),
    "int_type": later("It must be a whole number, without quotes."),
    "float_type": later("It must be a number, without quotes."),
    "bool_type": later("It must be true or false, without quotes."),
    "too_short": later("It must not be empty."),
    "string_too_short": later("It must not be empty."),
}


def _fields_at(model: type[BaseModel], path: Sequence[str]) -> dict[str, FieldInfo]:
    """The fields of the section that a path of keys leads to. A position in a list is passed over."""
    for key in path:
        if key in model.model_fields:
            inner = _section_of(model, key)
            if inner is None:
                return {}
            model = inner
    return dict(model.model_fields)


def _section_of(model: type[BaseModel], key: str) -> type[BaseModel] | None:
    """The kind of section that a field holds, alone or in a list."""
    field = model.model_fields.get(key)
    candidates = [field.annotation] if field else []
    while candidates:
        kind = candidates.pop()
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind
        candidates += get_args(kind)
    return None
