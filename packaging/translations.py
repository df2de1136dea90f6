"""Bring the translations up to date with the source: `python packaging/translations.py`.

Lists the messages that still need a translation. Fill them in and run it again.
"""

import ast
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).resolve().parent.parent
CATALOGUES = sorted((ROOT / "resources" / "translations").glob("*/LC_MESSAGES/evaldesk.po"))
_TEXT_ARGUMENTS = {"tr": 1, "later": 1, "trn": 2}
_KEPT_HEADERS = {"Language", "Plural-Forms", "MIME-Version", "Content-Type", "Content-Transfer-Encoding"}


class _UndatedCatalog(Catalog):
    """Without Babel's dates and stand-in names, so that the same messages give the same bytes."""

    @property
    def mime_headers(self) -> list[tuple[str, str]]:
        return [(name, value) for name, value in super().mime_headers if name in _KEPT_HEADERS]

    @mime_headers.setter
    def mime_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        self._set_mime_headers(headers)


def messages_in(source: str) -> Iterator[tuple[str, ...]]:
    """Each as its English forms. Babel's own extractor misses a message that is chosen by a condition."""
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        if isinstance(call.func, ast.Name) and (count := _TEXT_ARGUMENTS.get(call.func.id)):
            yield from zip(*(_literals(argument) for argument in call.args[:count]), strict=False)


def _literals(node: ast.expr) -> list[str]:
    if isinstance(node, ast.IfExp):
        return _literals(node.body) + _literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value else []


def source_messages() -> list[tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for path in sorted((ROOT / "evaldesk").rglob("*.py"), key=Path.as_posix):
        for forms in messages_in(path.read_text(encoding="utf-8")):
            # gettext keeps one entry for a text, and a plural entry serves `tr` too.
            found[forms[0]] = max(found.get(forms[0], ()), forms, key=len)
    return sorted(found.values())


def merged(path: Path) -> Catalog:
    """The source's messages with the file's translations. They are sorted, so that moving code changes nothing."""
    old = read_po(BytesIO(path.read_bytes()), abort_invalid=True)
    new = _UndatedCatalog(locale=old.locale, header_comment=old.header_comment, fuzzy=False)
    for forms in source_messages():
        message = new.add(forms if len(forms) > 1 else forms[0])
        known = old.get(forms[0])
        if known and known.pluralizable == message.pluralizable:
            message.string = known.string
            message.user_comments = known.user_comments
        # Babel takes "50% of" for a format.
        message.flags = {"fuzzy"} if known and known.fuzzy else set()
    return new


def translated_forms(message: Message) -> list[str]:
    return list(message.string) if isinstance(message.string, list | tuple) else [message.string or ""]


def untranslated(catalogue: Catalog) -> list[Message]:
    return [message for message in catalogue if message.id and (message.fuzzy or not all(translated_forms(message)))]


def compiled(catalogue: Catalog) -> bytes:
    buffer = BytesIO()
    write_mo(buffer, catalogue)
    return buffer.getvalue()


def main() -> None:
    for path in CATALOGUES:
        catalogue = merged(path)
        buffer = BytesIO()
        write_po(buffer, catalogue, width=0, no_location=True)
        path.write_bytes(buffer.getvalue().rstrip() + b"\n")
        path.with_suffix(".mo").write_bytes(compiled(catalogue))
        missing = untranslated(catalogue)
        for message in missing:
            print(repr(message.id))
        print(f"{catalogue.locale}: {len(missing)} of {len(catalogue)} messages need a translation")


if __name__ == "__main__":
    main()
