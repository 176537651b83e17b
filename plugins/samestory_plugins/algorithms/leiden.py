"""The Leiden algorithm (Traag, Waltman and van Eck 2019).

igraph is under the GPL; this is the only module that imports it.
"""

import random
import threading

import numpy as np
from pydantic import Field
from scipy.sparse.csgraph import connected_components

from samestory.arrays import Ints
from samestory.plugins.algorithm import Graph, GraphAlgorithm
from samestory.settings.section import Section

# igraph has one random generator for the whole process.
_seeded = threading.Lock()


def _communities(graph: Graph, objective: str, resolution: float) -> Ints:
    import igraph

    edges = zip(graph.left.tolist(), graph.right.tolist(), strict=True)
    converted = igraph.Graph(graph.size, edges)
    with _seeded:
        igraph.set_random_number_generator(random.Random(0))
        found = converted.community_leiden(
            objective, graph.weight.tolist(), resolution, n_iterations=3
        )
    return np.array(found.membership, np.int64)


class Leiden(GraphAlgorithm):
    """Leiden with the constant Potts model, whose groups do not grow with the graph."""

    name = "leiden"
    local = True

    class Options(Section):
        resolution: float = Field(default=0.75, gt=0)
        """Two groups join when the mean weight over all their pairs is above this."""

    @property
    def threshold(self) -> float:
        return self.options.resolution

    def partition(self, graph: Graph) -> Ints:
        # Parting nodes that no chain of edges above the resolution joins never lowers the quality,
        # so the edges between such parts, which are most, need not be looked at.
        strong = graph.weight > self.options.resolution
        ties = Graph(graph.size, graph.left[strong], graph.right[strong], graph.weight[strong])
        _, part = connected_components(ties.adjacency(), directed=False)
        inner = part[graph.left] == part[graph.right]
        nodes, ends = np.unique([graph.left[inner], graph.right[inner]], return_inverse=True)
        left, right = ends.reshape(2, -1)
        close = Graph(len(nodes), left, right, graph.weight[inner])
        labels = len(nodes) + np.arange(graph.size)
        labels[nodes] = _communities(close, "CPM", self.options.resolution)
        return np.unique(labels, return_inverse=True)[1]


class LeidenModularity(GraphAlgorithm):
    """Leiden with modularity, which finds larger groups in a larger graph."""

    name = "leiden-modularity"

    class Options(Section):
        resolution: float = Field(default=1.0, gt=0)
        """Higher gives more and smaller groups."""

    def partition(self, graph: Graph) -> Ints:
        return _communities(graph, "modularity", self.options.resolution)
