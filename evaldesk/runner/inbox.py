"""Decides what becomes of a result that an async agent posts. It keeps nothing outside the database."""

import time
from collections.abc import Callable, Mapping
from functools import cache, partial
from http import HTTPStatus
from typing import Any

from evaldesk.clients.redactor import Sparing
from evaldesk.clients.replies import cost_of, count_of
from evaldesk.domain.app_fields import app_field
from evaldesk.domain.case_fields import FIELD_LABELS
from evaldesk.domain.cells import json_document, texts_in
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, cleaned
from evaldesk.domain.runs import RunStatus
from evaldesk.formats.mapping import header_key
from evaldesk.store import results as result_store
from evaldesk.store import runs as run_store
from evaldesk.store import tickets as ticket_store
from evaldesk.store.database import Database
from evaldesk.store.tickets import Ticket

_FIELDS = {header_key(key): key for key in FIELD_LABELS if key not in ("input", "actual_output")} | {
    "additionalmetadata": "metadata"
}


class Refused(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def accept(
    database: Database, token: str, body: bytes, redactor: Callable[[int], Sparing], listening_since: float
) -> str:
    """Returns the status to report, after the commit. `redactor` gives the way to remove a run's secrets."""
    try:
        generation = _read(body)
    except InvalidInput as error:
        raise Refused(HTTPStatus.BAD_REQUEST, str(error)) from None
    ticket = _ticket(database, token)
    if ticket:
        generation = cleaned(generation, redactor(ticket.run_id)(cache(partial(_texts_of_case, database, ticket))))
    with database.writing() as connection:
        ticket, moment = ticket and ticket_store.get(connection, token), time.time()
        if not ticket or (ticket.expires_at and ticket.expires_at < moment):
            raise Refused(HTTPStatus.GONE, tr("This test case id has expired, or is unknown."))
        status = run_store.detail(connection, ticket.run_id, "status")
        if status == RunStatus.COMPLETED:
            raise Refused(HTTPStatus.CONFLICT, tr("The run has ended."))
        # If nothing listened for a while, the result may have been ready long before it arrived.
        if ticket.sent_at and ticket.sent_at >= listening_since:
            generation = generation._replace(latency_ms=max(0.0, moment - ticket.sent_at) * 1000)
        is_first = ticket_store.answer(connection, ticket, generation)
    if status == RunStatus.CANCELLED:
        raise Refused(HTTPStatus.CONFLICT, tr("The run was stopped. The result is kept, in case it is resumed."))
    return "accepted" if is_first else "already_received"


def note_refusal(database: Database, token: str, reason: str) -> None:
    """So that the run can say why a result is missing. Only the agent knows the id."""
    if (ticket := _ticket(database, token)) and not ticket.is_answered and ticket.refusal != reason:
        with database.writing() as connection:
            ticket_store.note_refusal(connection, token, reason)


def _texts_of_case(database: Database, ticket: Ticket) -> list[str]:
    with database.reading() as connection:
        cases = result_store.by_ids(connection, ticket.run_id, [ticket.case_id])
        return [text for case in cases for text in texts_in(tuple(case.content))]


def _ticket(database: Database, token: str) -> Ticket | None:
    with database.reading() as connection:
        return ticket_store.get(connection, token) if token.isascii() and token.isalnum() else None


def _read(body: bytes) -> Generation:
    posted = json_document(body, parse_constant=lambda name: None)
    given: dict[str, Any] = (
        {header_key(key): value for key, value in posted.items()} if isinstance(posted, Mapping) else {}
    )
    output = given.get("actualoutput")
    # An agent that only calls tools may have nothing to say.
    if output is None and given.get("toolscalled") is not None:
        output = ""
    if not isinstance(output, str):
        raise InvalidInput(tr("The body must be a JSON object whose “actualOutput” is text."))
    fields = {key: app_field(key, given[name]) for name, key in _FIELDS.items() if given.get(name) is not None}
    return Generation(
        output,
        input_tokens=count_of(given.get("inputtokencount")),
        output_tokens=count_of(given.get("outputtokencount")),
        cost=cost_of(given.get("tokencost")),
        fields=fields or None,
    )
