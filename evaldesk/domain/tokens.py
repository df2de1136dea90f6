"""Text as tokens and sentences, in any script."""

import re
import unicodedata

from evaldesk.domain.text import composed

# Hangul, kana, Han, Thai, Lao, Myanmar and Khmer: words take endings, or have no spaces between them.
_BY_CHARACTER = "가-힣ㄱ-ㅣ\u3041-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_CHARACTER_TOKEN = re.compile(f"[{_BY_CHARACTER}]")
# Vowel signs and accents are no word characters to `re`, and would split Indic and Arabic words.
_MARKS = "".join(chr(code) for code in range(0x300, 0xE00) if unicodedata.category(chr(code))[0] == "M")
_TOKEN = re.compile(f"[{_BY_CHARACTER}]|(?:[^\\W_{_BY_CHARACTER}]|[{_MARKS}])+")
_ASCII_TOKEN = re.compile("[a-z0-9]+")
_DIFF_TOKEN = re.compile(f"[{_BY_CHARACTER}]|(?:[^\\W{_BY_CHARACTER}]|[{_MARKS}])+|\\s+|.", re.S)
_SENTENCE_END = re.compile(
    r"""(?<![.!?])[.!?]++["'”’)\]]*+[ \t]++(?![a-z])|[。！？]+|(?<=[다요죠까][.!?])(?=[가-힣])|[\r\n]+"""
)
_NO_END = re.compile(r"(?:^\W*\d{1,3}|\b(?:[A-Z]|Mr|Mrs|Ms|Dr|Prof|St|No|vs|e\.g|i\.e))\.\s*$")


def words(text: str) -> list[str]:
    """Lower-case words. Korean goes by syllable, so 서울은 and 서울이 mostly agree."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    return _TOKEN.findall(composed(text).lower())


def with_spaced_syllables(text: str) -> str:
    return text if text.isascii() else _CHARACTER_TOKEN.sub(r" \g<0> ", composed(text))


def pieces(text: str) -> list[str]:
    """Words, syllables, spaces and signs, which join up to the text again."""
    return _DIFF_TOKEN.findall(text)


def sentences(text: str, most: int) -> list[str]:
    """Exact parts of the text. A line is a sentence even with no full stop. Neighbours merge to keep within `most`."""
    spans, start = [], 0
    for match in _SENTENCE_END.finditer(text):
        end = match.end()
        if match[0][:1] != "." or not _NO_END.search(
            text[max(start, end - 12) : end] if end - start < 12 else "x" + text[end - 12 : end]
        ):
            spans.append((start, end))
            start = end
    spans = [(a, b) for a, b in [*spans, (start, len(text))] if re.search(r"\w", text[a:b])] or [(0, len(text))]
    size = -(-len(spans) // most)
    return [text[spans[n][0] : spans[n : n + size][-1][1]].strip() for n in range(0, len(spans), size)]
