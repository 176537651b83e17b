"""Several workers on one store: sharing a job, overtaking one, colliding and dying."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import numpy as np
import psycopg
import pytest
from pydantic import SecretStr
from sqlalchemy import func, select

from samestory.client import Client
from samestory.errors import InvalidInput
from samestory.v1.article_pb2 import Article
from samestory.v1.corrections_pb2 import CORRECTION_KIND_MERGE as MERGE
from samestory.v1.corrections_pb2 import CORRECTION_KIND_SAME_EVENT as SAME
from samestory.v1.corrections_pb2 import CreateCorrectionRequest
from samestory.v1.ingest_pb2 import IngestArticlesRequest
from samestory_app.runtime.launcher import private_services
from samestory_clusterer.flow import publishing, reclustering
from samestory_clusterer.flow import round as round_
from samestory_clusterer.flow.intake import Intake
from samestory_clusterer.flow.round import Round
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.store import articles, claims, edges, queue, schema
from samestory_clusterer.store.database import Database
from samestory_clusterer.store.election import dismiss_dead, employed


@pytest.fixture
def small_rounds(monkeypatch):
    """Three articles are a bulk, and a few more fill a round of it."""
    monkeypatch.setattr(claims, "QUICK_ROUND", 2)
    monkeypatch.setattr(claims, "_SMALLEST_SHARE", 2)
    monkeypatch.setattr(claims, "_BULK_ROUND", dict.fromkeys(claims._BULK_ROUND, 5))
    monkeypatch.setattr("samestory_clusterer.flow.round._MOVES", 5)


@contextmanager
def second_worker(store):
    with private_services(store.settings, "clusterer") as running, Client(running) as client:
        store.until(lambda: client.status().worker_count == 2)
        yield client


@contextmanager
def stalled(monkeypatch, owner, name):
    """The first call of a function does not return within the block. Yields a wait for it."""
    working, first = getattr(owner, name), threading.Lock()
    reached, resumed, expired = (threading.Event() for _ in range(3))

    def stalling(*arguments):
        result = working(*arguments)
        if first.acquire(blocking=False):
            reached.set()
            if not resumed.wait(60):
                expired.set()
        return result

    monkeypatch.setattr(owner, name, stalling)
    try:
        yield lambda: reached.wait(60) or pytest.fail(f"{name} was not called")
    finally:
        resumed.set()
    assert not expired.is_set(), f"the block waited for {name}"


def placed(client):
    return {one.article.id: one.event_id for one in client.articles()}


def test_two_workers_in_small_rounds_make_the_events_of_one_round(
    open_store, new_url, news, request, monkeypatch
):
    with open_store() as store:
        store.add(news())
        expected = placed(store)
        stories = {story.id: story.article_count for story in store.stories()}
    request.getfixturevalue("small_rounds")
    sizes, working = [], Round._publish
    monkeypatch.setattr(
        Round, "_publish", lambda self, tasks: sizes.append(len(tasks)) or working(self, tasks)
    )
    with open_store(new_url()) as store, second_worker(store):
        store.add(news())
        assert max(sizes) <= 5
        assert placed(store) == expected
        assert {story.id: story.article_count for story in store.stories()} == stories
        assert store.replay() == {event.id: event for event in store.events()}


def test_a_correction_and_a_fresh_article_overtake_a_backlog(
    store, news, ids, small_rounds, monkeypatch
):
    [rates], [beetle], [late, *bridge] = news("rates"), news("beetle"), news("bridge")
    store.add([rates, beetle])
    with stalled(monkeypatch, EventFinder, "group") as reached:
        backlog = store.ingest([*bridge, *news("quake")]).receipt
        reached()
        store.correct(MERGE, [store.event_of(rates), store.event_of(beetle)])
        assert store.event_of(rates) == store.event_of(beetle)
        fresh = store.ingest([late]).receipt
        store.wait(fresh, skip_backlog=True)
        assert store.event_of(late) and not store.event_of(bridge[0])
        assert fresh > backlog and store.status().backlog.pending_count == 8
    store.wait(fresh)
    # The backlog was grouped before the fresh article had an event, and must meet it afterwards.
    assert store.partition() == {ids([rates, beetle]), ids(news("bridge")), ids(news("quake"))}


def test_a_fresh_article_takes_over_what_it_changes_from_a_backlog(
    store, news, ids, small_rounds, monkeypatch
):
    quake = news("quake")
    with stalled(monkeypatch, round_, "judge_stories") as reached:
        store.ingest(quake)
        reached()
        # Another text takes it out of its event, which is then published and judged again.
        quake[0].title, quake[0].text = "Choir wins a prize", "A school choir has won a prize."
        receipt = store.ingest([quake[0]], replace=True).receipt
        store.wait(receipt, skip_backlog=True)
        # One article stands for the event that was left. The others stay with the backlog.
        assert store.status().backlog.pending_count == len(quake) - 2
        assert store.partition() == {ids(quake[:1]), ids(quake[1:])}
    store.wait(receipt)


@pytest.mark.parametrize(("owner", "name"), [(EventFinder, "score"), (Round, "_score")])
def test_an_article_revised_before_it_is_grouped_loses_its_old_edges(
    store, news, ids, small_rounds, monkeypatch, owner, name
):
    quake = news("quake")
    with stalled(monkeypatch, owner, name) as reached:
        store.ingest(quake)
        reached()
        quake[0].title, quake[0].text = "Choir wins a prize", "A school choir has won a prize."
        receipt = store.ingest([quake[0]], replace=True).receipt
        store.wait(receipt, skip_backlog=True)
    store.wait(receipt)
    with closing(Database(store.settings)) as database, database.read() as connection:
        [number] = articles.numbers_of(connection, [quake[0].id]).values()
        assert not edges.around(connection, [number])
    assert store.partition() == {ids(quake[:1]), ids(quake[1:])}


def test_a_deletion_is_done_before_a_backlog(store, news, small_rounds, monkeypatch):
    store.add(quake := news("quake"))
    with stalled(monkeypatch, EventFinder, "score") as reached:
        backlog = store.ingest(bridge := news("bridge")).receipt
        reached()
        assert store.delete([quake[0].id]) == 1
        assert [event.article_count for event in store.events()] == [len(quake) - 1]
        assert store.status().backlog.pending_count == len(bridge)
    store.wait(backlog)


def test_an_event_that_a_new_article_does_not_join_stays_whole(store, news, ids, monkeypatch):
    [late, *quake], working = news("quake"), EventFinder.group
    store.add(quake)

    def scattered(finder, articles, *rest):
        assert len(articles) == len(quake) + 1
        return replace(working(finder, articles, *rest), labels=np.arange(len(articles)))

    monkeypatch.setattr(EventFinder, "group", scattered)
    store.add([late])
    assert store.partition() == {ids(quake), ids([late])}


def test_a_sender_that_holds_back_or_fills_the_queue_keeps_out_no_other(store, news):
    store.restart(max_pending=3)
    held = IngestArticlesRequest(articles=news("quake"), more_follows=True, sender="slow")
    store.ingest_service.IngestArticles(held)
    assert not store.add(news("rates")).refused
    assert len(store.partition()) == 2
    with pytest.raises(InvalidInput, match="sender"):
        store.ingest_service.IngestArticles(IngestArticlesRequest(sender="x" * 101))


def test_a_description_that_a_correction_overtook_is_made_again(store, news, ids, monkeypatch):
    [late, *quake], [rates] = news("quake"), news("rates")
    store.add([*quake, rates])
    with stalled(monkeypatch, publishing, "describe") as reached:
        receipt = store.ingest([late]).receipt
        reached()
        request = CreateCorrectionRequest(kind=SAME, article_ids=[quake[0].id, rates.id])
        store.correction_service.CreateCorrection(request)
        store.until(lambda: store.event_of(rates) == store.event_of(quake[0]))
    store.wait(receipt)
    [event] = store.events()
    assert set(event.article_ids) == ids([late, *quake, rates])


def test_a_description_that_a_revision_overtook_quotes_no_old_text(
    store, news, small_rounds, monkeypatch
):
    [late, *bridge] = news("bridge")
    store.add(bridge)
    for article in bridge:
        article.title += " overnight"
        article.text = article.text.replace(" the ", " that ")
    with stalled(monkeypatch, publishing, "describe") as reached:
        receipt = store.ingest([late]).receipt
        reached()
        store.ingest(bridge, replace=True)
        store.until(lambda: store.status().backlog.pending_count == 1)
        [revised] = store.events()
    store.wait(receipt)
    [event] = store.events()
    assert (event.headline, event.summary) == (revised.headline, revised.summary)


def test_a_large_event_takes_articles_without_being_read_whole(store, news, ids, monkeypatch):
    monkeypatch.setattr(reclustering, "_SAMPLE", 2)
    monkeypatch.setattr(reclustering, "_GROWTH", 100)
    monkeypatch.setattr(
        "samestory_clusterer.store.edges.around", first_tie(reclustering.edges.around)
    )
    [late, *bridge], sizes, working = news("bridge"), [], EventFinder.group
    store.add(bridge)
    event_id = store.event_of(bridge[0])
    monkeypatch.setattr(
        EventFinder, "group", lambda *given: sizes.append(len(given[1])) or working(*given)
    )
    store.add([late])
    assert sizes and max(sizes) < 5
    assert set(store.event(event_id).article_ids) == ids(news("bridge"))


def first_tie(around):
    """In an event of five, an article has edges to all the others."""
    return lambda *given: around(*given)[:1]


def test_senders_editors_and_two_workers_at_once_leave_a_sound_store(store, news, small_rounds):
    chance, articles = random.Random(0), news()
    chance.shuffle(articles)
    first, rest = articles[:4], articles[4:]
    store.add(first)

    def send(client, part):
        while part:
            size = chance.choice([1, 2, 4])
            client.ingest(part[:size])
            part = part[size:]

    def edit():
        store.undo(store.correct(SAME, [first[0].id, first[1].id]).id)
        store.correct(SAME, [first[1].id, first[2].id])
        store.delete([first[3].id])

    with second_worker(store) as other, ThreadPoolExecutor(3) as pool:
        jobs = (
            pool.submit(send, store, rest),
            pool.submit(send, other, rest[::-1]),
            pool.submit(edit),
        )
        for job in jobs:
            job.result()
        assert not store.wait().failed_count
    found = placed(store)
    assert len(found) == len(articles) - 1 == store.indexed()
    assert {id_: event.id for event in store.events() for id_ in event.article_ids} == found
    assert found[first[1].id] == found[first[2].id]


@pytest.fixture
def database(settings, new_url):
    at = settings.changed("clusterer", database_url=SecretStr(new_url()))
    with closing(Database(at)) as opened:
        yield opened


def queued(database, sender, count):
    batch = [Article(id=f"{sender}{n}", title=f"Headline {n}") for n in range(count)]
    return Intake(database, 1000).accept(batch, sender=sender).receipt


def take(database, worker, last_sender=""):
    with database.change() as connection:
        while (turn := claims.next_turn(connection, queue.BULK, last_sender)) and turn.admits:
            claims.admit(connection, turn.route)
        if turn:
            claims.claim(connection, worker, turn)
        return {task.id for task in claims.claimed(connection, worker)}


def test_senders_take_turns_and_a_dead_workers_tasks_are_freed(database, small_rounds):
    queued(database, "a", 30)
    queued(database, "b", 3)
    with employed(database, queue.BULK) as living:
        with database.change() as connection:
            row = schema.workers.insert().values(seat=9, lane=queue.BULK, problem="")
            dead = connection.scalar(row.returning(schema.workers.c.number))
        assert {id_[0] for id_ in take(database, dead)} == {"a"}
        own = take(database, living, "a")
        assert {id_[0] for id_ in own} == {"b"}
        dismiss_dead(database)
        with database.read() as connection:
            assert connection.scalar(select(func.count(schema.queue.c.worker))) == len(own)


def test_a_job_is_not_grouped_while_a_worker_still_holds_part_of_it(database, small_rounds):
    queued(database, "a", 12)
    with employed(database, queue.BULK) as first, employed(database, queue.BULK) as second:
        assert take(database, first)
        with database.change() as connection:
            connection.execute(schema.queue.update().values(work=queue.GROUP, step=queue.GROUP))
            assert not claims.next_turn(connection, queue.BULK, "")
            claims.release(connection, first)
        assert len(take(database, second)) == 12


def test_a_worker_that_waits_for_a_job_enriches_the_next(database, small_rounds):
    queued(database, "a", 3)
    with ExitStack() as stack:
        first, second, third = (stack.enter_context(employed(database, queue.BULK)) for _ in "123")
        assert take(database, first) | take(database, second) == {"a0", "a1", "a2"}
        queued(database, "a", 6)
        assert set() < take(database, third) < {"a3", "a4", "a5"}


def test_a_hold_that_another_sender_ended_does_not_begin_again(database):
    def send(number):
        batch = [Article(id=str(number), title="A headline")]
        Intake(database, 1000).accept(batch, more_follows=True, sender="slow")

    with employed(database, queue.BULK) as worker:
        send(1)
        assert not take(database, worker)
        queued(database, "quick", 1)
        send(2)
        assert take(database, worker) == {"1", "2"}


def test_workers_go_on_when_postgresql_drops_their_connections(open_store, new_database, news, ids):
    with open_store(url := new_database()) as store:
        store.add(news("quake"))
        with psycopg.connect(url, autocommit=True) as connection:
            [[first]] = connection.execute("SELECT max(number) FROM workers")
            connection.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid != pg_backend_pid()"
            )
            old = f"SELECT 1 FROM workers WHERE number <= {first}"
            store.until(lambda: not connection.execute(old).fetchall())
        store.add(news("bridge"))
        assert store.partition() == {ids(news("quake")), ids(news("bridge"))}


def test_on_postgresql_neither_ingest_nor_a_claim_waits_for_a_lock(
    settings, new_database, small_rounds
):
    at = settings.changed("clusterer", database_url=SecretStr(new_database()))
    with ExitStack() as stack:
        one, other = (stack.enter_context(closing(Database(at))) for _ in range(2))
        first, second = (stack.enter_context(employed(db, queue.BULK)) for db in (one, other))
        stack.enter_context(one.write())
        assert queued(other, "a", 20) < queued(other, "b", 1)
        route = queue.Route(queue.BULK, "a")
        with other.change() as connection:
            claims.admit(connection, route._replace(lane=queue.WAITING))
        with one.change() as uncommitted:
            claims.claim(uncommitted, first, claims.Turn(route, queue.INDEX))
            theirs = {task.id for task in claims.claimed(uncommitted, first)}
            own = take(other, second)
        assert len(own) == len(theirs) == 5 and own.isdisjoint(theirs)
