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
# The limit on open files to ask for. macOS refuses more.
_ENOUGH_OPEN_FILES = 10_240
# At Python's default, the collector walks every imported module again and again during start-up.
_ALLOCATIONS_PER_COLLECTION = 50_000
_LARGEST_LOG_BYTES = 2**20
_GETTEXT_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
LANGUAGES = ("system", "en", "ko")


def prepare_process() -> None:
    """Tune the interpreter for a quick start and exit, and load the translations."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    # Frozen objects are spared the last collection, which would only delay the exit.
    atexit.register(gc.freeze)
    # httpx loads its own command line, with Rich and Pygments, wherever it can.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    use_language()


def most_open_files() -> int:
    """Raise this process's limit on open files as far as is useful and allowed, and return that number."""
    if sys.platform == "win32":
        return _ENOUGH_OPEN_FILES
    import resource

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _ENOUGH_OPEN_FILES if hard_limit == resource.RLIM_INFINITY else min(hard_limit, _ENOUGH_OPEN_FILES)
    if 0 <= soft_limit < wanted:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard_limit))
        except OSError, ValueError:
            return soft_limit
    return wanted


def data_folder() -> Path:
    """Where the default workspace, the log and the user's choices are kept. It may not exist yet."""
    return Path(os.environ.get("EVALDESK_HOME") or platformdirs.user_data_path(_APP, appauthor=False))


def private_data_folder() -> Path:
    """The data folder, made if need be. The default one is closed to other accounts, even if it was there before."""
    folder = data_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.environ.get("EVALDESK_HOME"):
        folder.chmod(0o700)
    return folder


def log_path() -> Path:
    return data_folder() / "evaldesk.log"


def chosen_language() -> str:
    """The user's choice among `LANGUAGES`."""
    try:
        code = (data_folder() / "language").read_text("ascii")
    except OSError, ValueError:
        return "system"
    return code if code in LANGUAGES else "system"


def choose_language(code: str) -> None:
    with suppress(OSError):
        (private_data_folder() / "language").write_text(code, "ascii")


def use_language() -> None:
    """Load the translations for the language that the user chose, or else for the system's."""
    code = chosen_language()
    languages = _system_languages() if code == "system" else [code]
    use_catalogue(gettext.translation("evaldesk", asset_path("translations"), languages, fallback=True))


def _system_languages() -> list[str] | None:
    """The locale's language, or None where gettext can find it in the environment."""
    if any(os.environ.get(name) for name in _GETTEXT_VARIABLES):
        return None
    # Windows and macOS set none of those variables.
    locale_name, _ = locale.getlocale()
    return [(locale_name or "en")[:2].lower()]


def log_crash(error: BaseException) -> Path | None:
    """Append the traceback to the log file. Returns its path, or None if it cannot be written."""
    from logging.handlers import RotatingFileHandler

    try:
        (private_data_folder() / log_path().name).touch(0o600)
        handler = RotatingFileHandler(
            log_path(), maxBytes=_LARGEST_LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace"
        )
    except OSError:
        return None
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger = logging.Logger(_APP)
    logger.addHandler(handler)
    logger.error("Unexpected error", exc_info=error)
    handler.close()
    return log_path()
