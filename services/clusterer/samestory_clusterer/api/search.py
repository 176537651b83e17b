"""Finding events by a text, by an article, or by another event."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
from google.protobuf.duration_pb2 import Duration
from sqlalchemy import Connection, select

from samestory.errors import InvalidInput
from samestory.features import ArticleTable
from samestory.limits import check_article, check_range, message_batches
from samestory.v1 import enricher_pb2
from samestory.v1 import events_pb2 as pb
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2_grpc import EnricherServiceStub
from samestory.v1.event_pb2 import Event
from samestory.v1.features_pb2 import Neighbors
from samestory_clusterer.api.listing import conditions
from samestory_clusterer.peers import Peers
from samestory_clusterer.store.database import Database, among, read_state
from samestory_clusterer.store.events import read_events
from samestory_clusterer.store.schema import articles, events

_RELATED_DAYS = 60
_RELATED_ANGLES = 4
# Below this likeness of words, events mostly share a subject and not a story.
_RELATED_WORDS = 0.08
_MAX_RELATED = 10
_MAX_CANDIDATES = 5
_NEAREST = 6
# Enough for a rare name to find its article, too little for a chance word to outvote meaning.
_WORDS_SHARE = 0.4
# Events that score this far below the best are only the nearest of the unrelated.
_FAR_BEHIND = 0.12
# To match at all, an article needs this likeness of words, or a meaning that has come this share
# of the way from unrelated to the same. Higher loses one-word queries; lower lets nonsense in.
_LEAST_WORDS = 0.04
_LEAST_MEANING = 0.22
_UNRELATED = (
    "the council approved next year's budget",
    "a striker scored twice in the second half",
    "astronomers have found a distant comet",
    "how to bake bread at home",
    "heavy snow closed the mountain roads",
    "the orchestra opened its season with a symphony",
)


def _events_of(connection: Connection, ids: Iterable[str]) -> dict[str, str]:
    clustered = articles.c.event_id.is_not(None)
    query = select(articles.c.id, articles.c.event_id).where(among(articles.c.id, ids), clustered)
    return dict(connection.execute(query).all())


def _matches(connection: Connection, scores: Mapping[str, float], most: int) -> list[pb.EventMatch]:
    best = sorted(scores, key=lambda id_: (-scores[id_], id_))[:most]
    found = read_events(connection, best)
    matches = (pb.EventMatch(event=found[id_], score=scores[id_]) for id_ in best)
    return next(message_batches(matches, most), [])


@lru_cache(maxsize=8)
def _least_cosine(enricher: EnricherServiceStub, space: str) -> float:
    """Models differ in how alike they find unrelated texts, so each `space` is measured."""
    texts = [Article(id=text, text=text) for text in _UNRELATED]
    found = enricher.AnalyzeArticles(enricher_pb2.AnalyzeArticlesRequest(articles=texts)).features
    vectors = ArticleTable(found).embeddings
    unrelated = float(np.median((vectors @ vectors.T)[np.triu_indices(len(texts), 1)]))
    return unrelated + _LEAST_MEANING * (1 - unrelated)


def _fuse(neighbors: Neighbors, event_of: Mapping[str, str], floor: float) -> dict[str, float]:
    """Score each event by its best article, for meaning and words together."""
    meaning, words = (
        dict(zip(matches.article_ids, matches.scores, strict=True))
        for matches in (neighbors.dense, neighbors.sparse)
    )
    unlisted = min(meaning.values(), default=0)
    scores: dict[str, float] = {}
    for id_, event_id in event_of.items():
        if meaning.get(id_, -1) < floor and words.get(id_, 0) < _LEAST_WORDS:
            continue
        score = (1 - _WORDS_SHARE) * meaning.get(id_, unlisted) + _WORDS_SHARE * words.get(id_, 0)
        scores[event_id] = max(min(score, 1), scores.get(event_id, 0))
    least = max(scores.values(), default=0) - _FAR_BEHIND
    return {event_id: score for event_id, score in scores.items() if score >= least}


def _ids(neighbors: Neighbors) -> set[str]:
    return {*neighbors.dense.article_ids, *neighbors.sparse.article_ids}


def search(
    database: Database, peers: Peers, request: pb.SearchEventsRequest
) -> list[pb.EventMatch]:
    if not request.text.strip():
        raise InvalidInput("there is no text to search for", field="text")
    count, wanted = request.count or 10, request.filter
    check_range(count, 1, 100, "count")
    with database.read() as connection:
        passing = conditions(connection, peers.linker, wanted)
        space = read_state(connection).space
    query = enricher_pb2.SearchArticlesRequest(
        text=request.text,
        count=1000 if passing else min(20 * count, 1000),
        start_time=wanted.start_time if wanted.HasField("start_time") else None,
        end_time=wanted.end_time if wanted.HasField("end_time") else None,
    )
    neighbors = peers.enricher.SearchArticles(query).matches
    floor = _least_cosine(peers.enricher, space)
    with database.read() as connection:
        event_of = _events_of(connection, _ids(neighbors))
        if passing:
            found = select(events.c.id).where(among(events.c.id, set(event_of.values())), *passing)
            kept = set(connection.scalars(found))
            event_of = {id_: event_id for id_, event_id in event_of.items() if event_id in kept}
        return _matches(connection, _fuse(neighbors, event_of, floor), count)


def match(database: Database, peers: Peers, article: Article) -> pb.MatchArticleResponse:
    article.id = article.id or "unstored"
    check_article(article)
    links = peers.grouper.place(article)
    with database.read() as connection:
        event_of = _events_of(connection, links.right)
        sizes = select(events.c.id, events.c.size).where(among(events.c.id, set(event_of.values())))
        size = dict(connection.execute(sizes).all())
        scores = defaultdict(list)
        for id_, score in zip(links.right, links.score.tolist(), strict=True):
            if id_ in event_of:
                scores[event_of[id_]].append(score)
        # Most pairs with a large event are never scored, so its nearest articles speak for it.
        means = {
            id_: sum(sorted(found)[-_NEAREST:]) / min(size[id_], _NEAREST)
            for id_, found in scores.items()
        }
        candidates = _matches(connection, means, _MAX_CANDIDATES)
    joins = candidates and candidates[0].score >= peers.grouper.threshold
    return pb.MatchArticleResponse(
        event_id=candidates[0].event.id if joins else "", candidates=candidates
    )


def related(database: Database, peers: Peers, event: Event) -> pb.ListRelatedEventsResponse:
    """A running story's events are near each other by meaning and by words, and share a name."""
    request = enricher_pb2.FindNeighborsRequest(
        article_ids=[angle.article_id for angle in event.angles[:_RELATED_ANGLES]],
        query=enricher_pb2.NeighborQuery(
            dense_count=100, sparse_count=100, window=Duration(seconds=_RELATED_DAYS * 24 * 3600)
        ),
    )
    found = peers.enricher.FindNeighbors(request).neighbors
    with database.read() as connection:
        event_of = _events_of(connection, {id_ for near in found for id_ in _ids(near)})
        alike = {event_of.get(id_) for near in found for id_ in near.dense.article_ids}
        alike -= {None, event.id}
        scores: dict[str, float] = {}
        for near in found:
            for id_, score in zip(near.sparse.article_ids, near.sparse.scores, strict=True):
                if score >= _RELATED_WORDS and event_of.get(id_) in alike:
                    scores[event_of[id_]] = min(max(score, scores.get(event_of[id_], 0)), 1)
        candidates = _matches(connection, scores, 4 * _MAX_RELATED)
    names = {item.entity.key for item in event.entities}
    earlier: list[pb.EventMatch] = []
    later: list[pb.EventMatch] = []
    for candidate in candidates:
        if any(item.entity.key in names for item in candidate.event.entities):
            before = _start(candidate) < event.first_seen_time.seconds
            (earlier if before else later).append(candidate)
    return pb.ListRelatedEventsResponse(
        earlier=sorted(earlier[:_MAX_RELATED], key=_start),
        later=sorted(later[:_MAX_RELATED], key=_start),
    )


def _start(match: pb.EventMatch) -> int:
    return match.event.first_seen_time.seconds
