"""Scored edges between articles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from samestory.arrays import Bools, Floats
from samestory.plugins.algorithm import Graph


@dataclass(frozen=True)
class Edges:
    """Each pair of article ids once, with `left` < `right`."""

    left: list[str]
    right: list[str]
    score: Floats
    reranked: Bools
    """Whether the costly signals went into the score."""

    @classmethod
    def of(cls, ids: Sequence[str], graph: Graph, kept: Bools, reranked: bool) -> Self:
        """The `kept` edges of a graph whose nodes are `ids`."""
        names = np.array(ids, dtype=object)
        one, other = names[graph.left[kept]], names[graph.right[kept]]
        left, right = np.minimum(one, other).tolist(), np.maximum(one, other).tolist()
        return cls(left, right, graph.weight[kept].astype(np.float32), np.full(len(left), reranked))

    def __add__(self, other: "Edges") -> "Edges":
        """The two must have no pair in common."""
        scores, reranked = np.r_[self.score, other.score], np.r_[self.reranked, other.reranked]
        return Edges(self.left + other.left, self.right + other.right, scores, reranked)

    def within(self, ids: Sequence[str]) -> tuple[Graph, Bools]:
        """The graph over `ids`, and which edges are reranked. Only the order of `ids` shapes it."""
        node = {name: index for index, name in enumerate(ids)}
        ends = [[node.get(name, -1) for name in side] for side in (self.left, self.right)]
        left, right = np.sort(np.array(ends, dtype=np.int64), axis=0)
        order = np.lexsort((right, left))
        order = order[left[order] >= 0]
        weight = np.asarray(self.score, dtype=np.float32)[order]
        reranked = np.asarray(self.reranked, dtype=bool)[order]
        return Graph(len(ids), left[order], right[order], weight), reranked


NO_EDGES = Edges([], [], np.empty(0, np.float32), np.empty(0, bool))
