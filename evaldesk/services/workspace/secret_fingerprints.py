"""Lets a process that does not know a run's secrets still remove them from what an agent posts.

The receiver may be hosted by a window or by `evaldesk serve` that lacks the run's environment variables or typed
keys. So the runner leaves salted fingerprints of them in the user's data folder, never in the workspace.
"""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from evaldesk.domain.text.privacy import REDACTED
from evaldesk.environment import data_folder
from evaldesk.secrets.redactor import is_among

_WORD = re.compile(r"[!-~]{8,}")


def leave_fingerprints(run_uuid: str, spellings: Iterable[str]) -> None:
    if marks := [(len(word), _fingerprint(run_uuid, word)) for word in spellings if _WORD.fullmatch(word)]:
        path = _path(run_uuid)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(json.dumps(marks), "ascii")


def forget_fingerprints(run_uuid: str) -> None:
    with suppress(OSError):
        _path(run_uuid).unlink()


def fingerprint_redactor(run_uuid: str, open_texts: Callable[[], Iterable[str]]) -> Callable[[str], str]:
    """It leaves what the open texts hold too."""
    try:
        marks = sorted(json.loads(_path(run_uuid).read_text("ascii")), reverse=True)
    except OSError, ValueError:
        return str

    def without_secrets(match: re.Match[str]) -> str:
        word = match[0]
        for length, fingerprint in marks:
            stretches = (match[0][start : start + length] for start in range(len(match[0]) - length + 1))
            for secret in {stretch for stretch in stretches if _fingerprint(run_uuid, stretch) == fingerprint}:
                if not is_among(secret, open_texts()):
                    word = word.replace(secret, REDACTED)
        return word

    return lambda text: _WORD.sub(without_secrets, text)


def _fingerprint(salt: str, word: str) -> str:
    return blake2b(f"{salt} {word}".encode(), digest_size=6).hexdigest()


def _path(run_uuid: str) -> Path:
    return data_folder() / "echoes" / _fingerprint(run_uuid, "")
