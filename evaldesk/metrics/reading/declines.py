"""Whether a text declines to answer."""

import re

from evaldesk.domain.text.tokens import sentences

_UNABLE = r"(?:(?:can|could|do|does|did|will)[ ]?not|(?:ca|could|do|does|did|wo)n't|(?:un|not[ ])able[ ]to)"
_DECLINE = re.compile(
    rf"""\b(?:I|I'm|we|we're)\b[^.!?]{{0,25}}\b{_UNABLE}[ ](?:\w+ly[ ])?
        (?:know|find|answer|say|tell|determine|help[ ]with)\b
    | \bI\b[^.!?]{{0,25}}\b{_UNABLE}[ ](?:provide|assist|help)\b
    | \b(?:I|we)\b[^.!?]{{0,25}}\b(?:{_UNABLE}[ ]have|have[ ]no)[ ](?:\w+[ ]){{0,3}}
        (?:information|idea|answer)\b
    | \b(?:I[ ]am|I'm)[ ](?:not[ ]sure|unsure)\b
    | \b(?:documents?|context|passages?|sources?)\b[^.!?]{{0,25}}\b{_UNABLE}[ ](?:\w+ly[ ])?
        (?:say|mention|contain|provide|specify|state|cover|include)\b
    | \bnot[ ](?:\w+ly[ ])?(?:mentioned|covered|specified|stated|found|provided|available)[ ]in[ ]the[ ](?:\w+[ ])?
        (?:documents?|context|passages?|sources?)\b
    | \b(?:no|not[ ]enough|insufficient)[ ](?:\w+[ ])?information\b
    | \bcannot[ ]be[ ]answered\b | \bunanswerable\b | ^\W*(?:don't[ ]know|no[ ]answer)\W*$
    | 모르겠 | 모릅니다 | 몰라요
    | (?:알|찾을|답변할|답할|(?:답변|안내|알려|도와|말씀)(?:해|을|를)?[ ]?드릴)[ ]?수[가는]?[ ]?없
    | (?:찾지|알지|확인하지)[ ]?못[했합해]
    | (?:답변|안내)(?:[이가]|[을를해]?[ ]?드리기가?|하기가?)[ ]?(?:어렵|어려|불가)
    | (?:정보|내용|자료|언급)[이가은는][ ](?:없|(?:포함되어|나와)[ ]있지[ ]않)
    | (?:문서|자료|문맥)에(?:서|는|서는)?[ ](?:없|확인할[ ]수[ ]없|확인되지[ ]않|(?:나와|명시되어|언급되어)[ ]있지[ ]않)
    """,
    re.I | re.X,
)
# What a polite decline has around it: an apology, a greeting, or where else to ask.
_COURTESY = re.compile(
    r"\b(?:sorry|apologi[sz]e|hello|hi|thanks?|please|contact|let me know|anything else|recommend|suggest|try)\b|\?$"
    r"|죄송|안녕|감사|문의|양해|바랍니다|주세요",
    re.I,
)
# "I'm not sure, but it may be Lisbon" gives an answer after all.
_GOES_ON = re.compile(r"\b(?:but|however|although|though)\b|지만|으나|다만", re.I)
# A longer text says something of its own.
_LONGEST_DECLINE = 600


def is_decline(text: str) -> bool:
    """True if the text says that it has no answer, and gives none."""
    text = text.replace("’", "'")
    if len(text) > _LONGEST_DECLINE:
        return False
    decline = _DECLINE.search(text)
    if not decline or _GOES_ON.search(text, decline.end()):
        return False
    return all(_DECLINE.search(sentence) or _COURTESY.search(sentence) for sentence in sentences(text))


def has_decline(text: str) -> bool:
    """True if any part of the text says that it has no answer."""
    return _DECLINE.search(text.replace("’", "'")) is not None
