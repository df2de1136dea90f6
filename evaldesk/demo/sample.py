"""The demo's dataset and its two evaluations."""

from evaldesk.demo.faq_bot import load_articles
from evaldesk.domain.cases import make_content
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec import EvalSpec, parse_spec
from evaldesk.services.access import changing_cases
from evaldesk.services.datasets import DatasetDetails, create_dataset
from evaldesk.services.editing import write
from evaldesk.services.workspace import Workspace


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


def sample_specs(bot_url: str) -> list[EvalSpec]:
    return [
        parse_spec(
            {
                "name": name,
                "dataset": tr("Bike share FAQ"),
                "concurrency": 4,
                "connection": {"url": f"{bot_url}/{version}"},
                "collection": tr("Auto"),
                "auto": {},
                "metrics": [],
            }
        )
        for version, name in (("v1", tr("v1 whole words")), ("v2", tr("v2 word pieces")))
    ]
