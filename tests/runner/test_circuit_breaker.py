import pytest

from evaldesk.clients.http.failures import CallFailed, FailureScope, SuccessCounter
from evaldesk.runner.batch import Batch
from evaldesk.runner.circuit_breaker import CircuitBreaker
from evaldesk.runner.write_buffer import WriteBuffer


class Circuit:
    def __init__(self, is_resumed=False):
        self.buffer, self.successes = WriteBuffer(), SuccessCounter()
        self.breaker = CircuitBreaker(self.buffer, is_resumed=is_resumed)

    def fail(self, times, scope=FailureScope.MAYBE_ALL):
        for _ in range(times):
            failure = CallFailed("It timed out.", scope)
            failure.blame(self.successes)
            self.breaker.record(Batch(verdicts=["errored"]), failure)

    def succeed(self):
        self.successes.count += 1
        self.breaker.record(Batch(verdicts=["passed"]), None)

    @property
    def passed_on(self):
        return self.buffer.batch.verdicts


def test_a_failure_of_one_case_is_passed_on_at_once():
    circuit = Circuit()
    circuit.fail(20, FailureScope.THIS_CASE)
    assert len(circuit.passed_on) == 20


def test_a_failure_that_may_be_the_endpoints_waits_for_a_success():
    circuit = Circuit()
    circuit.fail(1)
    assert circuit.passed_on == []
    circuit.succeed()
    assert circuit.passed_on == ["passed", "errored"]


def test_ten_failures_in_a_row_pause_the_run_and_are_not_saved():
    circuit = Circuit()
    circuit.fail(9)
    with pytest.raises(CallFailed, match="10 cases in a row"):
        circuit.fail(1)
    assert circuit.passed_on == []


def test_after_resuming_the_first_ten_become_errors():
    circuit = Circuit(is_resumed=True)
    circuit.fail(10)
    assert circuit.passed_on == ["errored"] * 10


def test_at_the_end_a_few_timeouts_become_errors():
    circuit = Circuit()
    circuit.fail(3)
    circuit.breaker.settle()
    assert circuit.passed_on == ["errored"] * 3


def test_at_the_end_nothing_but_refusals_pauses_the_run():
    circuit = Circuit()
    circuit.fail(3, FailureScope.LIKELY_ALL)
    with pytest.raises(CallFailed):
        circuit.breaker.settle()
