"""Measuring pairs of groups, and asking a group model whether they are one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from samestory.arrays import Floats, Ints
from samestory.errors import Misconfigured
from samestory.v1.scorer_pb2 import GroupModel
from samestory_clusterer.pipeline.profiles import FIELDS, VIEWS, Profiles

Measures = Mapping[str, Floats]

# An article has edges to about this many others, however large its event is.
_NEIGHBORS = 20
# The sums for so many stay in the cache of a core.
_PAIRS_AT_ONCE = 2048


@dataclass(frozen=True)
class Candidates:
    """Pairs of groups that may be one, each with the smaller group first."""

    small: Ints
    large: Ints
    products: Floats
    """As from `Profiles.products`."""
    tie: Floats
    """The sum of the scores of the edges between the two."""
    strongest: Floats


def measure(groups: Profiles, squares: Floats, pairs: Candidates) -> dict[str, Floats]:
    """Describe each pair. `squares` are each group's products with itself."""
    small, large, sizes = pairs.small, pairs.large, groups.sizes
    ends = {"small": small, "large": large}
    lengths = np.sqrt(squares)
    centroid = pairs.products / np.maximum(lengths[small] * lengths[large], 1e-6)
    mean = pairs.products / (sizes[small] * sizes[large])[:, None]
    found = {}
    for column, view in enumerate(("embedding", *VIEWS)):
        # The root lets small overlaps of terms count.
        scale = np.positive if view in ("embedding", *FIELDS) else np.sqrt
        found[f"{view}-mean"] = scale(mean[:, column])
        if view not in FIELDS:
            found[f"{view}-centroid"] = scale(centroid[:, column])
    # How much more alike a group's own reports are than those across the two.
    within = (squares[:, 0] - sizes) / np.maximum(sizes * (sizes - 1), 1)
    found["drop-both"] = (np.minimum(within[small], within[large]) - mean[:, 0]) * (
        sizes[small] > 1
    )
    found["drop-large"] = (within[large] - mean[:, 0]) * (sizes[large] > 1)
    for view in ("numbers", "days"):
        given = squares[:, 1 + VIEWS.index(view)] > 0
        found[f"{view}-in-both"] = given[small] & given[large]
    for name in ("embedding-centroid", "words-centroid"):
        found |= _leads(name, found[name], pairs, len(groups))
    # Bare headlines have few terms, and then the same cosine means less.
    terms = np.log1p(np.diff(groups.terms.indptr))
    found["terms-fewer"], found["terms-more"] = np.sort([terms[small], terms[large]], axis=0)
    for end, rows in ends.items():
        found[f"cohesion-{end}"] = lengths[rows, 0] / sizes[rows]
        found[f"size-{end}"], found[f"single-{end}"] = np.log(sizes[rows]), sizes[rows] == 1
    return found | _ties(pairs, sizes) | _times(groups, small, large)


def _leads(name: str, values: Floats, pairs: Candidates, count: int) -> dict[str, Floats]:
    """By how much a pair is ahead of the best other pair that each of its groups is in."""
    ends, both = np.concatenate([pairs.small, pairs.large]), np.tile(values, 2)
    best, second = np.zeros((2, count), values.dtype)
    np.maximum.at(best, ends, both)
    first = both == best[ends]
    np.maximum.at(second, ends[~first], both[~first])
    leads = np.split((both - np.where(first, second[ends], best[ends])).clip(-0.25, 0.25), 2)
    return {f"{name}-lead-small": leads[0], f"{name}-lead-large": leads[1]}


def _ties(pairs: Candidates, sizes: Floats) -> dict[str, Floats]:
    small, large, tie = pairs.small, pairs.large, pairs.tie
    outward = np.bincount(small, tie, len(sizes)) + np.bincount(large, tie, len(sizes))
    return {
        "edge-mean": np.sqrt(tie / sizes[small] / np.minimum(sizes[large], _NEIGHBORS)),
        "edge-support": np.log1p(tie / sizes[small]),
        "edge-strongest": pairs.strongest,
        "edge-share-small": tie / (outward[small] + 0.5),
        "edge-share-large": tie / (outward[large] + 0.5),
    }


def _times(groups: Profiles, small: Ints, large: Ints) -> dict[str, Floats]:
    _, dated, days, squares = groups.totals.T
    middle = days / np.where(dated > 0, dated, np.nan)
    spread = np.sqrt(np.maximum(squares / np.maximum(dated, 1) - middle**2, 0))
    first, last = groups.spans.T
    later = first[small] - first[large]
    apart = {
        "time-apart": np.abs(middle[small] - middle[large]),
        "time-gap": np.maximum(first[small] - last[large], first[large] - last[small]),
        "time-later": later,
        "time-earlier": -later,
        "time-spread-small": spread[small],
        "time-spread-large": spread[large],
    }
    # In quarters of a day, below which time says little.
    found = {name: np.log1p(4 * np.nan_to_num(one).clip(0)) for name, one in apart.items()}
    timeless = (groups.spans % 1 == 0).all(axis=1)
    return found | {"undated": np.isnan(later), "timeless": timeless[small] & timeless[large]}


class GroupJudge:
    """A group model, ready to be asked many times."""

    def __init__(self, model: GroupModel) -> None:
        # A slice is a plain list, which NumPy reads far faster.
        self._inputs, self._bias = model.inputs[:], model.bias
        weights, self._biases, self._outputs = (
            np.array(one[:], np.float32) for one in (model.weights, model.biases, model.outputs)
        )
        self._weights = weights.reshape(len(self._inputs), -1)

    def __call__(self, measures: Measures) -> Floats:
        """The log-odds that each pair of groups is one."""
        if unknown := set(self._inputs) - measures.keys():
            raise Misconfigured(f"the scoring model asks for the unknown measure {min(unknown)!r}")

        def part(start: int) -> Floats:
            rows = slice(start, start + _PAIRS_AT_ONCE)
            inputs = np.array([measures[name][rows] for name in self._inputs], np.float32)
            hidden = inputs.T @ self._weights
            hidden += self._biases
            return np.maximum(hidden, 0, out=hidden) @ self._outputs + self._bias

        starts = range(0, max(len(measures[self._inputs[0]]), 1), _PAIRS_AT_ONCE)
        return np.concatenate(list(map(part, starts)))
