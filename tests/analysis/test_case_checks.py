import pytest

from evaldesk.analysis.case_checks import case_findings, digest_of
from evaldesk.domain.cases import Content
from evaldesk.domain.findings import Finding, FindingKind

EMAIL = "minji.kim@corp.co.kr"


def findings_of(content, allow_empty_reference=True, **options):
    return list(case_findings(1, content, allow_empty_reference=allow_empty_reference, **options))


def test_an_ordinary_case_has_no_findings():
    assert findings_of(Content("q", "a"), allow_empty_reference=False) == []


@pytest.mark.parametrize(
    ("content", "key"),
    [
        (Content(f"Ask {EMAIL}"), "input"),
        (Content("q", metadata={"by": [EMAIL]}), "metadata"),
        (Content("q", custom={"From": EMAIL}), "custom.From"),
    ],
)
def test_sensitive_text_is_found_in_any_field(content, key):
    assert findings_of(content) == [Finding(1, FindingKind.EMAIL, key, digest_of(EMAIL))]


@pytest.mark.parametrize(("is_allowed", "kinds"), [(True, []), (False, [FindingKind.EMPTY_REFERENCE])])
def test_an_empty_reference_is_flagged_only_where_one_is_required(is_allowed, kinds):
    assert [finding.kind for finding in findings_of(Content("q", " "), allow_empty_reference=is_allowed)] == kinds


def test_a_reference_is_stale_once_its_question_is_reworded():
    findings = findings_of(Content("New wording", "a"), answered_question="Old wording")
    assert findings == [Finding(1, FindingKind.STALE_REFERENCE, "input", digest_of("New wording"))]


@pytest.mark.parametrize("answered_question", ["Ask [EMAIL]", f"Ask {EMAIL}"])
def test_a_question_that_is_unchanged_or_only_masked_leaves_the_reference_fresh(answered_question):
    assert findings_of(Content("Ask [EMAIL]", "a"), answered_question=answered_question) == []


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (Content("가" * 45_000, "가" * 90_000), []),
        (Content("가" * 45_001), ["input"]),
        (Content("q", "가" * 90_001), ["expected_output"]),
    ],
)
def test_text_over_nine_tenths_of_its_limit_is_flagged(content, keys):
    assert findings_of(content) == [Finding(1, FindingKind.NEAR_LIMIT, key, "") for key in keys]
