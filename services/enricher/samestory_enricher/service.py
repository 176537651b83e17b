"""The enricher's gRPC face."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from grpc import ServicerContext

from samestory.errors import InvalidInput
from samestory.limits import (
    check_article,
    check_count,
    check_range,
    check_timestamps,
    message_batches,
)
from samestory.plugins.listing import PluginServicer
from samestory.settings import Settings
from samestory.v1 import enricher_pb2 as pb
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2_grpc import EnricherServiceServicer
from samestory_enricher.analysis import Analyzer
from samestory_enricher.enricher import Enricher
from samestory_enricher.entities.finder import open_entity_finder
from samestory_enricher.entities.servicer import Linker
from samestory_enricher.index.base import Backend
from samestory_enricher.terms import KINDS

_MAX_BATCH = 256
_MAX_NEIGHBORS = 100
_MAX_WINDOW_SECONDS = 10**11
_MAX_QUERY_CHARS = 2000
_KINDS_IN_VIEW = {
    pb.TERM_VIEW_UNSPECIFIED: KINDS,
    pb.TERM_VIEW_WORDS: ("words",),
    pb.TERM_VIEW_NONE: (),
}


@contextmanager
def open_service(settings: Settings, draining: threading.Event) -> Iterator[list[object]]:
    with open_entity_finder(settings, draining) as finder:
        analyzer = Analyzer(settings, finder)
        plugins = PluginServicer(("embedder", "recognizer"), settings)
        with closing(_open_backend(settings, analyzer)) as backend:
            yield [EnricherServicer(Enricher(analyzer, backend)), Linker(finder), plugins]


def _open_backend(settings: Settings, analyzer: Analyzer) -> Backend:
    if not settings.enricher.qdrant_url:
        from samestory_enricher.index.edge import EdgeBackend

        return EdgeBackend(settings.data_dir / "index" / analyzer.space, analyzer.dimensions)
    from qdrant_client import QdrantClient

    from samestory_enricher.index.server import ServerBackend

    # An index from before the switch would keep deleted articles.
    shutil.rmtree(settings.data_dir / "index", ignore_errors=True)
    key = settings.enricher.qdrant_api_key.get_secret_value() or None
    client = QdrantClient(
        url=settings.enricher.qdrant_url, api_key=key, timeout=60, check_compatibility=False
    )
    return ServerBackend(client, f"samestory-{analyzer.space}", analyzer.dimensions)


class EnricherServicer(EnricherServiceServicer):
    def __init__(self, enricher: Enricher) -> None:
        self.plain = enricher

    def check_health(self) -> None:
        self.plain.corpus.size()

    def IndexArticles(
        self, request: pb.IndexArticlesRequest, context: ServicerContext
    ) -> pb.IndexArticlesResponse:
        _check_articles(request.articles, _MAX_BATCH)
        return pb.IndexArticlesResponse(analyses=self.plain.index(request.articles))

    def AnalyzeArticles(
        self, request: pb.AnalyzeArticlesRequest, context: ServicerContext
    ) -> pb.AnalyzeArticlesResponse:
        _check_articles(request.articles, 16)
        _check_query(request.query)
        found = self.plain.analyze(request.articles, request.query)
        return pb.AnalyzeArticlesResponse(features=found)

    def FindNeighbors(
        self, request: pb.FindNeighborsRequest, context: ServicerContext
    ) -> pb.FindNeighborsResponse:
        check_count(request.article_ids, _MAX_BATCH, "article_ids")
        _check_query(request.query)
        described = self.plain.stream(request.article_ids, request.query, kinds=())
        found = (one.neighbors for one in described)
        return pb.FindNeighborsResponse(neighbors=next(message_batches(found, _MAX_BATCH), []))

    def StreamFeatures(
        self, request: pb.StreamFeaturesRequest, context: ServicerContext
    ) -> Iterator[pb.StreamFeaturesResponse]:
        check_count(request.article_ids, 100_000, "article_ids")
        check_range(request.terms, 0, max(_KINDS_IN_VIEW), "terms")
        _check_query(request.query)
        query = request.query if request.HasField("query") else None
        kinds = _KINDS_IN_VIEW[request.terms]
        features = self.plain.stream(request.article_ids, query, request.onward, kinds)
        for batch in message_batches(features, _MAX_BATCH):
            yield pb.StreamFeaturesResponse(features=batch)

    def SearchArticles(
        self, request: pb.SearchArticlesRequest, context: ServicerContext
    ) -> pb.SearchArticlesResponse:
        check_range(len(request.text.strip()), 1, _MAX_QUERY_CHARS, "text")
        check_range(request.count, 1, 1000, "count")
        check_timestamps(request)
        start = request.start_time.seconds if request.HasField("start_time") else None
        end = request.end_time.seconds if request.HasField("end_time") else None
        found = self.plain.search(request.text, request.count, start, end)
        return pb.SearchArticlesResponse(matches=found)

    def RemoveArticles(
        self, request: pb.RemoveArticlesRequest, context: ServicerContext
    ) -> pb.RemoveArticlesResponse:
        check_count(request.article_ids, 10_000, "article_ids")
        self.plain.corpus.remove(request.article_ids)
        return pb.RemoveArticlesResponse()

    def GetIndex(
        self, request: pb.GetIndexRequest, context: ServicerContext
    ) -> pb.GetIndexResponse:
        count = self.plain.corpus.size(exact=not request.approximate)
        return pb.GetIndexResponse(space=self.plain.space, article_count=count)


def _check_articles(articles: Sequence[Article], most: int) -> None:
    check_count(articles, most, "articles")
    for article in articles:
        check_article(article)
    if len({article.id for article in articles}) < len(articles):
        raise InvalidInput("two articles have the same id", reason="DUPLICATE_ID", field="articles")


def _check_query(query: pb.NeighborQuery) -> None:
    check_range(query.dense_count, 0, _MAX_NEIGHBORS, "query.dense_count")
    check_range(query.sparse_count, 0, _MAX_NEIGHBORS, "query.sparse_count")
    check_range(query.window.seconds, 0, _MAX_WINDOW_SECONDS, "query.window")
