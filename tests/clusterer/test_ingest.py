import random
import threading

import pytest

from samestory.errors import InvalidInput, NotFound, OutOfRange, Overloaded
from samestory.v1 import events_pb2, ingest_pb2
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2 import StreamFeaturesRequest


def get(store, article):
    return store.ingest_service.GetArticle(ingest_pb2.GetArticleRequest(article_id=article.id))


def test_sending_again_changes_nothing_and_a_bad_article_is_refused_alone(store, news, ids):
    good = news("quake", "rates")
    bad = [Article(id="empty"), Article(title="No id"), Article(id="big", text="x" * 2_000_000)]
    first = store.add([*bad, *good])
    assert first.outcomes == {"created": 5, "refused": 3}
    assert first.refused.keys() == {"empty", "", "big"}
    assert store.partition() == {ids(news("quake")), ids(news("rates"))}
    changes = list(store.watch(follow=False))
    assert store.add(good).outcomes == {"unchanged": 5}
    assert list(store.watch(follow=False)) == changes
    assert [one.article for one in store.articles(full=True)] == good
    assert "Tarsk" in {item.entity.name for item in get(store, good[0]).entities}


def test_events_and_their_ids_do_not_depend_on_order_or_article_ids(open_store, news):
    def run(articles):
        with open_store() as store:
            store.add(articles)
            return {one.article.title: one.event_id for one in store.articles(full=True)}

    shuffled = news()
    random.Random(1).shuffle(shuffled)
    for number, article in enumerate(shuffled):
        article.id = str(number)
    assert run(news()) == run(shuffled)


def test_a_revision_keeps_its_event_or_moves_to_the_one_it_now_reports(store, news):
    [alone], quake = news("rates"), news("quake")
    store.add([alone, *quake[:3]])
    before = store.event_of(alone)
    alone.title = "Central bank keeps its rate at 3.25 percent"
    assert store.add([alone]).outcomes == {"revised": 1}
    assert store.event(before).headline.title == alone.title
    quake[3].id = alone.id
    store.wait(store.ingest([quake[3]], replace=True).receipt)
    assert get(store, alone).article.revision == 3
    assert store.event(before).id == store.event_of(quake[0])
    assert store.indexed() == 4


def test_a_new_place_on_the_front_page_is_no_revision_and_the_best_is_kept(store, news):
    [article] = news("rates")
    for rank, outcome in [(4, "created"), (1, "unchanged"), (9, "unchanged")]:
        article.front_page_rank, article.fetch_time.seconds = rank, 1_800_000_000 + rank
        assert store.add([article]).outcomes == {outcome: 1}
    assert next(store.events()).importance.prominence == 1


def test_deleting_removes_an_article_from_store_index_events_and_disk(store, news):
    quake, [alone] = news("quake"), news("beetle")
    store.add([*quake, alone])
    event, lone_event = store.event(store.event_of(quake[0])), store.event_of(alone)
    assert store.delete([event.headline.article_id, alone.id]) == 2
    assert store.indexed() == 3
    assert store.event(event.id).article_count == 3
    assert event.headline.title not in str(list(store.watch(follow=False)))
    with pytest.raises(NotFound) as error:
        store.event(lone_event)
    assert error.value.reason == "EVENT_DELETED"
    files = list(store.settings.data_dir.glob("store.sqlite*"))
    for gone in (b"beetle", event.headline.title.encode()):
        assert not any(gone in path.read_bytes() for path in files)
    store.allow([alone.id])
    assert store.add([alone]).outcomes == {"created": 1}
    assert store.event_of(alone) != lone_event


def test_an_article_allowed_and_sent_again_before_its_deletion_is_carried_out_stays(store, news):
    [article] = news("rates")
    store.add([article])
    store.restart(writer=False)
    store.ingest_service.DeleteArticles(ingest_pb2.DeleteArticlesRequest(article_ids=[article.id]))
    store.allow([article.id])
    store.ingest([article])
    store.restart(writer=True)
    store.wait()
    assert store.event_of(article)


def test_a_full_queue_refuses_a_batch_and_pauses_a_stream(store, news):
    quake = news("quake")
    store.restart(writer=False, max_pending=2)
    store.ingest(quake[:2])
    with pytest.raises(Overloaded) as error:
        store.ingest_service.IngestArticles(ingest_pb2.IngestArticlesRequest(articles=quake[2:]))
    assert error.value.reason == "QUEUE_FULL"
    assert store.status().article_count == 2
    store.restart(writer=True)
    batches = [{"articles": [one], "more_follows": True} for one in news("bridge")]
    batches[-1]["more_follows"] = False
    requests = (ingest_pb2.StreamArticlesRequest(batch=batch) for batch in batches)
    replies = list(store.ingest_service.StreamArticles(requests))
    assert len(replies) == 5
    store.wait(replies[-1].batch.receipt)
    assert len(store.partition()) == 2


def test_senders_that_overlap_store_each_article_once(store, news):
    results = []
    articles = news("bridge", "recall")
    threads = [
        threading.Thread(target=lambda: results.append(store.ingest(articles))) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    store.wait()
    assert sum(result.outcomes["created"] for result in results) == 7 == store.indexed()


def test_odd_text_and_dates_are_kept_and_break_nothing(store):
    odd = [
        Article(id="'; DROP TABLE articles; %s ?", title="NUL\0inside", outlet="ü" * 5000),
        Article(id="future", text="😀 " * 300, publish_time={"seconds": 250_000_000_000}),
        Article(id="old", title="?", publish_time={"seconds": -60_000_000_000}),
        Article(id="nan", title="Area", front_page_rank=-3, front_page_area=float("inf")),
    ]
    store.add(odd)
    assert [one.article for one in store.articles(full=True)] == odd
    assert sum(event.article_count for event in store.events()) == 4
    assert not list(store.events(events_pb2.EventFilter(outlet="a\0b")))
    for id_ in ("\0", "x" * 100_000, ""):
        with pytest.raises(NotFound):
            store.event(id_)
    with pytest.raises(OutOfRange):
        store.wait(10**15)
    with pytest.raises(InvalidInput):
        store.ingest_service.IngestArticles(ingest_pb2.IngestArticlesRequest(articles=odd * 300))


def test_the_enricher_can_send_an_articles_neighbours_after_it(open_store, news):
    with open_store() as store:
        store.add(quake := news("quake"))
        request = StreamFeaturesRequest(
            article_ids=[quake[1].id], query={"dense_count": 20}, onward=True
        )
        replies = store.enricher.StreamFeatures(request)
        first, *rest = (one.article_id for reply in replies for one in reply.features)
    assert first == quake[1].id and sorted([first, *rest]) == sorted(one.id for one in quake)
