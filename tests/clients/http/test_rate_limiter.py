import asyncio
import threading
import time

import pytest

from evaldesk.clients.http.rate_limiter import RateLimiter
from evaldesk.domain.spec.sections import CallSettings
from evaldesk.presentation.setup_wording import spec_changes_text
from evaldesk.services.evaluation.eval_files import run_eval_file
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import start_run
from evaldesk.services.evaluation.spec_changes import changes_since_start
from evaldesk.services.results.reports import run_report
from tests.support.app_server import Raw
from tests.support.building import (
    dataset_with,
    echo_set,
    evaluate,
    results_of,
    spec_with,
)
from tests.support.judge import approving, model_at


def test_one_limiter_serves_all_metrics_under_429s_and_says_why_it_waits(workspace, server):
    slots, refusals, reasons = threading.Semaphore(2), [], set()

    def answer(request):
        if not slots.acquire(blocking=False):
            refusals.append(request)
            return Raw(status=429, headers={"Retry-After": "1"})
        time.sleep(0.02)
        slots.release()
        return approving(request)

    server.answer = answer
    dataset_id = dataset_with(workspace, [(f"q{n}", "a", "a") for n in range(40)])
    spec = spec_with(metrics=["correctness", "bias", "toxicity"], judge=model_at(server))
    run_id = start_run(workspace, dataset_id, spec, Observer(saved=lambda count, reason: reasons.add(reason)))
    run = run_report(workspace, run_id).run
    assert (run.passed, run.scoring_calls) == (40, 120)
    assert len(refusals) < 100
    assert any("limiting the rate" in reason for reason in reasons)


@pytest.fixture
def spans(server):
    """When the server began and ended each answer, which takes it 30 ms."""
    recorded = []

    def answer(request):
        started = time.monotonic()
        time.sleep(0.03)
        recorded.append((started, time.monotonic()))
        return {"output": "x"}

    server.answer = answer
    return recorded


def test_no_more_calls_run_at_once_than_the_concurrency(workspace, server, spans):
    evaluate(workspace, echo_set(workspace, 6), connection={"url": server.url}, concurrency=2, repeats=3)
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) == 2


def test_requests_per_minute_spreads_calls_out_without_adding_to_their_latency(workspace, server, spans):
    run = evaluate(workspace, echo_set(workspace, 6), connection={"url": server.url, "requests_per_minute": 400}).run
    starts = [start for start, _ in spans]
    spread_seconds = starts[-1] - starts[0]
    assert spread_seconds > 0.6
    assert max(case.generation.latency_ms for case in results_of(workspace, run.id)) < spread_seconds * 1000


def one_at_a_time():
    limiter = RateLimiter("host")
    limiter.restrict(CallSettings(concurrency=1))
    return limiter


def test_the_strictest_limit_on_an_endpoint_holds():
    limiter = one_at_a_time()
    limiter.restrict(CallSettings(concurrency=8))
    assert limiter.is_one_at_a_time


def test_the_lowest_turn_goes_first():
    limiter = one_at_a_time()
    order = []

    async def call(turn):
        await limiter.enter(turn)
        order.append(turn)
        await asyncio.sleep(0)
        limiter.leave()

    async def call_all():
        await asyncio.gather(call(5), call(9), call(2), call(7))

    asyncio.run(call_all())
    assert order == [5, 2, 7, 9]


@pytest.mark.parametrize("was_admitted", [False, True])
def test_a_cancelled_call_keeps_no_slot(was_admitted):
    limiter = one_at_a_time()

    async def can_enter_after_cancelling():
        await limiter.enter(0)
        waiting = asyncio.create_task(limiter.enter(1))
        await asyncio.sleep(0)
        if was_admitted:
            limiter.leave()
            waiting.cancel()
        else:
            waiting.cancel()
            limiter.leave()
        done, _ = await asyncio.wait([asyncio.create_task(limiter.enter(2))], timeout=5)
        return bool(done)

    assert asyncio.run(can_enter_after_cancelling())


def test_a_timeout_halves_the_calls_at_once():
    limiter = RateLimiter("host")

    async def reason_after_overload():
        for turn in range(8):
            await limiter.enter(turn)
        limiter.note_overload()
        waiting = asyncio.create_task(limiter.enter(8))
        await asyncio.sleep(0)
        waiting.cancel()
        return limiter.reason_for_waiting

    assert asyncio.run(reason_after_overload()).startswith("Slowed to 4 at once")


def test_holds_that_overlap_count_once():
    limiter = RateLimiter("host")
    limiter.note_rate_limit(100, was_alone=False)
    limiter.note_rate_limit(100, was_alone=False)
    assert limiter.seconds_held == pytest.approx(100, abs=10)


def test_the_resume_notice_names_removed_settings_and_changed_metrics(workspace, server, tmp_path):
    echo_set(workspace, 1)
    text = f'dataset = "Set"\n[connection]\nurl = "{server.url}"\nrequests_per_minute = 600\n'
    text += '[[metrics]]\nkind = "contains"\n'
    (path := tmp_path / "e.toml").write_text(text)
    run_id = run_eval_file(workspace, path, Observer())
    assert changes_since_start(workspace, run_id) == []
    path.write_text(text.replace("requests_per_minute = 600", "") + "ignore_case = false")
    assert changes_since_start(workspace, run_id) == ["connection.requests_per_minute", "metrics.contains"]
    assert "AI connection: Requests per minute, Metrics: contains" in spec_changes_text(
        changes_since_start(workspace, run_id)
    )
