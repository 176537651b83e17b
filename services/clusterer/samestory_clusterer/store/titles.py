"""Titles that editors wrote. Each is a correction that is tied to the articles of its event."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, select

from samestory.v1.corrections_pb2 import CORRECTION_KIND_RETITLE
from samestory_clusterer.events.members import Member
from samestory_clusterer.store import queue
from samestory_clusterer.store.database import among, storable
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.schema import articles, correction_articles, corrections

_bound = correction_articles.c


def record_title(connection: Connection, title: str, note: str, members: Sequence[Member]) -> int:
    """Save a title and queue its event. Return its number, which is also the receipt."""
    number = queue.enqueue(connection, (member.number for member in members), queue.REPUBLISH)
    row = (number, CORRECTION_KIND_RETITLE, storable(note, 1000), int(time.time()), title)
    insert_rows(connection, corrections, [row])
    insert_rows(connection, correction_articles, [(number, m.number, 0) for m in members])
    return number


def editors_titles(
    connection: Connection, groups: Mapping[str, Sequence[Member]]
) -> dict[str, tuple[int, str]]:
    """Return the correction and title of those events that have one.

    A title goes where most of its articles are, and of several in one event the newest stands.
    `groups` are the events as they are about to be; other articles stay where they are.
    """
    placed = {member.number: id_ for id_, members in groups.items() for member in members}
    theirs = select(_bound.correction).where(among(_bound.article, placed))
    rows = connection.execute(
        select(corrections.c.number, corrections.c.title, _bound.article, articles.c.event_id)
        .select_from(corrections.join(correction_articles).join(articles))
        .where(corrections.c.kind == CORRECTION_KIND_RETITLE, corrections.c.number.in_(theirs))
        .order_by(corrections.c.number, articles.c.digest)
    )
    votes: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for number, title, article, event_id in rows:
        votes[number, title][placed.get(article, event_id)] += 1
    return {counts.most_common(1)[0][0]: title for title, counts in votes.items()}
