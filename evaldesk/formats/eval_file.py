"""Reads an eval file."""

import tomllib
from pathlib import Path

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec import EvalSpec, parse_spec
from evaldesk.formats.decoding import decode
from evaldesk.formats.reading import read_file

MAX_EVAL_FILE_BYTES = 5 * 1024 * 1024


def read_eval_file(path: Path) -> EvalSpec:
    data = read_file(path)
    try:
        if len(data) > MAX_EVAL_FILE_BYTES:
            raise InvalidInput(tr("An eval file can have at most {limit} MB.", limit=MAX_EVAL_FILE_BYTES >> 20))
        return parse_spec({"name": path.stem} | tomllib.loads(decode(data).text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(tr("{file} is not valid TOML: {reason}", file=path.name, reason=error)) from None
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None
