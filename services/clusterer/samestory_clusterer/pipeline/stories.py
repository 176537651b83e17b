"""From events to running stories, by the same merging that makes events."""

from math import log

import numpy as np

from samestory.arrays import Ints
from samestory.features import unit_rows
from samestory.nearest import DenseRows, SparseRows
from samestory.plugins.algorithm import Graph
from samestory.settings.graph import GraphSettings
from samestory.v1.scorer_pb2 import GroupModel
from samestory_clusterer.pipeline.comparison import GroupJudge
from samestory_clusterer.pipeline.graphs import distinct_pairs
from samestory_clusterer.pipeline.merging import Merging, agglomerate
from samestory_clusterer.pipeline.profiles import Profiles

# Candidates for each event by its embedding, and as many by its names and words.
_NEAREST = 5


def find_stories(
    events: Profiles, pairs: Graph, labels: Ints, model: GroupModel, settings: GraphSettings
) -> Ints:
    """Join the groups of events that `labels` gives, along `pairs`. Return each event's group.

    A group of one event is no story.
    """
    merging = Merging(events, pairs, labels)
    return agglomerate(merging, GroupJudge(model), log(settings.story_support))


def candidate_pairs(size: int, one: Ints, other: Ints) -> Graph:
    """Pairs of events as a graph. Scores of articles say nothing here, so it has no weights."""
    left, right, _, _ = distinct_pairs(one, other)
    return Graph(size, left, right, np.zeros(len(left), np.float32))


def nearest_events(events: Profiles, reach_days: float) -> Graph:
    """Pair each event with those most like it, among the undated and those within reach."""
    terms = unit_rows(events.view("entities") + events.view("words"))
    embeddings = unit_rows(events.embeddings)
    reach = events.spans + np.array([-reach_days, reach_days])
    lists = (
        DenseRows(embeddings, events.spans).nearest(embeddings, reach, _NEAREST + 1),
        SparseRows(terms, events.spans).nearest(terms, reach, _NEAREST + 1),
    )
    found, scores = np.hstack([one[0] for one in lists]), np.hstack([one[1] for one in lists])
    return candidate_pairs(len(events), np.nonzero(scores > 0)[0], found[scores > 0])
