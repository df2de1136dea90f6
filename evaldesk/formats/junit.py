"""JUnit XML, which CI systems show as test results."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TextIO
from xml.sax.saxutils import escape, quoteattr

from evaldesk.domain.text.normalization import one_line

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COUNTERS = {"failure": "failures", "error": "errors", "skipped": "skipped"}


class Test(NamedTuple):
    name: str
    seconds: float
    problem: str | None
    """`failure`, `error` or `skipped`."""
    detail: str


def write_junit(file: TextIO, suite: str, total: int, problems: Mapping[str, int], tests: Iterable[Test]) -> None:
    counts = " ".join(f'{counter}="{problems.get(problem, 0)}"' for problem, counter in _COUNTERS.items())
    file.write(f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites tests="{total}" {counts}>\n')
    file.write(f'<testsuite name={_attribute(suite)} tests="{total}" {counts}>\n')
    for name, seconds, problem, detail in tests:
        inner = (
            f"<{problem} message={_attribute(detail)}>{escape(_NOT_XML.sub(chr(0xFFFD), detail))}</{problem}>"
            if problem
            else ""
        )
        file.write(
            f'<testcase classname={_attribute(suite)} name={_attribute(name)} time="{seconds:.3f}">{inner}</testcase>\n'
        )
    file.write("</testsuite>\n</testsuites>\n")


def _attribute(text: str) -> str:
    return quoteattr(_NOT_XML.sub("\ufffd", one_line(text)))
