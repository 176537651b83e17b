"""A store that the first release wrote opens whole, on either database."""

import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy import MetaData, create_engine, select

from samestory.v1 import topics_pb2
from samestory.v1.topics_pb2_grpc import TopicServiceStub
from samestory_app.files.articles import read_articles
from samestory_clusterer.store.database import Database, migrate
from samestory_clusterer.store.schema import receipts

DUMP = Path(__file__).with_name("fixtures") / "format_1.sql"
MERGED, MERGED_AWAY = "ev-26dd5325435c", "ev-9f5463ecefb8"


def copy_to_postgresql(path, url):
    source = create_engine(f"sqlite:///{path}")
    target = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with source.connect() as reading, target.begin() as writing:
        migrate(writing, "1")
        tables = MetaData()
        tables.reflect(reading)
        for table in tables.sorted_tables:
            writing.execute(table.delete())
            if rows := reading.execute(select(table)).mappings().all():
                writing.execute(table.insert(), rows)
        writing.exec_driver_sql("SELECT setval('articles_number_seq', max(number)) FROM articles")
    source.dispose()
    target.dispose()


def test_articles_events_a_correction_and_a_topic_run_are_all_there(store, news, new_url, tmp_path):
    store.stop()
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as connection:
        connection.executescript(DUMP.read_text("utf-8"))
    if url := new_url():
        copy_to_postgresql(tmp_path / "store.sqlite", url)
    store.settings = store.settings.model_copy(update={"data_dir": tmp_path})
    store.restart(database_url=SecretStr(url))
    store.until(lambda: store.indexed() == 24)
    store.wait()

    stored = {one.article.id: one for one in store.articles(full=True)}
    assert len(stored) == 24
    assert all(stored[one.id].article.text == one.text for one in news() if one.id in stored)
    assert sorted(event.article_count for event in store.events()) == [1, 1, 1, 2, 3, 3, 3, 5, 5]
    assert {event.summarizer for event in store.events()} == {"quotes"}
    assert store.event(MERGED_AWAY).id == MERGED == stored["invented-15"].event_id
    said = {id_ for id_, one in stored.items() if "Velmar" in one.article.title + one.article.text}
    assert {one.headline.article_id for one in store.find_articles("velmar")} == said != set()
    request = topics_pb2.ListTopicsRequest(run_id=1)
    topics = TopicServiceStub(store.channel).ListTopics(request).topics
    assert [topic.article_count for topic in topics] == [6, 5, 5, 3]
    assert topics[1].label == "Accidents: Velmar, Aldous, Nordic Tern"

    assert store.add([one.article for one in stored.values()]).outcomes == {"unchanged": 24}
    [late] = news("rates")
    late.id = "late"
    assert store.add([late]).outcomes == {"created": 1}
    assert store.event_of(late) == MERGED
    [correction] = store.corrections()
    assert correction.note == "made to be undone"
    store.undo(correction.id)
    assert set(store.event(MERGED).article_ids) == {f"invented-{n}" for n in range(10, 14)}


def test_a_store_from_before_stories_gains_them(store, story_sample):
    store.add(read_articles([story_sample]).articles)
    before = {one.id: one.article_count for one in store.stories()}
    store.stop()
    with closing(Database(store.settings)) as database, database.write() as connection:
        for statement in (
            "DROP TABLE stories",
            "DROP TABLE story_events",
            "DELETE FROM changes WHERE substr(event_id, 1, 3) = 'st-'",
            "ALTER TABLE articles ADD COLUMN population INTEGER",
            "ALTER TABLE state ADD COLUMN hold_until BIGINT",
            "DROP TABLE queue",
            "CREATE TABLE queue (article BIGINT PRIMARY KEY, work INTEGER, receipt BIGINT,"
            " version BIGINT, attempts INTEGER, error TEXT, failed BIGINT)",
            "DROP TABLE workers",
            "DROP TABLE holds",
            "UPDATE alembic_version SET version_num = '6'",
        ):
            connection.exec_driver_sql(statement)
        if connection.dialect.supports_sequences:
            receipts.drop(connection)
    store.restart()
    store.wait()
    assert {one.id: one.article_count for one in store.stories()} == before != {}
