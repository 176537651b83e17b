"""The Leiden algorithm (Traag, Waltman and van Eck 2019).

leidenalg and igraph are under the GPL; this is the only module that imports them.
"""

import random
import threading
from typing import Any

import numpy as np
from pydantic import Field
from scipy.sparse.csgraph import connected_components

from samestory.arrays import Ints
from samestory.plugins.algorithm import Graph, GraphAlgorithm
from samestory.settings.section import Section

# igraph has one random generator for the whole process.
_seeded = threading.Lock()


def _converted(graph: Graph) -> Any:
    import igraph

    return igraph.Graph(graph.size, zip(graph.left.tolist(), graph.right.tolist(), strict=True))


class Leiden(GraphAlgorithm):
    """Leiden with the constant Potts model, whose groups do not grow with the graph."""

    name = "leiden"
    local = True

    class Options(Section):
        resolution: float = Field(default=0.85, gt=0)
        """Two groups join when the mean weight over all their pairs is above this."""

    @property
    def threshold(self) -> float:
        return self.options.resolution

    def partition(self, graph: Graph) -> Ints:
        import leidenalg

        # Parting nodes that no chain of edges above the resolution joins never lowers the quality,
        # so the edges between such parts, which are most, need not be looked at.
        strong = graph.weight > self.options.resolution
        ties = Graph(graph.size, graph.left[strong], graph.right[strong], graph.weight[strong])
        _, part = connected_components(ties.adjacency(), directed=False)
        inner = part[graph.left] == part[graph.right]
        nodes, ends = np.unique([graph.left[inner], graph.right[inner]], return_inverse=True)
        left, right = ends.reshape(2, -1)
        found = leidenalg.find_partition(
            _converted(Graph(len(nodes), left, right, graph.weight[inner])),
            leidenalg.CPMVertexPartition,
            weights=graph.weight[inner].tolist(),
            resolution_parameter=self.options.resolution,
            n_iterations=2,
            seed=0,
        )
        labels = len(nodes) + np.arange(graph.size)
        labels[nodes] = found.membership
        return np.unique(labels, return_inverse=True)[1]


class LeidenModularity(GraphAlgorithm):
    """Leiden with modularity, which finds larger groups in a larger graph."""

    name = "leiden-modularity"

    class Options(Section):
        resolution: float = Field(default=1.0, gt=0)
        """Higher gives more and smaller groups."""

    def partition(self, graph: Graph) -> Ints:
        import igraph

        # igraph's own is several times faster than leidenalg, and topics call this very often.
        with _seeded:
            igraph.set_random_number_generator(random.Random(0))
            found = _converted(graph).community_leiden(
                "modularity", graph.weight.tolist(), self.options.resolution, n_iterations=3
            )
        return np.array(found.membership)
