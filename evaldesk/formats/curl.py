"""Reads a curl command into an AI connection's fields. Nothing in it is run, and no file that it names is opened."""

import codecs
import re
import shlex
import warnings
from base64 import b64encode
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.payloads import fields_in, parse_payload
from evaldesk.formats.mapping import header_key, is_question_header

_BODY_OPTIONS = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_HEADER_OF_OPTION = {"-b": "Cookie", "--cookie": "Cookie", "-A": "User-Agent", "--user-agent": "User-Agent"}
_OTHER_OPTIONS_WITH_A_VALUE = (
    "-H --header -X --request -u --user --url --oauth2-bearer -o --output -m --max-time -x --proxy -e --referer "
    "-w --write-out --connect-timeout --retry --cacert --cert --key -F --form --data-urlencode"
)
_OPTIONS_WITH_A_VALUE = {*_BODY_OPTIONS, *_HEADER_OF_OPTION, *_OTHER_OPTIONS_WITH_A_VALUE.split()}
# These describe the copied request, not the ones that will be sent.
_DROPPED_HEADERS = ("content-length", "host", "accept-encoding", "connection")
_SHELL_VARIABLE = re.compile(r"\$([A-Z_][A-Z0-9_]*)\b")

# The other kinds of quoting are matched too, so that a $' within them is left alone.
_SHELL_QUOTING = re.compile(r"""\$'(?P<dollar_quoted>(?:[^'\\]|\\.)*)'|'[^']*'|"(?:[^"\\]|\\.)*"|\\.""", re.DOTALL)
# A line goes on after \ in a POSIX shell, ^ in the Windows command prompt and ` in PowerShell.
_LINE_CONTINUATION = re.compile(r"[\\^`][ \t]*\r?\n")
_WINDOWS_ESCAPE = re.compile(r"\^(?P<escaped>\r?\n|.)")
# On Windows, two quotes within an argument stand for one.
_WINDOWS_ARGUMENT = re.compile(r'"(?P<inside>(?:[^"\\]|\\.|"")*+)"', re.DOTALL)
_ESCAPE_OR_DOUBLED_QUOTE = re.compile(r'(?P<escape>\\.)|""')

_QUESTION_PLACEHOLDER = "{{golden.input}}"
# Where no key is named like a question, one of these holds it.
_MESSAGE_KEYS = ("message", "content", "text")


class _Option(NamedTuple):
    name: str
    value: str


class _QuestionPlace(NamedTuple):
    """A key, in an object of the request's body, whose text may be the question."""

    parent: dict[str, Any]
    key: str


def read_curl(command: str) -> dict[str, Any]:
    """The connection's `url`, `query`, `headers` and `payload`, with the question's place guessed."""
    url = ""
    body = ""
    headers: dict[str, str] = {}
    for option in _options(_arguments(command)):
        if option.name == "--url":
            url = url or option.value
        elif option.name in _BODY_OPTIONS:
            body = option.value
        elif option.name in ("-X", "--request") and option.value.upper() != "POST":
            raise _not_json_post()
        else:
            headers |= _headers_set_by(option)
    if not url:
        raise InvalidInput(tr("The command has no URL."))
    if "://" not in url:
        url = f"http://{url}"
    address, _, query = url.partition("?")
    return {
        "url": address,
        "query": dict(parse_qsl(query, keep_blank_values=True)),
        "headers": headers,
        "payload": _payload(body),
    }


def _arguments(command: str) -> list[str]:
    """The words that the shell would pass to curl."""
    command = command.strip().removeprefix("$ ")
    if '^"' in command:
        command = _from_windows_quoting(command)
    command = _LINE_CONTINUATION.sub(" ", command)
    try:
        words = shlex.split(_SHELL_QUOTING.sub(_without_dollar_quotes, command))
    except ValueError:
        raise InvalidInput(tr("A quote in the command is not closed.")) from None
    if not words or words[0].lower() not in ("curl", "curl.exe"):
        raise InvalidInput(tr("Paste a command that starts with curl."))
    if "|" in words:
        words = words[: words.index("|")]
    return words[1:]


def _from_windows_quoting(command: str) -> str:
    """Rewrites a command that a browser copied for the Windows command prompt in the quoting of a POSIX shell."""

    def without_caret(match: re.Match[str]) -> str:
        return match["escaped"].strip("\r\n") or " "

    def with_escaped_quotes(argument: re.Match[str]) -> str:
        inside = _ESCAPE_OR_DOUBLED_QUOTE.sub(lambda match: match["escape"] or r"\"", argument["inside"])
        return f'"{inside}"'

    return _WINDOWS_ARGUMENT.sub(with_escaped_quotes, _WINDOWS_ESCAPE.sub(without_caret, command))


def _without_dollar_quotes(match: re.Match[str]) -> str:
    """Rewrites Bash's $'…', which `shlex` does not know, in ordinary quotes."""
    escaped = match["dollar_quoted"]
    if escaped is None:
        return match[0]
    # Python warns of an escape that it does not know, and keeps it as Bash does.
    with warnings.catch_warnings(action="ignore"):
        return shlex.quote(codecs.decode(escaped.encode("latin-1", "backslashreplace"), "unicode_escape"))


def _options(arguments: list[str]) -> Iterator[_Option]:
    """The options with their values. A word that belongs to no option counts as `--url`, as it does for curl."""
    remaining = iter(arguments)
    for word in remaining:
        if not word.startswith("-"):
            yield _Option("--url", word)
        elif word.startswith("--"):
            name, equals_sign, value = word.partition("=")
            if name in _OPTIONS_WITH_A_VALUE and not equals_sign:
                value = next(remaining, "")
            yield _Option(name, value)
        else:
            # Short options can share a word, as in -sSXPOST. The first that takes a value takes the rest of it.
            for position, letter in enumerate(word):
                if f"-{letter}" in _OPTIONS_WITH_A_VALUE:
                    yield _Option(f"-{letter}", word[position + 1 :] or next(remaining, ""))
                    break


def _headers_set_by(option: _Option) -> dict[str, str]:
    match option.name:
        case "-H" | "--header":
            name, _, text = option.value.partition(":")
            if name.strip().lower() in _DROPPED_HEADERS:
                return {}
            # A connection names an environment variable as ${NAME}.
            return {name.strip(): _SHELL_VARIABLE.sub(r"${\1}", text.strip())}
        case "-u" | "--user":
            return {"Authorization": "Basic " + b64encode(option.value.encode()).decode()}
        case "--oauth2-bearer":
            return {"Authorization": f"Bearer {option.value}"}
        case name if name in _HEADER_OF_OPTION:
            return {_HEADER_OF_OPTION[name]: option.value}
    return {}


def _payload(body: str) -> Any:
    """The body as JSON. Unless it has placeholders already, the last text that may be the question becomes one."""
    if body.startswith("@"):
        raise InvalidInput(tr("The command reads its body from a file. Put the JSON itself in the command."))
    try:
        payload = parse_payload(body)
    except ValueError:
        raise _not_json_post() from None
    if not fields_in(payload) and (places := _question_places(payload)):
        last = places[-1]
        last.parent[last.key] = _QUESTION_PLACEHOLDER
    return payload


def _question_places(value: Any) -> list[_QuestionPlace]:
    if isinstance(value, list):
        return [place for item in value for place in _question_places(item)]
    # In a chat, only the user asks.
    if not isinstance(value, dict) or value.get("role", "user") != "user":
        return []
    text_keys = [key for key, item in value.items() if isinstance(item, str)]
    question_keys = [key for key in text_keys if is_question_header(key)]
    message_keys = [key for key in text_keys if header_key(key) in _MESSAGE_KEYS]
    if candidates := question_keys or message_keys:
        return [_QuestionPlace(value, candidates[0])]
    return _question_places(list(value.values()))


def _not_json_post() -> InvalidInput:
    return InvalidInput(tr("An AI connection sends JSON by POST, and this command does not."))
