"""What every Evaldesk process sets up first: the interpreter, its language and its log file."""

import atexit
import gc
import gettext
import locale
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from evaldesk.assets import asset_path
from evaldesk.domain.i18n import use_catalogue

_APP = "Evaldesk"
# macOS refuses more.
_ENOUGH_OPEN_FILES = 10_240
LANGUAGES = ("system", "en", "ko")


def prepare_process() -> None:
    # At the default of 700, the collector walks every imported module again and again during start-up.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # httpx loads its own command line, with Rich and Pygments, wherever it can.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    use_language()


def most_open_files() -> int:
    """As many as the system will allow this process, once it has asked."""
    if sys.platform == "win32":
        return _ENOUGH_OPEN_FILES
    import resource

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _ENOUGH_OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _ENOUGH_OPEN_FILES)
    if 0 <= allowed < wanted:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
        except OSError, ValueError:
            return allowed
    return wanted


def data_folder() -> Path:
    return Path(os.environ.get("EVALDESK_HOME") or platformdirs.user_data_path(_APP, appauthor=False))


def private_data_folder() -> Path:
    """Made if need be. The system's own is closed to other accounts, also if an earlier version made it."""
    folder = data_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.environ.get("EVALDESK_HOME"):
        folder.chmod(0o700)
    return folder


def log_path() -> Path:
    return data_folder() / "evaldesk.log"


def chosen_language() -> str:
    with suppress(OSError, ValueError):
        if (code := (data_folder() / "language").read_text("ascii")) in LANGUAGES:
            return code
    return "system"


def choose_language(code: str) -> None:
    with suppress(OSError):
        (private_data_folder() / "language").write_text(code, "ascii")


def use_language() -> None:
    """The one that the user chose, or else the system's."""
    code = chosen_language()
    # Windows and macOS set none of the variables that gettext reads, so the locale is asked there.
    system = (
        None
        if any(map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")))
        else [(locale.getlocale()[0] or "en")[:2].lower()]
    )
    use_catalogue(
        gettext.translation(
            "evaldesk", asset_path("translations"), system if code == "system" else [code], fallback=True
        )
    )


def log_crash(error: BaseException) -> Path | None:
    """Append the traceback to the log file. Returns its path, or None if it cannot be written."""
    from logging.handlers import RotatingFileHandler

    try:
        (private_data_folder() / log_path().name).touch(0o600)
        handler = RotatingFileHandler(log_path(), maxBytes=2**20, backupCount=1, encoding="utf-8", errors="replace")
    except OSError:
        return None
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger = logging.Logger(_APP)
    logger.addHandler(handler)
    logger.error("Unexpected error", exc_info=error)
    handler.close()
    return log_path()
