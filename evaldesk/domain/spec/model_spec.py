"""A model, and a prompt that runs on one."""

from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from evaldesk.domain.cases import Content
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.spec.sections import CallSettings, HttpUrl, JsonObject, Section
from evaldesk.domain.spec.templates import render_prompt, variables_in

_TOKENS_PER_PRICE = 1_000_000
ROLE_TITLES = {"system": later("System"), "user": later("User"), "assistant": later("Assistant")}


class Usage(NamedTuple):
    """The tokens of one call."""

    input_tokens: int | None
    output_tokens: int | None
    """They include those of the model's reasoning."""
    cached_tokens: int = 0
    tokens_put_in_cache: int = 0
    """Both are part of the input, and have prices of their own."""
    cost: float | None = None
    """If the server gives it."""


class Sampling(Section):
    """The settings that change what a model says."""

    temperature: float | None = Field(default=None, ge=0, le=2, title=later("Temperature"))
    top_p: float | None = Field(default=None, gt=0, le=1, title=later("Top p"))
    max_tokens: int | None = Field(default=None, gt=0, title=later("Most tokens in a reply"))
    reasoning_effort: str | None = Field(default=None, title=later("Reasoning effort"))


class ModelSpec(CallSettings, Sampling):
    """A model: where it is, its key, and its prices."""

    provider: Literal["openai", "azure", "anthropic", "ollama"] = "openai"
    base_url: HttpUrl = Field(title=later("Base URL"))
    model: str = Field(min_length=1, title=later("Model"))
    api_key: str | None = Field(default=None, title=later("API key"))
    api_key_env: str | None = Field(default=None, title=later("Or the environment variable with the key"))
    api_version: str | None = Field(default=None, title=later("API version"))
    context_length: int | None = Field(default=None, gt=0, title=later("Context length in tokens"))
    input_price: float | None = Field(default=None, ge=0, title=later("Price per million input tokens"))
    output_price: float | None = Field(default=None, ge=0, title=later("Price per million output tokens"))
    cached_input_price: float | None = Field(default=None, ge=0, title=later("Price per million cached input tokens"))

    def cost_of(self, usage: Usage) -> float | None:
        """What a call cost, or None if a token has no price. With no prices at all, what the server says."""
        if self.input_price is None and self.output_price is None:
            return usage.cost
        if usage.input_tokens is None or usage.output_tokens is None or usage.tokens_put_in_cache:
            return None
        fresh_tokens = max(0, usage.input_tokens - usage.cached_tokens)
        # Input that is free is free from the cache too.
        cached_price = 0.0 if self.input_price == 0 else self.cached_input_price
        parts = (
            (fresh_tokens, self.input_price),
            (usage.cached_tokens, cached_price),
            (usage.output_tokens, self.output_price),
        )
        if any(tokens and price is None for tokens, price in parts):
            return None
        return sum(tokens * (price or 0) for tokens, price in parts) / _TOKENS_PER_PRICE


class Message(Section):
    role: Literal["system", "user", "assistant"]
    content: str


class PromptText(Section):
    """A prompt's text or messages, and which case field fills each variable."""

    template: str | None = None
    messages: list[Message] | None = None
    variable_style: Literal["{{x}}", "{x}", "${x}"] = Field(default="{{x}}", title=later("Variables look like"))
    variables: dict[str, str] = {}
    output_schema: JsonObject | None = Field(default=None, title=later("JSON schema of the output"))

    @property
    def turns(self) -> list[tuple[str, str]]:
        """Each message's role and text."""
        if self.messages is None:
            return [("user", self.template or "")]
        return [(message.role, message.content) for message in self.messages]

    @property
    def variable_names(self) -> list[str]:
        return list(dict.fromkeys(name for _, text in self.turns for name in variables_in(text, self.variable_style)))

    def render(self, content: Content) -> list[dict[str, str]]:
        return [
            {"role": role, "content": render_prompt(text, self.variables, content, self.variable_style)}
            for role, text in self.turns
        ]

    @model_validator(mode="after")
    def _check_text(self) -> Self:
        if (self.template is None) == (self.messages is None):
            raise ValueError(tr("A prompt needs either “template” or “messages”."))
        if not self.variable_names:
            token = self.variable_style.replace("x", "question")
            raise ValueError(
                tr("The prompt has no variable. Put one such as {token} where the question goes.", token=token)
            )
        return self


class PromptVersion(PromptText, Sampling):
    """What Prompt Studio saves."""

    saved_model: str | None = Field(default=None, title=later("Model"))


class PromptSpec(ModelSpec, PromptText):
    """A prompt on a model, as a run's source."""

    saved_model: str | None = None

    @model_validator(mode="after")
    def _check_mapping(self) -> Self:
        if unmapped := [name for name in self.variable_names if not self.variables.get(name)]:
            raise ValueError(tr("The prompt's variable “{name}” is not mapped to a case field.", name=unmapped[0]))
        return self
