"""Makes a page by its name. Each is imported when first visited, so that the window opens sooner."""

from evaldesk.domain.i18n import later, tr
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.library.datasets_page import DatasetsPage
from evaldesk.ui.page import NEW, Destination, Page

SECTIONS = {
    "datasets": (later("Datasets"), "stack"),
    "prompts": (later("Prompts"), "chat-text"),
    "metrics": (later("Metrics"), "ruler"),
    "runs": (later("Runs"), "chart-bar"),
    "experiments": (later("Experiments"), "flask"),
    "settings": (later("Settings"), "gear"),
    "trash": (later("Trash"), "trash"),
}
"""Each with its title and icon."""


SHORTCUTS = {
    "new_prompt": Destination("prompts", detail=NEW),
    "new_collection": Destination("metrics", detail=NEW),
    "new_model": Destination("settings", detail=NEW, tab=0),
    "new_connection": Destination("settings", detail=NEW, tab=1),
    "go_jobs": Destination("jobs"),
    "go_models": Destination("settings", tab=0),
    "go_connections": Destination("settings", tab=1),
    "go_receiver": Destination("settings", tab=2),
}
"""The commands that lead to a place within a section."""


def build_page(name: str, backend: Backend, commands: Commands) -> Page:
    if name == "dataset":
        from evaldesk.ui.dataset.page import DatasetPage

        return DatasetPage(backend, commands)
    if name == "run":
        from evaldesk.ui.run.page import RunPage

        return RunPage(backend, commands)
    if name == "experiment":
        from evaldesk.ui.experiment.page import ExperimentPage

        return ExperimentPage(backend, commands)
    if name == "experiments":
        from evaldesk.ui.experiment.list_page import ExperimentsPage

        return ExperimentsPage(backend, commands)
    if name == "settings":
        from evaldesk.ui.settings.page import SettingsPage

        return SettingsPage(backend, commands)
    if name == "prompts":
        from evaldesk.ui.library.prompts_page import PromptsPage

        return PromptsPage(backend, commands)
    if name == "metrics":
        from evaldesk.ui.items.page import SavedItemsPage
        from evaldesk.ui.metrics.collection_editor import CollectionEditor

        return SavedItemsPage(
            commands, CollectionEditor(backend), tr("Metrics"), tr("Collections of metrics, to use in any run.")
        )
    if name == "jobs":
        from evaldesk.ui.jobs.page import JobsPage

        return JobsPage(backend, commands)
    if name == "runs":
        from evaldesk.ui.library.runs_page import RunsPage

        return RunsPage(backend, commands)
    return DatasetsPage(backend, commands, shows_trash=name == "trash")
