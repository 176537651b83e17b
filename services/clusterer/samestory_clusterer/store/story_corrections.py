"""Editors' corrections of stories.

Events merge and split, so a correction is tied to a few typical articles of each event it names.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from samestory.v1 import corrections_pb2 as pb
from samestory_clusterer.events.constraints import Rule
from samestory_clusterer.store import queue, schema
from samestory_clusterer.store.articles import numbers_of
from samestory_clusterer.store.corrections import OUTSIDE, STORY_KINDS
from samestory_clusterer.store.database import among, storable
from samestory_clusterer.store.events import read_events
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.schema import (
    articles,
    correction_articles,
    corrections,
    story_events,
)

# So many of its heaviest events speak for a story. The others go where those do.
SPEAKERS = 10
_ARTICLES_PER_EVENT = 3

_bound, _of = correction_articles.c, story_events.c
_TIED = corrections.join(correction_articles).join(articles)
_TIED = _TIED.join(story_events, _of.event_id == articles.c.event_id)


def speakers(connection: Connection, story_id: str, but: Collection[str] = ()) -> list[str]:
    own = select(_of.event_id).where(_of.story_id == story_id, ~among(_of.event_id, but))
    return list(connection.scalars(own.order_by(_of.weight.desc(), _of.event_id).limit(SPEAKERS)))


def record_story(
    connection: Connection, kind: int, note: str, title: str, sides: Mapping[int, Sequence[str]]
) -> int:
    """Save a correction with the events on each side. Return its number, which is the receipt."""
    events = read_events(connection, (id_ for side in sides.values() for id_ in side))
    tied = {
        headline.article_id: index
        for index, side in sides.items()
        for id_ in side
        for headline in events[id_].outlet_headlines[:_ARTICLES_PER_EVENT]
    }
    numbers = numbers_of(connection, tied)
    number = queue.enqueue(connection, numbers.values(), queue.REPUBLISH | queue.STORY)
    row = (number, kind, storable(note, 1000), int(time.time()), title or None)
    insert_rows(connection, corrections, [row])
    rows = [(number, article, tied[id_]) for id_, article in numbers.items()]
    insert_rows(connection, correction_articles, rows)
    return number


def corrected_events(connection: Connection) -> set[str]:
    """Return the events whose correction, or its withdrawal, has yet to take effect."""
    waiting = select(schema.queue.c.article).where(
        queue.needs(queue.STORY), schema.queue.c.failed.is_(None)
    )
    query = select(articles.c.event_id).where(articles.c.number.in_(waiting))
    return set(filter(None, connection.scalars(query)))


def story_rules(
    connection: Connection, story_ids: Iterable[str], event_ids: Iterable[str]
) -> tuple[list[Rule], dict[str, str | None]]:
    """Return the rules on events that touch these, newest first, and those events' stories."""
    touching = among(_of.story_id, story_ids) | among(_of.event_id, event_ids)
    rows = _tied(connection, corrections.c.title.is_(None), touching)
    found: dict[tuple[int, int], dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        found[row.number, row.kind][row.side].append(row.event_id)
    rules = []
    for (number, kind), sides in found.items():
        left, joins = sides.pop(OUTSIDE, []), kind != pb.CORRECTION_KIND_REMOVE_FROM_STORY
        moves = kind != pb.CORRECTION_KIND_MERGE_STORIES and 1 in sides
        rules.append(Rule(number, joins, dict(sides), moves, left))
    return rules, {row.event_id: row.story_id for row in rows}


def story_titles(connection: Connection, story_ids: Iterable[str]) -> dict[str, tuple[int, str]]:
    """A title goes where most of its events are, and of several in one story the newest stands."""
    votes: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for row in _tied(connection, corrections.c.title.is_not(None), among(_of.story_id, story_ids)):
        if row.story_id:
            votes[row.number, row.title][row.story_id] += 1
    return {votes[title].most_common(1)[0][0]: title for title in sorted(votes)}


def about_story(story_id: str) -> ColumnElement[bool]:
    """Match the corrections of stories that name one of this story's events."""
    return _touching(_of.story_id == story_id)


def _touching(events: ColumnElement[bool]) -> ColumnElement[bool]:
    theirs = select(corrections.c.number).select_from(_TIED).correlate(None)
    return corrections.c.number.in_(theirs.where(corrections.c.kind.in_(STORY_KINDS), events))


def _tied(
    connection: Connection, which: ColumnElement[bool], events: ColumnElement[bool]
) -> Sequence[Row[Any]]:
    some = select(corrections.c.number).where(corrections.c.kind.in_(STORY_KINDS), which).limit(1)
    if connection.scalar(some) is None:
        return []
    columns = *corrections.c["number", "kind", "title"], _bound.side, *_of["event_id", "story_id"]
    query = select(*columns).select_from(_TIED).where(which, _touching(events))
    order = corrections.c.number.desc(), _bound.side, _of.weight.desc(), _of.event_id
    return connection.execute(query.order_by(*order)).all()
