"""Which of two runs' outputs a person preferred, without knowing whose they were."""

from sqlalchemy import Connection, delete, insert, select

from evaldesk.domain.pairwise import Preference
from evaldesk.store.tables import blind_picks


def own(connection: Connection, a_id: int, b_id: int, user: str) -> dict[int, Preference]:
    """A user's picks, by the case's id in run B."""
    query = select(blind_picks.c.case_in_b, blind_picks.c.preference).filter_by(a_id=a_id, b_id=b_id, creator=user)
    return {case_id: Preference(preference) for case_id, preference in connection.execute(query)}


def put(connection: Connection, a_id: int, b_id: int, user: str, case_in_b: int, pick: Preference | None) -> None:
    """Store a pick, or with None take it back."""
    key = {"a_id": a_id, "b_id": b_id, "creator": user, "case_in_b": case_in_b}
    connection.execute(delete(blind_picks).filter_by(**key))
    if pick:
        connection.execute(insert(blind_picks).values(**key, preference=pick))
