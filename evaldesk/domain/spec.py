"""The eval spec: what the wizard builds, an eval file holds and a run freezes."""

import json
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from evaldesk.domain.cases import FIELD_LABELS
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.templates import payload_field, payload_tokens, variables_in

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


HttpUrl = Annotated[str, AfterValidator(_http_url)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


class CallSettings(_Section):
    timeout_seconds: float = Field(default=60, gt=0, le=86_400)
    retries: int = Field(default=2, ge=0, le=20)


class ConnectionSpec(CallSettings):
    url: HttpUrl
    payload: dict[str, Any] | list[Any] = {"input": "{{golden.input}}"}
    output: Any = "output"
    headers: dict[str, str] = {}
    async_responses: bool = False
    result_window_seconds: float = Field(default=14_400, gt=0)

    @property
    def output_path(self) -> list[str | int]:
        if isinstance(self.output, str):
            return list(self.output.split(".")) if self.output else []
        return list(self.output)

    @model_validator(mode="after")
    def _check(self) -> Self:
        steps = self.output if isinstance(self.output, list) else [str(self.output)]
        if not isinstance(self.output, str | list) or not all(type(step) in (str, int) for step in steps):
            raise ValueError(tr("The output must be a key path, such as “choices.0.message.content”."))
        if self.async_responses:
            raise ValueError(tr("This version of Evaldesk does not support async responses."))
        try:
            json.dumps(self.payload, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError(tr("The payload holds a date or a number that JSON cannot carry.")) from None
        tokens = payload_tokens(self.payload)
        if unknown := [token for token in tokens if not payload_field(token)]:
            raise ValueError(
                tr(
                    "The payload's variable “{token}” is not a case field. Use one of: {known}.",
                    token=unknown[0],
                    known=", ".join(f"golden.{key}" for key in [*FIELD_LABELS, "custom.COLUMN"]),
                )
            )
        if not tokens:
            raise ValueError(
                tr(
                    "The payload holds no case field. Put {token} where the question goes.",
                    token="{{golden.input}}",
                )
            )
        return self


class ModelSpec(CallSettings):
    provider: Literal["openai"] = "openai"
    base_url: HttpUrl
    model: str = Field(min_length=1)
    api_key_env: str | None = None
    api_key: str | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_tokens: int | None = Field(default=None, gt=0)


class PromptSpec(ModelSpec):
    template: str
    variables: dict[str, str] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        used = variables_in(self.template)
        if not used:
            raise ValueError(
                tr(
                    "The prompt has no variable. Put one such as {token} where the question goes.",
                    token="{{question}}",
                )
            )
        if unmapped := [name for name in used if name not in self.variables]:
            raise ValueError(tr("The prompt's variable “{name}” is not mapped to a case field.", name=unmapped[0]))
        return self


class MetricSpec(_Section):
    """Keys besides these are the metric's own settings, which the registry checks."""

    model_config = ConfigDict(extra="allow")

    kind: str
    name: str | None = Field(default=None, min_length=1)
    threshold: float | None = Field(default=None, ge=0, le=1)

    @property
    def label(self) -> str:
        return self.name or self.kind


class EvalSpec(_Section):
    name: str
    dataset: str = Field(min_length=1)
    concurrency: int = Field(default=20, ge=1, le=MAX_CONCURRENCY)
    columns: dict[str, str] = {}
    connection: ConnectionSpec | None = None
    prompt: PromptSpec | None = None
    judge: ModelSpec | None = None
    metrics: list[MetricSpec] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.connection and self.prompt:
            raise ValueError(tr("Give either [connection] or [prompt], not both."))
        labels = [metric.label for metric in self.metrics]
        if repeated := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(tr("Two metrics are called “{name}”. Give one of them a name.", name=repeated[0]))
        return self


def parse_spec(data: Mapping[str, Any]) -> EvalSpec:
    try:
        return EvalSpec.model_validate(data)
    except ValidationError as error:
        raise InvalidInput(explain(error, EvalSpec)) from None


def explain(error: ValidationError, model: type[BaseModel], also_known: Sequence[str] = ()) -> str:
    """Pydantic's findings as sentences. They never quote a value, which might be a secret."""
    sentences = []
    for problem in error.errors():
        steps = [str(step) for step in problem["loc"] if "[" not in str(step)]
        key = ".".join(steps)
        if problem["type"] == "extra_forbidden":
            known = [*also_known, *_keys_of(model, steps[:-1])]
            if close := get_close_matches(steps[-1], known, n=1):
                sentences.append(tr("Unknown key “{key}”. Did you mean “{close}”?", key=key, close=close[0]))
            else:
                sentences.append(tr("Unknown key “{key}”. Known keys: {known}.", key=key, known=", ".join(known)))
        elif problem["type"] == "missing":
            sentences.append(tr("The key “{key}” is missing.", key=key))
        elif problem["type"] == "value_error":
            reason = str(problem["ctx"]["error"])
            sentences.append(f"{key}: {reason}" if len(steps) > 1 else reason)
        else:
            sentences.append(f"{key}: {problem['msg']}.")
    return "\n".join(dict.fromkeys(sentences))


def _keys_of(model: type[BaseModel], path: list[str]) -> list[str]:
    for step in path:
        model = get_args(model.model_fields[step].annotation)[0]
    return list(model.model_fields)
