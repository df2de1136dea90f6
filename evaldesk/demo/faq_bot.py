"""Three versions of a bot that answers with the help article nearest to the question."""

import re
import tomllib
from collections import Counter
from math import hypot, log
from typing import NamedTuple

from evaldesk.assets import asset_path

NO_ANSWER = "Sorry, I could not find an answer. 답변을 찾지 못했습니다."


class Article(NamedTuple):
    topic: str
    title: str
    answer: str
    # The test case for this article. The bots never see these two.
    question: str
    reference: str


def load_articles() -> list[Article]:
    return [Article(*row) for row in tomllib.loads(asset_path("sample_faq.toml").read_text("utf-8"))["articles"]]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class KeywordBot:
    """Counts whole words shared with an article, so a plural or a Korean particle hides a match."""

    def __init__(self, articles: list[Article]) -> None:
        self._index = [(set(_words(f"{article.title} {article.answer}")), article.answer) for article in articles]

    def answer(self, question: str) -> str:
        asked = set(_words(question))
        words, answer = max(self._index, key=lambda entry: len(entry[0] & asked))
        return answer if words & asked else NO_ANSWER


class FragmentBot:
    """Compares pieces of words with the articles' titles, weighted by how rare they are (TF-IDF)."""

    def __init__(self, articles: list[Article], *, reads_answers: bool = False) -> None:
        """With `reads_answers`, it goes by the whole of each article."""
        texts = [f"{article.title} {article.answer}" if reads_answers else article.title for article in articles]
        pieces = [self._pieces(text) for text in texts]
        spread = Counter(piece for counts in pieces for piece in counts)
        self._rarity = {piece: log(len(articles) / count) for piece, count in spread.items()}
        self._index = [(self._vector(counts), article.answer) for counts, article in zip(pieces, articles, strict=True)]

    def answer(self, question: str) -> str:
        asked = self._vector(self._pieces(question))
        similarity, answer = max(
            (sum(weight * vector.get(piece, 0) for piece, weight in asked.items()), answer)
            for vector, answer in self._index
        )
        return answer if similarity else NO_ANSWER

    @staticmethod
    def _pieces(text: str) -> Counter[str]:
        # A Hangul syllable says about as much as two Latin letters.
        sized = ((f" {word} ", 4 if word.isascii() else 2) for word in _words(text))
        return Counter(word[start : start + size] for word, size in sized for start in range(len(word) - size + 1))

    def _vector(self, counts: Counter[str]) -> dict[str, float]:
        weights = {piece: count * self._rarity.get(piece, 0) for piece, count in counts.items()}
        length = hypot(*weights.values()) or 1
        return {piece: weight / length for piece, weight in weights.items()}
