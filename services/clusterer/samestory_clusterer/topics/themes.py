"""The default method: cut the events into fine communities, and merge those into themes.

Community detection alone makes groups of even size, whereas a month has a few large themes and
many small ones. Merging by average similarity lets the sizes differ.
"""

import numpy as np

from samestory.arrays import Floats, Ints
from samestory.plugins.algorithm import NOISE, Algorithm
from samestory_clusterer.topics.communities import split_finely
from samestory_clusterer.topics.vectors import (
    SAMPLE,
    centred,
    compact,
    grouping,
    unit,
    without_small,
)

# Merging leaves at most 52 themes of 3,000 articles, of which about 40 prove large enough.
_THEME_SCALE, _THEME_GROWTH = 0.25, 2 / 3
_FEWEST_THEMES, _MOST_THEMES = 8, 60
_COMMUNITIES_PER_THEME = 6
# Merging takes cubic time.
_MOST_COMMUNITIES = 800
# Communities whose centres have a higher cosine are one theme, however few themes there are.
_SAME_THEME = 0.7
# This share of the mean vector stays in while merging. It draws general news together and leaves
# the special subjects standing.
_MEAN_KEPT = 1.0
_REASSIGNMENTS = 4
# An event whose cosine with the rest of its theme is lower fits nowhere. Agreement with editors'
# tags would have it lower, but then every stray is put somewhere.
_LEAST_FIT = 0.3
# A theme needs this times the root of the number of articles: 14 of 3,000. Fewer group by chance.
_ARTICLES_PER_ROOT = 0.25
_FEWEST_ARTICLES = 3


def find_themes(rows: Floats, events: Ints, algorithm: Algorithm, detail: int) -> Ints:
    """Return each article's theme, or NOISE. The articles of an event get the same."""
    whole = unit(grouping(events) @ rows)
    points = centred(whole)
    most = np.clip(_THEME_SCALE * len(events) ** _THEME_GROWTH, _FEWEST_THEMES, _MOST_THEMES)
    most = max(round(most * 2.0**detail), 1)
    labels = np.full(len(points), NOISE)
    fine = split_finely(
        points[:SAMPLE], algorithm, min(most * _COMMUNITIES_PER_THEME, _MOST_COMMUNITIES)
    )
    general = unit(whole - (1 - _MEAN_KEPT) * whole.mean(axis=0))
    same = 1 - (1 - _SAME_THEME) / 2.0 ** max(detail, 0)
    labels[:SAMPLE] = _merged(fine, points[:SAMPLE], general[:SAMPLE], most, same)
    sizes = np.bincount(events)
    fit: Floats = np.zeros(len(points))
    least = max(_ARTICLES_PER_ROOT * len(events) ** 0.5 / 2.0**detail, _FEWEST_ARTICLES)
    for step in range(_REASSIGNMENTS):
        labels = without_small(labels, sizes, least if step else 0)
        if (labels != NOISE).any():
            labels, fit = _reassigned(labels, points)
    labels = without_small(np.where(fit >= _LEAST_FIT, labels, NOISE), sizes, least)
    # An event that fits nowhere, and is large enough, is a topic itself.
    large = (labels == NOISE) & (sizes >= least)
    return np.where(large, labels.max() + large.cumsum(), labels)[events]


def _merged(labels: Ints, points: Floats, general: Floats, most: int, same: float) -> Ints:
    """Average linkage down to `most` groups. Groups that have nothing in common never merge."""
    sizes = grouping(labels).sum(axis=1)
    # Sums of products over all pairs of two groups, which add up when groups merge.
    shared, liking = (
        sums @ sums.T for sums in (grouping(labels) @ one for one in (points, general))
    )
    owner = np.arange(len(sizes))
    while len(alive := np.unique(owner)) > 1:
        among = np.ix_(alive, alive)
        lengths = np.sqrt(shared.diagonal()[alive].clip(1e-9))
        cosines = np.triu(shared[among] / lengths / lengths[:, None], 1)
        allowed = cosines > (0 if len(alive) > most else same)
        if not allowed.any():
            break
        means = np.where(allowed, liking[among] / sizes[alive] / sizes[alive, None], -np.inf)
        kept, gone = alive[list(divmod(means.argmax(), len(alive)))]
        for matrix in (shared, liking):
            matrix[kept] += matrix[gone]
            matrix[:, kept] += matrix[:, gone]
        sizes[kept] += sizes[gone]
        owner[owner == gone] = kept
    return compact(np.append(owner, NOISE)[labels])


def _reassigned(labels: Ints, points: Floats) -> tuple[Ints, Floats]:
    """Move each event to the theme whose other events it fits best. Also return that cosine."""
    sums, placed = grouping(labels) @ points, np.flatnonzero(labels != NOISE)
    cosines = points @ unit(sums).T
    others = unit(sums[labels[placed]] - points[placed])
    cosines[placed, labels[placed]] = (others * points[placed]).sum(axis=1)
    best = cosines.argmax(axis=1)
    return best, cosines[np.arange(len(best)), best]
