"""The models that a run's metrics may call."""

from collections.abc import Collection

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.models.embeddings import Embedder
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.metrics.judging.judge import Judge, VerdictCache


class Models:
    """Only those in `used` are opened."""

    def __init__(self, spec: EvalSpec, used: Collection[str], calls: CallSession, cache: VerdictCache) -> None:
        if "judge" in used:
            if not spec.judge:
                raise InvalidInput(tr("A chosen metric needs a judge model, and none is given."))
            self.judge = Judge(spec.judge, calls, cache, spec.language or "English", reads_cache=spec.cache)
        if "embeddings" in used:
            if not spec.embeddings:
                raise InvalidInput(tr("Semantic similarity needs an embeddings model, and none is given."))
            self.embedder = Embedder(spec.embeddings, calls)
