"""How statuses, times and scores read, on screen and in reports. A colour always comes with a word or a sign."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from math import floor

from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.outcomes import Grader, Score, ScoreState, Verdict
from evaldesk.domain.runs import Run
from evaldesk.domain.titled_names import TitledName
from evaldesk.presentation.tones import Tone, TonedText

_STATUSES = {
    JobStatus.PENDING: (later("Starting"), Tone.ACCENT),
    JobStatus.RUNNING: (later("Running"), Tone.ACCENT),
    JobStatus.PAUSED: (later("Paused"), Tone.WARNING),
    JobStatus.INTERRUPTED: (later("Interrupted"), Tone.WARNING),
    JobStatus.COMPLETED: (later("Completed"), Tone.MUTED),
    JobStatus.FAILED: (later("Failed"), Tone.BAD),
    JobStatus.CANCELLED: (later("Stopped"), Tone.WARNING),
    JobStatus.DROPPED: (later("Dropped"), Tone.MUTED),
}
_VERDICTS = {
    Verdict.PASSED: (later("Passed"), Tone.GOOD),
    Verdict.FAILED: (later("Failed"), Tone.BAD),
    Verdict.UNSURE: (later("Unsure"), Tone.ACCENT),
    Verdict.ERRORED: (later("Errored"), Tone.WARNING),
    Verdict.UNSCORED: (later("Unscored"), Tone.MUTED),
    None: (later("Pending"), Tone.MUTED),
}
_GRADERS = {
    Grader.RULES: later("by rules"),
    Grader.JUDGE: later("by the judge"),
    Grader.EMBEDDINGS: later("by embeddings"),
}
# From this width on, decimals add nothing to a range.
_WIDE_RANGE = 0.1
# Less than this rounds to under a minute.
_SECONDS_SHOWN_BELOW = 59.5
_SMALLEST_COST_SHOWN = 0.0001
_MOST_NAMES_LISTED = 3


def status_text(status: JobStatus) -> TonedText:
    title, tone = _STATUSES[status]
    return TonedText(tr(title), tone)


def verdict_text(verdict: Verdict | None) -> TonedText:
    title, tone = _VERDICTS[verdict]
    return TonedText(tr(title), tone)


def score_text(score: Score | None, threshold: float | None) -> TonedText:
    """A score with its mark. `threshold` is None for a metric that only informs, whose scores have no mark."""
    if score is None:
        return TonedText("", Tone.MUTED)
    value = score.value
    if value is None:
        return _missing_score_text(score.state)
    if threshold is None:
        return TonedText(f"{value:.2f}", Tone.MUTED)
    if value >= threshold:
        return TonedText(f"✓ {value:.2f}", Tone.GOOD)
    if round(value, 2) >= threshold:
        # 0.499 must not read as a failing 0.50.
        value = floor(value * 100) / 100
    return TonedText(f"✕ {value:.2f}", Tone.BAD)


def _missing_score_text(state: ScoreState) -> TonedText:
    if state is ScoreState.UNSURE:
        return TonedText("? " + tr("Unsure"), Tone.ACCENT)
    if state is ScoreState.ERROR:
        return TonedText(tr("Error"), Tone.WARNING)
    return TonedText(tr("n/a"), Tone.MUTED)


def mean_text(value: float | None) -> str:
    """A mean or a median of scores."""
    return "–" if value is None else f"{value:.3f}"


def titles_text(*names: TitledName) -> str:
    """The titles of metrics or model roles, with commas between them."""
    return ", ".join(tr(each.title) if each.title else each.name for each in names)


def facts_text(facts: Iterable[str]) -> str:
    """Short facts on one line."""
    return "  ·  ".join(facts)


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
    if seconds < _SECONDS_SHOWN_BELOW:
        return tr("{n} s", n=max(1, round(seconds)))
    hours, minutes = divmod(round(seconds / 60), 60)
    if not hours:
        return tr("{n} min", n=minutes)
    if not minutes:
        return tr("{hours} h", hours=hours)
    return tr("{hours} h {n} min", hours=hours, n=minutes)


def awaited_text(run: Run) -> str:
    """What to tell someone who is about to leave a run whose agent is still at work."""
    return trn(
        "The agent still owes {n} result. It is received only while the window is open, the run is going, "
        "or the command “evaldesk serve” runs.",
        "The agent still owes {n} results. They are received only while the window is open, the run is going, "
        "or the command “evaldesk serve” runs.",
        run.awaited,
    )


def early_ending_text(run: Run) -> str:
    """How far a run that ended early has got, and why it ended."""
    status = status_text(run.status).text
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
    if milliseconds < 1000:
        return tr("{ms:,.0f} ms", ms=milliseconds)
    return tr("{seconds:,.1f} s", seconds=milliseconds / 1000)


def tokens_text(input_tokens: int, output_tokens: int | None) -> str:
    return tr("{given:,} tokens in, {written:,} out", given=input_tokens, written=output_tokens or 0)


def cost_text(cost: float | None) -> str:
    """A cost, with no currency, since it is in whichever one the prices were given."""
    if cost is None:
        return tr("unknown")
    if not cost:
        return "–"
    if cost < _SMALLEST_COST_SHOWN:
        return f"< {_SMALLEST_COST_SHOWN}"
    return f"{cost:,.2f}" if cost >= 1 else f"{cost:.4f}"


def shortened(text: str, limit: int) -> str:
    """The text, or its start and its end if it has more than `limit` characters."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return text[:half] + gap_text(len(text) - 2 * half) + text[-half:]


def gap_text(count: int) -> str:
    """The line that stands in for characters that are left out."""
    return "\n" + tr("… {count:,} characters are not shown; an export has them all …", count=count) + "\n"


def version_name(reference: str) -> str:
    """The name of a saved item's version: `Support@2` reads “Support v2”."""
    return re.sub(r"@(\d+)$", r" v\1", reference)


def names_text(names: Sequence[str]) -> str:
    """Names in quotes, as a list within a sentence. Of many, only the first few are given."""
    *first, last = [f"“{name}”" for name in names]
    if len(names) > _MOST_NAMES_LISTED:
        shown = _MOST_NAMES_LISTED - 1
        return tr("{names} and {count} others", names=", ".join(first[:shown]), count=len(names) - shown)
    return tr("{names} and {last}", names=", ".join(first), last=last) if first else last


def rough_count(count: int) -> int:
    """A count to the ten. Adding 4 makes it round up, except that 21, 41 and the like round down to the even ten."""
    return round(count + 4, -1)
