"""How statuses, times and scores read, on screen and in reports. A colour always comes with a word or a sign."""

import re
from datetime import datetime
from math import floor

from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.outcomes import Grader, Score, ScoreState, Verdict
from evaldesk.domain.runs import Run, RunStatus

_STATUSES = {
    RunStatus.PENDING: (later("Starting"), "accent"),
    RunStatus.RUNNING: (later("Running"), "accent"),
    RunStatus.PAUSED: (later("Paused"), "warning"),
    RunStatus.INTERRUPTED: (later("Interrupted"), "warning"),
    RunStatus.COMPLETED: (later("Completed"), "muted"),
    RunStatus.FAILED: (later("Failed"), "bad"),
    RunStatus.CANCELLED: (later("Stopped"), "warning"),
}
_VERDICTS = {
    Verdict.PASSED: (later("Passed"), "good"),
    Verdict.FAILED: (later("Failed"), "bad"),
    Verdict.UNSURE: (later("Unsure"), "accent"),
    Verdict.ERRORED: (later("Errored"), "warning"),
    Verdict.UNSCORED: (later("Unscored"), "muted"),
    None: (later("Pending"), "muted"),
}
_GRADERS = {
    Grader.RULES: later("by rules"),
    Grader.JUDGE: later("by the judge"),
    Grader.EMBEDDINGS: later("by embeddings"),
}
# From this width on, decimals add nothing to a range.
_WIDE_RANGE = 0.1


def status_text(status: RunStatus) -> tuple[str, str]:
    """With its tone."""
    return tr(_STATUSES[status][0]), _STATUSES[status][1]


def verdict_text(verdict: Verdict | None) -> tuple[str, str]:
    return tr(_VERDICTS[verdict][0]), _VERDICTS[verdict][1]


def score_text(score: Score | None, threshold: float | None) -> tuple[str, str]:
    """A metric that only informs has no threshold here, and its score no mark."""
    if score is None:
        return "", "muted"
    if score.state is ScoreState.UNSURE:
        return "? " + tr("Unsure"), "accent"
    if score.value is None:
        return (tr("Error"), "warning") if score.state is ScoreState.ERROR else (tr("n/a"), "muted")
    if threshold is None:
        return f"{score.value:.2f}", "muted"
    if score.value >= threshold:
        return f"✓ {score.value:.2f}", "good"
    # 0.499 must not read as a failing 0.50.
    return f"✕ {floor(score.value * 100) / 100 if round(score.value, 2) >= threshold else score.value:.2f}", "bad"


def rate_text(low: float, high: float) -> str:
    """A pass rate, as a range while cases are unsure."""
    if low == high:
        return f"{low:.1%}"
    decimals = 0 if high - low >= _WIDE_RANGE else 1
    return tr("{low} to {high}", low=f"{low:.{decimals}%}", high=f"{high:.{decimals}%}")


def pass_rate_text(run: Run) -> str:
    return rate_text(run.pass_rate, run.highest_pass_rate)


def grader_text(grader: Grader) -> str:
    return tr(_GRADERS[grader])


def source_text(run: Run) -> str:
    return run.source or tr("Stored outputs")


def case_count(count: int) -> str:
    return trn("{n} case", "{n} cases", count)


def duration_text(seconds: float) -> str:
    if seconds < 59.5:
        return tr("{n} s", n=max(1, round(seconds)))
    minutes = round(seconds / 60)
    if minutes % 60 == 0:
        return tr("{hours} h", hours=minutes // 60)
    return tr("{n} min", n=minutes) if minutes < 60 else tr("{hours} h {n} min", hours=minutes // 60, n=minutes % 60)


def awaited_text(run: Run) -> str:
    """What to tell someone who is about to leave a run whose agent is still at work."""
    return trn(
        "The agent still owes {n} result. It is received only while the window is open, the run is going, "
        "or the command “evaldesk serve” runs.",
        "The agent still owes {n} results. They are received only while the window is open, the run is going, "
        "or the command “evaldesk serve” runs.",
        run.awaited,
    )


def standing_text(run: Run) -> str:
    """Of a run that ended early."""
    status = status_text(run.status)[0]
    parts = [tr("{status}: {done:,} of {total:,} cases are saved.", status=status, done=run.done, total=run.total)]
    if run.arrived:
        parts.append(
            trn(
                "{n} more has its result, and is scored on resuming.",
                "{n} more have their results, and are scored on resuming.",
                run.arrived,
            )
        )
    if run.awaited:
        parts.append(trn("The agent still owes {n} result.", "The agent still owes {n} results.", run.awaited))
    return " ".join([*parts, run.message]).strip()


def moment_text(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def latency_text(milliseconds: float) -> str:
    return (
        tr("{ms:,.0f} ms", ms=milliseconds)
        if milliseconds < 1000
        else tr("{seconds:,.1f} s", seconds=milliseconds / 1000)
    )


def cost_text(cost: float | None) -> str:
    """In whatever currency the prices were given."""
    if cost is None:
        return tr("unknown")
    return "–" if not cost else f"{cost:,.2f}" if cost >= 1 else f"{cost:.4f}" if cost >= 0.0001 else "< 0.0001"


def shortened(text: str, limit: int) -> str:
    """Keeps the start and the end."""
    if len(text) <= limit:
        return text
    return text[: limit // 2] + gap_text(len(text) - limit // 2 * 2) + text[-(limit // 2) :]


def gap_text(count: int) -> str:
    return "\n" + tr("… {count:,} characters are not shown; an export has them all …", count=count) + "\n"


def version_name(reference: str) -> str:
    """`Support@2` reads “Support v2”."""
    return re.sub(r"@(\d+)$", r" v\1", reference)
