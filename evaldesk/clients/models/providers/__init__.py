"""Each provider's format for requests and replies.

A provider's module is named as in `ModelSpec.provider`, and sets `PROVIDER` to its subclass of `Provider`.
To add one, write that module, add its name to `ModelSpec.provider`, and give it a preset in `presets.py`.
"""

import importlib

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.models.providers.base import Provider
from evaldesk.domain.spec.model_spec import ModelSpec


def provider_for(spec: ModelSpec, session: CallSession) -> Provider:
    """The provider that a spec names, with the spec's secrets filled in."""
    provider_class: type[Provider] = importlib.import_module(f"{__name__}.{spec.provider}").PROVIDER
    return provider_class(session.secrets.reveal(spec))
