from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samestory.features import ArticleTable
from samestory.interfaces import Pairs
from samestory.plugins.algorithm import NOISE, Graph
from samestory.plugins.samples import sample_features
from samestory.v1.features_pb2 import ArticleFeatures
from samestory.v1.scorer_pb2 import ScorePairsResponse
from samestory_clusterer import remote
from samestory_clusterer.pipeline.edges import Edges
from samestory_clusterer.pipeline.graphs import numbered
from samestory_clusterer.pipeline.merging import Merging, agglomerate
from samestory_clusterer.pipeline.profiles import Profiles
from samestory_clusterer.pipeline.reranking import uncertain_edges

NODES = Profiles.of(ArticleTable(sample_features()))
some_pairs = st.lists(st.sampled_from(list(combinations(range(6), 2))), min_size=1, unique=True)


def graph_of(size, edges):
    left, right, weight = np.array(edges, dtype=float).reshape(-1, 3).T
    return Graph(size, left.astype(int), right.astype(int), weight)


def test_each_noise_node_becomes_a_group_of_its_own():
    assert numbered(np.array([NOISE, NOISE, 5, 5, -7])).tolist() == [0, 1, 2, 2, 3]


def test_the_graph_depends_on_the_order_of_ids_alone():
    one = Edges(["a", "b", "a"], ["b", "c", "z"], np.array([0.1, 0.2, 0.3]), np.array([0, 1, 0]))
    graph, reranked = one.within(["c", "b", "a"])
    assert (graph.left.tolist(), graph.right.tolist()) == ([0, 1], [1, 2])
    assert np.allclose(graph.weight, [0.2, 0.1]) and reranked.tolist() == [True, False]


@given(some_pairs, st.integers(0, 100))
def test_merging_step_by_step_measures_as_starting_from_those_groups_does(pairs, seed):
    graph, chance = graph_of(6, [(*pair, 0.5) for pair in pairs]), np.random.default_rng(seed)

    merging = Merging(NODES, graph, np.arange(6))

    def judge(measures):
        anew = Merging(NODES, graph, merging.labels).measures()
        for name, values in measures.items():
            # Of these there are more than a profile keeps.
            assert name.startswith("grams") or np.allclose(values, anew[name], atol=1e-3), name
        return chance.normal(0, 2, len(merging.pairs.small))

    labels = agglomerate(merging, judge, 0)
    linked = {node for pair in pairs for node in pair}
    assert all(np.sum(labels == labels[node]) == 1 for node in set(range(6)) - linked)


def test_profiles_are_stored_whole():
    groups = NODES.merged(np.array([0, 0, 0, 1, 2, 2]))
    again = Profiles.unpacked([groups.packed(row) for row in range(3)])
    ends = np.array([0, 0, 1]), np.array([0, 1, 2])
    assert np.array_equal(again.products(*ends), groups.products(*ends))
    assert np.array_equal(again.spans, groups.spans, equal_nan=True)
    assert again.sizes.tolist() == [3, 1, 2]


def test_the_costly_signal_goes_where_it_can_move_an_article():
    solid = [(a, b, 0.5 if (a, b) == (0, 1) else 0.99) for a, b in combinations(range(8), 2)]
    graph = graph_of(12, [*solid, (8, 9, 0.4), (10, 11, 0.999)])
    labels = np.array([0] * 8 + [1, 2, 3, 3])
    fresh = np.zeros(len(graph.left), dtype=bool)
    chosen = uncertain_edges(graph, labels, fresh, budget=1, threshold=0.35)
    assert graph.left[chosen].tolist() == [8]
    assert not (uncertain_edges(graph, labels, chosen, budget=9, threshold=0.35) & chosen).any()


def test_tiles_stay_small_and_score_every_pair(monkeypatch):
    class Product:
        def ScorePairs(self, request):
            assert sum(one.ByteSize() for one in request.articles) < 2500
            value = [int(one.article_id) for one in request.articles]
            ends = zip(request.left, request.right, strict=True)
            return ScorePairsResponse(scores=[value[a] * value[b] for a, b in ends])

    monkeypatch.setattr(remote, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(remote, "ScorerServiceStub", lambda _: Product())
    articles = [ArticleFeatures(article_id=str(n), lead="x" * 100) for n in range(60)]
    left, right = np.triu_indices(60, 1)
    assert (remote.RemoteScorer(None, 1).score(Pairs(articles, left, right)) == left * right).all()
