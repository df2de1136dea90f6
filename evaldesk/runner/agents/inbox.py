"""Decides what becomes of a result that an async agent posts. It keeps nothing outside the database."""

import time
from collections.abc import Callable, Mapping
from functools import cache, partial
from http import HTTPStatus
from typing import Any

from evaldesk.clients.http.json_replies import cost_of, count_of
from evaldesk.clients.http.receiver import Refused
from evaldesk.domain.app_fields import app_field
from evaldesk.domain.case_fields import FIELD_LABELS
from evaldesk.domain.cells import json_document, texts_in
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.outcomes import Generation, cleaned
from evaldesk.formats.mapping import header_key
from evaldesk.secrets.redactor import RedactorFactory
from evaldesk.store import jobs as job_store
from evaldesk.store import results as result_store
from evaldesk.store import tickets as ticket_store
from evaldesk.store.database import Database
from evaldesk.store.tickets import Ticket

_FIELDS = {header_key(key): key for key in FIELD_LABELS if key not in ("input", "actual_output")} | {
    "additionalmetadata": "metadata"
}


class ResultInbox:
    """Saves posted results into their runs."""

    def __init__(self, database: Database, redactor_for: Callable[[int, str], RedactorFactory]) -> None:
        """`redactor_for` takes a run's id and the receiver's key, and gives the way to remove that run's secrets."""
        self.workspace_location = database.location
        self._database = database
        self._redactor_for = redactor_for

    def accept(self, token: str, body: bytes, api_key: str, listening_since: float) -> str:
        """Save a result, and after the commit return the status to report."""
        try:
            generation = _read(body)
        except InvalidInput as error:
            raise Refused(HTTPStatus.BAD_REQUEST, str(error)) from None
        ticket = self._ticket(token)
        if ticket is None:
            raise _gone()
        redactor = self._redactor_for(ticket.run_id, api_key)
        generation = cleaned(generation, redactor(cache(partial(self._texts_of_case, ticket))))
        with self._database.writing() as connection:
            ticket = ticket_store.get(connection, token)
            now = time.time()
            if ticket is None or (ticket.expires_at and ticket.expires_at < now):
                raise _gone()
            job = job_store.get(connection, ticket.run_id)
            status = job.status if job else None
            if status == JobStatus.COMPLETED:
                raise Refused(HTTPStatus.CONFLICT, tr("The run has ended."))
            # If nothing listened for a while, the result may have been ready long before it arrived.
            if ticket.sent_at and ticket.sent_at >= listening_since:
                generation = generation._replace(latency_ms=max(0.0, now - ticket.sent_at) * 1000)
            is_first = ticket_store.answer(connection, ticket, generation)
        if status == JobStatus.CANCELLED:
            raise Refused(HTTPStatus.CONFLICT, tr("The run was stopped. The result is kept, in case it is resumed."))
        return "accepted" if is_first else "already_received"

    def note_refusal(self, token: str, reason: str) -> None:
        """Record why a post was turned away, so that the run can say why its result is missing."""
        ticket = self._ticket(token)
        if ticket and not ticket.is_answered and ticket.refusal != reason:
            with self._database.writing() as connection:
                ticket_store.note_refusal(connection, token, reason)

    def _ticket(self, token: str) -> Ticket | None:
        if not (token.isascii() and token.isalnum()):
            return None
        with self._database.reading() as connection:
            return ticket_store.get(connection, token)

    def _texts_of_case(self, ticket: Ticket) -> list[str]:
        with self._database.reading() as connection:
            cases = result_store.by_ids(connection, ticket.run_id, [ticket.case_id])
            return [text for case in cases for text in texts_in(tuple(case.content))]


def _gone() -> Refused:
    return Refused(HTTPStatus.GONE, tr("This test case id has expired, or is unknown."))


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
