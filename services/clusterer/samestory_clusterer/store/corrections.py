"""Editors' corrections and the articles that they bind."""

import time
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select

from samestory.v1 import corrections_pb2 as pb
from samestory_clusterer.events.constraints import Rule
from samestory_clusterer.events.correcting import outsiders
from samestory_clusterer.events.members import Member
from samestory_clusterer.store import queue
from samestory_clusterer.store.articles import read_members
from samestory_clusterer.store.database import among, storable
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.schema import (
    articles,
    correction_articles,
    corrections,
    former_events,
)

_bound = correction_articles.c
OUTSIDE = -1
STORY_KINDS = (
    pb.CORRECTION_KIND_MERGE_STORIES,
    pb.CORRECTION_KIND_ADD_TO_STORY,
    pb.CORRECTION_KIND_REMOVE_FROM_STORY,
    pb.CORRECTION_KIND_RETITLE_STORY,
)
LEAVING = (pb.CORRECTION_KIND_SPLIT, pb.CORRECTION_KIND_MOVE)
_EVENT_RULE = corrections.c.title.is_(None) & corrections.c.kind.not_in(STORY_KINDS)
_JOINING = (pb.CORRECTION_KIND_MERGE, pb.CORRECTION_KIND_SAME_EVENT)


def record(connection: Connection, kind: int, note: str, sides: Sequence[Sequence[Member]]) -> int:
    """Save a correction and queue its articles. Return its number, which is also the receipt."""
    event_ids = {member.event_id for side in sides for member in side if member.event_id}
    around, rules = entangled(connection, event_ids)
    number = queue.enqueue(connection, (m.number for side in sides for m in side), queue.REPUBLISH)
    insert_rows(
        connection, corrections, [(number, kind, storable(note, 1000), int(time.time()), None)]
    )
    rows = [(number, m.number, index) for index, side in enumerate(sides) for m in side]
    if kind in _JOINING:
        left = outsiders(rules, {m.id for m in around if m.event_id in event_ids})
        rows += [(number, m.number, OUTSIDE) for m in around if m.id in left]
    insert_rows(connection, correction_articles, rows)
    former = [(m.number, number, m.event_id) for m in around if m.event_id]
    insert_rows(connection, former_events, former)
    return number


def withdraw(connection: Connection, number: int) -> int | None:
    """Remove a correction and return the receipt, or None if there is no such correction."""
    bound = connection.scalars(select(_bound.article).where(_bound.correction == number)).all()
    removal = delete(corrections).where(corrections.c.number == number)
    kind = connection.scalar(removal.returning(corrections.c.kind))
    # Format 1 did not record what a correction changed, so the clustering has to work it out.
    recorded = connection.scalar(select(exists().where(former_events.c.correction == number)))
    work = queue.REPUBLISH if recorded or kind == pb.CORRECTION_KIND_RETITLE else queue.REGROUP
    if kind in STORY_KINDS:
        work = queue.REPUBLISH | queue.STORY
    return queue.enqueue(connection, bound, work) if bound else None


def entangled(connection: Connection, ids: Collection[str]) -> tuple[list[Member], list[Rule]]:
    """Return the articles of these events or homes, all that corrections tie to them, and those."""
    members: set[Member] = set()
    rules: dict[int, Rule] = {}
    seen: set[str] = set()
    while new := set(ids) - seen:
        seen |= new
        found = {
            member
            for column in (articles.c.event_id, articles.c.home)
            for member in read_members(connection, among(column, new))
        } - members
        members |= found
        binds = among(_bound.article, (member.number for member in found))
        theirs = corrections.c.number.in_(select(_bound.correction).where(binds))
        more = read_rules(connection, theirs & ~among(corrections.c.number, rules))
        rules.update((rule.number, rule) for rule in more)
        tied = among(articles.c.id, {id_ for rule in more for id_ in rule.articles()})
        found.update(read_members(connection, tied) if more else ())
        ids = {id_ for member in found for id_ in (member.event_id, member.home) if id_}
    return list(members), [rules[number] for number in sorted(rules, reverse=True)]


def undone(connection: Connection, numbers: Iterable[int]) -> tuple[set[int], dict[str, str]]:
    """Return the withdrawn corrections near these articles, and each article's former event."""
    former = former_events.c
    in_force = exists().where(corrections.c.number == former.correction)
    near = select(former.correction).where(among(former.article, numbers), ~in_force)
    withdrawn = set(connection.scalars(near))
    rows = connection.execute(
        select(articles.c.id, former.event_id)
        .join_from(former_events, articles)
        .where(among(former.correction, withdrawn))
        .order_by(former.correction.desc())
    )
    return withdrawn, dict(rows.all())


def forget(connection: Connection, withdrawn: Collection[int]) -> None:
    if withdrawn:
        connection.execute(
            delete(former_events).where(among(former_events.c.correction, withdrawn))
        )


def binding(numbers: Iterable[int]) -> ColumnElement[bool]:
    """Match the corrections that bind one of these articles."""
    binds = among(_bound.article, numbers) & (_bound.side != OUTSIDE)
    return corrections.c.number.in_(select(_bound.correction).where(binds))


def read_rules(connection: Connection, condition: ColumnElement[bool]) -> list[Rule]:
    """Return the corrections that meet a condition, newest first."""
    rows = connection.execute(
        select(corrections.c.number, corrections.c.kind, _bound.side, articles.c.id)
        .select_from(corrections.join(correction_articles).join(articles))
        .where(condition, _EVENT_RULE)
        .order_by(corrections.c.number.desc(), _bound.side, articles.c.digest, articles.c.id)
    )
    found: dict[tuple[int, int], dict[int, list[str]]] = {}
    for number, kind, side, id_ in rows:
        found.setdefault((number, kind), {}).setdefault(side, []).append(id_)
    rules = []
    for (number, kind), sides in found.items():
        left = sides.pop(OUTSIDE, [])
        if kind == pb.CORRECTION_KIND_MOVE:  # A split that the third side takes part in.
            sides[0] = [*sides.get(0, []), *sides.pop(2, [])]
        rules.append(Rule(number, kind in _JOINING, sides, kind in LEAVING, left))
    return rules


def newest_corrections(connection: Connection, numbers: Iterable[int]) -> dict[int, int]:
    """Map each of these articles that a correction binds to the newest one that does."""
    newest = select(_bound.article, func.max(_bound.correction)).group_by(_bound.article)
    binds = among(_bound.article, numbers) & (_bound.side != OUTSIDE)
    rules = newest.join(corrections).where(binds, _EVENT_RULE)
    return dict(connection.execute(rules).all())
