"""Where the result receiver listens, and the hash of its key."""

from hashlib import sha256
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from evaldesk.domain.addresses import is_loopback
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.spec.sections import HttpUrl, Section

CALLBACK_PATH = "/v1/test-runs/evaluate/{testCaseId}"
KEY_HEADER = "CONFIDENT_API_KEY"

# A wildcard address can be listened on, but not connected to.
_LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class ReceiverSettings(Section):
    """The settings of the server to which asynchronous agents post their results."""

    host: str = Field(default="127.0.0.1", min_length=1, title=later("Listen on"))
    port: int = Field(ge=1, le=65535, title=later("Port"))
    public_url: HttpUrl | None = Field(default=None, title=later("Address that agents use, behind a proxy or tunnel"))
    certificate_file: str | None = Field(default=None, title=later("TLS certificate file"))
    private_key_file: str | None = Field(default=None, title=later("TLS private key file"))
    key_hash: str | None = None

    def url_at(self, host: str) -> str:
        scheme = "https" if self.certificate_file else "http"
        is_ipv6 = ":" in host
        if is_ipv6:
            host = f"[{host}]"
        return f"{scheme}://{host}:{self.port}"

    @property
    def own_url(self) -> str:
        """The URL at which this computer reaches the receiver."""
        return self.url_at(_LOOPBACK_OF_WILDCARD.get(self.host, self.host))

    def is_out_of_reach_for(self, agent_url: str) -> bool:
        """Whether the agent is on another computer, while the receiver can be reached only from this one."""
        is_local_only = is_loopback(self.host) and not self.public_url
        return is_local_only and not is_loopback(urlsplit(agent_url).hostname or "")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.private_key_file and not self.certificate_file:
            raise ValueError(tr("TLS needs the certificate file as well."))
        return self


def hash_of_key(key: str) -> str:
    return sha256(key.strip().encode(errors="surrogateescape")).hexdigest()
