"""Takedowns, and the bounds on what a store keeps."""

import base64
import shutil
import time
from contextlib import closing

import pytest
from sqlalchemy import func, select

from samestory.client import Client
from samestory.errors import NotFound, Overloaded, Unavailable
from samestory.v1 import events_pb2, ingest_pb2
from samestory.v1.article_pb2 import Article
from samestory_app.runtime.launcher import private_services
from samestory_clusterer.store import schema, takedowns
from samestory_clusterer.store.database import Database
from samestory_clusterer.store.events import compact_changes


def holders(folder, text):
    """The files that hold a text, plainly or in base64 at any offset."""
    data = text.encode()
    forms = [data, *(base64.b64encode(data[start:])[:-4] for start in range(3))]
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.name for path in files if any(map(path.read_bytes().__contains__, forms))}


def test_no_file_holds_a_deleted_article_or_its_earlier_version(store, news):
    store.stop()
    folder, quake = store.settings.data_dir, news("quake")
    first, second = "Zebra quartet flees Tarsk", "Xylophone maker quits Tarsk"
    quake[0].title = first
    with private_services(store.settings, "enricher", "clusterer") as own, Client(own) as client:
        client.wait(client.ingest(quake).receipt)
        quake[0].title = second
        client.wait(client.ingest(quake).receipt)
        assert any(holders(folder / "index", title) for title in (first, second))
        assert client.delete([quake[0].id]) == 1
        for text in (first, second, quake[0].text[:40]):
            assert not holders(folder, text)
        assert client.search("earthquake")[0].event.article_count == 3
    store.restart()


def test_takedowns_share_one_erasing_while_other_work_waits(store, news, monkeypatch):
    store.restart(writer=False)
    erased = []
    monkeypatch.setattr(Database, "erase_traces", lambda _: erased.append(time.sleep(0.5)))
    store.ingest(news("rates"))
    with closing(Database(store.settings)) as database:
        for article in news("bridge")[:3]:
            with database.write() as connection:
                connection.execute(schema.queue.update().values(receipt=9))
                takedowns.record(connection, [article], 1)
            takedowns.erase_traces(database)
        assert len(erased) == 1
        with database.write() as connection:
            connection.execute(schema.articles.delete())
        takedowns.erase_traces(database)
        with database.read() as connection:
            waiting = connection.scalar(select(func.count(schema.takedowns.c.receipt)))
    assert (len(erased), waiting) == (2, 0)


def test_a_takedown_lasts_under_any_id_until_it_is_lifted(store, news):
    [article] = news("rates")
    article.url = "https://ledger.example/2026/rates"
    store.add([article])
    store.delete([article.id])
    store.restart()
    edited = Article(id=article.id, title="Rates on hold")
    renamed = Article(id="new", title=article.title, text="A teaser.", url=article.url)
    result = store.ingest([article, edited, renamed], replace=True)
    assert result.outcomes == {"refused": 3} and "store allow" in result.refused["new"]
    assert [one.article_id for one in store.takedowns()] == [article.id]
    with pytest.raises(NotFound):
        store.allow([article.id, "unknown"])
    store.allow([article.id])
    assert store.add([article]).outcomes == {"created": 1}
    assert not list(store.takedowns())


def test_deleting_an_unknown_id_is_an_error_but_deleting_twice_is_not(store, news):
    one, other = news("recall")
    store.add([one, other])
    with pytest.raises(NotFound, match="typo"):
        store.delete([one.id, "typo"])
    assert [store.delete([one.id]), store.delete([one.id])] == [1, 0]
    released = ingest_pb2.DeleteArticlesRequest(article_ids=[other.id, "typo"])
    reply = store.ingest_service.DeleteArticles(released)
    assert (reply.article_count, reply.unknown_ids) == (1, ["typo"])
    store.wait(reply.receipt)


def test_the_change_log_keeps_one_old_update_of_an_event_and_watchers_miss_nothing(store, news):
    for article in news("bridge"):
        store.add([article])
    first, *_, last = store.watch(follow=False)
    with closing(Database(store.settings)) as database, database.write() as connection:
        compact_changes(connection, 0)
        assert connection.scalar(select(func.count()).select_from(schema.changes)) == 2
    assert list(store.watch(first.cursor, follow=False)) == [last]
    assert last.kind == events_pb2.CHANGE_KIND_UPDATED


def test_a_nearly_full_disk_is_named_and_work_resumes(store, news, ids, monkeypatch):
    store.add(news("recall"))
    store.restart(writer=False)
    store.ingest(news("quake"))
    usage = shutil.disk_usage(store.settings.data_dir)._replace(free=1_500_000)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: usage)
        store.restart(writer=True)
        with pytest.raises(Unavailable, match=r"nearly full: 1\.5 MB"):
            store.wait(patience=0)
        if store.status().database == "sqlite":
            with pytest.raises(Overloaded) as error:
                store.ingest(news("rates"))
            assert error.value.reason == "DISK_FULL"
        assert len(list(store.events())) == 1
    assert not store.wait().failed_count
    assert store.partition() == {ids(news("recall")), ids(news("quake"))}
