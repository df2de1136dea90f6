import asyncio
import time

import pytest

from evaldesk.clients.http.call_session import CallSession
from evaldesk.secrets.vault import Vault


@pytest.mark.parametrize(("process_seconds", "is_sleep"), [(0, True), (5, False)])
def test_a_gap_spent_working_is_not_taken_for_sleep(monkeypatch, process_seconds, is_sleep):
    async def after_a_gap():
        calls, started = CallSession(Vault()), time.time()
        watch = asyncio.create_task(calls.state.sleep_watch.keep_watch())
        await asyncio.sleep(0)
        worked = time.process_time()
        monkeypatch.setattr(time, "time", lambda: started + 5)
        monkeypatch.setattr(time, "process_time", lambda: worked + process_seconds)
        watch.cancel()
        return calls.state.sleep_watch.slept_since(started)

    assert asyncio.run(after_a_gap()) is is_sleep
