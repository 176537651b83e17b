"""The index on a Qdrant server, through qdrant-client. Several enrichers can share it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from samestory.errors import Misconfigured, Overloaded, Unavailable, first_line
from samestory_enricher.index.base import (
    DENSE,
    SPARSE,
    Backend,
    Hits,
    Payload,
    Point,
    Search,
    Sparse,
)


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except ResponseHandlingException as error:
        raise Unavailable(f"cannot reach Qdrant: {first_line(error.source)}") from None
    except ResourceExhaustedResponse:
        raise Overloaded("Qdrant is limiting our rate") from None
    except UnexpectedResponse as error:
        kind = Unavailable if (error.status_code or 500) >= 500 else Misconfigured
        raise kind(f"Qdrant answered {error.status_code} {error.reason_phrase}") from None


class ServerBackend(Backend):
    def __init__(self, client: QdrantClient, collection: str, dimensions: int) -> None:
        self._client, self._name = client, collection
        with _reaching():
            if not client.collection_exists(collection):
                self._create(dimensions)
            client.create_payload_index(collection, "time", models.PayloadSchemaType.INTEGER)

    def _create(self, dimensions: int) -> None:
        try:
            self._client.create_collection(
                self._name,
                {DENSE: models.VectorParams(size=dimensions, distance=models.Distance.DOT)},
                {SPARSE: models.SparseVectorParams()},
            )
        except UnexpectedResponse:
            if not self._client.collection_exists(self._name):  # A replica may have been first.
                raise

    @_reaching()
    def upsert(self, points: Sequence[Point]) -> None:
        converted = [
            models.PointStruct(
                id=one.key,
                vector={DENSE: one.dense, SPARSE: _sparse(one.sparse)},
                payload=one.payload,
            )
            for one in points
        ]
        self._client.upsert(self._name, converted, wait=True)

    @_reaching()
    def delete(self, keys: Sequence[str]) -> None:
        self._client.delete(self._name, models.PointIdsList(points=list(keys)), wait=True)

    @_reaching()
    def retrieve(self, keys: Sequence[str]) -> list[Payload]:
        return [record.payload for record in self._client.retrieve(self._name, keys)]

    @_reaching()
    def scroll(self, after: Any, count: int) -> tuple[list[Payload], Any]:
        page, following = self._client.scroll(self._name, limit=count, offset=after)
        return [record.payload for record in page], following

    @_reaching()
    def search(self, searches: Sequence[Search]) -> list[Hits]:
        found = self._client.query_batch_points(self._name, list(map(_query, searches)))
        return [[(str(hit.id), hit.score) for hit in hits.points] for hits in found]

    @_reaching()
    def count(self) -> int:
        return self._client.count(self._name, exact=True).count

    def close(self) -> None:
        self._client.close()


def _sparse(vector: Sparse) -> Any:
    return models.SparseVector(indices=vector.indices, values=vector.values)


def _query(search: Search) -> Any:
    vector = search.vector
    spans = [
        models.FieldCondition(key="time", range=models.Range(gte=start, lte=end))
        for start, end in search.spans
    ]
    return models.QueryRequest(
        query=_sparse(vector) if isinstance(vector, Sparse) else vector,
        using=SPARSE if isinstance(vector, Sparse) else DENSE,
        filter=models.Filter(should=spans) if spans else None,
        limit=search.count,
        with_payload=False,
    )
