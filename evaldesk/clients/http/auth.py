"""An AI connection's authentication, as headers for each request."""

import asyncio
import hmac
import time
from base64 import b64encode
from collections.abc import Mapping
from urllib.parse import quote_plus

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.endpoint import Auth
from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.clients.http.json_replies import parse_json
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.connection_spec import AuthSpec
from evaldesk.domain.spec.sections import CallSettings


def open_auth(spec: AuthSpec | None, settings: CallSettings, calls: CallSession) -> tuple[dict[str, str], Auth | None]:
    """The headers that never change, and the source of those that do."""
    if spec is None:
        return {}, None
    if spec.type == "bearer":
        return {"Authorization": "Bearer " + (spec.token or "").removeprefix("Bearer ")}, None
    if spec.type == "hmac":
        # Given as a fixed header too, so that its name is checked with the others.
        return {spec.header or "": spec.prefix or ""}, _Signature(spec)
    return {}, _ClientCredentials(spec, settings, calls)


class _Signature(Auth):
    """Signs each request's body with HMAC-SHA256."""

    def __init__(self, spec: AuthSpec) -> None:
        self._spec = spec

    async def headers(self, content: bytes) -> Mapping[str, str]:
        digest = hmac.new((self._spec.secret or "").encode(), content, "sha256").hexdigest()
        return {self._spec.header or "": (self._spec.prefix or "") + digest}


class _ClientCredentials(Auth):
    """Fetches an OAuth2 token, and another when that expires or is refused."""

    def __init__(self, spec: AuthSpec, settings: CallSettings, calls: CallSession) -> None:
        self._spec = spec
        self._secrets = calls.secrets
        patience = CallSettings(timeout_seconds=settings.timeout_seconds, retries=settings.retries)
        form = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
        self._endpoint = calls.endpoint(spec.token_url or "", form, patience, is_private=True)
        self._headers: Mapping[str, str] = {}
        self._good_until = 0.0
        self._fetching = asyncio.Lock()

    async def headers(self, content: bytes) -> Mapping[str, str]:
        async with self._fetching:
            if time.time() >= self._good_until:
                try:
                    self._keep(parse_json(await self._fetch(), lambda text: ""))
                except (CallFailed, InvalidInput) as failure:
                    raise CallFailed(
                        tr("No access token was granted. {reason}", reason=failure), FailureScope.ALL
                    ) from None
        return self._headers

    def discard(self, refused: Mapping[str, str]) -> bool:
        if refused is self._headers:
            self._good_until = 0.0
        return True

    async def _fetch(self) -> str:
        spec = self._spec
        grant = spec.model_dump(include={"scope", "audience"}, exclude_none=True) | {"grant_type": "client_credentials"}
        try:
            return await self._endpoint.post_form(grant | spec.model_dump(include={"client_id", "client_secret"}))
        except CallFailed as failure:
            if failure.status not in (400, 401):
                raise
            first_failure = failure
        # Some servers take the client's credentials only as Basic authentication.
        pair = b64encode(f"{quote_plus(spec.client_id or '')}:{quote_plus(spec.client_secret or '')}".encode()).decode()
        self._secrets.remember(pair)
        try:
            return await self._endpoint.post_form(grant, {"Authorization": f"Basic {pair}"})
        except CallFailed as failure:
            if str(failure) == str(first_failure):
                raise
            second = tr("With Basic authentication instead: {reason}", reason=failure)
            raise CallFailed(f"{first_failure} {second}") from None

    def _keep(self, grant: object) -> None:
        token = follow(grant, ["access_token"])
        seconds = str(follow(grant, ["expires_in"]))
        if not isinstance(token, str) or not token or not token.isprintable():
            raise InvalidInput(tr("The reply has no “access_token”."))
        self._secrets.remember(token)
        self._headers = {"Authorization": f"Bearer {token}"}
        self._good_until = time.time() + (int(seconds) if seconds.isdecimal() else 3600) * 0.9
