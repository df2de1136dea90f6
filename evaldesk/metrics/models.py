"""The models that a run's metrics may call."""

from collections.abc import Collection

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.models.embeddings import Embedder
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import ScoringSpec
from evaldesk.domain.spec.model_roles import EMBEDDINGS, JUDGE, MODEL_ROLES
from evaldesk.metrics.judge.judge import Judge, ReplyCache


class Models:
    """A client for each role that the spec's metrics use. The others are not opened."""

    def __init__(self, scoring: ScoringSpec, roles: Collection[str], calls: CallSession, cache: ReplyCache) -> None:
        for role in MODEL_ROLES.values():
            if role.key in roles and role.key not in scoring.models:
                raise InvalidInput(tr(role.when_missing))
        if JUDGE in roles:
            language = scoring.language or "English"
            self.judge = Judge(scoring.models[JUDGE], calls, cache, language, reads_cache=scoring.cache)
        if EMBEDDINGS in roles:
            self.embedder = Embedder(scoring.models[EMBEDDINGS], calls)
