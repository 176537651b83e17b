"""The way from indexed articles to groups: neighbours, scores, communities, second opinions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from samestory.arrays import Bools, Ints
from samestory.features import ArticleTable
from samestory.plugins.algorithm import Algorithm, Graph, GraphAlgorithm, run_algorithm
from samestory.plugins.registry import load_plugins
from samestory.settings import Settings
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2_grpc import EnricherServiceStub
from samestory.v1.scorer_pb2 import PairScore, ScorePairsRequest
from samestory.v1.scorer_pb2_grpc import ScorerServiceStub
from samestory_clusterer.graph.candidates import Candidates, OnProgress, Pairs, no_progress
from samestory_clusterer.graph.doubt import doubtful_edges
from samestory_clusterer.graph.links import Links
from samestory_clusterer.graph.merging import Pair, constrained, keep_crowds, merge_large, numbered
from samestory_clusterer.graph.tiling import explain_pairs, score_pairs

# Small runs get more than their share of costly pairs, as that takes only seconds, and a stream's
# few articles also put older pairs in doubt. Each counts so many times, up to so many articles.
_BOOSTS = ((3, 2000), (9, 180))

IdPairs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Grouping:
    groups: list[list[str]]
    refined: Links
    """The edges that got the costly signals, with their new scores."""


class Grouper:
    def __init__(
        self, settings: Settings, enricher: EnricherServiceStub, scorer: ScorerServiceStub
    ) -> None:
        self._settings = settings.graph
        self._candidates = Candidates(settings.graph, enricher)
        self._scorer = scorer
        kind = load_plugins("algorithm", settings).get(settings.graph.algorithm)
        self._algorithm: Algorithm = kind.create(settings)
        self.local, self.threshold = self._algorithm.local, self._algorithm.threshold

    def link(self, ids: Sequence[str], on_progress: OnProgress = no_progress) -> Links:
        """Score the edges between indexed articles and their neighbours."""
        takes_graph = isinstance(self._algorithm, GraphAlgorithm)
        pairs = self._hopeful(self._candidates.around(ids if takes_graph else [], on_progress))
        thorough = self._settings.costly_on_all
        scores = score_pairs(self._scorer, pairs, thorough, self._settings.busy_replicas)
        graph = Graph(len(pairs.articles), pairs.left, pairs.right, scores)
        return Links.of(pairs.ids, graph, scores >= self._settings.min_score, thorough)

    def place(self, article: Article) -> Links:
        """Score the edges from an article that is not stored, which is `left` in each."""
        pairs = self._hopeful(self._candidates.around_unstored(article))
        scores, ids = score_pairs(self._scorer, pairs, thorough=False), pairs.ids
        right = [ids[index] for index in pairs.right]
        return Links([article.id] * len(right), right, scores, np.zeros(len(right), dtype=bool))

    def explain(self, pairs: IdPairs) -> list[PairScore]:
        ids = list(dict.fromkeys(name for pair in pairs for name in pair))
        left, right = np.array(_nodes(ids, pairs), dtype=np.int64).reshape(-1, 2).T
        return explain_pairs(self._scorer, Pairs(self._candidates.described(ids), left, right))

    def group(
        self, ids: Sequence[str], links: Links, changed: int, together: IdPairs, apart: IdPairs
    ) -> Grouping:
        """Put every article into a group. Give `ids` in an order set by their content alone.

        `changed` counts those that are new or have new links; it sets the budget of costly pairs.
        """
        graph, settled = links.within(ids)
        labels = self._merged(graph, self._partition(ids, graph))
        doubtful = self._doubtful(graph, labels, settled, changed)
        if doubtful.any():
            before, graph = graph, self._second_opinion(ids, graph, doubtful)
            pieces = keep_crowds(before, graph, labels, self._partition(ids, graph))
            labels = self._merged(graph, pieces)
        if together or apart:
            labels = constrained(graph, labels, _nodes(ids, together), _nodes(ids, apart))
        groups: dict[int, list[str]] = {}
        for name, label in zip(ids, labels.tolist(), strict=True):
            groups.setdefault(label, []).append(name)
        return Grouping(list(groups.values()), Links.of(ids, graph, doubtful, refined=True))

    def _hopeful(self, pairs: Pairs) -> Pairs:
        """Drop the pairs that a first look rules out, before paying for more neighbour searches."""
        described = np.array([one.HasField("neighbors") for one in pairs.articles], dtype=bool)
        if described.all():
            return pairs
        glance = score_pairs(self._scorer, pairs, thorough=False)
        known = described[pairs.left] & described[pairs.right]
        return self._candidates.completed(pairs, known | (glance >= self._settings.min_score / 2))

    def _partition(self, ids: Sequence[str], graph: Graph) -> Ints:
        if len(ids) < 2:
            return np.zeros(len(ids), dtype=np.int64)
        if isinstance(self._algorithm, GraphAlgorithm):
            return numbered(run_algorithm(self._algorithm, graph))
        table = ArticleTable(list(self._candidates.features(ids)))
        return numbered(run_algorithm(self._algorithm, table.matrix(self._settings.matrix)))

    def _merged(self, graph: Graph, labels: Ints) -> Ints:
        return merge_large(graph, labels, self._settings.merge_support)

    def _doubtful(self, graph: Graph, labels: Ints, settled: Bools, changed: int) -> Bools:
        counted = max(changed, *(min(times * changed, most) for times, most in _BOOSTS))
        budget = ceil(self._settings.costly_pairs * counted)
        if not budget or not self._scorer.ScorePairs(ScorePairsRequest()).refinable:
            return np.zeros_like(settled)
        return doubtful_edges(graph, labels, settled, budget, self.threshold)

    def _second_opinion(self, ids: Sequence[str], graph: Graph, edges: Bools) -> Graph:
        used, ends = np.unique([graph.left[edges], graph.right[edges]], return_inverse=True)
        pairs = Pairs(self._candidates.described([ids[index] for index in used]), *ends)
        weight = graph.weight.copy()
        weight[edges] = score_pairs(self._scorer, pairs, True, self._settings.busy_replicas)
        return replace(graph, weight=weight)


def _nodes(ids: Sequence[str], pairs: IdPairs) -> list[Pair]:
    node = {name: index for index, name in enumerate(ids)}
    return [(node[one], node[other]) for one, other in pairs if one in node and other in node]
