"""One suite for all back ends. The server's adapter runs in qdrant-client's local mode."""

from contextlib import closing, nullcontext
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from samestory.errors import Misconfigured, NotFound, Unavailable
from samestory.features import ArticleTable
from samestory.v1.enricher_pb2 import NeighborQuery
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_enricher.corpus import Corpus
from samestory_enricher.index.edge import EdgeBackend
from samestory_enricher.index.memory import MemoryBackend
from samestory_enricher.record import Record
from samestory_enricher.terms import terms_of

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")


def record(name, angle, title, day=None):
    features = ArticleFeatures(
        article_id=name,
        embedding=np.array([np.cos(angle), np.sin(angle)], "<f4").tobytes(),
        publish_time=datetime(2026, 5, day, tzinfo=UTC) if day else None,
    )
    return Record(features, terms_of(title, "", "", "en", []))


def server_backend(**options):
    from qdrant_client import QdrantClient

    from samestory_enricher.index.server import ServerBackend

    return ServerBackend(QdrantClient(**options), "articles", 2)


@pytest.fixture(params=["edge", "server", "memory"])
def reopen(request, tmp_path):
    if request.param == "memory":
        backend = MemoryBackend()
        return lambda: nullcontext(backend)
    if request.param == "edge":
        return lambda: closing(EdgeBackend(tmp_path / "space", 2))
    return lambda: closing(server_backend(path=tmp_path))


@pytest.fixture
def corpus(reopen):
    with reopen() as backend:
        corpus = Corpus(backend)
        corpus.add(
            [
                record("flood", 0.0, "Flood hits Velmar", day=1),
                record("near", 0.1, "Rivers burst their banks", day=2),
                record("words", 1.0, "Velmar counts the cost of the flood", day=2),
                record("late", 0.05, "Flood hits Velmar again", day=20),
                record("undated", 0.5, "???"),
            ]
        )
        yield corpus


def neighbors(corpus, name, **query):
    query = NeighborQuery(**{"dense_count": 9, "sparse_count": 9} | query)
    return corpus.neighbors(list(corpus.records([name])), query)[0]


def test_neighbours_come_best_first_by_meaning_and_by_words(corpus):
    found = neighbors(corpus, "flood")
    assert found.dense.article_ids == ["late", "near", "undated", "words"]
    assert found.dense.scores[1] == pytest.approx(np.cos(0.1))
    assert found.sparse.article_ids == ["late", "words"]
    assert neighbors(corpus, "flood", dense_count=1).dense.article_ids == ["late"]


def test_the_window_holds_only_between_dated_articles(corpus):
    week = timedelta(days=7)
    assert neighbors(corpus, "flood", window=week).dense.article_ids == ["near", "undated", "words"]
    assert len(neighbors(corpus, "undated", window=week).dense.article_ids) == 4


def test_an_article_is_replaced_and_removed(corpus):
    corpus.add([record("late", 1.5, "Elections called")])
    corpus.remove(["near", "never-there"])
    assert neighbors(corpus, "flood").dense.article_ids == ["undated", "words", "late"]
    assert corpus.size() == 4
    with pytest.raises(NotFound, match="near"):
        list(corpus.records(["near"]))


def test_weights_follow_the_corpus_and_survive_a_restart(reopen):
    def weights(corpus):
        return ArticleTable(corpus.weighted([*corpus.records(["0"])])).terms("words").data.tolist()

    with reopen() as backend:
        corpus = Corpus(backend)
        corpus.add([record("0", 0, "Velmar")])
        rare = weights(corpus)
        corpus.add([record(str(n), 0, "Velmar") for n in range(300)])
        corpus.remove(["7"])
        common = weights(corpus)
    assert common[0] < rare[0] / 2
    with reopen() as backend:
        corpus = Corpus(backend)
        corpus.refresh_statistics()
        assert weights(corpus) == common


def test_a_second_user_of_an_edge_index_is_told_so(tmp_path):
    with (
        closing(EdgeBackend(tmp_path / "a", 2)),
        pytest.raises(Misconfigured, match="another process"),
    ):
        EdgeBackend(tmp_path / "a", 2)


def test_a_server_that_is_down_is_named(free_address):
    with pytest.raises(Unavailable, match="cannot reach Qdrant"):
        server_backend(url=f"http://{free_address()}", check_compatibility=False)
