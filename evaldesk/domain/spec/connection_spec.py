"""An AI connection: how to call the app under test, and how to read its reply."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from evaldesk.domain.case_fields import FIELD_LABELS
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.spec.payloads import (
    CASE_ID,
    DEFAULT_PAYLOAD,
    fields_in,
    meanings_in,
    misspelled_tokens,
    parse_payload,
)
from evaldesk.domain.spec.sections import CallSettings, HttpUrl, Section

AUTH_FIELDS = {
    "bearer": ("token",),
    "oauth2": ("token_url", "client_id", "client_secret", "scope", "audience"),
    "hmac": ("secret", "header", "prefix"),
}
_OPTIONAL_AUTH_FIELDS = ("scope", "audience", "prefix")


class AuthSpec(Section):
    type: Literal["bearer", "oauth2", "hmac"] = Field(title=later("Kind"))
    token: str | None = Field(default=None, title=later("Token"))
    token_url: HttpUrl | None = Field(default=None, title=later("Token URL"))
    client_id: str | None = Field(default=None, title=later("Client id"))
    client_secret: str | None = Field(default=None, title=later("Client secret"))
    scope: str | None = Field(default=None, title=later("OAuth scope"))
    audience: str | None = Field(default=None, title=later("Audience"))
    secret: str | None = Field(default=None, title=later("Signing secret"))
    header: str | None = Field(default=None, title=later("Header for the signature"))
    prefix: str | None = Field(default=None, title=later("Prefix"))

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in AUTH_FIELDS[self.type]:
            if name not in _OPTIONAL_AUTH_FIELDS and not getattr(self, name):
                raise ValueError(tr("This kind of authentication needs “{field}”.", field=name))
        return self


def _key_path(path: Any) -> Any:
    # Not `isinstance`, to which True is an int.
    is_list_of_steps = isinstance(path, list) and all(type(step) in (str, int) for step in path)
    if is_list_of_steps or isinstance(path, str | None):
        return path
    raise ValueError(tr("This must be a key path, such as “choices.0.message.content”."))


KeyPath = Annotated[Any, AfterValidator(_key_path)]


def _payload(value: Any) -> Any:
    value = parse_payload(value) if isinstance(value, str) else value
    try:
        json.dumps(value, allow_nan=False)
    except TypeError, ValueError:
        raise ValueError(tr("The payload holds a date or a number that JSON cannot carry.")) from None
    if not isinstance(value, dict | list):
        raise ValueError(tr("The payload must be a JSON object or array."))
    return value


class ConnectionSpec(CallSettings):
    """The request to send, and the key paths at which the reply holds each value."""

    url: HttpUrl = Field(title=later("URL"))
    query: dict[str, str] = Field(default={}, title=later("Query parameters"))
    auth: AuthSpec | None = None
    payload: Annotated[Any, BeforeValidator(_payload)] = Field(default=DEFAULT_PAYLOAD, title=later("Request body"))
    reply: Literal["auto", "json", "sse", "ndjson"] = Field(default="auto", title=later("Reply format"))
    output: KeyPath = Field(default="output", title=later("Output"))
    retrieval_context: KeyPath = Field(default=None, title=later("Retrieval context"))
    tools_called: KeyPath = Field(default=None, title=later("Tools called"))
    input_tokens: KeyPath = Field(default=None, title=later("Input tokens"))
    output_tokens: KeyPath = Field(default=None, title=later("Output tokens"))
    cost: KeyPath = Field(default=None, title=later("Cost"))
    accumulate: bool = Field(default=True, title=later("Join the pieces of a streamed output"))
    output_event: str | None = Field(default=None, title=later("Event with the output"))
    retrieval_context_event: str | None = Field(default=None, title=later("Event with the context"))
    tools_called_event: str | None = Field(default=None, title=later("Event with the tools"))
    async_responses: bool = Field(default=False, title=later("Async Responses"))
    result_window_seconds: float = Field(
        default=14_400, gt=0, le=30 * 86_400, title=later("Seconds to wait for a result")
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if unknown := misspelled_tokens(self.payload):
            known = ", ".join(f"golden.{key}" for key in [*FIELD_LABELS, "custom.COLUMN"])
            raise ValueError(
                tr(
                    "The payload's variable “{token}” is not a case field. Use one of: {known}.",
                    token=unknown[0],
                    known=known,
                )
            )
        if not fields_in(self.payload):
            raise ValueError(
                tr("The payload holds no case field. Put {token} where the question goes.", token="{{golden.input}}")
            )
        if self.async_responses and CASE_ID not in meanings_in(self.payload):
            raise ValueError(
                tr(
                    "With async responses the payload must hold {token}, so that the agent can name the case it "
                    "answers.",
                    token="{{confident.testCaseId}}",
                )
            )
        return self
