"""The look of the window, and the judge's cache."""

from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr, trn
from evaldesk.environment import LANGUAGES, chosen_language
from evaldesk.services.workspace.settings import clear_judge_cache, count_cached_replies
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.preferences import preferences
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, combo, label
from evaldesk.ui.widgets.layouts import STRETCH, captioned, column, panel, row, shared_row


class GeneralPanel(QWidget):
    """The General tab. Choosing a theme or a language triggers the same command as the menu does."""

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__()
        self._backend = backend
        self._commands = commands
        self.theme = combo(tr("Theme"), [(tr("As the system"), "system"), (tr("Light"), "light"), (tr("Dark"), "dark")])
        self.theme.activated.connect(self._set_theme)
        self.language = combo(
            tr("Language"), [(commands.actions[f"language_{code}"].text(), code) for code in LANGUAGES]
        )
        self.language.setCurrentIndex(LANGUAGES.index(chosen_language()))
        self.language.activated.connect(self._set_language)
        self.cached = label(kind="muted", wrap=True)
        self.clear = button(tr("Clear the Cache"), self._clear_cache)
        cache = column(label(tr("The judge's cache"), "strong"), self.cached, row(self.clear, STRETCH), spacing=6)
        self.setLayout(
            column(
                shared_row(
                    panel(captioned(tr("Theme"), self.theme)), panel(captioned(tr("Language"), self.language)), STRETCH
                ),
                cache,
                STRETCH,
                spacing=24,
            )
        )

    @latest_task
    async def reload(self) -> None:
        self.theme.setCurrentIndex(max(0, self.theme.findData(preferences().value("theme", "system"))))
        count = await self._backend.call(count_cached_replies)
        self.cached.setText(
            trn("{n} verdict is cached.", "{n} verdicts are cached.", count)
            + " "
            + tr("An unchanged output costs nothing and keeps its verdict. Clearing the cache changes no run.")
        )
        self.clear.setEnabled(count > 0)

    def _set_language(self) -> None:
        self._commands.actions[f"language_{self.language.currentData()}"].trigger()

    def _set_theme(self) -> None:
        self._commands.actions[f"theme_{self.theme.currentData()}"].trigger()

    @task
    async def _clear_cache(self) -> None:
        await self._backend.call(clear_judge_cache)
        self.reload()
