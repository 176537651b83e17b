"""Arithmetic on rows of vectors."""

import numpy as np
from scipy.sparse import csr_array

from samestory.arrays import Floats, Ints
from samestory.plugins.algorithm import NOISE

# Whatever takes square time is done on a sample of this size. A theme with a hundredth of the
# articles still has 50 of them in it.
SAMPLE = 5000
_BLOCK = 256


def unit(rows: Floats) -> Floats:
    """Scale each row to length 1. One that is only rounding noise becomes 0."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return (rows / np.where(lengths > 1e-4, lengths, np.inf)).astype(np.float32)


def centred(rows: Floats) -> Floats:
    """Take away what all rows share, which leaves unrelated ones with a cosine near 0."""
    return unit(rows - rows.mean(axis=0))


def main_axes(rows: Floats, count: int) -> Floats:
    """(dimensions, at most `count`): the directions that keep most of the rows, best first."""
    axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))[1]
    return axes[:, ::-1][:, :count].astype(np.float32)


def grouping(labels: Ints) -> csr_array:
    """(groups, rows), so that `grouping(labels) @ rows` sums each group. NOISE is left out."""
    kept = np.flatnonzero(labels != NOISE)
    shape = (labels.max(initial=-1) + 1, len(labels))
    return csr_array((np.ones(len(kept), np.float32), (labels[kept], kept)), shape)


def compact(labels: Ints) -> Ints:
    """Number the labels from 0 without gaps. NOISE stays."""
    kept = np.unique(labels[labels != NOISE])
    return np.where(labels == NOISE, NOISE, np.searchsorted(kept, labels))


def without_small(labels: Ints, sizes: Ints, least: float) -> Ints:
    """Turn into NOISE each group whose rows' sizes add up to less than `least`."""
    small = np.flatnonzero(grouping(labels) @ sizes < least)
    return compact(np.where(np.isin(labels, small), NOISE, labels))


def nearest(rows: Floats, count: int) -> tuple[Ints, Floats]:
    """For each row, the `count` most similar other rows among the first SAMPLE, and the cosines."""
    sample = rows[:SAMPLE]
    last = max(len(sample) - count - 1, 0)
    found, cosines = [], []
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK] @ sample.T
        np.fill_diagonal(block[:, start:], -2)
        found.append(np.argpartition(block, last, axis=1)[:, last + 1 :].copy())
        cosines.append(np.take_along_axis(block, found[-1], axis=1))
    return np.concatenate(found), np.concatenate(cosines)
