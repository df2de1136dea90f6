from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

from pydantic import Field, model_validator

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.spec.sections import JsonObject
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.base import OUTPUT, Attempt, PlainMetric
from evaldesk.metrics.comparable import JsonSettings, output_as_json


class SchemaSettings(JsonSettings):
    wanted: JsonObject = Field(alias="schema", title=later("JSON schema"))

    @cached_property
    def validator(self) -> Any:
        """A validator for the schema, whose `pattern` checks have a time limit. Raises `ValueError`."""
        from jsonschema import Draft202012Validator, SchemaError, validators
        from referencing import Registry

        dialect: Any = validators.validator_for(self.wanted, Draft202012Validator)
        try:
            dialect.check_schema(self.wanted, format_checker=None)
        except SchemaError as error:
            raise ValueError(tr("This is not a valid JSON schema: {reason}", reason=one_line(error.message))) from None
        # Without "$schema" the timed check also applies below a "$ref". An empty registry fetches nothing.
        schema = {key: value for key, value in self.wanted.items() if key != "$schema"}
        timed: Any = validators.extend(dialect, {"pattern": _check_pattern})  # type: ignore[no-untyped-call]
        return timed(schema, registry=Registry(), format_checker=dialect.FORMAT_CHECKER)

    @model_validator(mode="after")
    def _check(self) -> Self:
        # Building the validator checks the schema.
        assert self.validator
        return self


def _check_pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[Exception]:
    from jsonschema import ValidationError

    from evaldesk.metrics.patterns import compile_pattern, is_found

    if isinstance(value, str) and not is_found(compile_pattern(pattern), value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def score(attempt: Attempt, settings: SchemaSettings) -> Score:
    from referencing.exceptions import Unresolvable

    from evaldesk.metrics.patterns import timeout_reason

    try:
        value = output_as_json(attempt.output, settings)
    except ValueError as error:
        return Score.of(0, str(error))
    try:
        problem = next(settings.validator.iter_errors(value), None)
    except TimeoutError:
        return Score.error(timeout_reason())
    except Unresolvable as error:
        return Score.error(
            tr("The schema refers to “{ref}”, which it does not hold. Nothing is downloaded.", ref=error.ref)
        )
    if problem:
        return Score.of(0, f"{problem.json_path}: {one_line(problem.message)}")
    return Score.of(1)


METRIC = PlainMetric(
    kind="json_schema",
    version=2,
    title=later("JSON schema"),
    summary=later("The output is JSON that fits a schema."),
    needs=(OUTPUT,),
    threshold=1.0,
    is_hard_check=True,
    settings=SchemaSettings,
    score=score,
)
