"""Translatable text. Every sentence that a user reads goes through `tr` or `trn`."""

import gettext

_catalogue = gettext.NullTranslations()


def use_catalogue(catalogue: gettext.NullTranslations) -> None:
    global _catalogue
    _catalogue = catalogue


def tr(message: str, /, **values: object) -> str:
    """Translate a message and fill in its `{placeholders}`."""
    text = _catalogue.gettext(message)
    return text.format(**values) if values else text


def trn(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Translate a message in the form that suits `count`, which it shows as `{n}`."""
    return _catalogue.ngettext(singular, plural, count).format(n=f"{count:,}", **values)


def later(message: str) -> str:
    """Mark a constant for the catalogue; `tr` translates it where it is shown."""
    return message


def language_code() -> str:
    return _catalogue.info().get("language", "en")


def language_name() -> str:
    """The interface's language, named in English for a model to read."""
    return "Korean" if language_code() == "ko" else "English"
