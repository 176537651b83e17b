"""What changed events bring to their stories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, delete

from samestory.features import ArticleTable
from samestory.limits import batched
from samestory.v1 import events_pb2
from samestory.v1.event_pb2 import Event
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_clusterer.events.lineage import Change
from samestory_clusterer.events.members import Member
from samestory_clusterer.pipeline.profiles import Profiles
from samestory_clusterer.store.database import among
from samestory_clusterer.store.events import ENDINGS
from samestory_clusterer.store.rows import upsert_rows
from samestory_clusterer.store.schema import story_events
from samestory_clusterer.store.stories import DUE, Entry, read_entries
from samestory_clusterer.stories.description import count_event

# An event, or a whole story, is judged anew when it has so many times the articles it had then.
GROWTH = 1.5
_PROFILED_ARTICLES = 2000

Described = tuple[Event, Sequence[Member]]
Entries = dict[str, Entry]


@dataclass(frozen=True)
class Arrivals:
    """Worked out before the store is locked."""

    entries: Sequence[Entry]
    """Of the events that changed, in no story yet."""
    log: Sequence[Change]


def arrivals(
    described: Sequence[Described], log: Sequence[Change], features: Mapping[str, ArticleFeatures]
) -> Arrivals:
    profiled = zip(described, _profiles(described, features), strict=True)
    entries = [Entry.of(event, count_event(its), profile) for (event, its), profile in profiled]
    return Arrivals(entries, log)


def save_arrivals(connection: Connection, arrived: Arrivals) -> tuple[Entries, Entries]:
    """Leave each event in the story of the one that it comes from, and mark those to be judged.

    Return the events that changed or ended as they were, and those that changed as they are.
    """
    log = arrived.log
    ended = {c.event_id for c in log if c.kind in ENDINGS}
    ids = ended | {entry.event_id for entry in arrived.entries}
    sources = {c.event_id: c.other_event_id for c in log if c.kind == events_pb2.CHANGE_KIND_SPLIT}
    sources |= {c.other_event_id: c.event_id for c in log if c.kind in ENDINGS}
    known = read_entries(connection, among(story_events.c.event_id, ids | {*sources.values()}))
    new = {}
    for entry in arrived.entries:
        old, source = known.get(entry.event_id), known.get(sources.get(entry.event_id, ""))
        if parent := old if old and (old.story_id or not source) else source:
            entry = entry._replace(story_id=parent.story_id, home=parent.home)
        judged = old.judged if old and not source and not _is_due(old, entry) else DUE
        new[entry.event_id] = entry._replace(judged=judged)
    if ended:
        connection.execute(delete(story_events).where(among(story_events.c.event_id, ended)))
    upsert_rows(connection, story_events, list(new.values()))
    return {id_: known[id_] for id_ in ids & known.keys()}, new


def _is_due(old: Entry, new: Entry) -> bool:
    """Whether it has grown by half, or has changed in another way than by growing."""
    if new.size != old.size or not old.profile:
        return not old.size <= new.size < GROWTH * old.judged
    before, now = Profiles.unpacked([old.profile, new.profile]).embeddings
    return not np.allclose(before, now, atol=1e-3)


def _profiles(
    described: Sequence[Described], features: Mapping[str, ArticleFeatures]
) -> list[bytes]:
    packed: list[bytes] = []
    for batch in batched(described, _PROFILED_ARTICLES, lambda d: len(d[1]), _PROFILED_ARTICLES):
        reports: dict[tuple[int, int], ArticleFeatures] = {}
        for row, (_, members) in enumerate(batch):
            for member in members:  # Oldest first, so an original stands for its reprints.
                reports.setdefault((row, features[member.id].fingerprint), features[member.id])
        labels = np.array([row for row, _ in reports])
        profiles = Profiles.of(ArticleTable(list(reports.values()))).merged(labels)
        packed += map(profiles.packed, range(len(batch)))
    return packed
