"""Starting points for a model's form."""

from typing import Any, NamedTuple

from evaldesk.domain.i18n import later


class Preset(NamedTuple):
    """An entry in the form's list of providers. Every provider needs at least one."""

    title: str
    values: dict[str, Any]
    """The fields of `ModelSpec` that it fills in."""


# A local server works through one call or a few at a time, and slowly.
_LOCAL = {"concurrency": 2, "timeout_seconds": 300}
_CLOVA_URL = "https://clovastudio.stream.ntruss.com/v1/openai"
PRESETS = (
    Preset(later("OpenAI-compatible server"), {"provider": "openai"}),
    Preset("OpenAI", {"provider": "openai", "base_url": "https://api.openai.com/v1"}),
    Preset("Azure OpenAI", {"provider": "azure", "base_url": "https://RESOURCE.openai.azure.com"}),
    Preset("Anthropic", {"provider": "anthropic", "base_url": "https://api.anthropic.com"}),
    Preset("Gemini", {"provider": "openai", "base_url": "https://generativelanguage.googleapis.com/v1beta/openai"}),
    Preset("Upstage", {"provider": "openai", "base_url": "https://api.upstage.ai/v1"}),
    # Its own limit of 512 tokens would cut many replies off.
    Preset("HyperCLOVA X", {"provider": "openai", "base_url": _CLOVA_URL, "max_tokens": 4096}),
    Preset("Ollama", {"provider": "ollama", "base_url": "http://127.0.0.1:11434", **_LOCAL}),
    Preset("llama.cpp", {"provider": "openai", "base_url": "http://127.0.0.1:8080/v1", **_LOCAL}),
    Preset("LM Studio", {"provider": "openai", "base_url": "http://127.0.0.1:1234/v1", **_LOCAL}),
    Preset("vLLM", {"provider": "openai", "base_url": "http://127.0.0.1:8000/v1"}),
)
PROVIDER_FIELDS = {"api_version": ("azure",), "context_length": ("ollama",)}
"""The fields of the form that only some providers have, with those providers."""
