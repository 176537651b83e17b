"""The topics of a run that keeps nothing, as a store of the same articles would list them."""

from dataclasses import dataclass
from functools import partial

from samestory.features import ArticleTable
from samestory.interfaces import Enriching
from samestory.settings import Settings
from samestory.v1.enricher_pb2 import NeighborQuery
from samestory.v1.topics_pb2 import MapPoint, Topic, TopicArticle, TopicQuery, TopicRun
from samestory_clusterer.events.findings import Findings
from samestory_clusterer.topics.collection import Collection, codes, opening
from samestory_clusterer.topics.headings import score_headings
from samestory_clusterer.topics.organizing import OnProgress, organize
from samestory_clusterer.topics.runs import add_headlines


@dataclass(frozen=True)
class FoundTopics:
    run: TopicRun
    topics: list[Topic]
    articles: list[TopicArticle]


def find_topics(
    found: Findings,
    enricher: Enriching,
    settings: Settings,
    detail: int,
    on_progress: OnProgress = lambda *_: None,
) -> FoundTopics:
    run = TopicRun(query=TopicQuery(detail=detail))
    if not found.members:
        return FoundTopics(run, [], [])
    collection = _collection(found)
    headings = score_headings(collection, partial(enricher.analyze, query=NeighborQuery()))
    result = organize(collection, headings, run, settings, on_progress)
    add_headlines(result.topics, found.members)
    placed = zip(found.members, result.topic_ids.tolist(), result.points.tolist(), strict=True)
    articles = [
        TopicArticle(
            article_id=one.id,
            topic_id=topic_id,
            event_id=found.event_of[one.id],
            point=MapPoint(x=x, y=y),
        )
        for one, topic_id, (x, y) in placed
    ]
    return FoundTopics(run, result.topics, articles)


def _collection(found: Findings) -> Collection:
    articles = [found.articles[one.id] for one in found.members]
    named = [found.resolved[one.id].entities for one in articles]
    return Collection(
        found.members,
        codes(found.clustering.stories.tolist()),
        ArticleTable(found.clustering.features),
        [[one.entity.key for one in names] for names in named],
        {one.entity.key: one.entity for names in named for one in names},
        lambda positions, chars: (opening(articles[at], chars) for at in positions),
    )
