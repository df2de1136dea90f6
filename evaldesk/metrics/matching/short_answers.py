"""The rules for a reference that is a name, a number, a date or another few words."""

import re
from collections.abc import Sequence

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
from evaldesk.metrics.matching.weighing import is_said_not_to, weigh, weigh_quantity
from evaldesk.metrics.reading.quantities import Date, Quantity, Relation
from evaldesk.metrics.reading.terms import Role, Term
from evaldesk.metrics.reading.wording import Sentence, Wording, is_korean

_LIST = re.compile(r"\band\b|[&;>→]|,.*,|[와과] |및")
_COMPARED_BEFORE = re.compile(r"\bthan (?:the |an? )?$")
# Dave is taken for David from this many letters.
_SHORT_FORM = 3


class ShortAnswer:
    """One short reference, set against one output."""

    def __init__(self, question: Wording, reference: Sentence, output: Wording, accepted: Sequence[Wording]) -> None:
        """`accepted` holds every right answer, this one included."""
        self._question, self._reference, self._output, self._accepted = question, reference, output, accepted
        self._new = [term for term in reference.keys if not question.has(term)]
        self._wanted = self._new or reference.keys

    def match(self) -> Match:
        has_quantity = any(term.quantity for term in self._wanted)
        whole = mentions_of_korean(self._reference, self._output) if self._reference.is_korean else []
        whole = whole or mentions_of_phrase(self._phrase(), self._output)
        if self._reference.written == "A":
            whole = [mention for mention in whole if mention.text == "A" and not _is_article(mention)]
        if whole:
            weighed = weigh(whole, self._accepted)
            if weighed.strength is not Strength.PASSED:
                return weighed
            if all(is_said_not_to(mention, self._question) for mention in whole):
                return perhaps_opposite(whole[0].sentence.written)
            if not self._new and offers_choices(self._question):
                return self._choose(whole[0])
            # A quantity may be there, and yet as a limit or of something else.
            if not has_quantity or not all(map(self._output.has, self._wanted)):
                return weighed
        return self._match_quantities() if has_quantity else self._match_words()

    def _phrase(self) -> list[Term]:
        """From its first word that carries meaning to its last. "The Who" has none, and counts whole."""
        terms = self._reference.terms
        positions = [n for n, term in enumerate(terms) if term.is_key or term.role is Role.NEGATION]
        return terms[positions[0] : positions[-1] + 1] if positions else terms

    def _choose(self, mention: Mention) -> Match:
        """The question offers the answer beside another, so an output may name it without choosing it."""
        asked = self._question.sentences[-1]
        offered = mentions_of_phrase(self._phrase(), Wording(asked.text, [asked]))
        rival = offered[0].alternative() if offered else None
        top_logprobs = [rival] if rival else [term for term in asked.keys if term.is_name]
        said = mention.sentence.stems
        if not any(term.stem in said - self._reference.stems for term in top_logprobs):
            return passed(mention.text)
        # "Mars is smaller than Venus" chooses Venus, so only the question's own wording can be read.
        if not said <= asked.stems:
            return one_of_several(mention.text)
        if _COMPARED_BEFORE.search(mention.before) or mention.after.startswith("보다"):
            return differs(self._reference.written, mention.sentence.written)
        return passed(mention.text)

    def _match_quantities(self) -> Match:
        """The numbers carry the answer. Words beside them, such as "about" or "copies", may differ."""
        for term in self._wanted:
            if term.quantity:
                mentions = mentions_of_term(term, self._output)
                if mentions:
                    expected = Mention.of(term, self._reference)
                    weighed = weigh_quantity(expected, mentions, self._question, self._output, self._accepted)
                else:
                    weighed = self._without(term.quantity)
                if weighed.strength is not Strength.PASSED:
                    return weighed
        names = [term for term in self._wanted if term.is_name]
        if names and not any(map(self._output.has, names)):
            by_words = self._match_words()
            is_close = by_words.strength is not Strength.NOT_FOUND
            return self._other_qualifier() or (by_words if is_close else only_part(self._reference.written))
        if len(self._wanted) > 1 and weighed.strength is Strength.PASSED:
            return self._other_qualifier() or weighed
        return weighed

    def _other_qualifier(self) -> Match | None:
        """Another name stands beside the number: Android 16 for iOS 16."""
        for term in self._wanted:
            for side in (Mention.joined_before, Mention.joined_after) if term.quantity else ():
                missing = side(Mention.of(term, self._reference))
                if missing is None or not missing.is_name or self._output.has(missing):
                    continue
                others = [side(mention) for mention in mentions_of_term(term, self._output)]
                # ET may be short for Eastern Time.
                if all(other and other.is_name and other.stem[0] != missing.stem[0] for other in others):
                    return differs(self._reference.written, self._output.text, Strength.NOT_FOUND)
        return None

    def _without(self, quantity: Quantity) -> Match:
        if vaguer := mentions_of_quantity(quantity, self._output, Relation.VAGUER):
            # A year answers when something happened, but not when something is due.
            if isinstance(quantity, Date) and asks_about_the_past(self._question):
                return weigh(vaguer, self._accepted)
            return differs(quantity.text, vaguer[0].text, Strength.UNSURE)
        own = {term.stem for term in self._reference.keys}
        for mention in mentions_of_quantity(quantity, self._output, Relation.DIFFERENT):
            if not self._question.has(mention.term) and mention.term.stem not in own:
                return differs(quantity.text, mention.text)
        names = [term for term in self._wanted if term.is_name]
        others = [term for term in self._wanted if term.quantity and term.quantity is not quantity]
        if (names and all(map(self._output.has, names))) or (others and all(map(self._output.has, others))):
            return only_part(self._reference.written)
        return not_found(self._reference.written)

    def _match_words(self) -> Match:
        """People accept a surname, or half of an answer's words, unless another word takes a missing one's place."""
        answer = self._reference.written
        words = [term for term in self._wanted if not term.quantity]
        found = {term.stem: mentions for term in words if (mentions := mentions_of_term(term, self._output))}
        missing = [term for term in words if term.stem not in found]
        if not found:
            initials = mentions_by_initials(self._reference, self._output)
            return weigh(initials, self._accepted) if initials else not_found(answer)
        if namesake := self._namesake():
            return namesake
        has_surname = words[-1].is_name and words[-1].stem in found
        if len(missing) > len(found) and not has_surname:
            return not_found(answer)
        if missing and (self._reference.is_korean or _LIST.search(self._reference.text)):
            return only_part(answer)
        if self._reference.is_korean and self._has_insertion():
            return only_part(answer)
        # "A river" is not the Warburton River.
        keeps_a_name = any(mention.term.is_name for mentions in found.values() for mention in mentions)
        if has_surname and missing and not keeps_a_name and not self._output.text.islower():
            return only_part(answer)
        # Each entry of a list counts. Elsewhere the last word stands for the whole.
        for mentions in list(found.values())[0 if _LIST.search(self._reference.text) else -1 :]:
            weighed = weigh(mentions, self._accepted)
            if weighed.strength is not Strength.PASSED:
                return weighed
            if all(is_said_not_to(mention, self._question) for mention in mentions):
                return perhaps_opposite(mentions[0].sentence.written)
        return passed(" ".join(mentions[0].text for mentions in found.values()) if missing else answer)

    def _namesake(self) -> Match | None:
        """Another thing that shares a word with the answer: North Korea for South Korea."""
        for term in self._reference.keys:
            mentions = mentions_of_term(term, self._output)
            for side in (Mention.joined_before, Mention.joined_after):
                missing = side(Mention.of(term, self._reference))
                if not mentions or missing is None or self._output.has(missing):
                    continue
                others = [other for mention in mentions if (other := side(mention)) and self._is_stranger(other)]
                if len(others) < len(mentions):
                    continue
                pair = sorted((others[0], mentions[0].term), key=lambda each: each.start)
                given = mentions[0].sentence.quote(*pair)
                if missing.is_name and others[0].is_name:
                    return differs(self._reference.written, given, Strength.NOT_FOUND)
                if is_korean(missing) and not others[0].is_verb:
                    return differs(self._reference.written, given, Strength.NOT_FOUND)
                # The basic plan for the premium plan. The two words may be synonyms.
                if side is Mention.joined_before and len(self._reference.keys) == 2 and not term.is_name:
                    return differs(self._reference.written, given, Strength.UNSURE)
        return None

    def _is_stranger(self, term: Term) -> bool:
        if self._question.has(term) or any(answer.has(term) for answer in self._accepted):
            return False
        return not any(key.spelling.startswith(term.spelling[:_SHORT_FORM]) for key in self._reference.keys)

    def _has_insertion(self) -> bool:
        """한국산업은행 holds every part of 한국은행, and is another bank."""
        for word in self._reference.text.split():
            parts = [term for term in self._reference.keys if term.spelling in word]
            if len(parts) > 1 and not mentions_of_phrase(parts, self._output):
                return True
        return False


def _is_article(mention: Mention) -> bool:
    return mention.first == 0 and re.match(r" (?!is\b)[a-z]", mention.after) is not None
