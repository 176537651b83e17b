"""The enricher as a plain object: it analyses articles, and finds their neighbours."""

from collections.abc import Iterator, Sequence

from samestory.limits import batched
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2 import Analysis, NeighborQuery
from samestory.v1.features_pb2 import ArticleFeatures, Neighbors
from samestory_enricher.analysis import Analyzer
from samestory_enricher.corpus import Corpus
from samestory_enricher.index.base import Backend
from samestory_enricher.record import UNDATED, Record
from samestory_enricher.terms import KINDS

_SEARCHES_AT_ONCE = 256


class Enricher:
    def __init__(self, analyzer: Analyzer, backend: Backend) -> None:
        self._analyzer = analyzer
        self.space = analyzer.space
        self.corpus = Corpus(backend)
        self.corpus.refresh_statistics()

    def index(self, articles: Sequence[Article]) -> list[Analysis]:
        records = self._analyzer.analyze(articles)
        self.corpus.add(records)
        return [
            Analysis(
                article_id=one.article_id,
                language=one.language,
                entities=one.entities,
                space=self.space,
            )
            for one in (record.features for record in records)
        ]

    def analyze(self, articles: Sequence[Article], query: NeighborQuery) -> list[ArticleFeatures]:
        return self._described(self._analyzer.analyze(articles), query, KINDS)

    def features(
        self, ids: Sequence[str], query: NeighborQuery | None = None, onward: bool = False
    ) -> list[ArticleFeatures]:
        return list(self.stream(ids, query, onward))

    def stream(
        self,
        ids: Sequence[str],
        query: NeighborQuery | None = None,
        onward: bool = False,
        kinds: Sequence[str] = KINDS,
    ) -> Iterator[ArticleFeatures]:
        """As `features`, a page at a time and with only these kinds of terms."""
        self.corpus.refresh_statistics()
        asked, further = set(ids), dict[str, None]()
        for page in batched(self.corpus.records(ids), _SEARCHES_AT_ONCE):
            for one in self._described(page, query, kinds):
                if onward:
                    near = one.neighbors
                    further |= dict.fromkeys([*near.dense.article_ids, *near.sparse.article_ids])
                yield one
        others = self.corpus.records([id_ for id_ in further if id_ not in asked])
        for page in batched(others, _SEARCHES_AT_ONCE):
            yield from self.corpus.weighted(page, kinds)

    def search(self, text: str, count: int, start: int | None, end: int | None) -> Neighbors:
        span = (UNDATED if start is None else start, -UNDATED if end is None else end)
        records = self._analyzer.analyze([Article(text=text)], names=False)
        spans = [None if start is None and end is None else span]
        return self.corpus.nearest(records, spans, count, count)[0]

    def _described(
        self, records: Sequence[Record], query: NeighborQuery | None, kinds: Sequence[str]
    ) -> list[ArticleFeatures]:
        features = self.corpus.weighted(records, kinds)
        if query is not None:
            for one, found in zip(features, self.corpus.neighbors(records, query), strict=True):
                one.neighbors.CopyFrom(found)
        return features
