import io
from xml.etree import ElementTree

import pytest

from evaldesk.formats import junit


def written(*tests, suite="Nightly", problems=None):
    file = io.StringIO()
    junit.write_junit(file, suite, len(tests), problems or {}, iter(tests))
    return ElementTree.fromstring(file.getvalue().encode())


def test_the_file_and_its_suite_both_state_the_counts():
    root = written(*[junit.JUnitCase("q", 0, "failure", "")] * 2, problems={"failure": 2})
    counts = {"tests": "2", "failures": "2", "errors": "0", "skipped": "0"}
    assert root.attrib == counts
    assert root.find("testsuite").attrib == {"name": "Nightly"} | counts


def test_a_case_that_passed_has_only_its_name_and_time():
    element = written(junit.JUnitCase("#1 When?", 1.23456, None, "not shown")).find(".//testcase")
    assert element.attrib == {"classname": "Nightly", "name": "#1 When?", "time": "1.235"}
    assert (list(element), element.text) == ([], None)


@pytest.mark.parametrize("problem", ["failure", "error", "skipped"])
def test_a_problem_has_a_one_line_message_and_the_whole_detail(problem):
    [element] = written(junit.JUnitCase("q", 0, problem, "F1 0.2\nAt nine")).find(".//testcase")
    assert (element.tag, element.get("message"), element.text) == (problem, "F1 0.2 At nine", "F1 0.2\nAt nine")


@pytest.mark.parametrize(("text", "shown"), [("<a & \"b\" 'c'>", "<a & \"b\" 'c'>"), ("a\x07\ud800", "a\ufffd\ufffd")])
def test_any_text_makes_valid_xml(text, shown):
    element = written(junit.JUnitCase(text, 0, "error", text), suite=text).find(".//testcase")
    assert [element.get("classname"), element.get("name"), element.findtext("error")] == [shown] * 3
