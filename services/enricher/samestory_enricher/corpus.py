"""The indexed articles: their records, term statistics and nearest neighbours."""

import threading
from collections.abc import Iterator, Sequence

import numpy as np

from samestory.errors import NotFound
from samestory.limits import batched
from samestory.v1.enricher_pb2 import NeighborQuery
from samestory.v1.features_pb2 import ArticleFeatures, Matches, Neighbors
from samestory_enricher.index.base import Backend, Hits, Point, Search, Span, Sparse, point_key
from samestory_enricher.record import UNDATED, Record
from samestory_enricher.statistics import PRIOR_ONLY, TermStatistics
from samestory_enricher.terms import KINDS

_PAGE = 256
# An article is found by its heaviest terms and searches with fewer still; the scorer sees all.
_INDEXED_TERMS = 96
_QUERY_TERMS = 32
# Statistics are counted from at most this many articles at start, so that starting stays quick.
_SAMPLE = 20_000
# They are counted again when other replicas have changed the index by this share.
_DRIFT = 0.1
_REMEMBERED_IDS = 200_000


class Corpus:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._writing = threading.Lock()
        self._statistics = TermStatistics()
        self._ids: dict[str, str] = {}

    def size(self) -> int:
        return self._backend.count()

    def add(self, records: Sequence[Record]) -> None:
        points = [
            Point(
                point_key(record.features.article_id),
                record.embedding.tolist(),
                _heaviest(record, PRIOR_ONLY, _INDEXED_TERMS),
                record.payload(),
            )
            for record in records
        ]
        with self._writing:
            replaced = self._existing([record.features.article_id for record in records])
            self._backend.upsert(points)
            self._statistics.count(replaced.values(), -1)
            self._statistics.count(records)

    def remove(self, ids: Sequence[str]) -> None:
        for page in batched(ids, _PAGE):
            with self._writing:
                removed = self._existing(page)
                self._backend.delete(list(map(point_key, page)))
                self._statistics.count(removed.values(), -1)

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
        payloads = self._backend.retrieve(list(map(point_key, set(ids))))
        return {payload["id"]: Record.from_payload(payload) for payload in payloads}

    def weighted(self, record: Record, kinds: Sequence[str] = KINDS) -> ArticleFeatures:
        """The record's features, with these terms weighted by the corpus as it is now."""
        features = ArticleFeatures()
        features.CopyFrom(record.features)
        if kinds:
            terms = record.terms.only(kinds[0]) if len(kinds) == 1 else record.terms
            weights = self._statistics.weights(terms).astype("<f4")
            for kind in kinds:
                vector, part = features.terms[kind], terms.kinds[kind]
                vector.indices = terms.hashes[part].tobytes()
                vector.weights = weights[part].tobytes()
        return features

    def neighbors(self, records: Sequence[Record], query: NeighborQuery) -> list[Neighbors]:
        window = query.window.seconds if query.HasField("window") else None
        spans = [_span(one.seconds, window) for one in records]
        return self.nearest(records, spans, query.dense_count, query.sparse_count)

    def nearest(
        self, records: Sequence[Record], spans: Sequence[Span | None], dense: int, sparse: int
    ) -> list[Neighbors]:
        """Search for each record among the articles that are in its span or have no date."""
        allowed = [(span, (UNDATED, UNDATED)) if span else () for span in spans]

        def matches(vectors: Sequence[list[float] | Sparse], count: int) -> list[Matches]:
            # One more than asked for, because an indexed article finds itself.
            searches = [
                Search(*one)
                for one in zip(vectors, [count + 1] * len(vectors), allowed, strict=True)
            ]
            found = self._backend.search(searches) if count and searches else [[] for _ in searches]
            ids = self._ids_of({key for hits in found for key, _ in hits})
            return [
                _others(one, hits, ids, count) for one, hits in zip(records, found, strict=True)
            ]

        by_meaning = matches([one.embedding.tolist() for one in records], dense)
        by_words = matches(
            [_heaviest(one, self._statistics, _QUERY_TERMS) for one in records], sparse
        )
        return [Neighbors(dense=a, sparse=b) for a, b in zip(by_meaning, by_words, strict=True)]

    def _ids_of(self, keys: set[str]) -> dict[str, str]:
        """Qdrant would read a hit's whole payload to tell its id, which takes most of a search."""
        if len(self._ids) > _REMEMBERED_IDS:
            self._ids = {}
        ids = self._ids
        for page in batched((key for key in keys if key not in ids), _PAGE):
            ids.update({point_key(one["id"]): one["id"] for one in self._backend.retrieve(page)})
        return ids

    def refresh_statistics(self) -> None:
        """Count the terms again if the index holds other articles than this process has seen."""
        with self._writing:
            size = self.size()
            if abs(size - self._statistics.articles) <= _DRIFT * size:
                return
            statistics, after = TermStatistics(), None
            # Keys are hashes, so the first pages are a fair sample.
            for _ in range(0, min(size, _SAMPLE), _PAGE):
                payloads, after = self._backend.scroll(after, _PAGE)
                statistics.count(map(Record.from_payload, payloads), max(size / _SAMPLE, 1))
                if after is None:
                    break
            self._statistics = statistics


def _span(seconds: int, window: int | None) -> Span | None:
    """Widened to a grid, because Qdrant evaluates a filter once for the searches that share it."""
    if window is None or seconds == UNDATED:
        return None
    step = max(window // 8, 1)
    start = seconds - seconds % step
    return start - window, start + step - 1 + window


def _heaviest(record: Record, statistics: TermStatistics, count: int) -> Sparse:
    words = record.terms.only("words")
    weights = statistics.weights(words)
    kept = np.sort(np.argsort(-weights, kind="stable")[:count])
    unit = weights[kept] / max(float(np.linalg.norm(weights[kept])), 1e-9)
    return Sparse(words.hashes[kept].tolist(), unit.tolist())


def _others(record: Record, hits: Hits, ids: dict[str, str], count: int) -> Matches:
    """A hit has no id if it was removed since the search."""
    own = record.features.article_id
    hits = [hit for hit in hits if ids.get(hit[0], own) != own][:count]
    return Matches(article_ids=[ids[key] for key, _ in hits], scores=[score for _, score in hits])
