"""A prompt's variables. There is no template language, and inserted text is never read again."""

import re
from collections.abc import Mapping

from evaldesk.domain.case_fields import CONTEXT_FIELDS, FIELD_LABELS, LINE_FIELDS
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import as_text, to_cell

DOUBLE_BRACES = re.compile(r"\{\{[ \t]*(\w[\w.\-]*(?: [\w.\-]+)*)[ \t]*\}\}")
# Single braces are common in code and formulas, so only a plain name counts there: not {3} or {a b}.
VARIABLE_STYLES = {
    "{{x}}": DOUBLE_BRACES,
    "{x}": re.compile(r"(?<![{$])\{([^\W\d][\w.]*)\}"),
    "${x}": re.compile(r"\$\{([^\W\d][\w.]*)\}"),
}


def variables_in(template: str, style: str = "{{x}}") -> list[str]:
    return list(dict.fromkeys(VARIABLE_STYLES[style].findall(template)))


def render_prompt(template: str, variables: Mapping[str, str], content: Content, style: str = "{{x}}") -> str:
    return VARIABLE_STYLES[style].sub(lambda match: field_text(content, variables[match[1]]), template)


def field_text(content: Content, key: str) -> str:
    """A field as it reads in a prompt."""
    value = content.field(key)
    if key in CONTEXT_FIELDS:
        return "\n\n".join(value)
    if key in LINE_FIELDS:
        return "\n".join(value)
    return to_cell(key, value) if key in FIELD_LABELS else as_text(value)
