import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.cases import Content
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.spec.payloads import parse_payload, render_payload
from evaldesk.domain.spec.templates import render_prompt, variables_in
from tests.support.building import spec_with


def test_a_json_example_in_a_prompt_is_not_a_variable():
    template = '형식: {"결과": {"등급": 1}} 문의: {{질문}}'
    assert variables_in(template) == ["질문"]
    rendered = render_prompt(template, {"질문": "input"}, Content('R&D 예산 <b>5억</b> "확정"'))
    assert rendered == '형식: {"결과": {"등급": 1}} 문의: R&D 예산 <b>5억</b> "확정"'


@given(st.text() | st.sampled_from(["{{a}}", "{{golden.expected_output}}", "golden.expected_output", r"\1", "123"]))
def test_inserted_text_is_never_read_again(text):
    case = Content(text, "the reference")
    assert render_prompt("<{{q}}|{{a}}>", {"q": "input", "a": "expected_output"}, case) == f"<{text}|the reference>"
    assert render_payload({"q": "{{golden.input}}", "n": ["Q: {{ golden.input }}", 1]}, case) == {
        "q": text,
        "n": [f"Q: {text}", 1],
    }


def test_a_lone_token_takes_its_fields_type():
    case = Content("q", context=("a", "b"), custom={"lang": "ko"})
    payload = ["golden.context", "{{golden.custom.lang}}", "{{golden.custom_column_key_values}}", "golden.other"]
    assert render_payload(payload, case) == [("a", "b"), "ko", {"lang": "ko"}, "golden.other"]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"concurency": 3}, "Did you mean “concurrency”"),
        ({"connection": {"url": "http://h", "ouput": "x"}}, "“connection.ouput”. Did you mean “output”"),
        ({"connection": {"url": "localhost:80"}}, "must start with http"),
        (
            {"connection": {"url": "http://h", "payload": {"q": "{{golden.inptu}}"}}},
            "“golden.inptu” is not a case field",
        ),
        ({"connection": {"url": "http://h", "payload": {"q": "fixed"}}}, "holds no case field"),
        ({"prompt": {"base_url": "http://h", "model": "m", "template": "{{q}}"}}, "“q” is not mapped"),
        (
            {"connection": {"url": "http://h", "payload": ["{{input}}"], "async_responses": True}},
            "must hold .*testCaseId",
        ),
        ({"connection": {"url": "http://h", "auth": {"type": "oauth2", "clientid": "x"}}}, "Did you mean “client_id”"),
        ({"metrics": ["contains", "contains"]}, "Two metrics"),
        ({"metrics": [{"kind": "contains", "threshold": 70}]}, "metrics.0.threshold"),
    ],
)
def test_a_mistake_in_a_spec_is_named(sections, message):
    with pytest.raises(InvalidInput, match=message):
        spec_with(**sections)


@pytest.mark.parametrize(
    ("style", "template"), [("{x}", '{"a": {3}} {{q}} ${q} {질문}'), ("${x}", '{"a": {3}} {{q}} {q} ${질문}')]
)
def test_other_variable_styles_leave_other_braces_alone(style, template):
    assert variables_in(template, style) == ["질문"]
    assert render_prompt(template, {"질문": "input"}, Content("x"), style) == template.rpartition(" ")[0] + " x"


def test_confident_ais_unquoted_tokens():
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
