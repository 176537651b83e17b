"""Joining groups while a judge finds that they are one. Events and stories both grow so."""

from collections.abc import Callable

import numpy as np

from samestory.arrays import Floats, Ints
from samestory.plugins.algorithm import Graph
from samestory_clusterer.pipeline.comparison import Candidates, Measures, measure
from samestory_clusterer.pipeline.graphs import distinct_pairs, numbered
from samestory_clusterer.pipeline.profiles import Profiles

# The surest merges come first, and what they make is judged anew. Each step is in log-odds above
# the least that a merge needs.
_STEPS = (3, 2, 1.2, 0.6, 0)


class Merging:
    """Groups of nodes, and the pairs of them that an edge of the graph makes candidates."""

    def __init__(self, nodes: Profiles, graph: Graph, labels: Ints) -> None:
        self.labels = labels
        self.groups = nodes.merged(labels)
        rows = np.arange(len(self.groups))
        self._squares = self.groups.products(rows, rows)
        edges = Candidates(graph.left, graph.right, np.empty(0), graph.weight, graph.weight)
        self._pair_up(edges, labels, 0)

    def measures(self) -> Measures:
        return measure(self.groups, self._squares, self.pairs)

    def merge(self, chosen: Ints) -> None:
        """Merge these pairs in turn. A group that has changed must be judged again to move."""
        target, grown, gone = np.arange(len(self.groups)), set(), set()
        ends = self.pairs.small[chosen].tolist(), self.pairs.large[chosen].tolist()
        room = self.groups.sizes.tolist()
        for small, large in zip(*ends, strict=True):
            free = small not in grown and small not in gone and large not in gone
            # A group at most doubles before it is judged again.
            if free and room[large] >= room[small]:
                target[small] = large
                room[large] -= room[small]
                grown.add(large)
                gone.add(small)
        changed = np.isin(target, list(grown))
        same, joined = np.flatnonzero(~changed), numbered(target[changed])
        new = self.groups.take(np.flatnonzero(changed)).merged(joined)
        target[same], target[changed] = np.arange(len(same)), len(same) + joined
        self.groups = Profiles.joined([self.groups.take(same), new])
        rows = np.arange(len(new))
        self._squares = np.concatenate([self._squares[same], new.products(rows, rows)])
        self.labels = target[self.labels]
        self._pair_up(self.pairs, target, len(same))

    def _pair_up(self, old: Candidates, labels: Ints, unchanged: int) -> None:
        """Carry pairs over to their new groups, of which the first `unchanged` are as they were."""
        low, high, apart, places = distinct_pairs(labels[old.small], labels[old.large])
        strongest = np.zeros(len(low), np.float32)
        np.maximum.at(strongest, places, old.strongest[apart])
        products = np.empty((len(low), self._squares.shape[1]), np.float32)
        if unchanged:
            products[places] = old.products[apart]
        fresh = high >= unchanged
        products[fresh] = self.groups.products(low[fresh], high[fresh])
        turned = self.groups.sizes[low] >= self.groups.sizes[high]
        small, large = np.where(turned, high, low), np.where(turned, low, high)
        tie = np.bincount(places, old.tie[apart], len(low)).astype(np.float32)
        self.pairs = Candidates(small, large, products, tie, strongest)


def agglomerate(merging: Merging, judge: Callable[[Measures], Floats], least: float) -> Ints:
    """Merge until `judge` gives no pair the log-odds `least`, and return each node's label."""
    while len(merging.pairs.small):
        odds = judge(merging.measures())
        bar = next((least + step for step in _STEPS if odds.max() >= least + step), None)
        if bar is None:
            break
        merging.merge(np.argsort(-odds, kind="stable")[: np.count_nonzero(odds >= bar)])
    return numbered(merging.labels)
