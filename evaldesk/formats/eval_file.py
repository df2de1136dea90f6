"""Reads and writes eval files."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from evaldesk.domain.cells import map_text
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import CALLING_SECTIONS, EvalSpec
from evaldesk.formats.decoding import decode
from evaldesk.formats.output_file import replacing
from evaldesk.formats.reading import read_file

MAX_EVAL_FILE_BYTES = 5 * 1024 * 1024


def read_eval_file(path: Path) -> dict[str, Any]:
    data = read_file(path)
    try:
        if len(data) > MAX_EVAL_FILE_BYTES:
            raise InvalidInput(tr("An eval file can have at most {limit} MB.", limit=MAX_EVAL_FILE_BYTES >> 20))
        return {"name": path.stem} | tomllib.loads(re.sub(r"\r(?!\n)", "\n", decode(data).text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(tr("{file} is not valid TOML: {reason}", file=path.name, reason=error)) from None
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None


def write_eval_file(path: Path, spec: EvalSpec) -> list[str]:
    """The file stands alone, with saved items written out. Returns the environment variables that replace secrets."""
    import tomli_w

    data = spec.model_dump(exclude_none=True, exclude_defaults=True, exclude={"collection", "auto", "language"})
    variables: dict[str, str] = {}
    for name in filter(data.__contains__, CALLING_SECTIONS):

        def as_variable(match: re.Match[str], stem: str = f"{name.upper()}_SECRET") -> str:
            taken = sum(variable.startswith(stem) for variable in variables.values())
            return "${" + variables.setdefault(match[0], f"{stem}_{taken + 1}" if taken else stem) + "}"

        section = {key: value for key, value in data[name].items() if key not in ("saved", "saved_id", "saved_model")}
        data[name] = map_text(section, lambda text: re.sub(r"\$\{secret:[\w-]+\}", as_variable, text))
    # JSON stays JSON text, since TOML has no null.
    for section in (*(data.get(name, {}) for name in CALLING_SECTIONS), *data["metrics"]):
        section |= {
            key: json.dumps(section[key], ensure_ascii=False, indent=2)
            for key in ("payload", "output_schema", "schema")
            if key in section
        }
    with replacing(path) as draft:
        draft.write_text(tomli_w.dumps(data, multiline_strings="\\r" not in json.dumps(data)), encoding="utf-8")
    return list(variables.values())
