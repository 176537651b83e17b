from types import SimpleNamespace

import pytest

from samestory.client import Client
from samestory.errors import Unavailable
from samestory.v1.ingest_pb2 import AwaitReceiptResponse


def wait_through(monkeypatch, *reports):
    """Wait, with 30 seconds of patience, on a server that reports (second, pending, problem)."""
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("samestory.client.ingesting.time", clock)

    def replies(request):
        for second, pending, problem in reports:
            clock.monotonic = lambda second=second: second
            yield AwaitReceiptResponse(backlog={"pending_count": pending, "problem": problem})

    with Client() as client:
        client.ingest_service = SimpleNamespace(AwaitReceipt=replies)
        return client.wait(patience=30)


def test_a_brief_problem_late_in_a_long_round_does_not_end_the_wait(monkeypatch):
    reports = [(0, 9, ""), (100, 9, "the scorer is down"), (101, 9, ""), (200, 0, "")]
    assert not wait_through(monkeypatch, *reports).pending_count


def test_a_problem_that_returns_with_every_try_ends_the_wait(monkeypatch):
    with pytest.raises(Unavailable, match="down"):
        wait_through(monkeypatch, (0, 9, "down"), (20, 9, ""), (31, 9, "down"), (40, 0, ""))
