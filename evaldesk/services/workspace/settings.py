"""What a workspace keeps for each user: their last choices, and the judge's verdicts."""

from typing import Any

from evaldesk.services.workspace import Workspace
from evaldesk.store import judge_cache
from evaldesk.store import settings as setting_store


def count_cached_replies(workspace: Workspace) -> int:
    """The number of the judge's replies that clearing the user's cache would delete."""
    with workspace.database.reading() as connection:
        return judge_cache.count(connection, workspace.user)


def clear_judge_cache(workspace: Workspace) -> None:
    """Delete the user's cached verdicts, so that the judge is asked again."""
    with workspace.database.writing() as connection:
        judge_cache.clear(connection, workspace.user)


def load_setting(workspace: Workspace, name: str) -> Any:
    """The user's value of a setting, or None."""
    with workspace.database.reading() as connection:
        return setting_store.get(connection, workspace.user, name)


def save_setting(workspace: Workspace, name: str, value: Any) -> None:
    """Save the user's value of a setting. It must be JSON data."""
    with workspace.database.writing() as connection:
        setting_store.put(connection, workspace.user, name, value)
