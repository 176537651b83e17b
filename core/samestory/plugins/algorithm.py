"""Community-detection plugins. Both events and topics are found through them."""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from samestory.arrays import Floats, Ints
from samestory.plugins.base import Plugin, blaming

NOISE = -1
ALGORITHM_FAILED = "ALGORITHM_FAILED"


@dataclass(frozen=True)
class Graph:
    """An undirected graph over the nodes 0 to `size` - 1. Each edge is listed once."""

    size: int
    left: Ints
    right: Ints
    weight: Floats
    """From 0 to 1. For events, the probability that the two articles report the same one."""

    def adjacency(self) -> csr_array:
        """The symmetric (size, size) matrix of weights."""
        half = csr_array((self.weight, (self.left, self.right)), shape=(self.size, self.size))
        return half + half.T


class _Grouping(Plugin, ABC):
    @property
    def threshold(self) -> float:
        """About the mean score with a group's articles at which one more joins it."""
        return 0.5


class GraphAlgorithm(_Grouping):
    """Finds communities in a weighted graph."""

    local: ClassVar[bool] = False
    """Whether a part of the graph, taken alone, gets the communities it has within the whole.
    Only then can a live store cluster just the part that new articles touch."""

    @abstractmethod
    def partition(self, graph: Graph) -> Ints:
        """Return a label for each node, or NOISE. The same input must give the same output."""


class MatrixAlgorithm(_Grouping):
    """Finds clusters among the rows of a matrix."""

    local: ClassVar[bool] = False

    @abstractmethod
    def partition(self, rows: Floats | csr_array) -> Ints:
        """Return a label for each row, or NOISE. Rows have length 1, or 0 if they are empty."""


Algorithm = GraphAlgorithm | MatrixAlgorithm


def run_algorithm(algorithm: Algorithm, data: Graph | Floats | csr_array) -> Ints:
    """Partition `data`, and refuse an answer that is not one integer for each item."""
    size = data.size if isinstance(data, Graph) else data.shape[0]
    if size < 2:
        return np.zeros(size, dtype=np.int64)
    with blaming(algorithm.name, ALGORITHM_FAILED):
        # The graph's edges are stored afterwards, so the plugin gets its own.
        given = deepcopy(data) if isinstance(data, Graph) else data
        labels = np.asarray(algorithm.partition(given))  # type: ignore[arg-type]
        if labels.shape != (size,) or labels.dtype.kind not in "iu":
            raise ValueError(f"it returned {labels.dtype}{list(labels.shape)}, not {size} integers")
        if labels.min() < NOISE:
            raise ValueError(f"it returned the label {labels.min()}; only {NOISE} may be negative")
    return labels.astype(np.int64)
