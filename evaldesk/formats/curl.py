"""Reads a curl command into an AI connection's fields. Nothing in it is run, and no file that it names is opened."""

import codecs
import re
import shlex
import warnings
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qsl

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.payloads import fields_in, parse_payload
from evaldesk.formats.mapping import header_key, is_question_header

_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_HEADER_OPTIONS = {"-b": "Cookie", "--cookie": "Cookie", "-A": "User-Agent", "--user-agent": "User-Agent"}
_OTHERS_WITH_A_VALUE = (
    "-H --header -X --request -u --user --url --oauth2-bearer -o --output -m --max-time -x --proxy -e --referer "
    "-w --write-out --connect-timeout --retry --cacert --cert --key -F --form --data-urlencode"
)
_WITH_A_VALUE = {*_DATA, *_HEADER_OPTIONS, *_OTHERS_WITH_A_VALUE.split()}
# These describe the copied request, not the ones that will be sent.
_DROPPED_HEADERS = ("content-length", "host", "accept-encoding", "connection")
_QUOTED = re.compile(r"""\$'((?:[^'\\]|\\.)*)'|'[^']*'|"(?:[^"\\]|\\.)*"|\\.""", re.S)
# There, two quotes within an argument stand for one.
_WINDOWS_ARGUMENT = re.compile(r'"((?:[^"\\]|\\.|"")*+)"', re.S)
_QUESTION = "{{golden.input}}"


def read_curl(command: str) -> dict[str, Any]:
    """Values for `url`, `query`, `headers` and `payload`, with the question's place guessed."""
    url, data, headers = "", None, dict[str, str]()
    for option, value in _options(_words(command)):
        if option in ("", "--url"):
            url = url or value
        elif option in _DATA:
            data = value
        elif option in ("-H", "--header"):
            name, _, text = value.partition(":")
            if name.strip().lower() not in _DROPPED_HEADERS:
                headers[name.strip()] = re.sub(r"\$([A-Z_][A-Z0-9_]*)\b", r"${\1}", text.strip())
        elif option in _HEADER_OPTIONS:
            headers[_HEADER_OPTIONS[option]] = value
        elif option in ("-u", "--user"):
            headers["Authorization"] = "Basic " + b64encode(value.encode()).decode()
        elif option == "--oauth2-bearer":
            headers["Authorization"] = f"Bearer {value}"
        elif option in ("-X", "--request") and value.upper() != "POST":
            raise _not_json_post()
    if not url:
        raise InvalidInput(tr("The command has no URL."))
    address, _, query = (url if "://" in url else f"http://{url}").partition("?")
    return {
        "url": address,
        "query": dict(parse_qsl(query, keep_blank_values=True)),
        "headers": headers,
        "payload": _payload(data),
    }


def _words(command: str) -> list[str]:
    command = command.strip().removeprefix("$ ")
    if '^"' in command:
        # As browsers copy it for the Windows command prompt.
        command = re.sub(r"\^(\r?\n|.)", lambda match: match[1].strip("\r\n") or " ", command)
        command = _WINDOWS_ARGUMENT.sub(
            lambda match: '"' + re.sub(r'(\\.)|""', _escaped_quote, match[1]) + '"', command
        )
    command = re.sub(r"[\\^`][ \t]*\r?\n", " ", command)
    try:
        words = shlex.split(_QUOTED.sub(_without_dollar_quotes, command))
    except ValueError:
        raise InvalidInput(tr("A quote in the command is not closed.")) from None
    if not words or words[0].lower() not in ("curl", "curl.exe"):
        raise InvalidInput(tr("Paste a command that starts with curl."))
    return words[1 : words.index("|") if "|" in words else None]


def _escaped_quote(match: re.Match[str]) -> str:
    return match[1] or r"\""


def _without_dollar_quotes(match: re.Match[str]) -> str:
    if match[1] is None:
        return match[0]
    with warnings.catch_warnings(action="ignore"):
        return shlex.quote(codecs.decode(match[1].encode("latin-1", "backslashreplace"), "unicode_escape"))


def _options(words: list[str]) -> list[tuple[str, str]]:
    """Each option with its value. A word that belongs to no option comes under the empty one."""
    found, rest = [], iter(words)
    for word in rest:
        if not word.startswith("-"):
            found.append(("", word))
        elif word.startswith("--"):
            option, equals, value = word.partition("=")
            found.append((option, value if equals or option not in _WITH_A_VALUE else next(rest, "")))
        elif start := next((n for n in range(1, len(word)) if f"-{word[n]}" in _WITH_A_VALUE), None):
            found.append((f"-{word[start]}", word[start + 1 :] or next(rest, "")))
    return found


def _payload(data: str | None) -> Any:
    if data and data.startswith("@"):
        raise InvalidInput(tr("The command reads its body from a file. Put the JSON itself in the command."))
    try:
        payload = parse_payload(data or "")
    except ValueError:
        raise _not_json_post() from None
    if not fields_in(payload) and (places := _question_places(payload)):
        container, key = places[-1]
        container[key] = _QUESTION
    return payload


def _question_places(value: Any) -> list[tuple[dict[str, Any], str]]:
    if isinstance(value, list):
        return [place for item in value for place in _question_places(item)]
    if not isinstance(value, dict) or value.get("role", "user") != "user":
        return []
    texts = [key for key, item in value.items() if isinstance(item, str)]
    named = [key for key in texts if is_question_header(key)] or [
        key for key in texts if header_key(key) in ("message", "content", "text")
    ]
    return [(value, named[0])] if named else _question_places(list(value.values()))


def _not_json_post() -> InvalidInput:
    return InvalidInput(tr("An AI connection sends JSON by POST, and this command does not."))
