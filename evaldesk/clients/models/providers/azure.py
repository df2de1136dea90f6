"""Azure OpenAI, which has OpenAI's format at other URLs."""

from urllib.parse import quote

from evaldesk.clients.models.providers.openai import OpenAI


class Azure(OpenAI):
    """OpenAI's API on an Azure resource. The spec's `model` is the deployment's name."""

    def url(self, path: str) -> str:
        """The URL in the v1 API, or in the deployment's own API if a dated version is given."""
        address, _, query = self.spec.base_url.partition("?")
        resource, _, _rest = address.rstrip("/").removesuffix("/openai").partition("/openai/")
        version = self.spec.api_version or _version_in(query)
        if version in ("", "v1"):
            return f"{resource}/openai/v1{path}"
        if version == "preview":
            return f"{resource}/openai/v1{path}?api-version=preview"
        deployment = "" if path == self.models_path else f"/deployments/{quote(self.spec.model, safe='')}"
        return f"{resource}/openai{deployment}{path}?api-version={quote(version)}"

    def headers(self) -> dict[str, str]:
        return {"api-key": self.spec.api_key} if self.spec.api_key else {}

    def prefers_newer_limit_key(self) -> bool:
        return True


def _version_in(query: str) -> str:
    _, _, from_version = query.partition("api-version=")
    version, _, _ = from_version.partition("&")
    return version


PROVIDER = Azure
