"""The rules for a reference that is a name, a number, a date or another few words."""

import re
from collections.abc import Sequence
from operator import attrgetter

from evaldesk.metrics.matching.match import (
    Match,
    Strength,
    differs,
    not_found,
    one_of_several,
    only_part,
    passed,
    perhaps_opposite,
)
from evaldesk.metrics.matching.mentions import (
    Mention,
    mentions_by_initials,
    mentions_of_korean,
    mentions_of_phrase,
    mentions_of_quantity,
    mentions_of_term,
)
from evaldesk.metrics.matching.questions import asks_about_the_past, offers_choices
from evaldesk.metrics.matching.stance import is_named_in_denial, match_mentions, match_quantity
from evaldesk.metrics.reading.parsed_text import ParsedText, Sentence, is_korean
from evaldesk.metrics.reading.quantities import Date, Quantity, Relation
from evaldesk.metrics.reading.terms import Role, Term

_LIST = re.compile(r"\band\b|[&;>→]|,.*,|[와과] |및")
_COMPARED_BEFORE = re.compile(r"\bthan (?:the |an? )?$")
# Dave is taken for David from this many letters.
_LETTERS_OF_SHORT_FORM = 3
# The ways to look at the term on either side of a mention.
_SIDES = (Mention.joined_before, Mention.joined_after)


class ShortAnswer:
    """One short reference, set against one output."""

    def __init__(
        self, question: ParsedText, reference: Sentence, output: ParsedText, accepted: Sequence[ParsedText]
    ) -> None:
        """`accepted` holds every right answer, this one included."""
        self._question = question
        self._reference = reference
        self._output = output
        self._accepted = accepted
        beyond_question = [term for term in reference.key_terms if not question.has(term)]
        self._is_in_question = not beyond_question
        # The terms that the output must have.
        self._wanted = beyond_question or reference.key_terms

    def match(self) -> Match:
        """Looks for the answer whole, and then for its quantities or its words."""
        has_quantity = any(term.quantity for term in self._wanted)
        if mentions := self._whole_mentions():
            match = self._match_stance(mentions)
            if match.strength is not Strength.PASSED:
                return match
            if self._is_in_question and offers_choices(self._question):
                return self._match_choice(mentions[0])
            # A quantity may be there, and yet as a limit or of something else.
            if not has_quantity or not all(map(self._output.has, self._wanted)):
                return match
        return self._match_quantities() if has_quantity else self._match_words()

    def _whole_mentions(self) -> list[Mention]:
        if self._reference.is_korean and (mentions := mentions_of_korean(self._reference, self._output)):
            return mentions
        mentions = mentions_of_phrase(self._phrase(), self._output)
        if self._reference.written == "A":
            return [mention for mention in mentions if mention.text == "A" and not _is_article(mention)]
        return mentions

    def _match_stance(self, mentions: Sequence[Mention]) -> Match:
        """Passes if the output means what it mentions."""
        match = match_mentions(mentions, self._accepted)
        if match.strength is Strength.PASSED and all(
            is_named_in_denial(mention, self._question) for mention in mentions
        ):
            return perhaps_opposite(mentions[0].sentence.written)
        return match

    def _phrase(self) -> list[Term]:
        """The reference from its first word that carries meaning to its last. "The Who" has none, and counts whole."""
        terms = self._reference.terms
        positions = [position for position, term in enumerate(terms) if term.is_key or term.role is Role.NEGATION]
        return terms[positions[0] : positions[-1] + 1] if positions else terms

    def _match_choice(self, mention: Mention) -> Match:
        """Matches an answer that the question offers beside another, so that naming it may not be choosing it."""
        asked = self._question.sentences[-1]
        offered = mentions_of_phrase(self._phrase(), ParsedText(asked.text, [asked]))
        alternative = offered[0].alternative() if offered else None
        other_options = [alternative] if alternative else [term for term in asked.key_terms if term.is_name]
        said = mention.sentence.stems
        if not any(option.stem in said - self._reference.stems for option in other_options):
            return passed(mention.text)
        # "Mars is smaller than Venus" chooses Venus, so only the question's own wording can be read.
        if not said <= asked.stems:
            return one_of_several(mention.text)
        if _COMPARED_BEFORE.search(mention.before) or mention.after.startswith("보다"):
            return differs(self._reference.written, mention.sentence.written)
        return passed(mention.text)

    def _match_quantities(self) -> Match:
        """Matches an answer that its numbers carry. Words beside them, such as "about" or "copies", may differ."""
        for term in self._wanted:
            if term.quantity:
                match = self._match_quantity(term, term.quantity)
                if match.strength is not Strength.PASSED:
                    return match
        if len(self._wanted) > 1 and (conflict := self._other_qualifier()):
            return conflict
        names = [term for term in self._wanted if term.is_name]
        if names and not any(map(self._output.has, names)):
            by_words = self._match_words()
            return only_part(self._reference.written) if by_words.strength is Strength.NOT_FOUND else by_words
        return match

    def _match_quantity(self, term: Term, quantity: Quantity) -> Match:
        mentions = mentions_of_term(term, self._output)
        if not mentions:
            return self._match_missing_quantity(quantity)
        expected = Mention.of(term, self._reference)
        return match_quantity(expected, mentions, self._question, self._output, self._accepted)

    def _other_qualifier(self) -> Match | None:
        """Another name stands beside the number: Android 16 for iOS 16."""
        for term in self._wanted:
            if not term.quantity:
                continue
            for side in _SIDES:
                missing = side(Mention.of(term, self._reference))
                if missing is None or not missing.is_name or self._output.has(missing):
                    continue
                others = [side(mention) for mention in mentions_of_term(term, self._output)]
                # ET may be short for Eastern Time.
                if all(other and other.is_name and other.stem[0] != missing.stem[0] for other in others):
                    return differs(self._reference.written, self._output.text, Strength.NOT_FOUND)
        return None

    def _match_missing_quantity(self, quantity: Quantity) -> Match:
        """Says what the output gives in a quantity's place: a vaguer one, another one, the rest, or nothing."""
        if vaguer := mentions_of_quantity(quantity, self._output, Relation.VAGUER):
            # A year answers when something happened, but not when something is due.
            if isinstance(quantity, Date) and asks_about_the_past(self._question):
                return match_mentions(vaguer, self._accepted)
            return differs(quantity.text, vaguer[0].text, Strength.UNSURE)
        in_reference = {term.stem for term in self._reference.key_terms}
        for mention in mentions_of_quantity(quantity, self._output, Relation.DIFFERENT):
            if not self._question.has(mention.term) and mention.term.stem not in in_reference:
                return differs(quantity.text, mention.text)
        names = [term for term in self._wanted if term.is_name]
        others = [term for term in self._wanted if term.quantity and term.quantity is not quantity]
        if (names and all(map(self._output.has, names))) or (others and all(map(self._output.has, others))):
            return only_part(self._reference.written)
        return not_found(self._reference.written)

    def _match_words(self) -> Match:
        """Matches an answer word by word.

        People accept a surname, or half of an answer's words, unless another word takes a missing one's place.
        """
        answer = self._reference.written
        words = [term for term in self._wanted if not term.quantity]
        found: dict[str, list[Mention]] = {}
        for word in words:
            if mentions := mentions_of_term(word, self._output):
                found[word.stem] = mentions
        if not found:
            initials = mentions_by_initials(self._reference, self._output)
            return match_mentions(initials, self._accepted) if initials else not_found(answer)
        if namesake := self._namesake():
            return namesake

        missing = [word for word in words if word.stem not in found]
        has_surname = words[-1].is_name and words[-1].stem in found
        is_list = _LIST.search(self._reference.text) is not None
        if len(missing) > len(found) and not has_surname:
            return not_found(answer)
        if missing and (self._reference.is_korean or is_list):
            return only_part(answer)
        if self._reference.is_korean and self._has_insertion():
            return only_part(answer)
        # "A river" is not the Warburton River.
        keeps_a_name = any(mention.term.is_name for mentions in found.values() for mention in mentions)
        if has_surname and missing and not keeps_a_name and not self._output.text.islower():
            return only_part(answer)

        # Each entry of a list counts. Elsewhere the last word stands for the whole.
        by_word = list(found.values())
        deciding = by_word if is_list else [by_word[-1]]
        for mentions in deciding:
            match = self._match_stance(mentions)
            if match.strength is not Strength.PASSED:
                return match
        if missing:
            return passed(" ".join(mentions[0].text for mentions in by_word))
        return passed(answer)

    def _namesake(self) -> Match | None:
        """Another thing that shares a word with the answer: North Korea for South Korea."""
        for term in self._reference.key_terms:
            mentions = mentions_of_term(term, self._output)
            for side in _SIDES:
                missing = side(Mention.of(term, self._reference))
                if not mentions or missing is None or self._output.has(missing):
                    continue
                others = [other for other in map(side, mentions) if other and self._is_new(other)]
                if len(others) < len(mentions):
                    continue
                other = others[0]
                first, last = sorted((other, mentions[0].term), key=attrgetter("start"))
                given = mentions[0].sentence.quote(first, last)
                if (missing.is_name and other.is_name) or (is_korean(missing) and not other.is_verb):
                    return differs(self._reference.written, given, Strength.NOT_FOUND)
                # The basic plan for the premium plan. The two words may be synonyms.
                if side is Mention.joined_before and len(self._reference.key_terms) == 2 and not term.is_name:
                    return differs(self._reference.written, given, Strength.UNSURE)
        return None

    def _is_new(self, term: Term) -> bool:
        """Whether a term of the output is in neither the question nor a right answer, even as a short form."""
        if self._question.has(term) or any(answer.has(term) for answer in self._accepted):
            return False
        return not any(
            key.spelling.startswith(term.spelling[:_LETTERS_OF_SHORT_FORM]) for key in self._reference.key_terms
        )

    def _has_insertion(self) -> bool:
        """Whether the output breaks up a compound: 한국산업은행 holds every part of 한국은행, and is another bank."""
        for word in self._reference.text.split():
            parts = [term for term in self._reference.key_terms if term.spelling in word]
            if len(parts) > 1 and not mentions_of_phrase(parts, self._output):
                return True
        return False


def _is_article(mention: Mention) -> bool:
    """Whether a capital A only begins a sentence, and is not the option A."""
    return mention.first == 0 and re.match(r" (?!is\b)[a-z]", mention.after) is not None
