"""Events over time: growth, corrections, freezing and retention."""

import time

import pytest
from sqlalchemy import update

from samestory.errors import InvalidInput, NotFound, OutOfRange
from samestory.v1 import corrections_pb2, events_pb2
from samestory.v1.corrections_pb2 import CORRECTION_KIND_DIFFERENT_EVENT as DIFFERENT
from samestory.v1.corrections_pb2 import CORRECTION_KIND_MERGE as MERGE
from samestory.v1.corrections_pb2 import CORRECTION_KIND_SAME_EVENT as SAME
from samestory.v1.corrections_pb2 import CORRECTION_KIND_SPLIT as SPLIT
from samestory_clusterer.api.watching import EventWatcher
from samestory_clusterer.store import schema
from samestory_clusterer.store.database import Database
from samestory_clusterer.store.events import prune_changes


def lineage(store, event_id):
    reply = store.event_service.GetLineage(events_pb2.GetLineageRequest(event_id=event_id))
    return [(change.kind, change.event_id, change.other_event_id) for change in reply.changes]


def backdate(store, table, column):
    database = Database(store.settings)
    with database.write() as connection:
        connection.execute(update(table).values({column: 0}))
    database.close()


def test_an_id_lasts_through_growth_a_late_article_and_a_restart(store, news, ids):
    bridge = news("bridge")
    store.add([*bridge[1:3], *news("recall")])
    event_id = store.event_of(bridge[1])
    stalled = store.event_service.WatchEvents(events_pb2.WatchEventsRequest())
    live = store.watch(store.event_service.ListEvents(events_pb2.ListEventsRequest()).cursor)
    store.add(bridge[3:])
    change = next(live)
    assert (change.kind, change.event_id) == (events_pb2.CHANGE_KIND_UPDATED, event_id)
    stalled.cancel()
    store.restart()
    store.add(bridge[:1])
    assert set(store.event(event_id).article_ids) == ids(bridge)


def test_a_merge_outlasts_new_articles_and_can_be_undone(store, news, ids):
    quake, [rates] = news("quake"), news("rates")
    store.add([*quake[:3], rates])
    large, small = store.event_of(quake[0]), store.event_of(rates)
    correction = store.correct(MERGE, [small, large], "a test")
    assert store.event(small).id == large
    assert (events_pb2.CHANGE_KIND_MERGED, small, large) in lineage(store, large)
    store.restart()
    store.add(quake[3:])
    assert store.event_of(rates) == large
    assert [one.note for one in store.corrections(small)] == ["a test"]
    assert store.explain(quake[0].id, rates.id).correction_id == correction.id
    store.undo(correction.id)
    assert store.partition() == {ids(quake), ids([rates])}
    assert store.event(small).id == small == store.event_of(rates)
    assert lineage(store, small)[-1] == (events_pb2.CHANGE_KIND_SPLIT, small, large)
    assert not list(store.corrections())
    with pytest.raises(NotFound):
        store.undo(correction.id)


def test_a_split_sticks_and_the_newer_of_two_corrections_wins(store, news):
    bridge = news("bridge")
    first, second, third = bridge[:3]
    store.add(bridge[:4])
    event_id = store.event_of(first)
    store.correct(SPLIT, [first.id])
    store.add(bridge[4:])
    assert store.event_of(first) != event_id == store.event_of(second)
    assert "correction" in store.explain(first.id, second.id).reason
    same = store.correct(SAME, [first.id, second.id])
    assert store.event_of(first) == store.event_of(second) != store.event_of(third)
    replies = store.correction_service.StreamLabels(corrections_pb2.StreamLabelsRequest())
    labels = {
        frozenset([one.left_id, one.right_id]): one.same_event for one in next(replies).labels
    }
    assert labels == {frozenset([first.id, one.id]): one is second for one in bridge[1:4]}
    store.undo(same.id)
    assert store.event_of(first) != store.event_of(second)


def test_two_articles_said_to_differ_part_and_nonsense_is_refused(store, news):
    one, other = news("recall")
    store.add([one, other])
    event_id = store.event_of(one)
    for kind, named in [
        (MERGE, [event_id] * 2),
        (SPLIT, [one.id, other.id]),
        (DIFFERENT, [one.id]),
        (0, [one.id]),
    ]:
        with pytest.raises(InvalidInput):
            store.correct(kind, named)
    with pytest.raises(NotFound):
        store.correct(SAME, [one.id, "unknown"])
    store.correct(DIFFERENT, [one.id, other.id])
    assert len(store.partition()) == 2
    store.delete([one.id, other.id])
    assert not list(store.corrections())


def test_a_frozen_event_takes_late_articles_but_only_a_correction_splits_it(store, news):
    quake, [rates] = news("quake"), news("rates")
    store.add(quake[:3])
    event_id = store.event_of(quake[0])
    backdate(store, schema.events, "changed")
    store.restart()
    store.until(lambda: store.event(event_id).frozen)
    store.add(quake[3:])
    rates.id = quake[1].id
    store.wait(store.ingest([rates], replace=True).receipt)
    assert store.event(event_id).article_count == 4
    store.correct(SPLIT, [rates.id])
    assert store.event(event_id).article_count == 3


def test_nothing_expires_until_a_retention_is_set(store, news, ids):
    old, [new] = news("recall"), news("rates")
    for article in old:
        article.publish_time.seconds = 10**9
    new.ClearField("publish_time")
    store.add([*old, new])
    gone = store.event_of(old[0])
    store.restart()
    store.add(old)
    assert store.indexed() == 3
    store.restart(retention_days=30)
    store.until(lambda: store.partition() == {ids([new])})
    assert store.indexed() == 1
    backdate(store, schema.changes, "time")
    store.restart()
    store.until(lambda: gone not in {change.event_id for change in store.watch(follow=False)})
    with pytest.raises(OutOfRange):
        next(store.watch(1))


def test_pruning_loses_only_a_watcher_that_has_been_sent_something(store, news):
    quake, [rates] = news("quake"), news("rates")
    store.add([*quake, rates])
    gone, kept = store.event_of(rates), store.event_of(quake[0])
    database = Database(store.settings)
    behind, fresh = (EventWatcher(None, events_pb2.WatchEventsRequest()) for _ in range(2))
    with database.read() as connection:
        behind.begin(connection)
        assert gone in {change.event_id for change in behind.advance(connection)}
        fresh.begin(connection)
    store.delete([rates.id])
    with database.write() as connection:
        prune_changes(connection, int(time.time()) + 1)
    with database.read() as connection:
        assert {change.event_id for change in fresh.advance(connection)} == {kept}
    store.add(news("recall"))
    with database.read() as connection, pytest.raises(OutOfRange):
        behind.advance(connection)
    database.close()
