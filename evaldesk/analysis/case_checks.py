"""What can be wrong with one case on its own."""

from collections.abc import Iterator
from hashlib import blake2b

from evaldesk.domain.case_fields import MAX_QUESTION_LENGTH, MAX_REFERENCE_LENGTH
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import texts_in
from evaldesk.domain.findings import Finding, FindingKind
from evaldesk.domain.text.privacy import mask, sensitive_spans

# A text that fills more than this share of its length limit is flagged.
_NEAR_LIMIT = 0.9
_WATCHED_LIMITS = {"input": MAX_QUESTION_LENGTH, "expected_output": MAX_REFERENCE_LENGTH}


def digest_of(text: str) -> str:
    """Return the short hash by which a finding names a text without holding it."""
    return blake2b(text.encode(), digest_size=8).hexdigest()


def case_findings(
    case_id: int, content: Content, *, allow_empty_reference: bool, answered_question: str | None = None
) -> Iterator[Finding]:
    """Find sensitive text, a missing or stale reference answer, and text that is close to its length limit.

    `answered_question` is the question as it stood when the reference answer was last written.
    """
    for key in content.filled_keys():
        value = content.field(key)
        texts = [value] if isinstance(value, str) else texts_in(value)
        for text in texts:
            for kind, start, end in sensitive_spans(text):
                yield Finding(case_id, kind, key, digest_of(text[start:end]))
    if not content.expected_output.strip():
        if not allow_empty_reference:
            yield Finding(case_id, FindingKind.EMPTY_REFERENCE, "expected_output", "")
    elif answered_question is not None and _is_reworded(answered_question, content.input):
        yield Finding(case_id, FindingKind.STALE_REFERENCE, "input", digest_of(content.input))
    for key, limit in _WATCHED_LIMITS.items():
        if len(content.field(key)) > limit * _NEAR_LIMIT:
            yield Finding(case_id, FindingKind.NEAR_LIMIT, key, "")


def _is_reworded(before: str, after: str) -> bool:
    """Whether two texts differ in more than the masking of sensitive text."""
    return before != after and mask(before) != mask(after)
