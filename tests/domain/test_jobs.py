from dataclasses import replace

import pytest

from evaldesk.domain.jobs import Job, JobKind, JobStatus, PauseCause, Spend, SpendingCap

GOING = Job(
    1,
    "u",
    JobKind.RUN,
    "n",
    "mina",
    1,
    JobStatus.RUNNING,
    "",
    None,
    None,
    10,
    2,
    4.0,
    Spend(),
    SpendingCap(),
    None,
    "u",
)


@pytest.mark.parametrize(
    ("cap", "is_reached"),
    [
        (SpendingCap(), False),
        (SpendingCap(calls=5), True),
        (SpendingCap(calls=6), False),
        (SpendingCap(calls=6, cost=1.5), True),
        (SpendingCap(cost=1.6), False),
    ],
)
def test_either_limit_reaches_the_cap(cap, is_reached):
    assert cap.is_reached_by(Spend(calls=5, cost=1.5)) is is_reached


def test_one_call_with_no_cost_makes_the_whole_cost_unknown():
    spend = Spend()
    spend.add_cost(0.5)
    assert spend.whole_cost == 0.5
    spend.add_cost(None)
    assert (spend.whole_cost, spend.cost) == (None, 0.5)


@pytest.mark.parametrize(
    ("job", "seconds"),
    [(GOING, 16), (replace(GOING, done=0), None), (replace(GOING, status=JobStatus.PAUSED), None)],
)
def test_the_time_left_goes_by_the_pace_so_far(job, seconds):
    assert job.seconds_left == seconds


@pytest.mark.parametrize(
    ("cause", "is_held"),
    [(PauseCause.CAP_REACHED, True), (PauseCause.COST_UNKNOWN, True), (PauseCause.CALLS_FAIL, False), (None, False)],
)
def test_only_its_cap_holds_a_paused_job(cause, is_held):
    assert replace(GOING, status=JobStatus.PAUSED, pause_cause=cause).is_held_by_cap is is_held


def test_a_teammates_job_is_titled_with_their_name():
    assert (GOING.title_for("mina"), GOING.title_for("omar")) == ("n", "n (mina)")
