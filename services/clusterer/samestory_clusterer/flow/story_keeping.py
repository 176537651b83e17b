"""Bringing stories up to date, in the same transaction as the events that changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from functools import partial

from sqlalchemy import Connection, select, update

from samestory.limits import batched
from samestory.v1 import events_pb2
from samestory_clusterer.events.correcting import Edge
from samestory_clusterer.events.lineage import Change, changes_by, updated
from samestory_clusterer.flow.story_arrivals import Arrivals, save_arrivals
from samestory_clusterer.flow.story_region import Region
from samestory_clusterer.store import events, schema, stories
from samestory_clusterer.store.database import among
from samestory_clusterer.store.rows import update_rows
from samestory_clusterer.store.schema import story_events
from samestory_clusterer.store.stories import Sums, counts_in
from samestory_clusterer.store.story_corrections import story_titles
from samestory_clusterer.stories.description import Counts, describe_story
from samestory_clusterer.stories.naming import MANY_EVENTS
from samestory_clusterer.stories.placing import Group, Node, Place, place, started, summed

_STORIES_AT_ONCE = 500

_of = story_events.c


def keep_stories(connection: Connection, arrived: Arrivals, logged: Container[str]) -> None:
    """Update the stories that events are in, and leave the choice of a story to `judge_stories`.

    The events are published already, and `logged` says which of them with a change.
    """
    region = Region(connection, *save_arrivals(connection, arrived))
    settle(connection, region, started(region.nodes), [], logged)


def settle(
    connection: Connection,
    region: Region,
    groups: Sequence[Group],
    edges: Iterable[Edge],
    logged: Container[str] = (),
) -> None:
    """Make stories of these groups of the region's nodes, as far as corrections allow."""
    ages = select(*schema.stories.c["id", "created"])
    created = connection.execute(ages.where(among(schema.stories.c.id, region.stories))).all()
    taken = partial(stories.announced, connection)
    places = place(groups, edges, region.rules, dict(created), taken)

    members: dict[str, list[Node]] = defaultdict(list)
    overlap: Counter[tuple[str, str]] = Counter()
    touched = {old.story_id for old in region.old.values()}
    for node in region.nodes:
        if story := places[node.id].story:
            members[story].append(node)
        if story and node.story:
            overlap[node.story, story] += node.articles
        if story != node.story or node.id in region.entries:
            touched |= {story, node.story}
    named, merges = changes_by(overlap, members)
    left = region.stories.keys() - members.keys() - {change.event_id for change in merges}
    deleted = [Change(events_pb2.CHANGE_KIND_DELETED, id_) for id_ in sorted(left)]

    moved = _move(connection, region, places, merges)
    named = [change for change in named if change.event_id in touched]
    for batch in batched(named, _STORIES_AT_ONCE):
        _publish(connection, region, batch, members)
    stories.publish(connection, [*merges, *deleted], {})
    if unlogged := [updated(id_) for id_ in sorted(moved) if id_ not in logged]:
        events.publish(connection, unlogged, {})


def forget_articles(connection: Connection, touched: Collection[str], ended: Sequence[str]) -> None:
    """Articles have left these events. Taking them out of a sum would leave a trace of them."""
    stories.drop_profiles(connection, touched)
    if ended:
        log = [Change(events_pb2.CHANGE_KIND_DELETED, id_) for id_ in ended]
        keep_stories(connection, Arrivals([], log), ())


def _move(
    connection: Connection, region: Region, places: Mapping[str, Place], merges: Sequence[Change]
) -> list[str]:
    """Write down the new places, and return the events that are in another story now."""
    moved, rows = [], []
    if going := [id_ for id_ in region.rests if places[id_].story != id_]:
        theirs = select(*_of["event_id", "story_id", "home"]).where(among(_of.story_id, going))
        for id_, story, home in connection.execute(theirs).all():
            if id_ not in region.entries:
                moved.append(id_)
                rows.append((id_, places[story].story, home))
    for id_, entry in region.entries.items():
        story, home = places[id_]
        if story != entry.story_id:
            moved.append(id_)
        elif id_ not in region.corrected and story not in region.regrouped:
            home = entry.home  # Its story was one node, which tells nothing of the homes in it.
        home = None if home == story else home
        if (story, home) != entry[1:3]:
            rows.append((id_, story, home))
    update_rows(connection, _of["event_id", "story_id", "home"], rows)
    # A home outlasts an editor's merge, but follows one of the model's.
    homes = {one.home for one in places.values() if one.story}
    for _, old, heir in merges:
        if old not in homes:
            connection.execute(update(story_events).where(_of.home == old).values(home=heir))
    return moved


def _publish(
    connection: Connection,
    region: Region,
    log: Sequence[Change],
    members: Mapping[str, Sequence[Node]],
) -> None:
    ids = [change.event_id for change in log]
    sums = {}
    for id_, profile in zip(
        ids, summed([[n.profile for n in members[i]] for i in ids]), strict=True
    ):
        counts: Counts = Counter()
        for node in members[id_]:
            rest = region.rests.get(node.id)
            counts.update(rest.counts if rest else counts_in(region.entries[node.id].counts))
        afresh = id_ not in region.stories or id_ in region.regrouped
        size = counts["articles"]
        # Growth is not what an editor adds, or that correction would have the story judged anew.
        if afresh or any(node.id in region.corrected for node in members[id_]):
            sums[id_] = Sums(size, counts, profile)
        else:
            sums[id_] = Sums(min(region.stories[id_].judged, size), counts, profile)
    main = stories.main_events(connection, {id_: sums[id_].counts["events"] for id_ in ids})
    titles = story_titles(connection, ids)
    # A large story keeps its name until it is next opened, so that readers know it again.
    steady = [
        id_ for id_ in ids if id_ in region.rests and sums[id_].counts["events"] > MANY_EVENTS
    ]
    names = stories.own_titles(connection, steady)
    described = {}
    for id_ in ids:
        number, title = titles.get(id_, ("", names.get(id_, "")))
        story = describe_story(id_, main[id_], sums[id_].counts, title)
        story.title_correction_id = str(number)
        described[id_] = story, main[id_], sums[id_]
    stories.publish(connection, log, described)
