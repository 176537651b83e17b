"""Saving and reading runs, their topics and their articles."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, func, select, update

from samestory.errors import Misconfigured, NotFound, Overloaded
from samestory.v1 import topics_pb2 as pb
from samestory_clusterer.events.members import Member
from samestory_clusterer.store.articles import read_members
from samestory_clusterer.store.database import among
from samestory_clusterer.store.schema import articles, topic_articles, topic_runs, topics
from samestory_clusterer.store.topic_names import show_topic_names

MAX_WAITING = 8
KEPT = 20
QUEUED, RUNNING = pb.TOPIC_RUN_STATE_QUEUED, pb.TOPIC_RUN_STATE_RUNNING
SUCCEEDED, FAILED = pb.TOPIC_RUN_STATE_SUCCEEDED, pb.TOPIC_RUN_STATE_FAILED


def read_runs(
    connection: Connection, *conditions: Any, most: int | None = None
) -> list[pb.TopicRun]:
    """Newest first."""
    found = select(topic_runs.c.message).where(*conditions).order_by(topic_runs.c.id.desc())
    return list(map(pb.TopicRun.FromString, connection.scalars(found.limit(most))))


def _current(listed: Sequence[pb.TopicRun]) -> pb.TopicRun | None:
    """The newest run that found a topic, or else the newest that succeeded."""
    succeeded = (run for run in listed if run.state == SUCCEEDED)
    return max(succeeded, key=lambda run: (run.topic_count > 0, run.id), default=None)


def read_run(connection: Connection, run_id: int) -> pb.TopicRun:
    """0 stands for the current run."""
    if run_id:
        run = next(iter(read_runs(connection, topic_runs.c.id == run_id)), None)
    else:
        run = _current(read_runs(connection))
    if run:
        return run
    message = f"there is no topic run {run_id}" if run_id else "no topics have been computed yet"
    raise NotFound(message, reason="NO_TOPIC_RUN", field="run_id")


def finished_run(connection: Connection, run_id: int) -> pb.TopicRun:
    run = read_run(connection, run_id)
    if run.state != SUCCEEDED:
        why = f"failed: {run.error}" if run.state == FAILED else "has not finished"
        raise Misconfigured(f"the topic run {run.id} {why}", reason="TOPIC_RUN_NOT_READY")
    return run


def check_topic(run: pb.TopicRun, topic_id: int) -> None:
    if not 0 <= topic_id <= run.topic_count:
        raise NotFound(
            f"run {run.id} has no topic {topic_id}", reason="NO_SUCH_TOPIC", field="topic_id"
        )


def members_of(connection: Connection, run_id: int, topic_id: int) -> Select[Any]:
    """Select the numbers of a topic's articles."""
    run = finished_run(connection, run_id)
    check_topic(run, topic_id)
    placed = topic_articles.c
    return select(placed.article).where(placed.run == run.id, placed.topic == topic_id)


def add_changes(connection: Connection, run: pb.TopicRun, wanted: ColumnElement[bool]) -> None:
    """Count what has come and gone since a run. `wanted` is what its query selects now."""
    covered = select(topic_articles.c.article).where(topic_articles.c.run == run.id)
    left = connection.execute(select(func.count()).select_from(covered.subquery())).scalar_one()
    added = select(func.count()).where(wanted, articles.c.number.not_in(covered))
    run.added_count = connection.execute(added).scalar_one()
    run.deleted_count = run.article_count - left


def enqueue(connection: Connection, query: pb.TopicQuery) -> pb.TopicRun:
    waiting = read_runs(connection, topic_runs.c.state == QUEUED)
    for run in waiting:
        if run.query == query:
            return run
    if len(waiting) >= MAX_WAITING:
        raise Overloaded(f"{MAX_WAITING} topic runs are waiting", reason="TOO_MANY_TOPIC_RUNS")
    new = topic_runs.insert().values(state=QUEUED, message=b"").returning(topic_runs.c.id)
    run = pb.TopicRun(id=connection.execute(new).scalar_one(), query=query, state=QUEUED)
    run.create_time.seconds = int(time.time())
    save_run(connection, run)
    return run


def save_run(connection: Connection, run: pb.TopicRun) -> bool:
    """Return whether the run still exists."""
    values = {"state": run.state, "message": run.SerializeToString()}
    return bool(
        connection.execute(update(topic_runs).where(topic_runs.c.id == run.id), values).rowcount
    )


def delete_run(connection: Connection, run_id: int) -> None:
    connection.execute(delete(topic_runs).where(topic_runs.c.id == run_id))


def clear_results(connection: Connection, run_id: int) -> None:
    for table in (topics, topic_articles):
        connection.execute(delete(table).where(table.c.run == run_id))


def delete_old_runs(connection: Connection) -> None:
    ended = read_runs(connection, topic_runs.c.state.in_((SUCCEEDED, FAILED)))
    current = _current(ended)
    for run in ended[KEPT:]:
        if run is not current:
            delete_run(connection, run.id)


def with_headlines(connection: Connection, messages: Sequence[bytes]) -> list[pb.Topic]:
    """Read stored topics and fill in their articles' headlines, leaving out deleted articles."""
    found = list(map(pb.Topic.FromString, messages))
    show_topic_names(connection, found)
    ids = {one.article_id for topic in found for one in topic.representatives}
    ids |= {one.article_id for topic in found for one in topic.events}
    add_headlines(found, read_members(connection, among(articles.c.id, ids)))
    return found


def add_headlines(found: Sequence[pb.Topic], known: Iterable[Member]) -> None:
    members = {member.id: member for member in known}
    for topic in found:
        shown = [
            members[one.article_id] for one in topic.representatives if one.article_id in members
        ]
        events = [event for event in topic.events if event.article_id in members]
        del topic.representatives[:], topic.events[:]
        topic.representatives.extend(member.headline() for member in shown)
        topic.events.extend(events)
        for event in topic.events:
            event.title = members[event.article_id].title
        topic.label = topic.label or (shown[0].title if shown else f"Topic {topic.id}")
