"""From indexed articles to scored edges, and from those to events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from math import ceil, log

import numpy as np
from scipy.special import expit, logit

from samestory.arrays import Bools, Floats, Ints
from samestory.features import ArticleTable
from samestory.interfaces import Enriching, Pairs, Scoring
from samestory.plugins.algorithm import Algorithm, Graph, GraphAlgorithm, run_algorithm
from samestory.plugins.registry import load_plugins
from samestory.settings import Settings
from samestory.settings.graph import GraphSettings
from samestory.v1.enricher_pb2 import NeighborQuery
from samestory.v1.features_pb2 import ArticleFeatures
from samestory.v1.scorer_pb2 import PairScore
from samestory_clusterer.pipeline.candidates import Fetched, NeighborPairs
from samestory_clusterer.pipeline.comparison import GroupJudge
from samestory_clusterer.pipeline.edges import NO_EDGES, Edges
from samestory_clusterer.pipeline.graphs import numbered
from samestory_clusterer.pipeline.merging import Merging, agglomerate
from samestory_clusterer.pipeline.profiles import Profiles
from samestory_clusterer.pipeline.reports import Reports, fold_reprints
from samestory_clusterer.pipeline.reranking import uncertain_edges

# Each step of `graph.detail` takes this much from the log-odds of every pair.
_DETAIL_STEP = 0.7
# For so few, a second call would cost more than scoring pairs that are then left out.
FEW_ARTICLES = 3


@dataclass(frozen=True)
class Events:
    labels: Ints
    """Each article's event, from 0 up."""
    reports: Reports
    profiles: Profiles
    """One for each report."""
    reranked: Edges
    """The edges that got the costly signals, with their new scores."""


def neighbor_query(settings: GraphSettings) -> NeighborQuery:
    query = NeighborQuery(
        dense_count=settings.dense_neighbors,
        sparse_count=settings.sparse_neighbors,
        fold_reprints=True,
    )
    query.window.FromTimedelta(timedelta(days=settings.window_days))
    return query


def paired(articles: Sequence[ArticleFeatures]) -> Pairs:
    """Each article with all its neighbours, which must be among `articles`."""
    pairs = NeighborPairs(articles)
    return Pairs(articles, pairs.left, pairs.right)


class EventFinder:
    def __init__(self, settings: Settings, enricher: Enriching, scorer: Scoring) -> None:
        self.settings, self.enricher, self.scorer = settings.graph, enricher, scorer
        self.query = neighbor_query(settings.graph)
        kind = load_plugins("algorithm", settings).get(settings.graph.algorithm)
        self.algorithm: Algorithm = kind.create(settings)

    def score(self, articles: Sequence[ArticleFeatures], known: Fetched) -> Edges:
        """Score the edges from articles to their neighbours. All that is read is then `known`."""
        known.add(articles)
        if not isinstance(self.algorithm, GraphAlgorithm):
            return NO_EDGES
        pairs, thorough = NeighborPairs(articles), self.settings.costly_on_all
        scores = np.full(len(pairs.left), -1, np.float32)

        def score(chosen: Bools) -> None:
            if chosen.any():
                both = pairs.left[chosen], pairs.right[chosen]
                used, ends = np.unique(both, return_inverse=True)
                features = known.of([pairs.ids[row] for row in used.tolist()])
                asked = self.completed(Pairs(features, *ends.reshape(2, -1)))
                known.add(asked.articles)
                scores[chosen] = self.scorer.score(asked, thorough)

        if len(articles) <= FEW_ARTICLES and not thorough:
            score(np.ones(len(scores), bool))
            scores[~(pairs.heads() | pairs.tails(scores))] = -1
        else:
            score(pairs.heads())
            score(pairs.tails(scores))
        graph = Graph(len(pairs.ids), pairs.left, pairs.right, scores)
        return Edges.of(pairs.ids, graph, scores >= self.settings.min_score, thorough)

    def completed(self, pairs: Pairs) -> Pairs:
        """The pairs with the neighbours of all their articles, if a signal reads those."""
        if not self.scorer.model().reads_neighbors:
            return pairs
        used = (pairs.articles[row] for row in np.union1d(pairs.left, pairs.right))
        bare = [one.article_id for one in used if not one.HasField("neighbors")]
        found = {one.article_id: one for one in self.enricher.features(bare, self.query)}
        return replace(pairs, articles=[found.get(one.article_id, one) for one in pairs.articles])

    def group(self, articles: Sequence[ArticleFeatures], edges: Edges, changed: int) -> Events:
        """Put every article into an event. Give them in an order set by their content alone.

        `changed` counts those that are new or have new edges; it sets the budget for reranking.
        """
        ids = [one.article_id for one in articles]
        graph, reranked = edges.within(ids)
        events = self._events(articles, graph)
        chosen = self._worth_reranking(graph, events.labels, reranked, changed)
        if not chosen.any():
            return events
        pairs = self.completed(Pairs(articles, graph.left[chosen], graph.right[chosen]))
        graph.weight[chosen] = self.scorer.score(pairs, thorough=True)
        return replace(self._events(articles, graph), reranked=Edges.of(ids, graph, chosen, True))

    def explain(self, pairs: Sequence[tuple[str, str]], edges: Edges) -> list[PairScore]:
        """The signals of pairs of indexed articles. One with an edge keeps that edge's score."""
        ids = {id_: row for row, id_ in enumerate({id_: None for pair in pairs for id_ in pair})}
        ends = np.array([[ids[one], ids[other]] for one, other in pairs]).T
        asked = self.completed(Pairs(self.enricher.features(list(ids)), *ends))
        place = {pair: row for row, pair in enumerate(zip(edges.left, edges.right, strict=True))}
        rows = [place.get((min(pair), max(pair))) for pair in pairs]
        reranked = np.array([row is not None and edges.reranked[row] for row in rows])
        found: dict[int, PairScore] = {}
        for thorough in (False, True):
            if len(chosen := np.flatnonzero(reranked == thorough)):
                scores = self.scorer.explain(asked.only(chosen), thorough)
                found.update(zip(chosen.tolist(), scores, strict=True))
        for pair, row in enumerate(rows):
            if row is not None:
                found[pair].score = edges.score[row]
        return [found[pair] for pair in range(len(pairs))]

    def pieces(
        self, articles: Sequence[ArticleFeatures], graph: Graph
    ) -> tuple[Reports, Profiles, Ints]:
        """Fold the reprints, and have the algorithm find what surely belongs together."""
        reports = fold_reprints(ArticleTable(articles), graph, self.settings.window_days)
        table = ArticleTable([articles[row] for row in reports.originals])
        data: Graph | Floats
        if isinstance(self.algorithm, GraphAlgorithm):
            shift = _DETAIL_STEP * self.settings.detail
            data = replace(reports.graph, weight=expit(logit(reports.graph.weight) - shift))
        else:
            data = table.matrix(self.settings.matrix)
        return reports, Profiles.of(table), numbered(run_algorithm(self.algorithm, data))

    def _events(self, articles: Sequence[ArticleFeatures], graph: Graph) -> Events:
        reports, profiles, labels = self.pieces(articles, graph)
        if self.settings.merge_support:
            merging = Merging(profiles, reports.graph, labels)
            least = log(self.settings.merge_support) + _DETAIL_STEP * self.settings.detail
            labels = agglomerate(merging, GroupJudge(self.scorer.model().events), least)
        return Events(labels[reports.of_article], reports, profiles, NO_EDGES)

    def _worth_reranking(self, graph: Graph, labels: Ints, reranked: Bools, changed: int) -> Bools:
        budget = ceil(self.settings.costly_pairs * changed)
        if not budget or not self.scorer.model().refinable:
            return np.zeros_like(reranked)
        return uncertain_edges(graph, labels, reranked, budget, self.algorithm.threshold)
