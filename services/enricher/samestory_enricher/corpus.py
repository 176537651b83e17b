"""The indexed articles: their records, term statistics and nearest neighbours."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from samestory.arrays import Ints
from samestory.errors import NotFound
from samestory.features import TERM_SPACE, unit_rows
from samestory.limits import batched
from samestory.v1.enricher_pb2 import NeighborQuery
from samestory.v1.features_pb2 import ArticleFeatures, Matches, Neighbors
from samestory_enricher.index.base import Backend, Hits, Points, Span, Vectors, point_key
from samestory_enricher.record import UNDATED, Record
from samestory_enricher.statistics import PRIOR_ONLY, TermStatistics
from samestory_enricher.terms import KINDS, TERM, Terms

_PAGE = 256
# An article is found by its heaviest terms and searches with fewer still; the scorer sees all.
_INDEXED_TERMS = 96
_QUERY_TERMS = 32
# Statistics are counted from at most this many articles at start, so that starting stays quick.
_SAMPLE = 20_000
# They are counted again when other replicas have changed the index by this share.
_DRIFT = 0.1
_REMEMBERED_IDS = 200_000
# A list that reprints have filled is searched again, deeper, until it is this long.
_DEEPEST = 400

_Identity = tuple[str, int]
"""An article's id and fingerprint."""


class Corpus:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._writing = threading.Lock()
        self._statistics = TermStatistics()
        self._known: dict[str, _Identity] = {}

    def size(self, *, exact: bool = False) -> int:
        """An exact count takes a Qdrant server longer as the index grows."""
        return self._backend.count(exact)

    def add(self, records: Sequence[Record]) -> None:
        if not records:
            return
        keys = [point_key(record.features.article_id) for record in records]
        points = Points(keys, records, _heaviest(records, PRIOR_ONLY, _INDEXED_TERMS))
        with self._writing:
            replaced = self._backend.retrieve(keys)
            self._backend.upsert(points)
            self._statistics.count(replaced, -1)
            self._statistics.count(records)
            self._known |= _identities(records)

    def remove(self, ids: Sequence[str]) -> None:
        with self._writing:
            removed = [one for page in batched(ids, _PAGE) for one in self._existing(page).values()]
            self._backend.delete(list(map(point_key, ids)))
            self._statistics.count(removed, -1)

    def records(self, ids: Sequence[str]) -> Iterator[Record]:
        for page in batched(ids, _PAGE):
            found = self._existing(page)
            for article_id in page:
                if article_id not in found:
                    raise NotFound(
                        f"the article {article_id!r} is not indexed",
                        reason="ARTICLE_NOT_INDEXED",
                        field="article_ids",
                    )
                yield found[article_id]

    def _existing(self, ids: Sequence[str]) -> dict[str, Record]:
        found = self._backend.retrieve(list(map(point_key, set(ids))))
        return {record.features.article_id: record for record in found}

    def weighted(
        self, records: Sequence[Record], kinds: Sequence[str] = KINDS
    ) -> list[ArticleFeatures]:
        """The records' features, with these terms weighted by the corpus as it is now."""
        found = [ArticleFeatures() for _ in records]
        for features, record in zip(found, records, strict=True):
            features.CopyFrom(record.features)
        if kinds and records:
            terms, bounds = _joined(records, kinds)
            hashes = terms.hashes.astype("<u4").tobytes()
            weights = self._statistics.weights(terms).astype("<f4").tobytes()
            ends = (4 * bounds).tolist()
            parts = map(slice, ends, ends[1:])
            for features in found:
                vectors = features.terms
                for kind, part in zip(kinds, parts, strict=False):
                    vector = vectors[kind]
                    vector.indices, vector.weights = hashes[part], weights[part]
        return found

    def neighbors(self, records: Sequence[Record], query: NeighborQuery) -> list[Neighbors]:
        window = query.window.seconds if query.HasField("window") else None
        spans = [_span(one.seconds, window) for one in records]
        counts = query.dense_count, query.sparse_count
        return self.nearest(records, spans, *counts, query.fold_reprints)

    def nearest(
        self,
        records: Sequence[Record],
        spans: Sequence[Span | None],
        dense: int,
        sparse: int,
        fold: bool = False,
    ) -> list[Neighbors]:
        """Search for each record among the articles that are in its span or have no date."""
        if not records:
            return []

        def matches(vectors: Vectors, count: int) -> list[Matches]:
            found = [Matches() for _ in records]
            # More than asked for, because an indexed article finds itself and some reprints.
            short, depth = list(range(len(records) if count else 0)), count + 1 + fold * count // 2
            while short:
                lists = self._backend.search(vectors[short], [spans[i] for i in short], depth)
                known = self._identities(set[str]().union(*(hits.keys for hits in lists)))
                asked, short = short, []
                for row, hits in zip(asked, lists, strict=True):
                    found[row], full = _others(records[row].features, hits, known, count, fold)
                    if not full and len(hits.keys) == depth < _DEEPEST:
                        short.append(row)
                depth *= 4
            return found

        by_meaning = matches(np.array([one.embedding for one in records]), dense)
        by_words = matches(_heaviest(records, self._statistics, _QUERY_TERMS), sparse)
        return [Neighbors(dense=a, sparse=b) for a, b in zip(by_meaning, by_words, strict=True)]

    def _identities(self, keys: set[str]) -> dict[str, _Identity]:
        """Qdrant would read a hit's whole payload to tell its id, which takes most of a search."""
        if len(self._known) > _REMEMBERED_IDS:
            self._known = {}
        known = self._known
        for page in batched(keys.difference(known), _PAGE):
            known |= _identities(self._backend.retrieve(page))
        return known

    def refresh_statistics(self) -> None:
        """Count the terms again if the index holds other articles than this process has seen."""
        with self._writing:
            size = self.size()
            if abs(size - self._statistics.articles) <= _DRIFT * size:
                return
            statistics = TermStatistics()
            # Keys are hashes, so the first pages are a fair sample.
            for page in islice(self._backend.scroll(_PAGE), _SAMPLE // _PAGE + 1):
                statistics.count(page, max(size / _SAMPLE, 1))
            self._statistics = statistics


def _identities(records: Iterable[Record]) -> dict[str, _Identity]:
    found = ((one.features.article_id, one.features.fingerprint) for one in records)
    return {point_key(identity[0]): identity for identity in found}


def _span(seconds: int, window: int | None) -> Span | None:
    """Widened to a grid, because Qdrant evaluates a filter once for the searches that share it."""
    if window is None or seconds == UNDATED:
        return None
    step = max(window // 8, 1)
    start = seconds - seconds % step
    return start - window, start + step - 1 + window


def _joined(records: Sequence[Record], kinds: Sequence[str]) -> tuple[Terms, Ints]:
    """Each record's terms of the first few `KINDS` in turn, and where those parts start and end."""
    # Structured arrays are slow to join and to index, and the same bytes as numbers are not.
    rows = np.frombuffer(b"".join(one.terms.rows.tobytes() for one in records), "<u8")
    kind = rows.view(TERM)["key"] // TERM_SPACE
    part = np.repeat(len(kinds) * np.arange(len(records)), [len(one.terms.rows) for one in records])
    if len(kinds) < len(KINDS):
        kept = kind < len(kinds)
        rows, kind, part = rows[kept], kind[kept], part[kept]
    bounds = np.searchsorted(part + kind, np.arange(len(kinds) * len(records) + 1))
    return Terms(rows.view(TERM)), bounds.astype(np.int32)


def _heaviest(records: Sequence[Record], statistics: TermStatistics, count: int) -> csr_array:
    """A row of length 1 for each record, with its heaviest words."""
    words, bounds = _joined(records, KINDS[:1])
    weights = statistics.weights(words).astype(np.float32)
    for row in np.flatnonzero(np.diff(bounds) > count):
        own = weights[bounds[row] : bounds[row + 1]]
        own[np.argsort(-own, kind="stable")[count:]] = 0
    rows = csr_array((weights, words.hashes.astype(np.int32), bounds), (len(records), TERM_SPACE))
    rows.eliminate_zeros()
    return unit_rows(rows)


def _others(
    own: ArticleFeatures, hits: Hits, known: dict[str, _Identity], count: int, fold: bool
) -> tuple[Matches, bool]:
    """The best hits, and whether there were enough. One that is not known has been removed."""
    ids, scores, seen = [], [], set[object]()
    own_id, own_print, copies = own.article_id, own.fingerprint, 0
    for key, score in zip(*hits, strict=True):
        id_, fingerprint = known.get(key) or (own_id, 0)
        report = fingerprint if fold else id_
        if id_ == own_id or report in seen:
            continue
        if report != own_print:
            seen.add(report)
        elif (copies := copies + 1) > count:
            continue
        ids.append(id_)
        scores.append(score)
        if len(seen) == count:
            break
    return Matches(article_ids=ids, scores=scores), len(seen) == count
