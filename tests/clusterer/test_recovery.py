import shutil
import subprocess

import pytest
from pydantic import SecretStr
from sqlalchemy import event

from samestory.client import Client
from samestory.errors import InvalidInput, Overloaded, Unavailable
from samestory.v1 import ingest_pb2
from samestory.v1.article_pb2 import Article
from samestory_app.runtime.launcher import private_services
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.store import database
from samestory_clusterer.store.backup import back_up
from samestory_enricher.analysis import Analyzer
from samestory_plugins.algorithms.leiden import Leiden


def break_on(monkeypatch, owner, method, is_hit, error):
    working = getattr(owner, method)

    def broken(self, items, *more):
        if any(map(is_hit, items)):
            raise error
        return working(self, items, *more)

    monkeypatch.setattr(owner, method, broken)


@pytest.mark.parametrize(
    ("owner", "method", "error"),
    [(Analyzer, "analyze", ValueError("a bug")), (EventFinder, "score", InvalidInput("a bug"))],
)
def test_an_article_that_keeps_failing_is_set_aside_and_can_be_retried(
    store, news, ids, monkeypatch, owner, method, error
):
    bad, *others = news("quake")

    def is_bad(item):
        if isinstance(item, Article):
            return item.id == bad.id
        return item.article_id == bad.id and item.HasField("neighbors")

    with monkeypatch.context() as patch:
        break_on(patch, owner, method, is_bad, error)
        assert store.wait(store.ingest([bad, *others]).receipt).failed_count == 1
    [failed] = store.failed()
    assert failed.article_id == bad.id and failed.error
    assert store.event(store.event_of(others[0])).article_count == store.indexed() == 3
    retry = store.ingest_service.RetryFailedArticles(ingest_pb2.RetryFailedArticlesRequest())
    store.wait(retry.receipt)
    assert store.partition() == {ids(news("quake"))}


@pytest.mark.parametrize(
    ("error", "message"),
    [(Overloaded("the disk is full"), "disk is full"), (OSError(), "internal")],
)
def test_an_outage_is_reported_blames_no_article_and_ends_unaided(
    store, news, ids, monkeypatch, error, message
):
    monkeypatch.setattr("samestory_clusterer.flow.retrying._LONGEST_PAUSE_SECONDS", 0.01)
    calls = []
    with monkeypatch.context() as patch:
        break_on(patch, Analyzer, "analyze", lambda item: not calls.append(item), error)
        store.ingest(news("recall"))
        with pytest.raises(Unavailable, match=message):
            store.wait(patience=0)
        store.until(lambda: len(calls) > 15)
    assert not store.wait().failed_count
    assert store.partition() == {ids(news("recall"))}


def test_articles_on_which_the_algorithm_fails_hold_up_no_others(store, news, monkeypatch):
    [first, late, *_], others = news("quake"), news("rates", "beetle")
    store.add([first])
    working = Leiden.partition

    def partition(self, graph):
        if graph.size < 10 and (graph.weight > 0.5).any():
            raise ValueError("a bug")
        return working(self, graph)

    with monkeypatch.context() as patch:
        patch.setattr(Leiden, "partition", partition)
        store.add([late, *others])
    [failed] = store.failed()
    assert failed.article_id == late.id and "'leiden' failed: a bug" in failed.error
    assert all(map(store.event_of, [first, *others]))
    retry = store.ingest_service.RetryFailedArticles(ingest_pb2.RetryFailedArticlesRequest())
    store.wait(retry.receipt)
    assert store.event_of(late) == store.event_of(first)


def test_an_algorithm_that_always_fails_is_named_and_costs_no_article(
    store, news, ids, monkeypatch
):
    monkeypatch.setattr("samestory_clusterer.flow.retrying._LONGEST_PAUSE_SECONDS", 0.01)
    calls = []
    with monkeypatch.context() as patch:
        patch.setattr(Leiden, "partition", lambda self, graph: calls.append(graph))
        store.ingest(news("quake"))
        with pytest.raises(Unavailable, match="the plugin 'leiden' failed"):
            store.wait(patience=0)
        store.until(lambda: len(calls) > 15)
    assert not store.wait().failed_count
    assert store.partition() == {ids(news("quake"))}


def test_a_full_disk_refuses_the_batch_and_loses_nothing(open_store, news, ids, monkeypatch):
    pages = 2**30
    make_engine = database._sqlite

    def limited(*arguments):
        engine = make_engine(*arguments)
        event.listen(
            engine, "checkout", lambda db, *_: db.execute(f"PRAGMA max_page_count={pages}")
        )
        return engine

    monkeypatch.setattr(database, "_sqlite", limited)
    with open_store() as store:
        store.add(news("recall"))
        long = Article(id="long", title="Minutes of the allotment club", text="Leeks. " * 20_000)
        pages = 1
        with pytest.raises(Overloaded) as error:
            store.ingest([*news("rates"), long])
        assert error.value.reason == "DISK_FULL"
        assert store.partition() == {ids(news("recall"))}
        pages = 2**30
        assert store.add([*news("rates"), long]).outcomes == {"created": 2}
        assert len(store.partition()) == 3


def test_a_lost_index_is_rebuilt_from_the_store(store, news):
    quake = news("quake")
    store.add([*quake[:3], *news("rates")])
    event_id = store.event_of(quake[0])
    store.empty_index()
    store.restart()
    store.add(quake[3:])
    assert store.indexed() == 5
    assert store.event_of(quake[3]) == event_id


def test_an_event_whose_articles_await_the_index_is_not_said_to_be_missing(store, news):
    store.add(news("quake"))
    store.restart(writer=False)
    store.empty_index()
    [event] = store.events()
    with pytest.raises(Unavailable, match="being filled"):
        store.explain(*event.article_ids[:2])


def test_a_change_of_model_fills_an_index_of_its_own(open_store, news):
    quake = news("quake")
    with open_store() as store:
        store.add(quake[:3])
        before, event_id = store.status().space, store.event_of(quake[0])
        store.stop()
        other = store.settings.changed("enricher", tokens=48)
        with private_services(other, "enricher", "clusterer") as running, Client(running) as client:
            client.wait(client.ingest(quake[3:]).receipt)
            assert client.status().space != before
            assert client.event(event_id).article_count == 4
        assert store.indexed() == 3


def test_a_standby_ingests_and_reads_and_takes_over(store, news, ids):
    quake = news("quake")
    store.until(lambda: store.status().writer)
    with private_services(store.settings, "clusterer") as running, Client(running) as standby:
        standby.wait(standby.ingest(quake[:2]).receipt)
        assert not standby.status().writer
        [before] = standby.events()
        store.stop()
        standby.wait(standby.ingest(quake[2:]).receipt)
        store.until(lambda: standby.status().writer)
        assert set(standby.event(before.id).article_ids) == ids(quake)
    store.restart()


def test_a_backup_restores_events_even_beside_a_newer_index(
    store, news, tmp_path, program, new_url
):
    quake = news("quake")
    store.add(quake[:2])
    before, copy = list(store.events()), tmp_path / "copy"
    if url := store.settings.clusterer.database_url.get_secret_value():
        subprocess.run([program("pg_dump"), "-Fc", "-f", copy, url], check=True)
    else:
        back_up(store.settings, copy)
    store.add(quake[2:3])
    store.stop()
    if url := new_url():
        subprocess.run([program("pg_restore"), "-d", url, copy], check=True)
    else:
        store.settings = store.settings.model_copy(update={"data_dir": tmp_path})
        shutil.copy(copy, tmp_path / "store.sqlite")
    store.restart(database_url=SecretStr(url))
    store.wait(store.ingest_service.RebuildIndex(ingest_pb2.RebuildIndexRequest()).receipt)
    assert list(store.events()) == before
    store.add(quake[3:])
    assert store.event(before[0].id).article_count == store.indexed() == 3
