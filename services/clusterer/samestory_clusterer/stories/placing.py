"""Giving events their stories, and the stories their ids, in one region of a live store.

As with events, the model gives each a home and knows nothing of corrections. Those are laid over
the homes last, so that they can be lifted off again.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from samestory.features import row_products, unit_rows
from samestory.settings.graph import GraphSettings
from samestory.v1.scorer_pb2 import GroupModel
from samestory_clusterer.events.constraints import Constraints, Pair, Rule
from samestory_clusterer.events.correcting import Edge, constrained
from samestory_clusterer.events.lineage import STORY, Taken, assign_ids, majority_claims
from samestory_clusterer.pipeline.graphs import numbered
from samestory_clusterer.pipeline.profiles import Profiles
from samestory_clusterer.pipeline.stories import candidate_pairs, find_stories, nearest_events
from samestory_clusterer.stories.description import event_digest


class Node(NamedTuple):
    """One event, or under a story's id all those of its events that stay as they are."""

    id: str
    story: str | None
    home: str | None
    """The story that it would be in but for corrections, or was the last event of."""
    start: str | None
    """Nodes that share this stay together. One without any is judged anew."""
    events: int
    articles: int
    profile: bytes
    """Empty while it waits to be worked out again."""

    @property
    def digest(self) -> bytes:
        return event_digest(self.id)


class Place(NamedTuple):
    story: str | None
    home: str | None


Group = Sequence[Node]


def group_nodes(
    nodes: Sequence[Node], near: Iterable[Pair], model: GroupModel, settings: GraphSettings
) -> tuple[dict[str, str], list[Edge]]:
    """Judge the nodes that have no `start` against those most like them, and those `near` them.

    Return how to join them, for `started`, and how alike the pairs that were judged are.
    """
    known = [node for node in nodes if node.profile]
    due = np.array([node.start is None for node in known], bool)
    if len(known) < 2 or not due.any():
        return {}, []
    profiles = Profiles.unpacked([node.profile for node in known])
    row = {node.id: index for index, node in enumerate(known)}
    found = [(row[one], row[other]) for one, other in near if one in row and other in row]
    nearest = nearest_events(profiles, settings.story_days)
    ends = np.hstack([[nearest.left, nearest.right], np.array(found, np.int64).reshape(-1, 2).T])
    pairs = candidate_pairs(len(known), *ends[:, due[ends].any(axis=0)])
    starts = [node.start or node.id for node in known]
    labels = numbered(np.unique(starts, return_inverse=True)[1])
    labels = find_stories(profiles, pairs, labels, model, settings)
    joined = dict(zip(starts, map(str, labels.tolist()), strict=True))
    alike = row_products(unit_rows(profiles.embeddings), pairs.left, pairs.right)
    edges = zip(pairs.left.tolist(), pairs.right.tolist(), alike.tolist(), strict=True)
    return joined, [(known[a].id, known[b].id, score) for a, b, score in edges]


def started(nodes: Iterable[Node], joined: Mapping[str, str] | None = None) -> list[Group]:
    """The groups that nodes start in, made one where they are `joined` under the same name."""
    groups = defaultdict(list)
    for node in nodes:
        start = node.start or node.id
        groups[joined.get(start, start) if joined else start].append(node)
    return list(groups.values())


def place(
    groups: Sequence[Group],
    edges: Iterable[Edge],
    rules: Sequence[Rule],
    created: Mapping[str, int],
    taken: Taken,
) -> dict[str, Place]:
    """Apply the rules, which name nodes, and say where each node is now."""
    nodes = {node.id: node for group in groups for node in group}
    sizes = {id_: node.articles for id_, node in nodes.items()}
    bound = {id_ for rule in rules for id_ in rule.articles()}
    moved = {id_ for rule in rules if rule.moves_out for id_ in rule.sides.get(0, [])}
    moved = {id_ for id_ in moved if nodes[id_].events == 1}

    # A lone event keeps an id only if no story wants it, and needs a new one only for an undo.
    claims = majority_claims(groups, {n.id: n.home for n in nodes.values()}, created, moved, sizes)
    claims.sort(key=lambda claim: not _is_story(groups[claim[1]]))
    inherited = {id_ for id_, _ in claims}
    ids = assign_ids(groups, claims, lambda new: taken(new) | inherited.intersection(new), STORY)
    homes = {
        node.id: id_
        for id_, group in zip(ids, groups, strict=True)
        if id_ in inherited or _is_story(group) or group[0].id in bound
        for node in group
    }

    constraints = Constraints(rules)
    # What no rule names stays with the first of its group, which is not to be one that leaves.
    listed = [sorted((node.id for node in group), key=moved.__contains__) for group in groups]
    parts = constrained(listed, edges, constraints.together, constraints.apart)
    stories = [group for part in parts if _is_story(group := [nodes[id_] for id_ in part])]
    untouched = (at for at, group in enumerate(stories) if bound.isdisjoint(n.id for n in group))
    claims = [
        *((homes[stories[at][0].id], at) for at in untouched),
        *majority_claims(stories, {n.id: n.story for n in nodes.values()}, created, moved, sizes),
        *majority_claims(stories, homes, created, moved, sizes),
    ]
    used = set(homes.values())
    ids = assign_ids(stories, claims, lambda new: taken(new) | used.intersection(new), STORY)
    story = {node.id: id_ for id_, group in zip(ids, stories, strict=True) for node in group}
    return {id_: Place(story.get(id_), homes.get(id_)) for id_ in nodes}


def _is_story(group: Group) -> bool:
    return len(group) > 1 or group[0].events > 1


def summed(groups: Sequence[Sequence[bytes]]) -> list[bytes]:
    """The profile of each group of profiles. It is empty if one of them is."""
    whole = [index for index, group in enumerate(groups) if all(group)]
    sums = [b""] * len(groups)
    if whole:
        parts = Profiles.unpacked([one for index in whole for one in groups[index]])
        labels = np.repeat(np.arange(len(whole)), [len(groups[index]) for index in whole])
        merged = parts.merged(labels)
        for row, index in enumerate(whole):
            sums[index] = merged.packed(row)
    return sums


def without(wholes: Sequence[bytes], parts: Sequence[Sequence[bytes]]) -> list[bytes]:
    """Take some events out of each story's profile. Its span stays until it is summed again."""
    if not wholes:
        return []
    both = Profiles.unpacked([*wholes, *(one for its in parts for one in its)])
    own = np.arange(len(wholes))
    rows = np.r_[own, own.repeat(list(map(len, parts)))]
    columns = np.arange(len(rows))
    signs = csr_array((np.where(columns < len(own), 1, -1).astype(np.float32), (rows, columns)))
    # The story kept only its heaviest terms, so an event may have some that it lacks.
    terms = (signs @ both.terms).maximum(0)
    left = Profiles(signs @ both.embeddings, terms, signs @ both.totals, both.spans[own])
    return list(map(left.packed, range(len(own))))
