import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import grpc
import pytest
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_status import rpc_status

from samestory.errors import (
    Misconfigured,
    NotFound,
    Overloaded,
    SamestoryError,
    TimedOut,
    Unavailable,
)
from samestory.rpc.client import connect
from samestory.rpc.health import problem_of
from samestory.rpc.rate import RateLimit
from samestory.rpc.server import serve
from samestory.v1.corrections_pb2 import CreateCorrectionRequest, ListCorrectionsRequest
from samestory.v1.corrections_pb2_grpc import CorrectionServiceServicer, CorrectionServiceStub
from samestory.v1.enricher_pb2 import StreamFeaturesRequest, StreamFeaturesResponse
from samestory.v1.enricher_pb2_grpc import EnricherServiceServicer, EnricherServiceStub
from samestory.v1.scorer_pb2 import ScorePairsRequest, ScorePairsResponse
from samestory.v1.scorer_pb2_grpc import ScorerServiceServicer, ScorerServiceStub


@pytest.fixture
def settings(settings, free_address):
    return settings.changed("scorer", listen=free_address()).changed(
        "enricher", listen=free_address()
    )


def serving(settings, name, base, socket=None, **methods):
    @contextmanager
    def open_service(settings, draining):
        yield [type("Servicer", (base,), methods)()]

    return serve(name, open_service, settings, socket)


def scorer(settings, behaviour):
    return serving(settings, "scorer", ScorerServiceServicer, ScorePairs=behaviour)


def call(settings, **options):
    return ScorerServiceStub(connect(settings, "scorer")).ScorePairs(ScorePairsRequest(), **options)


def refuse(*_):
    raise NotFound("no such thing", reason="THING_MISSING", field="thing_id")


def test_an_error_reaches_our_client_as_itself(settings):
    with scorer(settings, refuse), pytest.raises(NotFound, match="no such thing") as caught:
        call(settings)
    assert (caught.value.reason, caught.value.field) == ("THING_MISSING", "thing_id")


def test_an_error_reaches_any_client_with_standard_details(settings):
    with scorer(settings, refuse), pytest.raises(grpc.RpcError) as caught:
        ScorerServiceStub(grpc.insecure_channel(settings.scorer.listen)).ScorePairs(
            ScorePairsRequest()
        )
    info, bad = error_details_pb2.ErrorInfo(), error_details_pb2.BadRequest()
    details = rpc_status.from_call(caught.value).details
    assert details[0].Unpack(info) and details[1].Unpack(bad)
    assert caught.value.code() == grpc.StatusCode.NOT_FOUND
    assert (info.domain, info.reason) == ("samestory", "THING_MISSING")
    assert bad.field_violations[0].field == "thing_id"


def test_an_error_in_the_middle_of_a_stream_is_mapped_too(settings):
    def stream(*_):
        yield StreamFeaturesResponse()
        refuse()

    with serving(settings, "enricher", EnricherServiceServicer, StreamFeatures=stream):
        replies = EnricherServiceStub(connect(settings, "enricher")).StreamFeatures(
            StreamFeaturesRequest()
        )
        next(replies)
        with pytest.raises(NotFound):
            next(replies)


def test_an_unexpected_exception_keeps_its_text_on_the_server(settings):
    def crash(*_):
        raise RuntimeError("password=hunter2")

    with scorer(settings, crash), pytest.raises(SamestoryError) as caught:
        call(settings)
    assert caught.value.reason == "INTERNAL"
    assert "hunter2" not in str(caught.value)


def test_a_deadline_is_passed_on_to_the_next_service(settings):
    def report(self, request, context):
        return ScorePairsResponse(scores=[context.time_remaining()])

    seen = []

    def relay(*_):
        seen.extend(call(settings).scores)
        yield StreamFeaturesResponse()

    with (
        scorer(settings, report),
        serving(settings, "enricher", EnricherServiceServicer, StreamFeatures=relay),
    ):
        stub = EnricherServiceStub(connect(settings, "enricher"))
        list(stub.StreamFeatures(StreamFeaturesRequest(), timeout=50))
    assert 0 < seen[0] < 52


def test_a_silent_service_is_named(settings):
    release = threading.Event()
    with scorer(settings, lambda *_: release.wait() and ScorePairsResponse()):
        with pytest.raises(TimedOut, match="the scorer at"):
            call(settings, timeout=0.2)
        release.set()


def test_a_service_that_is_down_is_named(settings):
    with pytest.raises(Unavailable, match=f"cannot reach the scorer at {settings.scorer.listen}"):
        call(settings)


def test_only_a_call_that_is_safe_to_repeat_is_retried(settings, free_address):
    calls = []

    def lose_the_reply(self, request, context):
        calls.append(type(request))
        raise Unavailable("the reply was lost")

    settings = settings.changed("clusterer", listen=free_address())
    methods = {"CreateCorrection": lose_the_reply, "ListCorrections": lose_the_reply}
    with serving(settings, "clusterer", CorrectionServiceServicer, **methods):
        stub = CorrectionServiceStub(connect(settings, "clusterer"))
        with pytest.raises(Unavailable):
            stub.CreateCorrection(CreateCorrectionRequest())
        with pytest.raises(Unavailable):
            stub.ListCorrections(ListCorrectionsRequest())
    assert calls == [CreateCorrectionRequest] + [ListCorrectionsRequest] * 4


def test_calls_past_the_rate_are_refused_but_not_over_a_socket_file(settings, tmp_path):
    settings = settings.changed("security", calls_per_minute=3)
    socket = f"unix:{tmp_path}/s"
    answer = {"ScorePairs": lambda *_: ScorePairsResponse(scores=[1])}
    with serving(settings, "scorer", ScorerServiceServicer, socket, **answer):
        assert [call(settings).scores for _ in range(3)] == [[1]] * 3
        with pytest.raises(Overloaded, match=r"security\.calls_per_minute"):
            call(settings)
        assert not problem_of(settings, "scorer", timeout=10)
        assert all(call(settings.changed("scorer", address=socket)).scores for _ in range(5))


def test_stopping_lets_a_call_in_flight_finish(settings):
    entered = threading.Event()

    def slow(*_):
        entered.set()
        time.sleep(0.5)
        return ScorePairsResponse(scores=[1])

    with ThreadPoolExecutor() as pool, scorer(settings, slow):
        pending = pool.submit(call, settings)
        entered.wait()
    assert pending.result().scores == [1]


def test_a_second_server_does_not_share_the_port(settings):
    with scorer(settings, refuse), pytest.raises(Misconfigured, match="port is in use"):
        scorer(settings, refuse).__enter__()


def test_health_is_reported_for_each_service(settings):
    with scorer(settings, refuse):
        health = health_pb2_grpc.HealthStub(connect(settings, "scorer"))
        reply = health.Check(health_pb2.HealthCheckRequest(service="samestory.v1.ScorerService"))
    assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_the_rate_is_counted_exactly_from_many_threads(monkeypatch):
    limit = RateLimit(100, "security.calls_per_minute")
    start = threading.Thread.start

    def start_late(thread):
        if isinstance(thread, threading.Timer):
            starting.append(thread)
            time.sleep(0.01)
            assert starting.pop() is thread and not starting
        start(thread)

    def admitted(_):
        time.sleep(0.005)
        with suppress(Overloaded):
            return limit.count("one address") is None

    starting = []
    monkeypatch.setattr(threading.Thread, "start", start_late)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(admitted, range(160))).count(True) == 100
