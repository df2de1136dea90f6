"""What can be wrong with one case on its own."""

from collections.abc import Iterator
from hashlib import blake2b

from evaldesk.domain.case_fields import MAX_QUESTION_LENGTH, MAX_REFERENCE_LENGTH
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import texts_in
from evaldesk.domain.findings import Finding, FindingKind
from evaldesk.domain.text.privacy import mask, sensitive_spans

_NEAR_LIMIT = 0.9


def digest_of(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def case_findings(
    case_id: int, content: Content, *, allow_empty_reference: bool, answered_question: str | None = None
) -> Iterator[Finding]:
    """`answered_question` is the question as it stood when the reference answer was last written."""
    for key in content.filled_keys():
        value = content.field(key)
        for text in [value] if isinstance(value, str) else texts_in(value):
            for kind, start, end in sensitive_spans(text):
                yield Finding(case_id, kind, key, digest_of(text[start:end]))
    if not content.expected_output.strip():
        if not allow_empty_reference:
            yield Finding(case_id, FindingKind.EMPTY_REFERENCE, "expected_output", "")
    elif answered_question not in (None, content.input) and not _only_masked(answered_question or "", content.input):
        yield Finding(case_id, FindingKind.STALE_REFERENCE, "input", digest_of(content.input))
    for key, limit in (("input", MAX_QUESTION_LENGTH), ("expected_output", MAX_REFERENCE_LENGTH)):
        if len(content.field(key)) > limit * _NEAR_LIMIT:
            yield Finding(case_id, FindingKind.NEAR_LIMIT, key, "")


def _only_masked(before: str, after: str) -> bool:
    return mask(before) == mask(after)
