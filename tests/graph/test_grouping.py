from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samestory.plugins.algorithm import NOISE, Graph
from samestory.v1.features_pb2 import ArticleFeatures
from samestory.v1.scorer_pb2 import ScorePairsResponse
from samestory_clusterer.graph import tiling
from samestory_clusterer.graph.candidates import Pairs
from samestory_clusterer.graph.doubt import doubtful_edges
from samestory_clusterer.graph.links import Links
from samestory_clusterer.graph.merging import constrained, keep_crowds, numbered


def graph_of(size, edges):
    left, right, weight = np.array(edges, dtype=float).reshape(-1, 3).T
    return Graph(size, left.astype(int), right.astype(int), weight)


def test_each_noise_node_becomes_a_group_of_its_own():
    assert len(set(numbered(np.array([NOISE, NOISE, 5, 5, -7])))) == 4


def test_the_graph_depends_on_the_order_of_ids_alone():
    one = Links(["a", "b", "a"], ["b", "c", "z"], np.array([0.1, 0.2, 0.3]), np.array([0, 1, 0]))
    graph, refined = one.within(["c", "b", "a"])
    assert (graph.left.tolist(), graph.right.tolist()) == ([0, 1], [1, 2])
    assert np.allclose(graph.weight, [0.2, 0.1]) and refined.tolist() == [True, False]


def test_a_split_leaves_the_others_with_their_closest():
    graph = graph_of(4, [(0, 1, 0.9), (2, 3, 0.9), (1, 2, 0.5)])
    labels = constrained(graph, np.zeros(4, dtype=int), [], [(0, 3)])
    assert labels[0] == labels[1] != labels[2] == labels[3]


pairs = st.lists(st.sampled_from(list(combinations(range(7), 2))), max_size=5, unique=True)


@given(st.lists(st.integers(0, 2), min_size=7, max_size=7), pairs, pairs, pairs)
def test_constraints_hold_and_other_groups_are_untouched(given_labels, edges, together, apart):
    before = numbered(np.array(given_labels))
    graph = graph_of(7, [(*edge, 0.5) for edge in edges])
    after = constrained(graph, before, together, apart)
    assert all(after[a] != after[b] for a, b in apart)
    assert apart or all(after[a] == after[b] for a, b in together)
    touched = {before[node] for pair in together + apart for node in pair}
    for a, b in combinations(range(7), 2):
        if before[a] not in touched:
            assert (after[a] == after[b]) == (before[a] == before[b])


def test_the_costly_signal_goes_where_it_can_move_an_article():
    solid = [(a, b, 0.5 if (a, b) == (0, 1) else 0.99) for a, b in combinations(range(8), 2)]
    graph = graph_of(12, [*solid, (8, 9, 0.4), (10, 11, 0.999)])
    labels = np.array([0] * 8 + [1, 2, 3, 3])
    fresh = np.zeros(len(graph.left), dtype=bool)
    chosen = doubtful_edges(graph, labels, fresh, budget=1, threshold=0.35)
    assert graph.left[chosen].tolist() == [8]
    assert not (doubtful_edges(graph, labels, chosen, budget=9, threshold=0.35) & chosen).any()


def test_a_crowded_event_stays_whole_unless_second_opinions_weaken_it():
    ring = [(node, node + 1) for node in range(23)]
    before, up, down = (graph_of(24, [(*edge, w) for edge in ring]) for w in (0.3, 0.4, 0.2))
    old, pieces = np.repeat([0, 1], [20, 4]), np.arange(24) // 2
    assert sorted(np.bincount(keep_crowds(before, up, old, pieces))) == [2, 2, 20]
    assert (keep_crowds(before, down, old, pieces) == pieces).all()


def test_tiles_stay_small_and_score_every_pair(monkeypatch):
    class Product:
        def ScorePairs(self, request):
            assert sum(one.ByteSize() for one in request.articles) < 2500
            value = [int(one.article_id) for one in request.articles]
            ends = zip(request.left, request.right, strict=True)
            return ScorePairsResponse(scores=[value[a] * value[b] for a, b in ends])

    monkeypatch.setattr(tiling, "_BLOCK_BYTES", 1000)
    articles = [ArticleFeatures(article_id=str(n), lead="x" * 100) for n in range(60)]
    left, right = np.triu_indices(60, 1)
    assert (
        tiling.score_pairs(Product(), Pairs(articles, left, right), False) == left * right
    ).all()
