import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.cases import Content
from evaldesk.domain.spec.templates import render_prompt, variables_in


def test_a_json_example_in_a_prompt_is_not_a_variable():
    template = '형식: {"결과": {"등급": 1}} 문의: {{질문}}'
    assert variables_in(template) == ["질문"]
    rendered = render_prompt(template, {"질문": "input"}, Content('R&D 예산 <b>5억</b> "확정"'))
    assert rendered == '형식: {"결과": {"등급": 1}} 문의: R&D 예산 <b>5억</b> "확정"'


@pytest.mark.parametrize(
    ("style", "template"), [("{x}", '{"a": {3}} {{q}} ${q} {질문}'), ("${x}", '{"a": {3}} {{q}} {q} ${질문}')]
)
def test_other_variable_styles_leave_other_braces_alone(style, template):
    assert variables_in(template, style) == ["질문"]
    assert render_prompt(template, {"질문": "input"}, Content("x"), style) == template.rpartition(" ")[0] + " x"


@given(st.text() | st.sampled_from(["{{a}}", "{{golden.expected_output}}", "golden.expected_output", r"\1", "123"]))
def test_inserted_text_is_never_read_again(text):
    case = Content(text, "the reference")
    assert render_prompt("<{{q}}|{{a}}>", {"q": "input", "a": "expected_output"}, case) == f"<{text}|the reference>"


@pytest.mark.parametrize(
    ("key", "text"),
    [("context", "a\n\nb"), ("accepted_outputs", "a\nb"), ("tags", "a, b"), ("custom", '{"Level": "1"}')],
)
def test_a_structured_field_is_inserted_as_readable_text(key, text):
    case = Content("q", context=("a", "b"), accepted_outputs=("a", "b"), tags=("a", "b"), custom={"Level": "1"})
    assert render_prompt("{{x}}", {"x": key}, case) == text
