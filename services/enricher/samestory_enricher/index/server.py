"""The index on a Qdrant server, through qdrant-client. Several enrichers can share it."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import structlog
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse
from scipy.sparse import csr_array

from samestory.errors import Misconfigured, Overloaded, Unavailable, first_line
from samestory_enricher.index.base import (
    DENSE,
    GRAPH,
    SPARSE,
    SPARSE_SCAN,
    Backend,
    Hits,
    Points,
    Span,
    Vectors,
    sparse_rows,
    time_ranges,
)
from samestory_enricher.record import Record

T = TypeVar("T")
_PARTS = ("features", "terms")

log = structlog.get_logger()


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except ResponseHandlingException as error:
        raise Unavailable(f"cannot reach Qdrant: {first_line(error.source)}") from None
    except QdrantException as error:  # The client's own errors for HTTP 429.
        raise Overloaded(f"Qdrant is limiting our rate: {first_line(error)}") from None
    except UnexpectedResponse as error:
        status = error.status_code or 500
        # 408 is one of Qdrant's own timeouts, and 404 a collection that was lost just now.
        passing = status >= 500 or status in (404, 408)
        kind = Overloaded if status in (429, 507) else Unavailable if passing else Misconfigured
        raise kind(f"Qdrant answered {status} {error.reason_phrase}: {_text_of(error)}") from None


def _text_of(error: UnexpectedResponse) -> str:
    try:
        text = str(error.structured()["status"]["error"])
    except (ValueError, LookupError, TypeError):  # A proxy may have answered.
        text = error.content.decode(errors="replace")
    return " ".join(text.split())[:300]


class ServerBackend(Backend):
    def __init__(self, client: QdrantClient, collection: str, dimensions: int) -> None:
        self._client, self._name, self._dimensions = client, collection, dimensions
        with _reaching():
            self._prepare()

    def _call(self, method: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """Make a lost collection again. The clusterer sees that it is empty, and fills it."""
        with _reaching():
            try:
                return method(self._name, *arguments, **options)
            except UnexpectedResponse as error:
                if error.status_code != 404:
                    raise
            log.warning("Qdrant has lost the collection; making it again", collection=self._name)
            self._prepare()
            return method(self._name, *arguments, **options)

    def _prepare(self) -> None:
        if not self._client.collection_exists(self._name):
            self._create()
        self._client.create_payload_index(self._name, "time", models.PayloadSchemaType.INTEGER)

    def _create(self) -> None:
        terms = models.SparseIndexParams(full_scan_threshold=SPARSE_SCAN)
        try:
            self._client.create_collection(
                self._name,
                {DENSE: models.VectorParams(size=self._dimensions, distance=models.Distance.DOT)},
                {SPARSE: models.SparseVectorParams(index=terms)},
                hnsw_config=models.HnswConfigDiff(**GRAPH),
            )
        except UnexpectedResponse:
            if not self._client.collection_exists(self._name):  # A replica may have been first.
                raise

    def upsert(self, points: Points) -> None:
        words = _sparse(points.words)
        converted = [
            models.PointStruct(
                id=key,
                vector={DENSE: one.embedding.tolist(), SPARSE: sparse},
                payload=_payload(one),
            )
            for key, one, sparse in zip(points.keys, points.records, words, strict=True)
        ]
        self._call(self._client.upsert, converted, wait=True)

    def delete(self, keys: Sequence[str]) -> None:
        self._call(self._client.delete, models.PointIdsList(points=list(keys)), wait=True)

    def retrieve(self, keys: Sequence[str]) -> list[Record]:
        return list(map(_record, self._call(self._client.retrieve, keys)))

    def scroll(self, count: int) -> Iterator[list[Record]]:
        after = None
        while True:
            page, after = self._call(self._client.scroll, limit=count, offset=after)
            yield list(map(_record, page))
            if after is None:
                return

    def search(self, vectors: Vectors, spans: Sequence[Span | None], count: int) -> list[Hits]:
        if isinstance(vectors, csr_array):
            using, queries = SPARSE, _sparse(vectors)
        else:
            using, queries = DENSE, vectors.tolist()
        requests = [
            models.QueryRequest(
                query=query, using=using, filter=_filter(span), limit=count, with_payload=False
            )
            for query, span in zip(queries, spans, strict=True)
        ]
        return [
            Hits([str(hit.id) for hit in hits.points], [hit.score for hit in hits.points])
            for hits in self._call(self._client.query_batch_points, requests)
        ]

    def count(self, exact: bool) -> int:
        return self._call(self._client.count, exact=exact).count

    def close(self) -> None:
        self._client.close()


def _payload(record: Record) -> dict[str, Any]:
    parts = (b64encode(part).decode() for part in record.packed())
    own = {"id": record.features.article_id, "time": record.seconds}
    return own | dict(zip(_PARTS, parts, strict=True))


def _record(point: Any) -> Record:
    return Record.unpacked(*(b64decode(point.payload[part]) for part in _PARTS))


def _sparse(matrix: csr_array) -> list[Any]:
    return [models.SparseVector(indices=at, values=values) for at, values in sparse_rows(matrix)]


def _filter(span: Span | None) -> Any:
    ranges = [
        models.FieldCondition(key="time", range=models.Range(gte=start, lte=end))
        for start, end in time_ranges(span)
    ]
    return models.Filter(should=ranges) if ranges else None
