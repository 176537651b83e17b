"""Partitioning the part of the graph that changed, and publishing its events and stories."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from sqlalchemy import Connection, bindparam, func, select, update

from samestory.limits import batched
from samestory.v1.event_pb2 import Event
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_clusterer.events.correcting import Edge, apply_corrections, name_homes
from samestory_clusterer.events.description import describe
from samestory_clusterer.events.lineage import Group, changes_to, keep_frozen
from samestory_clusterer.events.members import Member
from samestory_clusterer.events.reprints import find_originals
from samestory_clusterer.flow.story_arrivals import arrivals
from samestory_clusterer.flow.story_judging import judge_stories
from samestory_clusterer.flow.story_keeping import keep_stories
from samestory_clusterer.peers import Peers
from samestory_clusterer.pipeline.edges import NO_EDGES, Edges
from samestory_clusterer.pipeline.graphs import grouped
from samestory_clusterer.store import corrections, edges, events, schema
from samestory_clusterer.store.articles import read_members
from samestory_clusterer.store.database import among
from samestory_clusterer.store.election import Lease
from samestory_clusterer.store.queue import GROUP, Task
from samestory_clusterer.store.schema import articles, bodies
from samestory_clusterer.store.titles import editors_titles

# A weaker edge cannot bring two groups together, so it does not widen the region.
REACH = 0.2
# Articles whose fingerprints are in memory at once.
_DESCRIBE_BATCH = 2000


@contextmanager
def reclustering(
    lease: Lease, peers: Peers, tasks: Sequence[Task], features: dict[str, ArticleFeatures]
) -> Iterator[Connection]:
    """Give these scored articles their events, and yield the one transaction that does so.

    Around an article whose only work is a correction, nothing is clustered anew. `features`
    holds those that the round has fetched so far.
    """
    seeds = {task.number for task in tasks if task.work & GROUP}
    with lease.read() as connection:
        near = seeds | edges.neighbors(connection, seeds, REACH)
        open_homes = homes_near(connection, near, peers.finder.algorithm.local or not seeds)
        withdrawn, former = corrections.undone(connection, (task.number for task in tasks))
        own = read_members(connection, among(articles.c.number, (task.number for task in tasks)))
        touched = {*open_homes, *former.values(), *filter(None, (m.event_id for m in own))}
        around, rules = corrections.entangled(connection, touched)
        members = {*around, *(member for member in own if member.number in seeds)}
        region = {m.id: m for m in sorted(members, key=lambda member: (member.digest, member.id))}
        graph = edges.edges_within(connection, {m.number: m.id for m in members})
        old_ids = among(schema.events.c.id, {m.event_id for m in members if m.event_id})
        old = select(*schema.events.c["id", "created", "frozen", "size", "message"]).where(old_ids)
        before = {row.id: row for row in connection.execute(old)}

    loose, closed = [], defaultdict(list)
    for member in region.values():
        if member.number in seeds or member.home_id in open_homes:
            loose.append(member)
        else:
            closed[member.home_id].append(member)
    unknown = peers.finder.enricher.features([id_ for id_ in region if id_ not in features])
    features |= {one.article_id: one for one in unknown}
    groups: list[Group] = []
    reranked = NO_EDGES
    if loose:
        found = peers.finder.group([features[m.id] for m in loose], graph, len(seeds))
        groups, reranked = list(grouped(loose, found.labels)), found.reranked
    frozen = {m.home_id for m in members if m.home_id and before[m.event_id].frozen}
    groups = [*keep_frozen(groups, frozen), *closed.values()]

    with lease.read() as connection:
        created = {id_: row.created for id_, row in before.items()}
        taken = partial(events.announced, connection)
        homes = name_homes(groups, rules, created, taken)
        scored = _latest(graph, reranked)
        placed = apply_corrections(homes, scored, rules, former, created, taken)
    named, merges = changes_to(placed)
    asked = {task.number for task in tasks}
    changed = {
        id_: sorted(group, key=Member.age)
        for id_, group in placed.items()
        if any(
            m.event_id != id_ or m.number in asked or m.home != region[m.id].home_id for m in group
        )
        or len(group) != before[id_].size
    }
    described, moved, redone = {}, [], []
    with lease.read() as connection:
        titles = editors_titles(connection, changed)
    for event, stored in _describe(lease, changed, features):
        if event.id in titles:
            number, event.headline.title = titles[event.id]
            event.title_correction_id = str(number)
        if event.id not in before or event != Event.FromString(before[event.id].message):
            described[event.id] = event
        moved += [member for member in stored if member != region[member.id]]
        redone.append((event, stored))
    # Merges come last, so that a watcher knows each successor before it is named.
    log = [*(change for change in named if change.event_id in described), *merges]
    arrived = arrivals(redone, log, features)

    with lease.write() as connection:
        edges.save_edges(connection, reranked, {m.id: m.number for m in region.values()})
        corrections.forget(connection, withdrawn)
        _move(connection, moved)
        events.publish(connection, log, described)
        keep_stories(connection, arrived, described)
    judge_stories(lease, peers, placed)
    with lease.write() as connection:
        yield connection


def homes_near(connection: Connection, numbers: set[int], local: bool) -> set[str]:
    """Return the homes that are to be clustered anew with these articles."""
    near = among(articles.c.number, numbers)
    if not local:
        near |= articles.c.event_id.in_(select(schema.events.c.id).where(~schema.events.c.frozen))
    homes = select(func.coalesce(articles.c.home, articles.c.event_id)).distinct()
    return set(filter(None, connection.scalars(homes.where(near))))


def _latest(*graphs: Edges) -> Iterator[Edge]:
    """Yield each edge once, with the score that it has in the last graph."""
    scores: dict[tuple[str, str], float] = {}
    for graph in graphs:
        scores.update(
            zip(zip(graph.left, graph.right, strict=True), graph.score.tolist(), strict=True)
        )
    yield from ((*ends, score) for ends, score in scores.items())


def _describe(
    lease: Lease, groups: Mapping[str, list[Member]], features: Mapping[str, ArticleFeatures]
) -> Iterator[tuple[Event, list[Member]]]:
    """Yield each event with its members as they are to be stored."""
    for batch in batched(groups, _DESCRIBE_BATCH, lambda id_: len(groups[id_]), _DESCRIBE_BATCH):
        compared = (m.number for id_ in batch if len(groups[id_]) > 1 for m in groups[id_])
        query = select(bodies.c.article, bodies.c.sketch).where(among(bodies.c.article, compared))
        with lease.read() as connection:
            sketches = dict(connection.execute(query).all())
        for id_ in batch:
            members = _place(id_, groups[id_], sketches)
            yield describe(id_, members, features), members


def _place(event_id: str, members: list[Member], sketches: Mapping[int, bytes]) -> list[Member]:
    firsts = find_originals([sketches[m.number] for m in members]) if len(members) > 1 else [0]
    return [
        member._replace(
            event_id=event_id,
            home=None if member.home == event_id else member.home,
            original=None if first == i else members[first].number,
        )
        for i, (member, first) in enumerate(zip(members, firsts, strict=True))
    ]


def _move(connection: Connection, members: Sequence[Member]) -> None:
    if members:
        connection.execute(
            update(articles).where(articles.c.number == bindparam("key")),
            [
                {"key": m.number, "event_id": m.event_id, "home": m.home, "original": m.original}
                for m in members
            ],
        )
