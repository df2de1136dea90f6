"""Requests to an async agent, and the results that come back for them."""

import secrets
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, bindparam, delete, func, select, text, update

from evaldesk.domain.jobs import Spend
from evaldesk.domain.outcomes import Generation
from evaldesk.store import jobs as job_store
from evaldesk.store import recording
from evaldesk.store.results import OWN_RESULT
from evaldesk.store.sql import insert_rows
from evaldesk.store.tables import results, run_cases, runs, tickets

# Spelled as the partial indexes are, so that SQLite uses them.
_IS_OPEN = text("NOT is_answered")
HAS_ARRIVED = run_cases.c.arrived.is_not(None)
IS_AWAITED = and_(_IS_OPEN, tickets.c.expires_at.is_not(None))

# A token is all that a poster has to show, so it must not be guessable.
_TOKEN_BYTES = 16


class Ticket(NamedTuple):
    """One request to an agent, as a row of `tickets`. The agent posts its result under the token."""

    token: str
    run_id: int
    case_id: int
    repeat: int
    sent_at: float | None = None
    expires_at: float | None = None
    is_answered: bool = False
    refusal: str | None = None


class Awaited(NamedTuple):
    """The requests that were sent and have no result."""

    results: int
    deadline: float | None
    refused: int
    refusal: str | None


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[Ticket]:
    return list(map(Ticket._make, connection.execute(select(tickets).where(*conditions))))


def get(connection: Connection, token: str) -> Ticket | None:
    return next(iter(_select(connection, tickets.c.token == token)), None)


def issue(connection: Connection, run_id: int, wanted: Sequence[tuple[int, int]]) -> list[Ticket]:
    """Make a ticket for each case id and repeat, and return the unsent ones. An earlier one keeps its token."""
    unsent = tuple(Ticket._field_defaults.values())
    rows = [(secrets.token_hex(_TOKEN_BYTES), run_id, case_id, repeat, *unsent) for case_id, repeat in wanted]
    insert_rows(connection, tickets, rows, or_ignore=True)
    chosen = tickets.c.run_id == run_id, tickets.c.case_id.in_({case_id for case_id, _ in wanted})
    return [ticket for ticket in _select(connection, *chosen) if ticket.sent_at is None and not ticket.is_answered]


def mark_sent(connection: Connection, moments: Mapping[str, float | None], window_seconds: float) -> None:
    """Record when each token's request was sent. None takes the mark back, after the agent refused it."""
    if moments:
        statement = update(tickets).where(tickets.c.token == bindparam("ticket"))
        connection.execute(
            statement.values(sent_at=bindparam("sent"), expires_at=bindparam("expires")),
            [
                {"ticket": token, "sent": moment, "expires": moment and moment + window_seconds}
                for token, moment in moments.items()
            ],
        )


def answer(connection: Connection, ticket: Ticket, generation: Generation) -> bool:
    """Store a ticket's result and its cost. False if the ticket already has a result, which stays."""
    statement = update(tickets).where(tickets.c.token == ticket.token, ~tickets.c.is_answered).values(is_answered=True)
    if not connection.execute(statement).rowcount:
        return False
    recording.save_outputs(connection, ticket.run_id, [(ticket.case_id, ticket.repeat, generation)])
    is_its_case = (run_cases.c.run_id == ticket.run_id) & (run_cases.c.case_id == ticket.case_id)
    connection.execute(update(run_cases).where(is_its_case).values(arrived=func.coalesce(run_cases.c.arrived, 0) + 1))
    spend = Spend(cost=generation.cost or 0, unpriced_calls=int(generation.is_unpriced))
    sums = {"cost": runs.c.cost + spend.cost, "unpriced_outputs": runs.c.unpriced_outputs + spend.unpriced_calls}
    connection.execute(update(runs).where(runs.c.id == ticket.run_id).values(sums))
    job_store.add_spend(connection, ticket.run_id, spend)
    return True


def expired(connection: Connection, run_id: int, moment: float, limit: int) -> list[Ticket]:
    """The tickets whose result had not come by this moment, though it was due."""
    query = select(tickets).where(tickets.c.run_id == run_id, _IS_OPEN, tickets.c.expires_at < moment).limit(limit)
    return list(map(Ticket._make, connection.execute(query)))


def awaited(connection: Connection, run_id: int) -> Awaited:
    figures = func.count(), func.max(tickets.c.expires_at), func.count(tickets.c.refusal), func.max(tickets.c.refusal)
    return Awaited._make(connection.execute(select(*figures).where(tickets.c.run_id == run_id, IS_AWAITED)).one())


def note_refusal(connection: Connection, token: str, reason: str) -> None:
    connection.execute(update(tickets).where(tickets.c.token == token).values(refusal=reason))


def expire_awaited(connection: Connection, run_id: int, moment: float) -> list[Ticket]:
    """End the wait for every awaited result at this moment, and return their tickets."""
    statement = update(tickets).where(tickets.c.run_id == run_id, IS_AWAITED).values(expires_at=moment)
    return list(map(Ticket._make, connection.execute(statement.returning(*tickets.c))))


def forget_awaited(connection: Connection, run_id: int) -> None:
    """Delete the awaited tickets, so that their requests are sent again."""
    connection.execute(delete(tickets).where(tickets.c.run_id == run_id, IS_AWAITED))


def recount_arrivals(connection: Connection, run_id: int) -> None:
    """Count the unfinished cases' results anew, since an earlier runner may have taken them up and died."""
    count = select(func.nullif(func.count(), 0)).select_from(results).where(OWN_RESULT).scalar_subquery()
    connection.execute(
        update(run_cases).where(run_cases.c.run_id == run_id, run_cases.c.verdict.is_(None)).values(arrived=count)
    )


def complete_cases(connection: Connection, run_id: int, repeats: int, limit: int) -> Sequence[int]:
    """The ids of the cases that have a result for every repeat, and that the runner has not taken up."""
    query = select(run_cases.c.case_id).where(run_cases.c.run_id == run_id, HAS_ARRIVED, run_cases.c.arrived == repeats)
    return connection.execute(query.limit(limit)).scalars().all()


def take_up(connection: Connection, run_id: int, case_ids: Sequence[int]) -> None:
    """Note that the runner is scoring these cases, so that `complete_cases` offers them no more."""
    connection.execute(
        update(run_cases).where(run_cases.c.run_id == run_id, run_cases.c.case_id.in_(case_ids)).values(arrived=None)
    )
