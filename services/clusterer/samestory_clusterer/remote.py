"""The enricher and the scorer behind gRPC, with the interfaces of the plain objects."""

import time
from collections.abc import Iterator, Sequence

import grpc
import numpy as np

from samestory.arrays import Floats, Ints
from samestory.interfaces import Pairs
from samestory.limits import MAX_REQUEST_BYTES, batched
from samestory.rpc.client import call_pool
from samestory.v1 import enricher_pb2, scorer_pb2
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2 import Analysis, NeighborQuery
from samestory.v1.enricher_pb2_grpc import EnricherServiceStub
from samestory.v1.features_pb2 import ArticleFeatures
from samestory.v1.scorer_pb2_grpc import ScorerServiceStub

_IDS_PER_CALL = 20_000
_STREAM_SECONDS = 900
# A request holds articles from two blocks, and the pairs.
_BLOCK_BYTES = MAX_REQUEST_BYTES // 4
_QUICK_PAIRS = 200_000
_THOROUGH_PAIRS = 1000
# A scorer that restarts with another model is noticed within this time.
_MODEL_SECONDS = 60


class RemoteEnricher:
    def __init__(self, channel: grpc.Channel) -> None:
        self._stub = EnricherServiceStub(channel)

    def index(self, articles: Sequence[Article]) -> list[Analysis]:
        request = enricher_pb2.IndexArticlesRequest(articles=articles)
        return list(self._stub.IndexArticles(request).analyses)

    def analyze(self, articles: Sequence[Article], query: NeighborQuery) -> list[ArticleFeatures]:
        request = enricher_pb2.AnalyzeArticlesRequest(articles=articles, query=query)
        return list(self._stub.AnalyzeArticles(request).features)

    def features(
        self, ids: Sequence[str], query: NeighborQuery | None = None, onward: bool = False
    ) -> list[ArticleFeatures]:
        found: dict[str, ArticleFeatures] = {}
        for page in batched(ids, _IDS_PER_CALL):
            request = enricher_pb2.StreamFeaturesRequest(
                article_ids=page, query=query, onward=onward
            )
            for reply in self._stub.StreamFeatures(request, timeout=_STREAM_SECONDS):
                for one in reply.features:
                    if one.HasField("neighbors") or one.article_id not in found:
                        found[one.article_id] = one
        return [*map(found.pop, ids), *found.values()]


class RemoteScorer:
    def __init__(self, channel: grpc.Channel, replicas: int) -> None:
        self._stub, self._replicas = ScorerServiceStub(channel), replicas
        self._model, self._expiry = scorer_pb2.GetModelResponse(), 0.0

    def model(self) -> scorer_pb2.GetModelResponse:
        if time.monotonic() >= self._expiry:
            self._model = self._stub.GetModel(scorer_pb2.GetModelRequest())
            self._expiry = time.monotonic() + _MODEL_SECONDS
        return self._model

    def score(self, pairs: Pairs, thorough: bool = False) -> Floats:
        scores = np.zeros(len(pairs.left), dtype=np.float32)
        for chosen, reply in self._replies(pairs, thorough, explain=False):
            scores[chosen] = reply.scores
        return scores

    def explain(self, pairs: Pairs, thorough: bool) -> list[scorer_pb2.PairScore]:
        found: dict[int, scorer_pb2.PairScore] = {}
        for chosen, reply in self._replies(pairs, thorough, explain=True):
            found.update(zip(chosen.tolist(), reply.explanations, strict=True))
        return [found[index] for index in range(len(pairs.left))]

    def _replies(
        self, pairs: Pairs, thorough: bool, explain: bool
    ) -> Iterator[tuple[Ints, scorer_pb2.ScorePairsResponse]]:
        def ask(chosen: Ints) -> tuple[Ints, scorer_pb2.ScorePairsResponse]:
            part = pairs.only(chosen)
            request = scorer_pb2.ScorePairsRequest(
                articles=part.articles,
                left=part.left.tolist(),
                right=part.right.tolist(),
                thorough=thorough,
                explain=explain,
            )
            return chosen, self._stub.ScorePairs(request)

        most = _THOROUGH_PAIRS if thorough or explain else _QUICK_PAIRS
        with call_pool(self._replicas) as calls:
            yield from calls.map(ask, _tiles(pairs, most))


def _tiles(pairs: Pairs, most: int) -> Iterator[Ints]:
    """Group the pairs by the blocks of their two articles.

    Blocks follow time, so that in dated news most pairs fall into few tiles and each article is
    sent only a few times.
    """
    order = np.argsort([one.publish_time.seconds for one in pairs.articles], kind="stable")
    sizes = np.array([one.ByteSize() for one in pairs.articles], dtype=np.int64)
    block = np.empty(len(order), dtype=np.int64)
    block[order] = np.cumsum(sizes[order]) // _BLOCK_BYTES
    low, high = np.sort([block[pairs.left], block[pairs.right]], axis=0)
    tile = low * len(order) + high
    by_tile = np.argsort(tile, kind="stable")
    for members in np.split(by_tile, np.flatnonzero(np.diff(tile[by_tile])) + 1):
        for start in range(0, len(members), most):
            yield members[start : start + most]
