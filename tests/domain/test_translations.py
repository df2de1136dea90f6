import re
import runpy
from pathlib import Path
from string import Formatter
from types import SimpleNamespace

import pytest

# By its path, because `packaging` is also an installed library.
script = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "packaging" / "translations.py")))
KOREAN = script.ROOT / "resources" / "translations" / "ko" / "LC_MESSAGES" / "evaldesk.po"
ADVICE = "Run `python packaging/translations.py`, and translate what it lists."


@pytest.fixture(scope="module")
def catalogue():
    return script.merged(KOREAN)


@pytest.fixture(scope="module")
def pairs(catalogue):
    """English and Korean. Korean has one form, which stands for the English plural."""
    return [
        (message.id[-1] if message.pluralizable else message.id, text)
        for message in catalogue
        for text in script.translated_forms(message)
        if message.id and text
    ]


def placeholders(text):
    return {tuple(field) for _, *field in Formatter().parse(text) if field[0] is not None}


def test_every_message_is_translated(catalogue):
    assert [message.id for message in script.untranslated(catalogue)] == [], ADVICE


def test_placeholders_match_the_english(pairs):
    assert [(english, korean) for english, korean in pairs if placeholders(english) != placeholders(korean)] == []


def test_no_particle_depends_on_a_placeholders_last_sound(pairs):
    # A percentage is always read as 퍼센트.
    particle = re.compile(r"(?<!%)\}[”’]?(은|는|이|가|을|를|과|와|로|으로|이나|나)\b")
    assert [korean for _, korean in pairs if particle.search(korean)] == []


def test_menus_keep_their_mnemonics(pairs):
    menus = [(english, korean) for english, korean in pairs if english.startswith("&")]
    assert menus
    assert [korean for english, korean in menus if not korean.endswith(f"(&{english[1]})")] == []


def test_the_compiled_catalogue_is_current(catalogue):
    is_current = KOREAN.with_suffix(".mo").read_bytes() == script.compiled(catalogue)
    assert is_current, ADVICE


def test_a_fuzzy_translation_counts_as_missing(tmp_path):
    path = tmp_path / "evaldesk.po"
    path.write_text(
        'msgid ""\nmsgstr "Language: ko\\n"\n\n#, fuzzy\nmsgid "Save"\nmsgstr "저장"\n\n'
        'msgid "Cancel"\nmsgstr "취소"\n\nmsgid "Not in the source"\nmsgstr "없음"\n',
        encoding="utf-8",
    )
    merged = script.merged(path)
    missing = [message.id for message in script.untranslated(merged)]
    assert "Save" in missing
    assert "Cancel" not in missing
    assert "Not in the source" not in merged


def test_nested_deferred_and_plural_messages_are_extracted():
    source = """
title = later("Deferred")
text = f"{tr('Nested')}: {trn('{n} cat', '{n} cats', 2)}"
tr("Yes" if title else "No")
tr(title)
"""
    assert set(script.messages_in(source)) == {("Deferred",), ("Nested",), ("{n} cat", "{n} cats"), ("Yes",), ("No",)}
