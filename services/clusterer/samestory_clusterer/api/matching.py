"""Finding events by an article, or by another event."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, func, select

from samestory.limits import check_article, message_batches
from samestory.v1 import events_pb2 as pb
from samestory.v1.article_pb2 import Article
from samestory.v1.event_pb2 import Event
from samestory_clusterer.flow.reclustering import homes_near
from samestory_clusterer.peers import Peers
from samestory_clusterer.pipeline.candidates import Fetched
from samestory_clusterer.store.articles import numbers_of, read_members
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.edges import edges_within
from samestory_clusterer.store.events import read_events
from samestory_clusterer.store.schema import UNDATED, articles, events, story_events

_MAX_RELATED = 10
_MAX_CANDIDATES = 5
_NEAREST = 6
_UNSTORED = "unstored"


def _events_of(connection: Connection, ids: Iterable[str]) -> dict[str, str]:
    clustered = articles.c.event_id.is_not(None)
    query = select(articles.c.id, articles.c.event_id).where(among(articles.c.id, ids), clustered)
    return dict(connection.execute(query).all())


def _matches(connection: Connection, scores: Mapping[str, float], most: int) -> list[pb.EventMatch]:
    best = sorted(scores, key=lambda id_: (-scores[id_], id_))[:most]
    found = read_events(connection, best)
    matches = (pb.EventMatch(event=found[id_], score=scores[id_]) for id_ in best)
    return next(message_batches(matches, most), [])


def match(database: Database, peers: Peers, article: Article) -> pb.MatchArticleResponse:
    """Cluster the article with the events that it touches, as ingesting it would."""
    article.id = article.id or _UNSTORED
    check_article(article)
    finder = peers.finder
    [own] = finder.enricher.analyze([peers.cleaner.clean(article)], finder.query)
    known = Fetched(finder.enricher)
    new = finder.score([own], known)
    ends = zip(new.left, new.right, new.score.tolist(), strict=True)
    scores = {other if one == article.id else one: score for one, other, score in ends}
    with database.read() as connection:
        near = numbers_of(connection, scores)
        homes = homes_near(connection, set(near.values()), finder.algorithm.local)
        held = among(articles.c.event_id, homes) & articles.c.home.is_(None)
        members = read_members(connection, held | among(articles.c.home, homes))
        members = [member for member in members if member.id != article.id]
        old = edges_within(connection, {member.number: member.id for member in members})
        candidates = _candidates(connection, scores)
    members.sort(key=lambda member: (member.digest, member.id))
    labels = finder.group([own, *known.of([m.id for m in members])], old + new, 0).labels
    joined = Counter(m.event_id for m, label in zip(members, labels[1:], strict=True) if not label)
    event_id = joined.most_common(1)[0][0] if joined else None
    return pb.MatchArticleResponse(event_id=event_id or "", candidates=candidates)


def _candidates(connection: Connection, scores: Mapping[str, float]) -> list[pb.EventMatch]:
    event_of = _events_of(connection, scores)
    sizes = select(events.c.id, events.c.size).where(among(events.c.id, set(event_of.values())))
    size = dict(connection.execute(sizes).all())
    found = defaultdict(list)
    for id_, event_id in event_of.items():
        found[event_id].append(scores[id_])
    # Most pairs with a large event are never scored, so its nearest articles speak for it.
    means = {
        id_: sum(sorted(own)[-_NEAREST:]) / min(size[id_], _NEAREST) for id_, own in found.items()
    }
    return _matches(connection, means, _MAX_CANDIDATES)


def related(connection: Connection, event: Event) -> pb.ListRelatedEventsResponse:
    """The heaviest of its story's other events, before it and after."""
    if not event.story_id:
        return pb.ListRelatedEventsResponse()
    of = story_events.c
    others = select(of.event_id, of.weight).where(of.story_id == event.story_id)
    others = others.where(of.event_id != event.id).order_by(of.weight.desc(), of.event_id.desc())
    start = event.first_seen_time.seconds if event.HasField("first_seen_time") else UNDATED
    before = func.coalesce(of.first_seen, start) < start
    sides = [
        connection.execute(others.where(side).limit(_MAX_RELATED)).all()
        for side in (before, ~before)
    ]
    most = max((weight for side in sides for _, weight in side), default=1)
    earlier, later = (
        sorted(_matches(connection, {id_: n / most for id_, n in side}, _MAX_RELATED), key=_start)
        for side in sides
    )
    return pb.ListRelatedEventsResponse(earlier=earlier, later=later)


def _start(match: pb.EventMatch) -> int:
    return match.event.first_seen_time.seconds
