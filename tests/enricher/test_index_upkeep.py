"""The index when articles leave, a disk fills up, or a Qdrant server fails."""

import json
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from qdrant_client import QdrantClient
from scipy.sparse import csr_array

from samestory.errors import Misconfigured, Overloaded, Unavailable
from samestory.rpc.health import problem_of
from samestory.rpc.server import serve
from samestory.v1.enricher_pb2_grpc import EnricherServiceServicer
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_enricher.index import edge
from samestory_enricher.index.base import Points, point_key
from samestory_enricher.index.edge import EdgeBackend
from samestory_enricher.index.server import ServerBackend
from samestory_enricher.record import Record


def points(numbers, vectors=None):
    """Point `n` is from second `n` and has the term `n`."""
    records = []
    for n in numbers:
        vector = np.array([1, n] if vectors is None else vectors[n], "<f4")
        features = ArticleFeatures(
            article_id=str(n),
            title=f"<{n}>" * (1 + n % 97),
            embedding=vector.tobytes(),
            publish_time={"seconds": n},
        )
        records.append(Record.unpacked(features.SerializeToString(), b""))
    words = csr_array((np.ones(len(records)), numbers, np.arange(len(records) + 1)))
    return Points(keys(numbers), records, words)


def keys(numbers):
    return [point_key(str(n)) for n in numbers]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_deleting_leaves_no_text_and_reuses_the_room(tmp_path):
    chance, kept, sizes = np.random.default_rng(0), set(), []
    path = tmp_path / "space" / "records.sqlite"
    with closing(EdgeBackend(tmp_path / "space", 2)) as backend:
        for start in range(0, 2400, 300):
            kept |= {*range(start, start + 300)}
            backend.upsert(points([*range(start, start + 300)]))
            backend.upsert(points(chance.choice(sorted(kept), 50, replace=False).tolist()))
            gone = chance.permutation(sorted(kept))[200:].tolist()
            backend.delete(keys(gone))
            kept -= {*gone}
            stored = b"".join(one.read_bytes() for one in path.parent.glob("records*"))
            assert {int(n) for n in re.findall(rb"<(\d+)>", stored)} <= kept
            sizes.append(len(stored))
        assert sizes[-1] < 1.1 * sizes[2]
    with closing(EdgeBackend(tmp_path / "space", 2)) as backend:
        assert backend.count(exact=True) == 200
        [hits] = backend.search(np.array([[0.0, 1.0]]), [(0, 2300)], 1)
        assert hits.keys == keys([max(n for n in kept if n <= 2300)])


def test_graphs_are_built_in_the_background_and_find_what_exact_search_does(tmp_path, monkeypatch):
    monkeypatch.setattr(edge, "UNINDEXED_POINTS", 500)
    chance = np.random.default_rng(0)
    vectors = chance.normal(size=(2000, 8)) @ chance.normal(size=(8, 384))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    with closing(EdgeBackend(tmp_path / "space", 384)) as backend:
        backend.upsert(points(list(range(2000)), vectors))
        eventually(lambda: any(tmp_path.rglob("graph.bin")))
        backend.delete(keys([0]))
        found = backend.search(vectors[:50], [(0, 1499)] * 50, 10)
    best = 1 + np.argsort(-vectors[:50] @ vectors[1:1500].T)[:, :10]
    assert sum(len({*a.keys} & {*keys(b)}) for a, b in zip(found, best, strict=True)) > 490


def test_a_killed_process_leaves_a_point_for_every_record(tmp_path):
    script = f"""
import os, pathlib
from tests.enricher.test_index_upkeep import EdgeBackend, keys, points
backend = EdgeBackend(pathlib.Path({str(tmp_path / "space")!r}), 2)
backend.upsert(points([1, 2, 3]))
backend.delete(keys([3]))
backend._records.replace(keys([4]), points([4]).records)  # Half of an upsert.
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    with closing(EdgeBackend(tmp_path / "space", 2)) as backend:
        assert backend.count(exact=True) == 2
        assert backend.search(np.array([[0.0, 1.0]]), [None], 9)[0].keys == keys([2, 1])


def test_the_index_of_an_earlier_model_is_removed(tmp_path):
    for space in ("old", "new"):
        EdgeBackend(tmp_path / space, 2).close()
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["new"]


def test_a_nearly_full_disk_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1_500_000)
    with monkeypatch.context() as patch:
        with closing(EdgeBackend(tmp_path / "space", 2)) as backend:
            backend.upsert(points([1]))
            patch.setattr(shutil, "disk_usage", lambda _: usage)
            with pytest.raises(Overloaded, match="nearly full"):
                backend.upsert(points([2]))
            with pytest.raises(Overloaded, match="nearly full"):
                backend.delete([point_key("1")])
        with pytest.raises(Overloaded, match="nearly full"):
            EdgeBackend(tmp_path / "space", 2)
    with closing(EdgeBackend(tmp_path / "space", 2)) as backend:
        assert backend.count(exact=True) == 1


class Qdrant(BaseHTTPRequestHandler):
    """Answers as Qdrant's REST API does, for one collection with no points."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        state, path = self.server, self.path.partition("?")[0]
        status, body = 200, {"status": "ok", "time": 0}
        if state.failure:
            status, body["status"] = state.failure, {"error": "Timeout: waited 60s"}
        elif path.endswith("/exists"):
            body["result"] = {"exists": state.exists}
        elif path == "/collections/articles":
            state.exists = body["result"] = True
        elif not state.exists:
            status, body["status"] = 404, {"error": "Not found: Collection doesn't exist!"}
        else:
            body["result"] = {"count": 0} if path.endswith("/count") else {"status": "completed"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_PUT = do_POST = do_GET


@pytest.fixture
def qdrant():
    with ThreadingHTTPServer(("127.0.0.1", 0), Qdrant) as server:
        server.exists, server.failure = False, 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        client = QdrantClient(f"http://127.0.0.1:{server.server_port}", check_compatibility=False)
        try:
            with closing(ServerBackend(client, "articles", 2)) as backend:
                yield server, backend
        finally:
            server.shutdown()


def test_a_lost_collection_is_made_again(qdrant):
    server, backend = qdrant
    for call in (lambda: backend.count(exact=True), lambda: backend.upsert(points([1]))):
        server.exists = False
        call()
        assert server.exists


@pytest.mark.parametrize(
    ("status", "kind"),
    [(408, Unavailable), (503, Unavailable), (429, Overloaded), (403, Misconfigured)],
)
def test_qdrants_errors_keep_their_kind_and_text(qdrant, status, kind):
    server, backend = qdrant
    server.failure = status
    with pytest.raises(kind, match=f"{status}.*Timeout: waited 60s"):
        backend.count(exact=True)


def test_health_follows_qdrant(qdrant, settings, free_address, monkeypatch):
    server, backend = qdrant

    class Enricher(EnricherServiceServicer):
        def check_health(self):
            backend.count(exact=False)

    @contextmanager
    def open_service(*_):
        yield [Enricher()]

    monkeypatch.setattr("samestory.rpc.health._PROBE_SECONDS", 0.02)
    settings = settings.changed("enricher", listen=free_address())
    with serve("enricher", open_service, settings):
        for server.failure in (0, 503, 0):
            eventually(lambda: bool(problem_of(settings, "enricher", 10)) == bool(server.failure))
