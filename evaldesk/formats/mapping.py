"""Which column of a file holds which field of a case."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from evaldesk.domain.case_fields import CASE_FIELDS, FIELD_LABELS
from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr

# Best first, spelled as `header_key` gives them.
_HEADERS = {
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
_KNOWN = {field: headers.split() for field, headers in _HEADERS.items()}
# The reference answer, unless another column is; then the app's output, as in Ragas.
_ANSWER_HEADERS = ("answer", "answers", "a", "답변", "답", "답안", "답변내용", "대답", "상담사답변", "상담원답변")
# Beside an instruction or a prompt, as in fine-tuning files, these hold the wanted answer.
_TRAINING_PAIRS = {"instruction": "output", "prompt": "completion"}
_FIELD_OF_HEADER = {header: field for field, headers in _KNOWN.items() for header in headers}


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


def _keys(header: str) -> list[str]:
    """A header's own key, then the keys of its parts: `질문 (필수)`, `Question / 질문`."""
    if header.startswith(CUSTOM_PREFIX):
        return []
    header = unicodedata.normalize("NFKC", header)
    parts = re.split(r"[(\[/]", header) if len(header) < 60 else []
    return [header_key(header), *map(header_key, parts[:1])]


def is_question_header(header: str) -> bool:
    return any(_FIELD_OF_HEADER.get(key) == "input" for key in _keys(header))


def is_known_header(header: str) -> bool:
    return any(key in _FIELD_OF_HEADER or key in _ANSWER_HEADERS for key in _keys(header))


def resolve_mapping(columns: Sequence[str], chosen: Mapping[str, str], *, has_header: bool = True) -> dict[str, str]:
    """Field → column: the user's choices, with suggestions for the rest. `input` may be missing."""
    for field in chosen:
        if field not in CASE_FIELDS:
            known = ", ".join(FIELD_LABELS)
            raise InvalidInput(tr("A case has no field “{field}”. Fields: {known}.", field=field, known=known))
    mapping = {field: find_column(columns, column) for field, column in chosen.items() if column}
    free = [column for column in columns if column not in mapping.values()]

    def claim(field: str, headers: Sequence[str]) -> None:
        if field in chosen or field in mapping:
            return
        for exactness in (1, 2):
            for header in headers:
                if matches := [column for column in free if header in _keys(column)[:exactness]]:
                    mapping[field] = matches[0]
                    free.remove(matches[0])
                    return

    if not has_header:
        if not chosen:
            mapping = dict(zip(("input", "expected_output"), columns[: 2 if len(columns) == 2 else 1], strict=False))
        return mapping
    if {"instruction", "input"} <= set(map(header_key, free)):
        claim("input", ["instruction"])
        claim("context", ["input"])
    claim("input", _KNOWN["input"])
    claim("expected_output", _KNOWN["expected_output"])
    claim("expected_output", _ANSWER_HEADERS)
    if paired := _TRAINING_PAIRS.get(header_key(mapping.get("input", ""))):
        claim("expected_output", [paired])
    for field, headers in _KNOWN.items():
        claim(field, headers)
    claim("actual_output", _ANSWER_HEADERS)
    return mapping


def find_column(columns: Sequence[str], wanted: str) -> str:
    if wanted in columns:
        return wanted
    alike = [column for column in columns if header_key(column) == header_key(wanted)]
    if len(alike) == 1:
        return alike[0]
    raise InvalidInput(
        tr("The file has no column “{column}”. Its columns: {columns}.", column=wanted, columns=listed(columns))
    )


def listed(columns: Sequence[str]) -> str:
    return ", ".join(f"“{column[:40]}”" for column in columns[:30]) + (", …" if len(columns) > 30 else "")
