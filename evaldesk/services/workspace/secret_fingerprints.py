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

# A secret that can be found by its fingerprint: eight or more printable ASCII characters, with no space.
_WORD = re.compile(r"[!-~]{8,}")
_FINGERPRINT_BYTES = 6


def leave_fingerprints(run_uuid: str, spellings: Iterable[str]) -> None:
    """Save the length and the fingerprint of each spelling of a run's secrets."""
    fingerprints = [(len(word), _fingerprint(run_uuid, word)) for word in spellings if _WORD.fullmatch(word)]
    if fingerprints:
        path = _path(run_uuid)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(json.dumps(fingerprints), "ascii")


def forget_fingerprints(run_uuid: str) -> None:
    with suppress(OSError):
        _path(run_uuid).unlink()


def fingerprint_redactor(run_uuid: str, open_texts: Callable[[], Iterable[str]]) -> Callable[[str], str]:
    """A function that redacts a run's secrets from a text.

    It spares a secret that also stands in `open_texts`, the texts that the workspace holds in the clear anyway.
    """
    try:
        longest_first = sorted(json.loads(_path(run_uuid).read_text("ascii")), reverse=True)
    except OSError, ValueError:
        return lambda text: text

    def without_secrets(match: re.Match[str]) -> str:
        word = redacted = match[0]
        for length, fingerprint in longest_first:
            substrings = (word[start : start + length] for start in range(len(word) - length + 1))
            found = {substring for substring in substrings if _fingerprint(run_uuid, substring) == fingerprint}
            for secret in found:
                if not is_among(secret, open_texts()):
                    redacted = redacted.replace(secret, REDACTED)
        return redacted

    return lambda text: _WORD.sub(without_secrets, text)


def _fingerprint(salt: str, word: str) -> str:
    return blake2b(f"{salt} {word}".encode(), digest_size=_FINGERPRINT_BYTES).hexdigest()


def _path(run_uuid: str) -> Path:
    return data_folder() / "echoes" / _fingerprint(run_uuid, "")
