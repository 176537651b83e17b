"""Partitioning the part of the graph that changed, which gives each article its home.

It is worked out from a snapshot, beside other workers. Publishing makes events of the homes.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import log

from sqlalchemy import Connection, func, select

from samestory.interfaces import Enriching
from samestory_clusterer.events.correcting import name_homes
from samestory_clusterer.events.lineage import Group, keep_frozen
from samestory_clusterer.events.members import Member
from samestory_clusterer.pipeline.candidates import Fetched
from samestory_clusterer.pipeline.edges import NO_EDGES, Edges
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.pipeline.graphs import grouped
from samestory_clusterer.store import corrections, edges, events, schema
from samestory_clusterer.store.articles import read_members
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.rows import update_rows
from samestory_clusterer.store.schema import articles

# A home with more articles than this is taken apart only as it grows by a quarter. In between,
# so many stand for it, with those that have an edge to a new article.
_SAMPLE, _GROWTH = 24, 1.25

_HOME = func.coalesce(articles.c.home, articles.c.event_id)


class Known:
    """What a round has in hand from its earlier steps, and need not load again."""

    def __init__(self, enricher: Enriching, cursor: int) -> None:
        self.cursor = cursor
        """Where the log of changes ended when the round began."""
        self.features = Fetched(enricher)
        self.scored: tuple[set[int], Edges] = set(), NO_EDGES
        """The articles that it scored, and their edges."""


@dataclass(frozen=True)
class Plan:
    homes: dict[str, Group]
    """Those that gain an article or have a seed. Each member still has its old home."""
    seeds: Collection[int]
    seen: set[int]
    """The articles whose homes were read."""


def regroup(database: Database, finder: EventFinder, seeds: Collection[int], known: Known) -> Plan:
    """Cluster these scored articles together with the homes that they have edges to."""
    local = finder.algorithm.local
    with database.read() as connection:
        ties = edges.around(connection, seeds)
        near = {other for _, other in ties}
        open_homes = homes_near(connection, {*seeds, *near}, local)
        around, rules = corrections.entangled(connection, open_homes)
        members = {*around, *read_members(connection, among(articles.c.number, seeds))}
        homes: dict[str | None, list[Member]] = defaultdict(list)
        for member in sorted(members, key=_content):
            homes[member.home_id].append(member)
        old_ids = among(schema.events.c.id, {m.event_id for m in members if m.event_id})
        old = select(*schema.events.c["id", "created", "frozen"]).where(old_ids)
        before = connection.execute(old).all()
        frozen = {row.id for row in before if row.frozen}
        whole = {m.home_id for m in members if m.home_id and m.event_id in frozen}
        opened = {id_: homes[id_] for id_ in open_homes}
        resting = _resting(opened, seeds, ties) if local else {}
        loose = [m for id_ in (None, *open_homes) for m in homes[id_] if m.number not in resting]
        loose.sort(key=_content)
        scored, graph = known.scored
        ids = {m.number: m.id for m in loose}
        graph = edges.edges_within(connection, ids, scored) + graph

    found = finder.group(known.features.of([m.id for m in loose]), graph, len(seeds))
    whole |= {member.home_id or "" for member in resting.values()}
    groups = [*grouped(loose, found.labels), *([member] for member in resting.values())]
    if local:
        # Seen at the edge of a region, without its own neighbours, a home would only be misjudged.
        met = (group for group in groups if any(member.number in seeds for member in group))
        whole |= open_homes - {member.home_id for group in met for member in group}
    closed = (group for id_, group in homes.items() if id_ and id_ not in open_homes)
    partition = [*keep_frozen(groups, whole), *closed]
    if found.reranked.left:
        with database.change() as connection:
            edges.save_edges(connection, found.reranked, {m.id: m.number for m in loose})
    with database.read() as connection:
        created = {row.id: row.created for row in before}
        named = name_homes(partition, rules, created, partial(events.announced, connection))
    changed = {
        id_: group
        for id_, group in named.items()
        if any(m.home_id != id_ or m.number in seeds for m in group)
    }
    return Plan(changed, seeds, {member.number for member in members})


def _content(member: Member) -> tuple[bytes, str]:
    return member.digest, member.id


def _resting(
    homes: Mapping[str, Sequence[Member]],
    seeds: Collection[int],
    ties: Sequence[tuple[int, int]],
) -> dict[int, Member]:
    """Return the articles of large homes that stay where they are, unread."""
    home_of = {member.number: id_ for id_, members in homes.items() for member in members}
    arriving = defaultdict(set)
    for seed, other in ties:
        if other in home_of:
            arriving[home_of[other]].add(seed)
    tied = {other for _, other in ties}
    resting: dict[int, Member] = {}
    for id_, members in homes.items():
        size = len(members)
        grown = int(log(size + len(arriving[id_]), _GROWTH)) > int(log(size, _GROWTH))
        if not grown and not any(member.number in seeds for member in members):
            # The order of content is as good as a random one.
            resting |= {m.number: m for m in members[_SAMPLE:] if m.number not in tied}
    return resting


def homes_near(connection: Connection, numbers: set[int], local: bool) -> set[str]:
    """Return the homes that are to be clustered anew with these articles."""
    near = among(articles.c.number, numbers)
    if not local:
        near |= articles.c.event_id.is_(None) | articles.c.event_id.in_(
            select(schema.events.c.id).where(~schema.events.c.frozen)
        )
    return set(filter(None, connection.scalars(select(_HOME).distinct().where(near))))


def move_in(connection: Connection, plan: Plan, ids: Sequence[str]) -> tuple[set[int], set[int]]:
    """Save some homes of a plan. Return the articles that moved, and the seeds that are settled.

    A home is left out if another worker has moved one of its articles meanwhile. A new article is
    not settled if it has an edge to one that got a home meanwhile: the two never met.
    """
    theirs = among(articles.c.number, (m.number for id_ in ids for m in plan.homes[id_]))
    rows = connection.execute(select(articles.c.number, _HOME, articles.c.event_id).where(theirs))
    now, event_of = {}, {}
    for number, home, event_id in rows.all():
        now[number], event_of[number] = home, event_id
    placed = [
        (member, id_)
        for id_ in ids
        if all(now.get(m.number, "") == m.home_id for m in plan.homes[id_])
        for member in plan.homes[id_]
    ]
    moves = {m.number: id_ for m, id_ in placed if m.home_id != id_}
    homes = [(number, None if id_ == event_of[number] else id_) for number, id_ in moves.items()]
    update_rows(connection, articles.c["number", "home"], homes)
    ties = edges.around(connection, {m.number for m, _ in placed if not m.home_id})
    unsettled = {own for own, other in ties if other not in plan.seen}
    settled = {m.number for m, _ in placed if m.number in plan.seeds} - unsettled
    return set(moves), settled
