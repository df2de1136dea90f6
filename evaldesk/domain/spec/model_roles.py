"""The roles that a model can have in scoring, in one table. The spec, the planner and the forms all walk it."""

from typing import NamedTuple

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Grader
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.domain.spec.sections import Section

JUDGE = "judge"
EMBEDDINGS = "embeddings"


class ModelRole(NamedTuple):
    key: str
    """Its section in an eval file."""
    title: str
    metrics_title: str
    """What the menu of metrics calls those that need it."""
    when_missing: str
    """The error if a metric needs it and none is given."""
    grader: Grader


MODEL_ROLES = {
    role.key: role
    for role in (
        ModelRole(
            key=JUDGE,
            title=later("Judge model"),
            metrics_title=later("With a judge"),
            when_missing=later("A chosen metric needs a judge model, and none is given."),
            grader=Grader.JUDGE,
        ),
        ModelRole(
            key=EMBEDDINGS,
            title=later("Embeddings model"),
            metrics_title=later("With embeddings"),
            when_missing=later("Semantic similarity needs an embeddings model, and none is given."),
            grader=Grader.EMBEDDINGS,
        ),
    )
}


class RoleSections[Model: ModelSpec | str](Section):
    """A field for each role. A spec holds whole models, and a saved collection only the ids of saved ones."""

    judge: Model | None = None
    embeddings: Model | None = None

    @property
    def models(self) -> dict[str, Model]:
        """The models that are given, by role."""
        given = {role: getattr(self, role) for role in MODEL_ROLES}
        return {role: model for role, model in given.items() if model is not None}
