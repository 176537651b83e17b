"""The built-in embedders. The endpoint's server keeps the limits that OpenAI documents."""

import json
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from samestory.errors import Misconfigured, Overloaded, Unavailable
from samestory.plugins.embedder import load_embedder, run_embedder
from samestory.plugins.testing import check_embedder, installed

KEY = "sk-secret"


def vector(text):
    words = [zlib.crc32(word.encode()) % 256 for word in text.lower().split()]
    return np.bincount(words, minlength=256).tolist()


class Api(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.headers["Authorization"], body))
        sizes = [len(text.encode()) for text in body["input"]]
        if self.server.script:
            status, headers, answer = self.server.script.pop(0)
        elif self.path != "/v1/embeddings":
            status, headers, answer = 404, {}, {}
        elif not all(sizes) or max(sizes) > 8192 or len(sizes) > 2048 or sum(sizes) > 300_000:
            status, headers, answer = 400, {}, {"error": {"message": "over a limit"}}
        else:
            data = [{"index": i, "embedding": vector(one)} for i, one in enumerate(body["input"])]
            status, headers, answer = 200, {}, {"data": data[::-1]}
        if status:  # Otherwise the connection is dropped.
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        server.seen, server.script = [], []
        server.options = {"url": f"http://127.0.0.1:{server.server_port}/v1/", "model": "small"}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def endpoint(api, settings):
    return lambda **more: installed("embedder", "openai").create(settings, api.options | more)


def test_the_endpoint_keeps_the_contract_and_sends_no_key_of_its_own(api, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    check_embedder(installed("embedder", "openai"), **api.options)
    assert {key for key, _ in api.seen} == {None}


def test_many_texts_go_in_batches_and_come_back_in_order(api, endpoint):
    texts = [f"report {number}" for number in range(70)]
    rows = endpoint(api_key=KEY, dimensions=256).embed(texts)
    assert rows.tolist() == list(map(vector, texts))
    assert [len(body["input"]) for _, body in api.seen] == [32, 32, 6]
    assert {(key, body["dimensions"]) for key, body in api.seen} == {(f"Bearer {KEY}", 256)}


def test_long_texts_stay_within_the_limits_of_a_text_and_of_a_request(api, endpoint):
    assert len(endpoint(batch=2048, chars=8192).embed(["地震" * 9000] * 50)) == 50
    assert len(api.seen) == 2


def test_it_waits_as_it_is_told_and_tries_again(api, endpoint):
    api.script += [(0, {}, {}), (429, {"Retry-After": "1"}, {})]
    start = time.monotonic()
    assert endpoint().embed(["a report"]).any()
    assert len(api.seen) == 3 and time.monotonic() - start >= 1


def test_a_wait_that_cannot_be_read_is_a_passing_fault(api, endpoint):
    api.script.append((429, {"Retry-After": "0.5"}, {}))
    with pytest.raises(Unavailable, match="Retry-After"):
        endpoint().embed(["a report"])


@pytest.mark.parametrize(
    ("status", "answer", "kind", "words", "calls"),
    [
        (401, {"error": {"message": f"Bad key {KEY}"}}, Misconfigured, "401: Bad key", 1),
        (404, {"error": "no such model"}, Misconfigured, "no such model", 1),
        (307, {}, Misconfigured, "307", 1),
        (200, {"data": []}, Misconfigured, "a vector for each text", 1),
        (429, {"error": {"code": "insufficient_quota"}}, Misconfigured, "quota", 2),
        (429, {"error": {"message": "Slow down"}}, Overloaded, "Slow down", 2),
        (503, {}, Unavailable, "503", 2),
        (0, {}, Unavailable, "no answer", 2),
    ],
)
def test_a_refusal_says_why_and_whether_it_passes(
    api, endpoint, status, answer, kind, words, calls
):
    api.script += [(status, {"Location": "/elsewhere"}, answer)] * 2
    with pytest.raises(kind, match=f"{words}.*plugin 'openai'") as caught:
        run_embedder(endpoint(api_key=KEY, retries=1), ["a report"])
    assert len(api.seen) == calls and KEY not in str(caught.value)


def test_a_key_that_no_header_can_hold_is_refused_and_not_shown(endpoint):
    with pytest.raises(Misconfigured, match="api_key") as caught:
        endpoint(api_key=f"{KEY}\nmore")
    assert KEY not in str(caught.value)


def test_the_endpoints_identity_follows_what_shapes_a_vector(endpoint):
    changes = [{}, {"model": "large"}, {"dimensions": 64}, {"chars": 50}]
    assert len({endpoint(**one).identity for one in changes}) == 4
    assert endpoint(api_key=KEY, batch=1).identity == endpoint().identity


def test_the_endpoint_has_no_default_address(settings):
    with pytest.raises(Misconfigured, match=r"set plugins\.openai\.url"):
        load_embedder(settings.changed("enricher", embedder="openai"))


def test_the_transformer_keeps_the_contract():
    check_embedder(installed("embedder", "transformer"))


def test_the_transformer_follows_the_enrichers_settings(settings):
    usual, short = load_embedder(settings), load_embedder(settings.changed("enricher", tokens=8))
    opening = "A cargo ship rammed the old bridge over the river on Monday"
    texts = [opening, f"{opening} and sank."]
    assert usual.identity != short.identity
    assert not np.array_equal(*usual.embed(texts)) and np.array_equal(*short.embed(texts))
    assert load_embedder(settings.changed("enricher", model="")) is None


def test_the_transformer_is_told_the_device(settings):
    with pytest.raises(Misconfigured, match="no GPU can be used"):
        load_embedder(settings.model_copy(update={"device": "cuda"}))


def test_a_folder_that_is_no_adapter_is_named(settings, tmp_path):
    with pytest.raises(Misconfigured, match="is no adapter"):
        installed("embedder", "transformer").create(settings, {"adapter": tmp_path})
