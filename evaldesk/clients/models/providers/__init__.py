"""Each provider's wire format. To add one, subclass `Provider` and name it here and in `ModelSpec`."""

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.models.providers.anthropic import Anthropic
from evaldesk.clients.models.providers.base import Provider
from evaldesk.clients.models.providers.ollama import Ollama
from evaldesk.clients.models.providers.openai import Azure, OpenAI
from evaldesk.domain.spec.model_spec import ModelSpec

_PROVIDERS: dict[str, type[Provider]] = {"openai": OpenAI, "azure": Azure, "anthropic": Anthropic, "ollama": Ollama}


def provider_for(spec: ModelSpec, calls: CallSession) -> Provider:
    return _PROVIDERS[spec.provider](calls.secrets.reveal(spec))
