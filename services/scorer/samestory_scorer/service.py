"""The scorer's gRPC face."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from grpc import ServicerContext

from samestory.errors import InvalidInput
from samestory.interfaces import Pairs
from samestory.limits import check_count
from samestory.plugins.listing import PluginServicer
from samestory.settings import Settings
from samestory.v1 import scorer_pb2 as pb
from samestory.v1.scorer_pb2_grpc import ScorerServiceServicer
from samestory_scorer.scoring import PairScorer


@contextmanager
def open_service(settings: Settings, draining: threading.Event) -> Iterator[list[object]]:
    yield [ScorerServicer(PairScorer(settings)), PluginServicer("scorer", settings)]


class ScorerServicer(ScorerServiceServicer):
    def __init__(self, scorer: PairScorer) -> None:
        self.plain = scorer

    def ScorePairs(
        self, request: pb.ScorePairsRequest, context: ServicerContext
    ) -> pb.ScorePairsResponse:
        check_count(request.articles, 50_000, "articles")
        check_count(request.left, 2000 if request.explain or request.thorough else 500_000, "left")
        left, right = np.array(request.left, np.int64), np.array(request.right, np.int64)
        if len(left) != len(right):
            raise InvalidInput("left and right must be equally long", field="right")
        if len(left) and max(left.max(), right.max()) >= len(request.articles):
            raise InvalidInput("a pair points past the end of articles", field="left")
        pairs = Pairs(request.articles, left, right)
        reply = pb.ScorePairsResponse(refinable=self.plain.model().refinable)
        if request.explain:
            reply.explanations.extend(self.plain.explain(pairs, request.thorough))
            reply.scores.extend(one.score for one in reply.explanations)
        else:
            reply.scores.extend(self.plain.score(pairs, request.thorough).tolist())
        return reply

    def GetModel(
        self, request: pb.GetModelRequest, context: ServicerContext
    ) -> pb.GetModelResponse:
        return self.plain.model()
