"""Joining groups after the algorithm, and keeping editors' constraints."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from samestory.arrays import Ints
from samestory.plugins.algorithm import NOISE, Graph

Pair = tuple[int, int]

# An event of this size fills its members' neighbour lists, so outsiders score too low with them.
_CROWDED = 20
# A small group with this share of its ties in a crowded event joins it on a quarter of the support.
_STRAGGLER_SHARE = 0.65


def numbered(labels: Ints) -> Ints:
    """Labels from 0 up, in which each noise node is a group of its own."""
    alone = np.where(labels == NOISE, labels.min(initial=0) - 1 - np.arange(len(labels)), labels)
    return np.unique(alone, return_inverse=True)[1]


def membership(labels: Ints) -> csr_array:
    """(nodes, groups), with a 1 for each node's group."""
    return csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))


def merge_large(graph: Graph, labels: Ints, support: float) -> Ints:
    """Join groups that are tied by `support` for each node of the smaller one.

    An article has edges to a few dozen neighbours only. Within a larger event most pairs are never
    scored and count as 0, so the algorithm cuts it into pieces that are still tied in this way.
    """
    adjacency = graph.adjacency()
    while support and len(graph.left):
        members, sizes = membership(labels), np.bincount(labels)
        ties = (members.T @ adjacency @ members).tocoo()
        outward = np.bincount(ties.row, ties.data * (ties.row != ties.col), len(sizes))
        upward = (ties.row != ties.col) & (sizes[ties.row] <= sizes[ties.col])
        smaller, larger, tie = ties.row[upward], ties.col[upward], ties.data[upward]
        straggles = (sizes[larger] >= np.maximum(_CROWDED, 4 * sizes[smaller])) & (
            tie > _STRAGGLER_SHARE * outward[smaller]
        )
        strength = tie / sizes[smaller] / np.where(straggles, support / 4, support)
        due = np.flatnonzero(strength >= 1)
        if not len(due):
            break
        due = due[np.argsort(-strength[due], kind="stable")]
        target, grown, gone = np.arange(len(sizes)), set(), set()
        for small, large in zip(smaller[due], larger[due], strict=True):
            # A group that has changed in this round is measured again before it moves.
            if small not in grown and small not in gone and large not in gone:
                target[small] = large
                grown.add(large)
                gone.add(small)
        labels = numbered(target[labels])
    return labels


def keep_crowds(before: Graph, after: Graph, old: Ints, new: Ints) -> Ints:
    """Return `new`, but with each crowded group of `old` whole if it is tied as well as before.

    Such a group grows from one large piece, and a few changed scores can leave none to begin with.
    """
    sizes, inner = np.bincount(old), old[before.left] == old[before.right]
    gain = np.bincount(old[before.left], (after.weight - before.weight) * inner, len(sizes))
    kept = ((sizes >= _CROWDED) & (gain >= 0))[old]
    return numbered(np.where(kept, len(new) + old, new))


def constrained(
    graph: Graph, labels: Ints, together: Sequence[Pair], apart: Sequence[Pair]
) -> Ints:
    """Change the groups as little as needed for the constraints to hold; `apart` wins a conflict.

    Groups that a constraint touches are taken apart and joined again along their edges, strongest
    first, never across an `apart`.
    """
    touched = np.isin(labels, labels[[node for pair in (*together, *apart) for node in pair]])
    nodes = np.flatnonzero(touched).tolist()
    inside = np.flatnonzero(touched[graph.left] & (labels[graph.left] == labels[graph.right]))
    inside = inside[np.argsort(-graph.weight[inside], kind="stable")]
    first: dict[int, int] = {}
    joins = [
        *together,
        *zip(graph.left[inside].tolist(), graph.right[inside].tolist(), strict=True),
        *((first.setdefault(labels[node], node), node) for node in nodes),
    ]
    group = {node: {node} for node in nodes}
    foes: dict[int, set[int]] = {node: set() for node in nodes}
    for one, other in apart:
        foes[one].add(other)
        foes[other].add(one)
    for one, other in joins:
        small, large = sorted((group[one], group[other]), key=len)
        if small is not large and all(foes[node].isdisjoint(large) for node in small):
            large |= small
            group.update(dict.fromkeys(small, large))
    labels = labels.copy()
    leader = {id(members): node for node, members in group.items()}
    labels[nodes] = [graph.size + leader[id(group[node])] for node in nodes]
    return numbered(labels)
