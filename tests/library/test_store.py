"""`open` and `connect` give one interface to a lasting store."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, date, datetime
from queue import Queue

import pandas as pd
import pytest

import samestory
from samestory.errors import InvalidInput, Misconfigured, NotFound, Unavailable
from samestory.rpc.local import LocalChannel, Plain
from samestory_app.runtime.config import load_settings
from samestory_app.runtime.launcher import PIPELINE, private_services


@pytest.fixture(params=["open", "connect"])
def store(request, tmp_path):
    with ExitStack() as stack:
        if request.param == "open":
            yield stack.enter_context(samestory.open(tmp_path, preset="fast"))
        else:
            settings = load_settings(preset="fast", data_dir=tmp_path)
            running = stack.enter_context(private_services(settings, *PIPELINE))
            yield stack.enter_context(samestory.connect(running.clusterer.listen))


def test_articles_are_added_queried_and_corrected(store, rows):
    added = store.add(pd.DataFrame(rows).assign(reach=range(len(rows))))
    assert added.article.tolist() == added.id.tolist()
    events = store.events(order="size")
    assert {one["id"]: one["article_count"] for one in events} == dict(added.event.value_counts())
    bridge = store.event(added.event[0])
    assert bridge["title"] == added.event_title[0]
    assert bridge["first_seen_time"] > datetime(2026, 5, 1, tzinfo=UTC)
    assert bridge["id"] in [one["id"] for one in store.search("Aldous Bridge")]
    assert store.match(rows[0])["event_id"] == bridge["id"]
    assert 0.5 < store.explain(rows[0]["id"], rows[1]["id"])["pair"]["score"] <= 1
    assert [one["id"] for one in store.articles(where="reach<1")] == [rows[0]["id"]]
    assert store.events(since=date(2030, 1, 1)) == []

    merge = store.correct("merge", [events[0]["id"], events[1]["id"]], "one event")
    assert [(one["id"], one["kind"]) for one in store.corrections()] == [(merge["id"], "merge")]
    assert len(store.events()) == len(events) - 1
    store.undo(merge["id"])
    store.retitle(bridge["id"], "The bridge")
    assert store.event(bridge["id"])["title"] == "The bridge"
    assert store.delete(rows[0]["id"]) == 1
    assert store.status()["article_count"] == len(rows) - 1
    with pytest.warns(samestory.RowsLeftOut, match="deleted"):
        assert store.add(rows[:1])[0]["event"] is None
    with pytest.raises(NotFound):
        store.event("ev-none")
    with pytest.raises(InvalidInput, match="no filter 'outlets'"):
        store.events(outlets="Ledger")


def test_stories_are_listed_corrected_and_watched(store, rows, monkeypatch):
    monkeypatch.setattr("samestory_app.library.store._ONE_BY_ONE", 1)
    added = store.add(rows)
    apart = sorted({row["event"] for row in added if row["story"] is None})[:2]
    store.correct_stories("add_to_story", events=apart)
    story_id = store.event(apart[0])["story_id"]
    store.correct_stories("retitle_story", stories=story_id, title="Two things")
    assert store.story(story_id) in store.stories()
    assert sorted(one["id"] for one in store.events(story=story_id)) == apart
    assert story_id in [one["story_id"] for one in store.watch_stories(follow=False)]
    assert {row["story_title"] for row in store.add(rows) if row["event"] in apart} == {
        "Two things"
    }


def test_a_watcher_sees_new_events_and_ends_with_the_store(store, rows):
    seen = Queue()
    with ThreadPoolExecutor(1) as pool:
        try:
            watching = pool.submit(lambda: list(map(seen.put, store.watch())))
            (added,) = store.add(rows[:1])
            change = seen.get(timeout=60)
        finally:
            store.close()
        watching.result(60)
    assert (change["kind"], change["event"]["id"]) == ("created", added["event"])
    with pytest.raises(Misconfigured, match="closed"):
        store.events()


def test_a_folder_lasts_and_can_be_opened_twice(rows, tmp_path):
    with samestory.open(tmp_path, preset="fast") as first:
        with samestory.open(tmp_path, preset="fast") as second:
            second.add(rows)
        with pytest.raises(Misconfigured, match="other settings"):
            samestory.open(tmp_path)
        events = first.events()
    with samestory.open(tmp_path, preset="fast", settings={"graph.window_days": 3}) as again:
        assert events and again.events() == events


def test_a_server_that_is_down_is_named_at_once(free_address):
    with pytest.raises(Unavailable, match="cannot reach the clusterer"):
        samestory.connect(free_address())


def test_one_streamed_article_costs_at_most_five_internal_calls(rows, tmp_path, monkeypatch):
    calls, method, plain = [], LocalChannel._method, Plain.__getattr__

    def counting(channel, path, streams):
        call = method(channel, path, streams)
        return lambda *request, **options: calls.append(path) or call(*request, **options)

    def counting_plain(own, name):
        if name != "model":  # A client of a remote scorer remembers that.
            calls.append(f"{own._service}/{name}")
        return plain(own, name)

    monkeypatch.setattr(LocalChannel, "_method", counting)
    monkeypatch.setattr(Plain, "__getattr__", counting_plain)
    with samestory.open(tmp_path) as store:
        store.add(rows[1:])
        calls.clear()
        assert store.add(rows[:1])[0]["event_size"] > 1
    internal = [one for one in calls if any(s in one for s in ("Enricher", "Scorer", "Linker"))]
    assert 0 < len(internal) <= 5, internal
