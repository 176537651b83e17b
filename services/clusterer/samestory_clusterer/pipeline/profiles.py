"""What is known of groups of reports. Profiles add up, so a merge needs no articles."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from samestory.arrays import Floats, Ints
from samestory.cores import in_parallel
from samestory.features import ArticleTable
from samestory_clusterer.pipeline.graphs import membership

TERMS = ("words", "lead", "grams", "glosses", "entities", "numbers", "days")
FIELDS = ("language", "outlet")
VIEWS = (*TERMS, *FIELDS)
# Each view has this many columns of one matrix, into which its terms are hashed.
_WIDTH = 2**16
# Only the heaviest terms of each view are kept, so that a large group costs no more than a small.
_KEPT = 64
# Parts of these sizes stay in the cache of a core.
_ROWS_AT_ONCE, _PAIRS_AT_ONCE = 256, 1024
_HEADER = np.dtype([("totals", "<f8", 4), ("span", "<f8", 2), ("dimensions", "<u4")])
_TERM = np.dtype([("column", "<u4"), ("weight", "<f4")])


@dataclass(frozen=True)
class Profiles:
    """Row `i` of each array is a sum over the reports of group `i`."""

    embeddings: Floats
    terms: csr_array
    """Each report's views side by side, each of length 1."""
    totals: Floats
    """(groups, 4): the reports, the dated ones, their days and the squares of their days."""
    spans: Floats
    """(groups, 2): the first and the last day; NaN if no report has a date."""

    def __len__(self) -> int:
        return len(self.totals)

    @property
    def sizes(self) -> Floats:
        return self.totals[:, 0]

    @classmethod
    def of(cls, reports: ArticleTable) -> Self:
        count, days = len(reports), reports.days
        views = [_hashed(reports.unit_terms(name)) for name in TERMS]
        for field in FIELDS:
            values = [getattr(one, field) for one in reports.features]
            columns = np.array([zlib.crc32(one.encode()) for one in values if one], np.int64)
            starts = np.cumsum([0, *map(bool, values)])
            marks = csr_array((np.ones(len(columns), np.float32), columns, starts), (count, 2**32))
            views.append(_hashed(marks))
        terms = _heaviest(hstack(views, format="csr"))
        known = np.nan_to_num(days)
        totals = np.stack([np.ones(count), ~np.isnan(days), known, known**2], axis=1)
        return cls(reports.embeddings, terms, totals, np.stack([days, days], axis=1))

    def take(self, rows: Ints) -> Self:
        return type(self)(
            self.embeddings[rows], self.terms[rows], self.totals[rows], self.spans[rows]
        )

    def merged(self, labels: Ints) -> Self:
        """A profile for each label, from 0 up."""
        members = membership(labels).T.tocsr()
        spans = np.full((members.shape[0], 2), np.nan)
        np.fmin.at(spans[:, 0], labels, self.spans[:, 0])
        np.fmax.at(spans[:, 1], labels, self.spans[:, 1])
        # A product of sparse matrices would first clear a buffer as wide as they are.
        rows = self.terms[members.indices]
        shape = members.shape[0], rows.shape[1]
        heaviest = _heaviest(
            csr_array((rows.data, rows.indices, rows.indptr[members.indptr]), shape)
        )
        return type(self)(members @ self.embeddings, heaviest, members @ self.totals, spans)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([one.embeddings for one in parts]),
            vstack([one.terms for one in parts], format="csr"),
            np.concatenate([one.totals for one in parts]),
            np.concatenate([one.spans for one in parts]),
        )

    def view(self, name: str) -> csr_array:
        start = VIEWS.index(name) * _WIDTH
        return self.terms[:, start : start + _WIDTH]

    def products(self, left: Ints, right: Ints) -> Floats:
        """(pairs, 1 + views): the dot products of the embeddings, and then of each view."""
        found = np.empty((len(left), 1 + len(VIEWS)), np.float32)

        def fill(start: int) -> None:
            part = slice(start, start + _PAIRS_AT_ONCE)
            one, other = left[part], right[part]
            found[part, 0] = np.einsum("ij,ij->i", self.embeddings[one], self.embeddings[other])
            shared = self.terms[one].multiply(self.terms[other]).tocoo()
            cells = shared.row * len(VIEWS) + shared.col // _WIDTH
            sums = np.bincount(cells, shared.data, len(one) * len(VIEWS))
            found[part, 1:] = sums.reshape(len(one), -1)

        in_parallel(fill, range(0, len(left), _PAIRS_AT_ONCE))
        return found

    def packed(self, row: int) -> bytes:
        """One profile, for storing. It holds only while the vector space stays the same."""
        header = np.array((self.totals[row], self.spans[row], self.embeddings.shape[1]), _HEADER)
        part = slice(*self.terms.indptr[row : row + 2])
        terms = np.rec.fromarrays([self.terms.indices[part], self.terms.data[part]], _TERM)
        return header.tobytes() + self.embeddings[row].astype("<f4").tobytes() + terms.tobytes()

    @classmethod
    def unpacked(cls, rows: Sequence[bytes]) -> Self:
        headers = np.frombuffer(b"".join(one[: _HEADER.itemsize] for one in rows), _HEADER)
        end = _HEADER.itemsize + 4 * int(headers["dimensions"][0])
        embeddings = np.frombuffer(b"".join(one[_HEADER.itemsize : end] for one in rows), "<f4")
        terms = np.frombuffer(b"".join(one[end:] for one in rows), _TERM)
        starts = np.cumsum([0, *((len(one) - end) // _TERM.itemsize for one in rows)])
        matrix = csr_array(
            (terms["weight"].copy(), terms["column"].astype(np.int32), starts.astype(np.int32)),
            (len(rows), len(VIEWS) * _WIDTH),
        )
        return cls(embeddings.reshape(len(rows), -1), matrix, headers["totals"], headers["span"])


def _hashed(terms: csr_array) -> csr_array:
    columns, starts = (terms.indices % _WIDTH).astype(np.int32), terms.indptr.astype(np.int32)
    return csr_array((terms.data, columns, starts), (terms.shape[0], _WIDTH))


def _heaviest(terms: csr_array) -> csr_array:
    """Add up what a row has twice, and keep only the heaviest terms of each of its views."""

    def cut(start: int) -> csr_array:
        part = terms[start : start + _ROWS_AT_ONCE] if len(starts) > 1 else terms
        part = part.astype(np.float32, copy=False)
        part.sum_duplicates()
        rows = np.arange(part.shape[0]).repeat(np.diff(part.indptr))
        cells = rows * len(VIEWS) + part.indices // _WIDTH
        over = np.flatnonzero(np.bincount(cells)[cells] > _KEPT)
        # The bits of positive floats sort as the floats do, so one sort orders by cell and weight.
        # The term's place breaks ties, and comes back out of the sorted numbers.
        bits = (2**31 - 1 - part.data[over].view(np.int32).astype(np.int64)) >> 7
        over = np.sort(cells[over] << 50 | bits << 26 | over) & (2**26 - 1)
        part.data[over[_KEPT:][cells[over[_KEPT:]] == cells[over[:-_KEPT]]]] = 0
        part.eliminate_zeros()
        return part

    starts = range(0, max(terms.shape[0], 1), _ROWS_AT_ONCE)
    return vstack(in_parallel(cut, starts), format="csr") if len(starts) > 1 else cut(0)
