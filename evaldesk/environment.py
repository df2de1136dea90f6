"""What every Evaldesk process sets up first: its language and its log file."""

import gettext
import logging
import os
from pathlib import Path

import platformdirs

from evaldesk.assets import asset_path
from evaldesk.domain.i18n import use_catalogue

_APP = "Evaldesk"


def data_folder() -> Path:
    return Path(os.environ.get("EVALDESK_HOME") or platformdirs.user_data_path(_APP, appauthor=False))


def log_path() -> Path:
    return data_folder() / "evaldesk.log"


def use_system_language() -> None:
    use_catalogue(gettext.translation("evaldesk", asset_path("translations"), fallback=True))


def log_crash(error: BaseException) -> Path | None:
    """Append the traceback to the log file. Returns its path, or None if it cannot be written."""
    from logging.handlers import RotatingFileHandler

    try:
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=2**20, backupCount=1, encoding="utf-8", errors="replace")
    except OSError:
        return None
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger = logging.Logger(_APP)
    logger.addHandler(handler)
    logger.error("Unexpected error", exc_info=error)
    handler.close()
    return log_path()
