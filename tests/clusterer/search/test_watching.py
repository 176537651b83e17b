"""Watching the events that pass a filter."""

import pytest

from samestory.errors import InvalidInput
from samestory.v1 import events_pb2 as pb
from samestory.v1.events_pb2 import EventFilter
from samestory_clusterer.api import watching
from samestory_clusterer.flow.round import Round

ACME = EventFilter(where=["Client=Acme"])


def of_client(articles, client):
    for article in articles:
        article.metadata["Client"] = client
    return articles


def apply(mirror, change):
    if change.HasField("event"):
        mirror[change.event_id] = change.event
    else:
        mirror.pop(change.event_id, None)


def test_a_change_of_own_fields_is_announced_and_clusters_nothing(store, news, monkeypatch):
    store.add(of_client(news("bridge"), "Acme") + news("quake")[:2])
    listed = store.event_service.ListEvents(pb.ListEventsRequest(filter=ACME))
    [bridge] = listed.events
    assert {change.event_id for change in store.watch(0, False, ACME)} == {bridge.id}
    live = store.watch(listed.cursor, where=ACME, totals=["Reach"])
    rounds = []
    with monkeypatch.context() as patch:
        patch.setattr(Round, "_group", rounds.append)
        patch.setattr(Round, "_publish", rounds.append)
        [first, *_] = of_client(news("bridge"), "Acme")
        first.metadata["Reach"] = 5
        assert store.add([first]).outcomes == {"revised": 1}
    assert not rounds
    change = next(live)
    assert (change.kind, change.event.totals["Reach"]) == (pb.CHANGE_KIND_UPDATED, 5)

    store.add(news("quake"))
    store.add(of_client(news("bridge"), "Zeta"))
    change = next(live)
    assert (change.kind, change.event_id) == (pb.CHANGE_KIND_LEFT, bridge.id)
    assert not change.HasField("event")
    live.close()


@pytest.mark.parametrize("most_held", [0, 100])
def test_a_mirror_that_resumes_equals_the_filtered_list(store, news, monkeypatch, most_held):
    monkeypatch.setattr(watching, "_MAX_HELD", most_held)
    filters = [ACME, EventFilter(max_article_count=2), EventFilter(text="velmar OR otter")]
    mirrors, cursors = [{} for _ in filters], [0] * len(filters)
    [rates] = news("rates")
    rates.text += " An otter watched."
    for step in (
        lambda: store.add(of_client(news("bridge")[:2], "Acme") + news("quake", "rates")),
        lambda: store.add(news("bridge") + of_client(news("quake")[:1], "Acme") + [rates]),
        lambda: store.add(news("rates")),
        lambda: store.delete(one.id for one in news("quake")),
    ):
        step()
        for index, where in enumerate(filters):
            for change in store.watch(cursors[index], False, where):
                apply(mirrors[index], change)
                cursors[index] = change.cursor
            assert mirrors[index].keys() == {event.id for event in store.events(where)}


def test_a_change_says_how_large_the_event_was(store, news):
    bridge = news("bridge")
    store.add(bridge[:2])
    store.add(bridge)
    first, *_, last = store.watch(follow=False)
    assert (first.previous_article_count, first.previous_outlet_count) == (0, 0)
    assert (last.previous_article_count, last.previous_outlet_count) == (2, 2)
    assert last.event.article_count == len(bridge)
    with pytest.raises(InvalidInput):
        next(store.watch(last.cursor, where=EventFilter(where=["Client"])))
