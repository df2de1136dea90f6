"""Writes JUnit XML, which CI systems show as test results."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TextIO
from xml.sax.saxutils import escape, quoteattr

from evaldesk.domain.text.normalization import one_line

# XML 1.0 cannot hold these, even when they are escaped.
_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COUNT_ATTRIBUTE_OF_PROBLEM = {"failure": "failures", "error": "errors", "skipped": "skipped"}


class JUnitCase(NamedTuple):
    """One case, as a JUnit `testcase`."""

    name: str
    seconds: float
    problem: str | None
    """`failure`, `error` or `skipped`, or None for a case that passed."""
    detail: str
    """Shown with the problem."""


def write_junit(file: TextIO, suite: str, total: int, problems: Mapping[str, int], tests: Iterable[JUnitCase]) -> None:
    """Writes one test suite. The counts, `total` and `problems`, are given so that `tests` can be streamed."""
    problem_counts = (f'{name}="{problems.get(problem, 0)}"' for problem, name in _COUNT_ATTRIBUTE_OF_PROBLEM.items())
    counts = f'tests="{total}" {" ".join(problem_counts)}'
    suite_name = _attribute(suite)
    file.write('<?xml version="1.0" encoding="utf-8"?>\n')
    file.write(f"<testsuites {counts}>\n<testsuite name={suite_name} {counts}>\n")
    for test in tests:
        attributes = f'classname={suite_name} name={_attribute(test.name)} time="{test.seconds:.3f}"'
        file.write(f"<testcase {attributes}>{_problem_element(test)}</testcase>\n")
    file.write("</testsuite>\n</testsuites>\n")


def _problem_element(test: JUnitCase) -> str:
    if not test.problem:
        return ""
    return f"<{test.problem} message={_attribute(test.detail)}>{escape(_legal_xml(test.detail))}</{test.problem}>"


def _attribute(text: str) -> str:
    """The text as a one-line attribute value, in its quotes."""
    return quoteattr(_legal_xml(one_line(text)))


def _legal_xml(text: str) -> str:
    return _FORBIDDEN_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)
