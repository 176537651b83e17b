import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samestory.v1.features_pb2 import ArticleFeatures, Matches, Neighbors
from samestory_clusterer.pipeline.candidates import NeighborPairs

IDS = [str(number) for number in range(40)]
some_lists = st.lists(st.sampled_from(IDS), unique=True, max_size=25)


def named(pairs, chosen):
    ends = zip(pairs.left[chosen], pairs.right[chosen], strict=True)
    return {frozenset((pairs.ids[one], pairs.ids[other])) for one, other in ends}


@given(st.lists(st.tuples(some_lists, some_lists), max_size=8), st.randoms())
def test_a_list_is_scored_to_its_end_only_if_its_head_ends_well(given_lists, chance):
    articles, lists = [], []
    for own, both in zip(IDS, given_lists, strict=False):
        dense, sparse = ([id_ for id_ in one if id_ != own] for one in both)
        near = Neighbors(dense=Matches(article_ids=dense), sparse=Matches(article_ids=sparse))
        articles.append(ArticleFeatures(article_id=own, neighbors=near))
        for ids, head in (dense, 10), (sparse, 5):
            lists.append(([frozenset((own, id_)) for id_ in ids], head))
    pairs = NeighborPairs(articles)
    good = np.array([chance.random() < 0.2 for _ in pairs.left], bool)

    heads = {pair for one, head in lists for pair in one[:head]}
    deep = [one for one, head in lists if named(pairs, good) & set(one[head - 3 : head])]
    assert named(pairs, pairs.heads()) == heads
    assert named(pairs, pairs.tails(good * 0.1)) == {pair for one in deep for pair in one} - heads
