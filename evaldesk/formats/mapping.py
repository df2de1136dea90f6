"""Works out which column of a file holds which field of a case."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from evaldesk.domain.case_fields import CASE_FIELDS, FIELD_LABELS
from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr

# The headers that each field is known by: best first, and spelled as `header_key` gives them.
_HEADER_WORDS = {
    "input": "input question userinput query q questions inputs userquery userquestion questiontext prompt "
    "instruction problem 질문 문의 질의 입력 문제 질문내용 문의내용 사용자질문 고객질문 고객문의 프롬프트",
    "expected_output": "expectedoutput referenceanswer reference groundtruth groundtruths expected expectedanswer "
    "expectedresponse goldanswer goldenanswer idealanswer ideal correctanswer rightanswer bestanswer target "
    "기준답변 모범답안 모범답변 정답 기대답변 기대출력 참조답변 참고답변 예상답변 기준답안",
    "accepted_outputs": "acceptedoutputs acceptedanswers otherrightanswers alternativeanswers "
    "다른정답 추가정답 인정답안",
    "actual_output": "actualoutput storedoutput actualanswer actualresponse modeloutput modelanswer modelresponse "
    "generatedanswer prediction response output completion 실제답변 실제출력 모델답변 챗봇답변 생성답변 모델출력 "
    "출력 응답",
    "context": "context referencecontexts knowledge passage 문맥 맥락 컨텍스트 지문",
    "retrieval_context": "retrievalcontext retrievedcontexts retrievedcontext contexts 검색문맥 검색결과 검색문서",
    "tools_called": "toolscalled",
    "expected_tools": "expectedtools",
    "name": "name 이름",
    "comments": "comments comment notes note 비고 메모",
    "tags": "tags tag 태그",
    "metadata": "additionalmetadata metadata 메타데이터",
    "reference_form": "referenceform",
}
# A field with no words of its own is known by its key.
_HEADERS_OF_FIELD = {field: _HEADER_WORDS.get(field, field.replace("_", "")).split() for field in CASE_FIELDS}
_FIELD_OF_HEADER = {header: field for field, headers in _HEADERS_OF_FIELD.items() for header in headers}
# These hold the reference answer. If another column does, they hold the app's output, as in Ragas.
_ANSWER_HEADERS = ("answer", "answers", "a", "답변", "답", "답안", "답변내용", "대답", "상담사답변", "상담원답변")
# In fine-tuning files, the wanted answer is in "output" beside "instruction", and in "completion" beside "prompt".
_FINE_TUNING_ANSWER_OF_QUESTION = {"instruction": "output", "prompt": "completion"}

_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")
_START_OF_REMARK = re.compile(r"[(\[/]")
# A cell this long is a sentence, and not a header with a remark.
_SENTENCE_LENGTH = 60
_MAX_LISTED_NAMES = 30
_LISTED_NAME_LIMIT = 40


class _HeaderKeys(NamedTuple):
    """The keys that a header can be recognised by. An empty one matches nothing."""

    whole: str = ""
    before_remark: str = ""
    """Of what stands before a remark or a translation, as in `질문 (필수)` and `Question / 질문`."""


def header_key(header: str) -> str:
    """A header in the form in which it is compared: in lower case, without spaces or punctuation."""
    return _NOT_LETTER_OR_DIGIT.sub("", unicodedata.normalize("NFKC", header).casefold())


def is_question_header(header: str) -> bool:
    return any(_FIELD_OF_HEADER.get(key) == "input" for key in _keys_of(header))


def is_known_header(header: str) -> bool:
    return any(key in _FIELD_OF_HEADER or key in _ANSWER_HEADERS for key in _keys_of(header))


def resolve_mapping(columns: Sequence[str], chosen: Mapping[str, str], *, has_header: bool = True) -> dict[str, str]:
    """The column for each field: the user's choices, with suggestions for the rest. `input` may be missing.

    A field for which an empty column is chosen stays unmapped. A column that is chosen for a custom field gets none.
    """
    kept_custom = {column for field, column in chosen.items() if field.startswith(CUSTOM_PREFIX)}
    columns = [column for column in columns if column not in kept_custom]
    chosen = {field: column for field, column in chosen.items() if not field.startswith(CUSTOM_PREFIX)}
    for field in chosen:
        if field not in CASE_FIELDS:
            known = ", ".join(FIELD_LABELS)
            raise InvalidInput(tr("A case has no field “{field}”. Fields: {known}.", field=field, known=known))
    mapping = {field: _find_column(columns, column) for field, column in chosen.items() if column}
    if has_header:
        return _with_suggestions(mapping, columns, chosen)
    return mapping if chosen else _mapping_by_position(columns)


def has_rival_outputs(columns: Sequence[str], mapping: Mapping[str, str]) -> bool:
    """Whether the column of stored outputs is one of several alike, as `answer (old)` is beside `answer (new)`."""
    output = mapping.get("actual_output")
    stem = _keys_of(output).before_remark if output else ""
    return bool(stem) and any(
        _keys_of(column).before_remark == stem for column in columns if column not in mapping.values()
    )


def quoted_list(names: Sequence[str]) -> str:
    """Names of columns or sheets for a message, cut short where they are long or many."""
    shown = ", ".join(f"“{name[:_LISTED_NAME_LIMIT]}”" for name in names[:_MAX_LISTED_NAMES])
    return f"{shown}, …" if len(names) > _MAX_LISTED_NAMES else shown


def _with_suggestions(mapping: Mapping[str, str], columns: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The mapping, with a column suggested by its header for each field that the user left open."""
    suggested = dict(mapping)
    free_columns = [column for column in columns if column not in mapping.values()]
    keys_of_column = {column: _keys_of(column) for column in free_columns}

    def suggest(field: str, headers: Sequence[str]) -> None:
        if field in chosen or field in suggested:
            return
        pairs = [(header, column) for header in headers for column in free_columns]
        exact = (column for header, column in pairs if keys_of_column[column].whole == header)
        with_remark = (column for header, column in pairs if keys_of_column[column].before_remark == header)
        if best := next(chain(exact, with_remark), None):
            suggested[field] = best
            free_columns.remove(best)

    # In Alpaca's layout, "input" is the material that the instruction is about.
    if {"instruction", "input"} <= set(map(header_key, free_columns)):
        suggest("input", ["instruction"])
        suggest("context", ["input"])
    suggest("input", _HEADERS_OF_FIELD["input"])
    suggest("expected_output", _HEADERS_OF_FIELD["expected_output"])
    suggest("expected_output", _ANSWER_HEADERS)
    if answer_header := _FINE_TUNING_ANSWER_OF_QUESTION.get(header_key(suggested.get("input", ""))):
        suggest("expected_output", [answer_header])
    for field, headers in _HEADERS_OF_FIELD.items():
        suggest(field, headers)
    suggest("actual_output", _ANSWER_HEADERS)
    return suggested


def _mapping_by_position(columns: Sequence[str]) -> dict[str, str]:
    """The guess for a file without a header. Among three columns or more, any could be the answer."""
    match columns:
        case [question, answer]:
            return {"input": question, "expected_output": answer}
        case [question, *_]:
            return {"input": question}
    return {}


def _find_column(columns: Sequence[str], wanted: str) -> str:
    """The column with this name, or else the only one that differs from it just in case and punctuation."""
    if wanted in columns:
        return wanted
    alike = [column for column in columns if header_key(column) == header_key(wanted)]
    if len(alike) == 1:
        return alike[0]
    raise InvalidInput(
        tr("The file has no column “{column}”. Its columns: {columns}.", column=wanted, columns=quoted_list(columns))
    )


def _keys_of(header: str) -> _HeaderKeys:
    if header.startswith(CUSTOM_PREFIX):
        return _HeaderKeys()
    header = unicodedata.normalize("NFKC", header)
    remark = _START_OF_REMARK.search(header)
    if remark and len(header) < _SENTENCE_LENGTH:
        return _HeaderKeys(header_key(header), header_key(header[: remark.start()]))
    return _HeaderKeys(header_key(header))
