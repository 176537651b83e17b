"""Making events of the homes: corrections are applied, and what changed is described and logged."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from samestory.limits import batched
from samestory.v1.event_pb2 import Event
from samestory_clusterer.events.constraints import Rule
from samestory_clusterer.events.correcting import apply_corrections
from samestory_clusterer.events.description import describe
from samestory_clusterer.events.lineage import changes_to
from samestory_clusterer.events.members import Member
from samestory_clusterer.events.reprints import find_originals
from samestory_clusterer.flow.reclustering import Known
from samestory_clusterer.flow.story_arrivals import arrivals
from samestory_clusterer.flow.story_keeping import keep_stories
from samestory_clusterer.store import corrections, edges, events, schema
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.rows import update_rows
from samestory_clusterer.store.schema import articles, bodies
from samestory_clusterer.store.titles import editors_titles

# Articles whose fingerprints are in memory at once.
_DESCRIBE_BATCH = 2000

_Described = dict[tuple[Any, ...], tuple[Event, list[Member]]]


class _Scene(NamedTuple):
    """All that decides the events around some articles."""

    members: list[Member]
    rules: list[Rule]
    withdrawn: set[int]
    former: dict[str, str]
    events: dict[str, Any]


@contextmanager
def publishing(
    database: Database, numbers: Collection[int], known: Known
) -> Iterator[tuple[Connection, set[int]]]:
    """Bring the events of these articles up to date, and yield the one transaction that does so.

    With it comes an article of each other event that changed. Only the commit holds the store's
    lock. If another worker came first, the events that it touched are described again.
    """
    done: _Described = {}
    while True:
        with database.read() as connection:
            scene = _read(connection, numbers)
            placed = _corrected(connection, scene)
            changed = {
                id_: sorted(group, key=Member.age)
                for id_, group in placed.items()
                if any(m.event_id != id_ or m.number in numbers for m in group)
                or len(group) != scene.events[id_].size
            }
            titles = editors_titles(connection, changed)
            # An event that was published during this round may have an article with a new text.
            recent = events.changed_since(connection, known.cursor)
        for member in scene.members:
            if member.event_id in recent:
                known.features.pop(member.id, None)
        known.features.of([member.id for group in changed.values() for member in group])
        redone = list(_describe(database, changed, titles, known, done))
        described = {
            event.id: event
            for event, _ in redone
            if event.id not in scene.events
            or event != Event.FromString(scene.events[event.id].message)
        }
        named, merges = changes_to(placed)
        # Merges come last, so that a watcher knows each successor before it is named.
        log = [*(change for change in named if change.event_id in described), *merges]
        arrived = arrivals(redone, log, known.features)
        stored = {m.number: _stored(m, id_) for id_, group in placed.items() for m in group}
        stored |= {member.number: member for _, members in redone for member in members}

        with database.write() as connection:
            if (now := _read(connection, numbers)) != scene:
                touched = {id_ for id_, row in scene.events.items() if row != now.events.get(id_)}
                done = {key: one for key, one in done.items() if one[0].id not in touched}
                continue
            corrections.forget(connection, scene.withdrawn)
            _move(connection, [stored[m.number] for m in scene.members if stored[m.number] != m])
            events.publish(connection, log, described)
            keep_stories(connection, arrived, described)
            others = (g for g in changed.values() if not any(m.number in numbers for m in g))
            yield connection, {group[0].number for group in others}
            return


def _read(connection: Connection, numbers: Collection[int]) -> _Scene:
    withdrawn, former = corrections.undone(connection, numbers)
    own = select(articles.c.event_id, articles.c.home).where(among(articles.c.number, numbers))
    ids = {id_ for row in connection.execute(own.distinct()).all() for id_ in row if id_}
    members, rules = corrections.entangled(connection, {*ids, *former.values()})
    members.sort(key=lambda member: (member.digest, member.id))
    old_ids = among(schema.events.c.id, {m.event_id for m in members if m.event_id})
    old = select(*schema.events.c["id", "created", "size", "message"]).where(old_ids)
    before = {row.id: row for row in connection.execute(old).all()}
    return _Scene([m for m in members if m.home_id], rules, withdrawn, former, before)


def _corrected(connection: Connection, scene: _Scene) -> dict[str, list[Member]]:
    homes = defaultdict(list)
    for member in scene.members:
        homes[member.home_id or ""].append(member)
    # Edges only decide where a correction cuts a home.
    graph = edges.edges_within(connection, {m.number: m.id for m in scene.members if scene.rules})
    scored = zip(graph.left, graph.right, graph.score.tolist(), strict=True)
    created = {id_: row.created for id_, row in scene.events.items()}
    taken = partial(events.announced, connection)
    return apply_corrections(homes, scored, scene.rules, scene.former, created, taken)


def _describe(
    database: Database,
    groups: Mapping[str, list[Member]],
    titles: Mapping[str, tuple[int, str]],
    known: Known,
    done: _Described,
) -> Iterator[tuple[Event, list[Member]]]:
    """Yield each event with its members as they are to be stored."""
    keys = {id_: (id_, titles.get(id_), *members) for id_, members in groups.items()}
    new = (id_ for id_ in groups if keys[id_] not in done)
    for batch in batched(new, _DESCRIBE_BATCH, lambda id_: len(groups[id_]), _DESCRIBE_BATCH):
        compared = (m.number for id_ in batch if len(groups[id_]) > 1 for m in groups[id_])
        query = select(bodies.c.article, bodies.c.sketch).where(among(bodies.c.article, compared))
        with database.read() as connection:
            sketches = dict(connection.execute(query).all())
        for id_ in batch:
            members = _with_originals(id_, groups[id_], sketches)
            event = describe(id_, members, known.features)
            if id_ in titles:
                number, event.headline.title = titles[id_]
                event.title_correction_id = str(number)
            done[keys[id_]] = event, members
    return (done[key] for key in keys.values())


def _with_originals(
    event_id: str, members: list[Member], sketches: Mapping[int, bytes]
) -> list[Member]:
    # One without a sketch was deleted just now, which the commit will notice.
    firsts = find_originals([sketches.get(member.number, b"") for member in members])
    return [
        _stored(member, event_id)._replace(original=None if first == i else members[first].number)
        for i, (member, first) in enumerate(zip(members, firsts, strict=True))
    ]


def _stored(member: Member, event_id: str) -> Member:
    home = None if member.home == event_id else member.home
    return member._replace(event_id=event_id, home=home)


def _move(connection: Connection, members: Sequence[Member]) -> None:
    rows = [(m.number, m.event_id, m.home, m.original) for m in members]
    update_rows(connection, articles.c["number", "event_id", "home", "original"], rows)
