"""The pairs that articles make with their neighbours, and which of those are worth scoring."""

from collections.abc import Iterable, Sequence

import numpy as np

from samestory.arrays import Bools, Floats
from samestory.interfaces import Enriching
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_clusterer.pipeline.graphs import distinct_pairs

# So many neighbours by embedding, and by words, are always scored. The rest of a list is scored if
# one of the last few of those still has some chance.
_HEADS = 10, 5
_LAST_FEW, _SOME_CHANCE = 3, 0.05


class Fetched(dict[str, ArticleFeatures]):
    """The features that are in hand, by article id."""

    def __init__(self, enricher: Enriching) -> None:
        self._enricher = enricher

    def add(self, features: Iterable[ArticleFeatures]) -> None:
        self.update((one.article_id, one) for one in features)

    def of(self, ids: Sequence[str]) -> list[ArticleFeatures]:
        """Those that are not in hand come from the enricher."""
        if missing := [id_ for id_ in ids if id_ not in self]:
            self.add(self._enricher.features(missing))
        return [self[id_] for id_ in ids]


class NeighborPairs:
    """Each article with each of its neighbours, every pair once."""

    def __init__(self, articles: Sequence[ArticleFeatures]) -> None:
        row = {one.article_id: index for index, one in enumerate(articles)}
        lists = [
            [row.setdefault(id_, len(row)) for id_ in matches.article_ids[:]]
            for one in articles
            for matches in (one.neighbors.dense, one.neighbors.sparse)
        ]
        self.ids = list(row)
        """The articles and then their other neighbours, into which `left` and `right` point."""
        sizes = np.array(list(map(len, lists)), np.int64)
        self._list = np.repeat(np.arange(len(lists)), sizes)
        other = np.fromiter((index for rows in lists for index in rows), np.int64, sizes.sum())
        self.left, self.right, _, self._pair = distinct_pairs(self._list // 2, other)
        heads_end = sizes.cumsum() - sizes + np.tile(_HEADS, len(articles))
        self._past_head = np.arange(len(other)) - heads_end[self._list]

    def heads(self) -> Bools:
        """The pairs at the head of some list."""
        return self._among(self._past_head < 0)

    def tails(self, scores: Floats) -> Bools:
        """The other pairs of those lists whose heads have scored well to the end."""
        last = (self._past_head >= -_LAST_FEW) & (self._past_head < 0)
        hopeful = self._list[last & (scores[self._pair] >= _SOME_CHANCE)]
        return self._among(np.isin(self._list, hopeful)) & ~self.heads()

    def _among(self, entries: Bools) -> Bools:
        return np.bincount(self._pair[entries], minlength=len(self.left)) > 0
