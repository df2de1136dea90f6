import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.cases import Content
from evaldesk.domain.spec.payloads import DEFAULT_PAYLOAD, fields_in, misspelled_tokens, parse_payload, render_payload


@given(st.text() | st.sampled_from(["{{a}}", "{{golden.expected_output}}", "golden.expected_output", r"\1", "123"]))
def test_inserted_text_is_never_read_again(text):
    payload = {"q": "{{golden.input}}", "n": ["Q: {{ golden.input }}", 1]}
    assert render_payload(payload, Content(text, "the reference")) == {"q": text, "n": [f"Q: {text}", 1]}


def test_a_lone_token_takes_its_fields_type():
    case = Content("q", context=("a", "b"), custom={"lang": "ko"})
    payload = ["golden.context", "{{golden.custom.lang}}", "{{golden.custom_column_key_values}}", "golden.other"]
    assert render_payload(payload, case) == [("a", "b"), "ko", {"lang": "ko"}, "golden.other"]


def test_a_token_within_text_becomes_text():
    payload = ["id={{testCaseId}}", "p={{prompts}}", "s={{conversationalGolden.scenario}}", "c={{context}}"]
    rendered = render_payload(payload, Content("q", context=("a", "b")), "id-1")
    assert rendered == ["id=id-1", "p={}", "s=", "c=a\n\nb"]


def test_tokens_may_stand_unquoted_as_confident_ai_allows():
    payload = parse_payload(
        '{"q": golden.input, "id": testCaseId, "r": {{input}}, "p": prompts, "s": "a golden.input {{other}}"}'
    )
    assert render_payload(payload, Content("123"), "id-1") == {
        "q": "123",
        "id": "id-1",
        "r": "123",
        "p": {},
        "s": "a golden.input {{other}}",
    }


def test_a_payload_that_is_no_json_is_refused():
    with pytest.raises(ValueError, match="not valid JSON"):
        parse_payload('{"q": question}')


def test_the_fields_of_a_payload_leave_out_the_id_and_the_blanks():
    assert fields_in(DEFAULT_PAYLOAD | {"extra": "{{hyperparameters}}"}) == ["input", "context"]


def test_only_an_unknown_golden_token_counts_as_misspelled():
    payload = ["{{golden.inptu}}", "golden.contxt", "{{golden.input}}", "{{other}}", "a golden.retriever"]
    assert misspelled_tokens(payload) == ["golden.inptu", "golden.contxt"]
