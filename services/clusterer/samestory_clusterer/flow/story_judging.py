"""Choosing the stories of events that are new or have changed much.

The searching and the judging work on a snapshot, with no lock. What they find is saved in short
transactions. A part whose events or stories have changed meanwhile is judged again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from operator import itemgetter

from scipy.cluster.hierarchy import DisjointSet
from sqlalchemy import ColumnElement, Connection, func, select

from samestory.limits import batched
from samestory.v1.enricher_pb2 import FindNeighborsRequest, NeighborQuery
from samestory.v1.event_pb2 import Event
from samestory_clusterer.events.constraints import Pair
from samestory_clusterer.events.correcting import Edge
from samestory_clusterer.flow.story_keeping import settle
from samestory_clusterer.flow.story_region import Region
from samestory_clusterer.peers import Peers
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.rows import update_rows
from samestory_clusterer.store.schema import articles, events, story_events
from samestory_clusterer.store.stories import DUE, read_entries
from samestory_clusterer.stories.placing import Node, group_nodes, started

# Candidates for each event by its embedding, and as many by its words.
_NEAREST = 5
# An event's own articles come first among its neighbours, and at least these many are asked for
# beyond them.
_NEIGHBORS, _MOST_NEIGHBORS = 10, 100
_SEARCHES = 256
_NODES_AT_ONCE = 500

_of = story_events.c
Lists = list[tuple[str, Sequence[str]]]
"""Events, each with a list of articles near it."""


@dataclass(frozen=True)
class _Plan:
    nodes: Sequence[Node]
    due: set[str]
    regrouped: set[str | None]
    joined: dict[str, str]
    edges: dict[str, list[Edge]]
    """By their first node."""


def judge_stories(database: Database, peers: Peers, event_ids: Iterable[str]) -> None:
    """Give their stories to those of the published events that wait for one. Hold no lock."""
    left = set(event_ids)
    while left and (plan := _plan(database, peers, left)):
        left = set()
        for parts in batched(_parts(plan), _NODES_AT_ONCE, len, _NODES_AT_ONCE):
            with database.write() as connection:
                left |= _save(connection, plan, parts)


def _waiting(event_ids: Iterable[str]) -> ColumnElement[bool]:
    # One without a profile has lost an article, and is published again.
    return among(_of.event_id, event_ids) & (_of.judged == DUE) & (_of.profile != b"")


def _plan(database: Database, peers: Peers, event_ids: set[str]) -> _Plan | None:
    with database.read() as connection:
        ids = connection.scalars(select(_of.event_id).where(_waiting(event_ids))).all()
        if not ids:
            return None
        some = select(_of.event_id).limit(len(ids) + 1).subquery()
        # Where all events wait, as after the first ingest, there is none to search for.
        others = connection.scalar(select(func.count()).select_from(some)) != len(ids)
        stored = select(events.c.message).where(among(events.c.id, ids if others else ()))
        leads = list(map(_lead, connection.scalars(stored)))
    lists = _search(peers, leads)
    with database.read() as connection:
        due = read_entries(connection, _waiting(ids))
        pairs, story_of = _near(connection, [one for one in lists if one[0] in due])
        around = {story_of[other] or other for _, other in pairs}
        region = Region(connection, due, due, due=due, near=around, regroup=None)
    near = [(one, node) for one, other in pairs for node in region.nodes_of([other], story_of)]
    finder, edges = peers.finder, defaultdict(list)
    joined, alike = group_nodes(region.nodes, near, finder.scorer.model().stories, finder.settings)
    for edge in alike:
        edges[edge[0]].append(edge)
    return _Plan(region.nodes, set(due), region.regrouped, joined, edges)


def _lead(message: bytes) -> tuple[int, str, str]:
    """How many neighbours an event needs, its id, and the article that stands for it."""
    event = Event.FromString(message)
    count = min(_NEIGHBORS + 2 ** (event.article_count - 1).bit_length(), _MOST_NEIGHBORS)
    return count, event.id, event.headline.article_id


def _search(peers: Peers, leads: Iterable[tuple[int, str, str]]) -> Lists:
    """Search from each event's leading article, as far in time as a story reaches."""
    lists: Lists = []
    for count, alike in groupby(sorted(leads), itemgetter(0)):
        query = NeighborQuery(dense_count=count, sparse_count=count)
        query.window.FromTimedelta(timedelta(days=peers.finder.settings.story_days))
        left = list(alike)
        while batch := left[:_SEARCHES]:
            request = FindNeighborsRequest(article_ids=[one[2] for one in batch], query=query)
            found = peers.enricher.FindNeighbors(request).neighbors
            for (_, id_, _), near in zip(batch, found, strict=False):
                lists += (id_, list(near.dense.article_ids)), (id_, list(near.sparse.article_ids))
            del left[: len(found)]
    return lists


def _near(connection: Connection, lists: Lists) -> tuple[list[Pair], dict[str, str | None]]:
    """Pair each event with the first other events of its lists, and say which story each is in."""
    query = select(articles.c.id, _of.event_id, _of.story_id).where(
        among(articles.c.id, {one for _, ids in lists for one in ids}),
        _of.event_id == articles.c.event_id,
    )
    rows = connection.execute(query).all()
    event_of, pairs = {id_: event_id for id_, event_id, _ in rows}, []
    for own, ids in lists:
        others = dict.fromkeys(event_of.get(id_, own) for id_ in ids)
        others.pop(own, None)
        pairs += [(own, other) for other in list(others)[:_NEAREST]]
    return pairs, {event_id: story_id for _, event_id, story_id in rows}


def _parts(plan: _Plan) -> Iterator[list[Node]]:
    """Nodes that must be saved together, as they were in one story or will be."""
    tied = DisjointSet()
    for node in plan.nodes:
        tied.add(node.id)
        for other in filter(None, (node.story, node.home, plan.joined.get(node.start or node.id))):
            tied.add(other)
            tied.merge(node.id, other)
    parts = defaultdict(list)
    for node in plan.nodes:
        parts[tied[node.id]].append(node)
    return (part for part in parts.values() if any(node.start is None for node in part))


def _save(connection: Connection, plan: _Plan, parts: Sequence[Sequence[Node]]) -> set[str]:
    """Return the events that must be judged again."""
    due = {node.id for part in parts for node in part} & plan.due
    if nodes := [node for part in parts if _changes(plan, part) for node in part]:
        entries = read_entries(connection, among(_of.event_id, due & {one.id for one in nodes}))
        region = Region(
            connection,
            entries,
            entries,
            due=entries,
            near={node.story or node.id for node in nodes},
            regroup={node.story for node in nodes if node.story in plan.regrouped and node.story},
        )
        then, now = set(map(_standing, nodes)), set(map(_standing, region.nodes))
        if then - now or any(start is None for *_, start in now - then):
            return due
        present = {node.id for node in region.nodes}
        edges = [one for node in nodes for one in plan.edges[node.id] if one[1] in present]
        settle(connection, region, started(region.nodes, plan.joined), edges)
    # One that has changed meanwhile goes on waiting, for whoever changed it.
    judged = {(node.id, node.articles) for part in parts for node in part if node.id in due}
    sizes = connection.execute(select(_of.event_id, _of.size).where(among(_of.event_id, due)))
    update_rows(
        connection, _of["event_id", "judged"], sorted(judged & set(map(tuple, sizes.all())))
    )
    return set()


def _changes(plan: _Plan, part: Sequence[Node]) -> bool:
    """Whether there is more to save than that these nodes stay where they are."""
    story = part[0].story
    if not story or story in plan.regrouped:
        return len(part) > 1
    return len(started(part, plan.joined)) > 1 or any(node.story != story for node in part)


def _standing(node: Node) -> tuple[str, str | None, str | None, str | None]:
    return node.id, node.story, node.home, node.start
