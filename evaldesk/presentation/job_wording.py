"""How a job's progress, spend and spending cap read."""

from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import Job, SpendingCap
from evaldesk.presentation.wording import cost_text, duration_text


def progress_text(job: Job, seconds_left: float | None) -> str:
    if seconds_left is None:
        return tr("{done:,} of {total:,}", done=job.done, total=job.total)
    return tr(
        "{done:,} of {total:,}, about {time} left", done=job.done, total=job.total, time=duration_text(seconds_left)
    )


def calls_text(job: Job) -> str:
    """The calls so far, beside their cap if there is one."""
    return f"{job.spend.calls:,}" if job.cap.calls is None else f"{job.spend.calls:,} / {job.cap.calls:,}"


def spent_money_text(job: Job) -> str:
    """The cost so far. Beside a cap it is the known part, which is what the cap counts."""
    if job.cap.cost is None:
        return cost_text(job.spend.whole_cost)
    return f"{cost_text(job.spend.cost)} / {cost_text(job.cap.cost)}"


def spend_text(job: Job) -> str:
    calls = trn("{n} call so far.", "{n} calls so far.", job.spend.calls)
    if not job.spend.cost:
        return calls
    return f"{calls} " + tr("Known cost: {cost}.", cost=cost_text(job.spend.cost))


def cap_text(cap: SpendingCap) -> str:
    """What a cap will do. Empty if there is none."""
    if cap.calls is not None and cap.cost is not None:
        return trn(
            "It pauses after {n} call, or at a cost of {cost}.",
            "It pauses after {n} calls, or at a cost of {cost}.",
            cap.calls,
            cost=cost_text(cap.cost),
        )
    if cap.calls is not None:
        return trn("It pauses after {n} call.", "It pauses after {n} calls.", cap.calls)
    return "" if cap.cost is None else tr("It pauses at a cost of {cost}.", cost=cost_text(cap.cost))


def drop_text(cases: int, passed: float, rival: str, passed_by_rival: float) -> str:
    """When and why a variant was dropped."""
    return tr(
        "After {cases:,} cases it had passed {passed:,.0f}, and “{rival}” had passed {theirs:,.0f}. "
        "That gap is more than chance.",
        cases=cases,
        passed=passed,
        rival=rival,
        theirs=passed_by_rival,
    )
