"""The demo's dataset and its experiment."""

from evaldesk.demo.faq_bot import load_articles
from evaldesk.domain.cases import make_content
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.services.datasets.catalog import DatasetDetails, create_dataset
from evaldesk.services.datasets.edits import write
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.library.items import save_item
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import changing_cases


def add_sample_dataset(workspace: Workspace) -> int:
    description = tr("Questions to the help bot of a made-up bicycle-sharing service, in English and Korean.")
    dataset_id = create_dataset(workspace, DatasetDetails(tr("Bike share FAQ"), description)).id
    cases = [
        make_content(
            {
                "input": article.question,
                "expected_output": article.reference,
                "tags": [article.topic, "en" if article.question.isascii() else "ko"],
            }
        )
        for article in load_articles()
    ]
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        write(connection, dataset, added=cases)
    return dataset_id


def add_sample_bots(workspace: Workspace, bot_url: str) -> EvalSpec:
    """Save the three bots as AI connections. Returns an experiment that tries each."""
    names = {"v1": tr("v1 whole words"), "v2": tr("v2 word pieces"), "v3": tr("v3 pieces of whole articles")}
    bots = [
        save_item(workspace, ItemKind.CONNECTION, name, {"url": f"{bot_url}/{version}"})
        for version, name in names.items()
    ]
    written = {
        "name": tr("Which bot should we ship?"),
        "dataset": tr("Bike share FAQ"),
        "concurrency": 4,
        "variants": [{"connection": bot.uuid} for bot in bots],
        "collection": "auto",
    }
    return resolve_spec(workspace, written)
