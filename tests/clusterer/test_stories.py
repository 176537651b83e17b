"""Running stories in a live store. The fixture checks after each test that their sums are true."""

import random
from collections import Counter

import pytest

from samestory.client import Client, pages
from samestory.errors import InvalidInput, NotFound, Unavailable
from samestory.v1 import corrections_pb2 as kinds
from samestory.v1 import events_pb2 as pb
from samestory.v1 import stories_pb2
from samestory.v1.article_pb2 import Article
from samestory.v1.event_pb2 import Event
from samestory_app.files.articles import read_articles
from samestory_app.runtime.finding import find_events
from samestory_app.runtime.launcher import private_services
from samestory_app.runtime.services import event_finder
from samestory_app.runtime.store import export_rows
from samestory_clusterer.flow import story_judging, story_keeping, story_region
from samestory_clusterer.store.database import Database
from samestory_clusterer.store.schema import stories, story_events
from samestory_clusterer.stories.description import describe_story

BRIBERY, VOLCANO = ("leak", "raid", "resignation", "charges"), ("eruption", "lava", "return")
MERGE, RETITLE = kinds.CORRECTION_KIND_MERGE_STORIES, kinds.CORRECTION_KIND_RETITLE_STORY
ADD, REMOVE = kinds.CORRECTION_KIND_ADD_TO_STORY, kinds.CORRECTION_KIND_REMOVE_FROM_STORY


@pytest.fixture
def saga(story_sample):
    found = read_articles([story_sample])
    return lambda *events: [one for one in found.articles if found.labels[one.id] in events]


@pytest.fixture
def both(store, saga, news):
    store.add([*saga(*BRIBERY, *VOLCANO), *news("rates", "beetle")])
    return store


def event(store, name):
    return store.event(store.event_of(Article(id=f"{name}-1")))


def story(store, name):
    return store.story(event(store, name).story_id)


def places(store):
    return {one.article.id: (one.story_id, one.story_title) for one in store.articles()}


def test_a_preview_does_not_put_an_event_before_earlier_ones():
    def covered(id_, by_day):
        one = Event(id=id_, headline={"title": id_}, importance={"coverage": 1})
        for day, count in by_day.items():
            one.timeline.add(article_count=count, start_time={"seconds": day * 86400})
        one.first_seen_time.seconds = min(by_day) * 86400
        return one

    events = [covered("verdict", {1: 1, 5: 20, 6: 4}), covered("plea", {3: 2, 4: 6})]
    trial = describe_story("st-1", events, Counter(events=2))
    dated = [(one.event_id, one.first_seen_time.seconds // 86400) for one in trial.timeline]
    assert dated == [("plea", 3), ("verdict", 5)]
    assert trial.latest.event_id == "verdict"


def test_a_story_is_described_listed_found_and_exported(both, saga):
    bribery, volcano = story(both, "leak"), story(both, "lava")
    ids = [event(both, name).id for name in BRIBERY]
    assert "bribery scandal" in bribery.title and "Ikaru volcano" in volcano.title
    assert [one.event_id for one in bribery.timeline] == ids
    assert bribery.latest.event_id == bribery.lead.event_id == ids[-1]
    assert [day.article_count for day in bribery.volume] == [3, 2, 2, 2]
    assert any("Brandvold" in one.entity.name for one in bribery.entities[:3])
    assert list(both.stories()) == [bribery, volcano]
    request = stories_pb2.ListStoriesRequest(page_size=1, order=pb.EVENT_ORDER_SIZE)
    assert list(pages(both.story_service.ListStories, request, "stories")) == [bribery, volcano]
    day = pb.EventFilter(start_time=volcano.latest.first_seen_time, end_time=volcano.last_seen_time)
    assert list(both.stories(day)) == list(both.stories(pb.EventFilter(text="lava"))) == [volcano]
    [match] = both.find_stories("Pelang")
    assert (match.story, match.article_count) == (volcano, 6)

    where = pb.EventFilter(story=bribery.id)
    assert {one.id for one in both.events(where)} == set(ids)
    assert {one.story_id for one in both.watch_stories(follow=False, where=where)} == {bribery.id}
    related = both.event_service.ListRelatedEvents(pb.ListRelatedEventsRequest(event_id=ids[1]))
    assert [one.event.id for one in (*related.earlier, *related.later)] == [ids[0], *ids[2:]]
    rows = {row["id"]: (row["story"], row["story_title"]) for row in export_rows(both, False)}
    assert rows["raid-2"] == (bribery.id, bribery.title)
    assert list(rows.values()).count((None, None)) == 2
    assert len(list(both.articles(where=where))) == 9
    for ask, id_ in (both.story, ids[0]), (both.event, bribery.id), (both.story, "st-\0"):
        with pytest.raises(NotFound):
            ask(id_)


def test_leads_show_each_story_once_across_pages(both):
    leads = list(both.leads())
    assert [len(one.others) for one in leads] == [3, 2, 0, 0]
    assert leads[0].event == event(both, "charges") and not leads[2].HasField("story")
    request = stories_pb2.ListLeadsRequest(page_size=1)
    assert list(pages(both.story_service.ListLeads, request, "leads")) == leads
    request = stories_pb2.ListLeadsRequest(page_size=1, filter=pb.EventFilter(min_article_count=1))
    assert list(pages(both.story_service.ListLeads, request, "leads")) == leads
    raid = event(both, "raid")
    early = pb.EventFilter(end_time=raid.last_seen_time, text="Corvex")
    [lead] = both.leads(early, pb.EVENT_ORDER_RECENT)
    assert (lead.event.id, len(lead.others)) == (raid.id, 1)


def test_a_first_ingest_gives_the_stories_of_a_one_off_run(open_store, saga, news, settings):
    articles = [*saga(*BRIBERY, *VOLCANO), *news()]
    with event_finder(settings) as finder:
        found = find_events(articles, finder)
    with open_store() as store:
        store.add(articles)
        stored = {one.id: one.story_id for one in store.events() if one.story_id}
        assert stored == {id_: one.id for id_, one in found.stories.items()} != {}


def test_a_streamed_story_keeps_its_id_and_its_first_event_learns_of_it(store, saga, news):
    store.add([*saga("leak"), *news("rates", "beetle", "quake")])
    cursor = store.event_service.ListEvents(pb.ListEventsRequest()).cursor
    assert not event(store, "leak").story_id
    store.add(saga("raid"))
    first = story(store, "leak").id
    assert event(store, "leak") in [one.event for one in store.watch(cursor, follow=False)]
    for article in saga("resignation", "charges"):
        store.add([article])
    assert {event(store, name).story_id for name in BRIBERY} == {first}
    request = stories_pb2.GetStoryLineageRequest(story_id=first)
    [created] = store.story_service.GetStoryLineage(request).changes
    assert created.kind == pb.CHANGE_KIND_CREATED


def test_a_story_that_has_hardly_grown_is_judged_as_one_node(store, saga, monkeypatch):
    store.add(saga("leak", "raid", "resignation"))
    monkeypatch.setattr(story_region, "JOINT_GROWTH", 2)
    sizes, group = [], story_judging.group_nodes
    monkeypatch.setattr(
        story_judging,
        "group_nodes",
        lambda nodes, *rest: sizes.append(sorted(n.events for n in nodes)) or group(nodes, *rest),
    )
    store.add(saga("charges")[:1])
    monkeypatch.setattr(story_region, "JOINT_GROWTH", 1.1)
    store.add(saga("charges")[1:])
    assert sizes == [[1, 3], [1, 1, 1, 1]]
    assert story(store, "leak").event_count == 4


def test_events_are_judged_again_if_their_stories_change_meanwhile(store, saga, monkeypatch):
    store.add(saga("leak"))
    judge, save, calls = story_judging.judge_stories, story_judging._parts, []

    def overtaken(plan):
        """Another worker judges the same events first."""
        monkeypatch.setattr(story_judging, "_parts", save)
        judge(*calls[0], plan.due)
        return save(plan)

    plan = story_judging._plan
    monkeypatch.setattr(story_judging, "_plan", lambda *a: calls.append(a[:2]) or plan(*a))
    monkeypatch.setattr(story_judging, "_parts", overtaken)
    store.add(saga("raid", "resignation"))
    assert len(calls) == 3 and story(store, "leak").event_count == 3
    request = stories_pb2.GetStoryLineageRequest(story_id=story(store, "leak").id)
    assert len(store.story_service.GetStoryLineage(request).changes) == 1


def test_a_merge_holds_as_news_comes_and_its_undoing_brings_both_ids_back(store, saga):
    store.add(saga("leak", "raid", "resignation", "eruption", "lava"))
    bribery, volcano = story(store, "leak").id, story(store, "lava").id
    made = store.correct_stories(MERGE, [volcano, bribery])
    assert store.story(volcano).id == bribery
    assert len(list(store.events(pb.EventFilter(story=volcano)))) == 5
    assert list(store.corrections(story_id=volcano)) == [made]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(story_region, "GROWTH", 1)  # So that the whole story is grouped anew.
        store.add(saga("charges", "return"))
    assert [(one.id, one.event_count) for one in store.stories()] == [(bribery, 7)]
    store.undo(made.id)
    assert {event(store, name).story_id for name in BRIBERY} == {bribery}
    assert {event(store, name).story_id for name in VOLCANO} == {volcano}


def test_events_that_were_moved_stay_where_they_were_put(store, saga, monkeypatch):
    monkeypatch.setattr(story_region, "GROWTH", 1)
    store.add([*saga("leak", "raid", "resignation", *VOLCANO)][:-1])
    bribery, volcano = story(store, "leak").id, story(store, "lava").id
    store.correct_stories(ADD, [volcano], [event(store, "leak").id])
    store.correct_stories(REMOVE, event_ids=[event(store, "return").id])
    named = store.correct_stories(RETITLE, [bribery], title=" The  tram affair")
    store.add(saga("charges", "return"))
    assert [event(store, name).story_id for name in BRIBERY[:3]] == [volcano, bribery, bribery]
    assert not event(store, "return").story_id
    assert event(store, "raid").headline.title != store.story(bribery).title == "The tram affair"
    assert store.story(bribery).title_correction_id == named.id
    assert [one.story.id for one in store.find_stories("tram affair")][:1] == [bribery]
    assert not list(store.correction_service.StreamLabels(kinds.StreamLabelsRequest()))


@pytest.mark.parametrize("seed", range(2))
def test_undoing_corrections_in_any_order_restores_every_story(both, seed):
    chance, before, made = random.Random(seed), places(both), []
    for _ in range(6):
        events, told = sorted(both.events(), key=lambda one: one.id), list(both.stories())
        moved = chance.sample(events, chance.choice([1, 1, 2]))
        kind = chance.choice([MERGE, ADD, ADD, REMOVE, RETITLE])
        count = {MERGE: 2, REMOVE: 0}.get(kind, 1)
        named = [one.id for one in chance.sample(told, min(count, len(told)))]
        try:
            made.append(both.correct_stories(kind, named, [one.id for one in moved], "Mine"))
        except InvalidInput:
            continue
        now = {both.event(one.id).story_id for one in moved}
        if kind == ADD and named:
            assert now == {both.story(named[0]).id}
        if kind == REMOVE:
            assert moved[0].story_id not in now
        both.check_stories()
    chance.shuffle(made)
    for correction in made:
        both.undo(correction.id)
    assert made and places(both) == before


def test_a_correction_that_means_nothing_is_refused(both):
    bribery, raid, lava = story(both, "leak").id, event(both, "raid").id, event(both, "lava").id
    whole = [event(both, name).id for name in BRIBERY]
    for asked in [
        (MERGE, [bribery, bribery]),
        (ADD, [], [raid]),
        (ADD, [bribery]),
        (REMOVE, [], [raid, lava]),
        (REMOVE, [], whole),
        (RETITLE, [bribery], [], " "),
    ]:
        with pytest.raises(InvalidInput):
            both.correct_stories(*asked)
    with pytest.raises(NotFound):
        both.correct_stories(ADD, ["st-none"], [raid])
    assert not list(both.corrections())


def test_deleted_articles_leave_nothing_in_their_story(both, saga):
    volcano, database = story(both, "lava").id, Database(both.settings)

    def stored():
        with database.read() as connection:
            rows = connection.execute(stories.select()).all()
            return rows, connection.execute(story_events.select()).all()

    both.delete(["eruption-2", "return-1"])
    assert [one.name for one in both.story(volcano).outlets if "Signal" in one.name] == []
    [row] = (one for one in stored()[0] if one.id == volcano)
    parts = sorted(one for one in stored()[1] if one.story_id == volcano)
    assert "Signal" not in repr([row, parts])
    assert [row.profile] == story_keeping.summed([[one.profile for one in parts]]) != [b""]
    both.delete(one.id for one in saga("eruption", "return"))
    with pytest.raises(NotFound, match="fewer than two"):
        both.story(volcano)
    assert not event(both, "lava").story_id
    assert len(stored()[1]) == both.status().event_count
    database.close()


def test_retention_takes_stories_with_their_events(both):
    both.restart(retention_days=1)
    both.until(lambda: not both.status().article_count)
    assert not list(both.stories())


def test_an_event_that_a_failure_left_without_its_story_gets_it_later(store, saga, monkeypatch):
    store.add(saga("leak", "raid"))

    def fail(*_):
        raise Unavailable("the store went away")

    with monkeypatch.context() as patch:
        patch.setattr(story_keeping, "describe_story", fail)
        with pytest.raises(Unavailable):
            store.wait(store.ingest(saga("resignation")).receipt, patience=0)
        assert (store.status().event_count, story(store, "leak").event_count) == (3, 2)
        store.stop()
    store.restart()
    store.wait()
    assert story(store, "leak").event_count == 3


def test_stories_last_through_a_change_of_vector_space(open_store, saga):
    with open_store() as store:
        store.add(saga("leak", "raid", "resignation"))
        before = story(store, "leak").id
        store.stop()
        other = store.settings.changed("enricher", tokens=48)
        with private_services(other, "enricher", "clusterer") as running, Client(running) as client:
            client.wait(client.ingest(saga("charges")).receipt)
            client.wait()
            assert client.story(before).event_count == 4
