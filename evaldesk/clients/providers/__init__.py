"""Each provider's wire format. To add one, subclass `Provider` and name it here and in `ModelSpec`."""

from evaldesk.clients.calls import Calls
from evaldesk.clients.providers.anthropic import Anthropic
from evaldesk.clients.providers.base import Provider
from evaldesk.clients.providers.ollama import Ollama
from evaldesk.clients.providers.openai import Azure, OpenAI
from evaldesk.domain.model_spec import ModelSpec

_PROVIDERS: dict[str, type[Provider]] = {"openai": OpenAI, "azure": Azure, "anthropic": Anthropic, "ollama": Ollama}


def provider_for(spec: ModelSpec, calls: Calls) -> Provider:
    return _PROVIDERS[spec.provider](calls.secrets.reveal(spec))
