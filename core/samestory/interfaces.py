"""What the pipeline needs of the enricher and the scorer.

Each service's plain object implements its interface, and so does its gRPC client.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from samestory.arrays import Floats, Ints
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2 import Analysis, NeighborQuery
from samestory.v1.features_pb2 import ArticleFeatures
from samestory.v1.scorer_pb2 import GetModelResponse, PairScore


@dataclass(frozen=True)
class Pairs:
    """Articles, and pairs of indexes into them."""

    articles: Sequence[ArticleFeatures]
    left: Ints
    right: Ints

    @property
    def ids(self) -> list[str]:
        return [one.article_id for one in self.articles]

    def only(self, chosen: Ints) -> "Pairs":
        """Some of the pairs, with only their articles."""
        used, ends = np.unique([self.left[chosen], self.right[chosen]], return_inverse=True)
        return Pairs([self.articles[row] for row in used], *ends.reshape(2, -1))


class Enriching(Protocol):
    def index(self, articles: Sequence[Article]) -> list[Analysis]:
        """Analyse up to 256 articles and remember them."""

    def analyze(self, articles: Sequence[Article], query: NeighborQuery) -> list[ArticleFeatures]:
        """The features of up to 16 articles, with their neighbours. Nothing is remembered."""

    def features(
        self, ids: Sequence[str], query: NeighborQuery | None = None, onward: bool = False
    ) -> list[ArticleFeatures]:
        """The features of distinct, indexed articles, with their neighbours if there is a `query`.

        With `onward`, the features of those neighbours that are not among `ids` follow.
        """


class Scoring(Protocol):
    def model(self) -> GetModelResponse: ...

    def score(self, pairs: Pairs, thorough: bool = False) -> Floats:
        """The probability that each pair reports one event; `thorough` adds the costly signals."""

    def explain(self, pairs: Pairs, thorough: bool) -> list[PairScore]: ...
