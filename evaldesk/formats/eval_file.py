"""Reads and writes eval files, which hold an eval spec as TOML."""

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

MAX_EVAL_FILE_MB = 5
MAX_EVAL_FILE_BYTES = MAX_EVAL_FILE_MB * 1024**2

# Old Macs end a line with it, and TOML does not allow that.
_LONE_CARRIAGE_RETURN = re.compile(r"\r(?!\n)")
_STORED_SECRET = re.compile(r"\$\{secret:[\w-]+\}")
_SAVED_ITEM_KEYS = ("saved", "saved_id", "saved_model")
# These are written as JSON text, since TOML has no null.
_JSON_KEYS = ("payload", "output_schema", "schema")


def read_eval_file(path: Path) -> dict[str, Any]:
    """The data of an eval file, not yet checked as a spec. The eval's name defaults to the file's."""
    data = read_file(path)
    try:
        if len(data) > MAX_EVAL_FILE_BYTES:
            raise InvalidInput(tr("An eval file can have at most {limit} MB.", limit=MAX_EVAL_FILE_MB))
        text = _LONE_CARRIAGE_RETURN.sub("\n", decode(data).text)
        return {"name": path.stem} | tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(tr("{file} is not valid TOML: {reason}", file=path.name, reason=error)) from None
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None


def write_eval_file(path: Path, spec: EvalSpec) -> list[str]:
    """Writes a resolved spec as a file that needs none of the workspace's saved items or secrets.

    Returns the names of the environment variables that take the place of the secrets.
    """
    import tomli_w

    data = spec.model_dump(exclude_none=True, exclude_defaults=True, exclude={"collection", "auto", "language"})
    variable_of_secret: dict[str, str] = {}
    for holder in (*data.get("variants", ()), data):
        for name in CALLING_SECTIONS:
            if name in holder:
                section = {key: value for key, value in holder[name].items() if key not in _SAVED_ITEM_KEYS}
                section = _with_secrets_as_variables(section, f"{name.upper()}_SECRET", variable_of_secret)
                holder[name] = _with_json_as_text(section)
    data["metrics"] = [_with_json_as_text(metric) for metric in data["metrics"]]

    # A multi-line TOML string would not keep a carriage return.
    has_carriage_return = "\\r" in json.dumps(data)
    with replacing(path) as draft:
        draft.write_text(tomli_w.dumps(data, multiline_strings=not has_carriage_return), encoding="utf-8")
    return list(variable_of_secret.values())


def _with_secrets_as_variables(section: dict[str, Any], stem: str, variable_of_secret: dict[str, str]) -> Any:
    """Names an environment variable for each stored secret. New ones are `stem`, `stem_2`…, and join the mapping."""

    def variable_reference(match: re.Match[str]) -> str:
        secret = match[0]
        if secret not in variable_of_secret:
            taken = sum(variable.startswith(stem) for variable in variable_of_secret.values())
            variable_of_secret[secret] = f"{stem}_{taken + 1}" if taken else stem
        return "${" + variable_of_secret[secret] + "}"

    return map_text(section, lambda text: _STORED_SECRET.sub(variable_reference, text))


def _with_json_as_text(section: dict[str, Any]) -> dict[str, Any]:
    as_text = {key: json.dumps(section[key], ensure_ascii=False, indent=2) for key in _JSON_KEYS if key in section}
    return section | as_text
