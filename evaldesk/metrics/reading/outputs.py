"""What an output says, apart from its markup and citation marks. The stored text is never changed."""

import html
import re

from evaldesk.domain.text.normalization import composed

# A quick test, which spares most texts every pattern below.
_MAY_HAVE_MARKS = re.compile(r"[\\$*`<&#\[({【\n]")
_FILE = r"[^\[\]()\n]{1,150}\.(?:pdf|docx?|hwpx?|md|txt|html?|xlsx?|pptx?|csv|json)\b[^\[\]()\n]{0,60}"
_SOURCE_WORD = r"(?:sources?|references?|citations?|출처|참고[ ]?(?:문서|자료|문헌)|근거[ ]?(?:문서|자료))"
_PLACE_WORD = r"(?:sections?|pages?|pp?\.|chapter|article|table|fig\.|figure|doc|document|passage|source|문서|출처)"
_CITATION = re.compile(
    rf"""[ \t]?(?:
        \[\^?\d{{1,3}}\^?(?:[ ]?[,;–-][ ]?\d{{1,3}}){{0,20}}\](?!\()
        | 【[^】\n]{{0,100}}†[^】\n]{{0,100}}】 | 【\d{{1,3}}】
        | [\[(]{_FILE}[\])](?!\()
        | [\[(]{_SOURCE_WORD}[ ]?:[^\])\n]{{1,200}}[\])]
        | [\[(](?:see[ ])?{_PLACE_WORD}[ _]?\d[^\])\n]{{0,40}}[\])]
    )""",
    re.I | re.X,
)
# A heading, and under it nothing but list entries, files and addresses until the text ends.
_SOURCE_LIST = re.compile(
    rf"\n[ \t#*]*{_SOURCE_WORD}[ *]*:[^\n]*(?:\n\s*+(?:[-*•\[\d]|https?:|{_FILE})[^\n]*+){{0,50}}\s*+\Z", re.I
)
_BRACED = r"\{((?:[^{}]|\{[^{}]{0,200}\}){0,500}+)\}"
_BOXED = re.compile(rf"\\boxed{_BRACED}")
# Each pattern with its replacement, in the order in which they apply.
_MARKUP = [
    # LaTeX: a thousands separator, dollar signs, fractions, boxes, fonts, powers, products and escapes.
    (re.compile(r"(?<=\d)(?:\{,\}|\\,)(?=\d)"), ","),
    (re.compile(r"(?<![\w$])\$\$?(?=\S)([^$\n]{0,300}\\[^$\n]{0,300}|[^$\s]{1,40})\$\$?(?!\w)"), r"\1"),
    (re.compile(r"\\[dt]?frac\{([^{}]{1,50})\}\{([^{}]{1,50})\}"), r"\1/\2"),
    (_BOXED, r"\1"),
    (re.compile(rf"\\(?:text|textbf|mathrm|mathbf){_BRACED}"), r"\1"),
    (re.compile(r"\^\{(-?\d{1,3})\}"), r"^\1"),
    (re.compile(r"\\(?:times|cdot)\b"), "×"),
    (re.compile(r"\\[()\[\]]|\\(?=[%$])"), ""),
    # Markdown: linked footnotes, links, code fences, bold and code, italics and headings.
    (re.compile(r"\[\^?\d{1,3}\^?\]\(https?:[^)\s]{1,2000}\)"), ""),
    (re.compile(r"!?\[([^\[\]\n]{1,300})\]\((?:https?:|/|#)[^)\s]{0,2000}\)"), r"\1"),
    (re.compile(r"^[ \t]*```\w*[ \t]*$", re.M), ""),
    (re.compile(r"(?<![0-9A-Za-z])(\*\*|`)(?=\S)([^\n]{1,500}?)(?<=\S)\1"), r"\2"),
    (re.compile(r"(?<![\w*])\*(?=[^\s*])([^*\n]{1,200})(?<=\S)\*(?![0-9A-Za-z*])"), r"\1"),
    (re.compile(r"^[ \t]*#{1,3} ", re.M), ""),
    # HTML: tags that end a line, and the other common ones.
    (re.compile(r"<br ?/?>|</(?:p|li|div|tr|h\d)>", re.I), "\n"),
    (re.compile(r"</?(?:a|b|i|u|p|em|strong|span|div|ul|ol|li|code|h\d|answer)(?: \w+=[^<>]{0,500})?>", re.I), ""),
]
_ENTITY = re.compile(r"&#?\w{2,8};")
_LIST_NUMBER = re.compile(r"^([ \t]*)\d{1,2}[.)](?= +\S)", re.M)

_FOOTNOTE_ON_WORD = re.compile(r"(?<=[A-Za-z]{3})\d{1,3}(?=[.,](?:\s|$))")
_FOOTNOTE_ON_YEAR = re.compile(
    r"((?:in|since|[A-Z][a-z]{2,8}(?: \d\d?(?:[a-z]{2})?,)?) ?(?:1\d|20)\d\d)\d{1,3}(?=\.(?:\s|$))"
)
_LOST_SPACE = re.compile(r"(?<=[a-z]{2})(?=[A-Z\d])")

_ANSWER_LINE = re.compile(
    r"^[ \t*#]*(?:####|(?:A|(?:the )?(?:final |correct )?answer|label|정답|최종 ?답변?|답)[ *]*[:：])[ *]*(\S[^\n]*)",
    re.I | re.M,
)
_ANSWER_PHRASE = re.compile(r"(?:\bthe (?:final |correct )?answer is:?|정답은) ([^\n]+?)(?:\.\s|$)", re.I | re.M)


def without_markup(text: str) -> str:
    """The text without its Markdown, LaTeX and HTML."""
    text = composed(text)
    if not _MAY_HAVE_MARKS.search(text):
        return text.strip()
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()


def plain_text(text: str) -> str:
    """The text without markup, citation marks and the numbering of lists."""
    text = without_markup(text)
    if not _MAY_HAVE_MARKS.search(text):
        return text
    plain = _CITATION.sub("", _SOURCE_LIST.sub("", text))
    if len(_LIST_NUMBER.findall(plain)) > 1:
        plain = _LIST_NUMBER.sub(r"\1-", plain)
    # In "[3]" or "(manual.pdf)" alone, the brackets hold the answer.
    return plain.strip() if re.search(r"\w", plain) else text


def respaced(text: str) -> str:
    """Mends text that was copied from a page, which loses the spaces at its links and gains footnote numbers."""
    text = _FOOTNOTE_ON_WORD.sub("", text)
    text = _FOOTNOTE_ON_YEAR.sub(r"\1", text)
    return _LOST_SPACE.sub(" ", text)


def marked_answer(text: str) -> str | None:
    r"""The last thing that the text itself marks as its answer: `\boxed{…}`, `Answer: …` or `#### …`."""
    for pattern in (_BOXED, _ANSWER_LINE, _ANSWER_PHRASE):
        if found := pattern.findall(text):
            # The marks that open "**Answer**" went with its caption.
            return plain_text(found[-1].strip().removesuffix("**") if found[-1].count("**") == 1 else found[-1])
    return None
