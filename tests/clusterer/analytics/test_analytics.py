import json
from contextlib import closing

import pytest

from samestory.errors import InvalidInput, NotFound
from samestory.v1 import analytics_pb2 as pb
from samestory.v1.analytics_pb2_grpc import AnalyticsServiceStub
from samestory.v1.article_pb2 import Article
from samestory.v1.entity_pb2 import ENTITY_TYPE_ORGANIZATION
from samestory.v1.events_pb2 import EventFilter
from samestory.v1.topics_pb2 import TOPIC_RUN_STATE_SUCCEEDED, TopicRun
from samestory_clusterer.analytics import counting
from samestory_clusterer.store import schema
from samestory_clusterer.store.database import Database
from samestory_clusterer.store.rows import insert_rows

DAY, START = 86_400, 1_700_006_400
NEWS = [
    ("north", 0, "Floods in Peru and Chile leave thousands homeless"),
    ("south", 0, "Floods in Peru and Chile leave thousands of people homeless"),
    ("north", 2, "Coffee growers in Peru sign a trade deal with the European Union"),
    ("south", 3, "Marathon record falls in Kenya"),
]


@pytest.fixture(scope="module")
def filled(open_store, new_url):
    with open_store(new_url()) as store:
        store.add(
            Article(
                id=str(index),
                title=title,
                outlet=outlet,
                language="en",
                publish_time={"seconds": START + day * DAY},
            )
            for index, (outlet, day, title) in enumerate(NEWS)
        )
        yield store


@pytest.fixture
def stub(filled):
    return AnalyticsServiceStub(filled.channel)


def ranked(stub, type=0, **where):
    reply = stub.RankEntities(pb.RankEntitiesRequest(filter=where, type=type))
    return {one.entity.name: one.article_count for one in reply.entities}


def test_entities_are_ranked_by_the_articles_that_name_them(stub):
    assert list(ranked(stub).items())[:2] == [("Peru", 3), ("Chile", 2)]
    assert ranked(stub, ENTITY_TYPE_ORGANIZATION) == {"European Union": 1}


def test_a_ranking_keeps_to_a_period_an_outlet_or_an_event(stub, filled):
    period = {"start_time": {"seconds": START + DAY}, "end_time": {"seconds": START + 3 * DAY}}
    assert ranked(stub, **period) == {"Peru": 1, "European Union": 1}
    assert ranked(stub, outlet="south") == {"Peru": 1, "Chile": 1, "Kenya": 1}
    assert ranked(stub, event_id=filled.event_of(Article(id="0"))) == {"Peru": 2, "Chile": 2}


def test_a_ranking_keeps_to_a_topic(stub, filled):
    run = TopicRun(id=1, state=TOPIC_RUN_STATE_SUCCEEDED, topic_count=1)
    with closing(Database(filled.settings)) as database, database.write() as connection:
        numbers = dict(
            connection.execute(
                schema.articles.select().with_only_columns(*schema.articles.c["id", "number"])
            ).all()
        )
        insert_rows(connection, schema.topic_runs, [(1, run.state, run.SerializeToString())])
        insert_rows(connection, schema.topic_articles, [(1, numbers["3"], 0, 1, 0, 0)])
    assert ranked(stub, topic_id=1) == {"Kenya": 1}


@pytest.mark.parametrize("name", ["Q419", "Peru", "Peruvian", "Перу", "秘鲁"])
def test_what_occurs_with_an_entity_is_found_by_any_of_its_names(stub, name):
    assert ranked(stub, entity=name) == {"Chile": 2, "European Union": 1}


def test_the_event_filter_takes_a_name_in_any_language(filled):
    assert len(list(filled.events(EventFilter(entity="Kenia")))) == 1
    assert not list(filled.events(EventFilter(entity="Atlantis")))


def test_volume_has_a_bucket_for_each_step(stub):
    request = pb.GetEntityVolumeRequest(filter={"entity": "Peru"}, step={"seconds": DAY})
    reply = stub.GetEntityVolume(request)
    assert (reply.start_time.seconds, reply.counts, reply.article_count) == (START, [2, 0, 1], 3)
    request.ClearField("step")
    assert len(stub.GetEntityVolume(request).counts) == 49


def test_a_period_is_counted_exactly_even_when_a_sample_picks_the_entities(stub, monkeypatch):
    monkeypatch.setattr(counting, "_SAMPLE", 1)
    reply = stub.RankEntities(pb.RankEntitiesRequest())
    assert (reply.entities[0].entity.name, reply.entities[0].article_count) == ("Peru", 3)
    assert not reply.estimated
    assert stub.RankEntities(pb.RankEntitiesRequest(filter={"entity": "Peru"})).estimated


@pytest.mark.parametrize("where", [{"entity": "Atlantis"}, {"event_id": "x"}, {"topic_id": 99}])
def test_what_does_not_exist_is_not_found(stub, where):
    with pytest.raises(NotFound):
        ranked(stub, **where)


def test_absurd_requests_are_refused(stub):
    for request in ({"count": -1}, {"count": 501}, {"type": 9}, {"filter": {"topic_id": -1}}):
        with pytest.raises(InvalidInput):
            stub.RankEntities(pb.RankEntitiesRequest(**request))
    for request in ({}, {"filter": {"entity": "Peru"}, "step": {"seconds": 1}}):
        with pytest.raises(InvalidInput):
            stub.GetEntityVolume(pb.GetEntityVolumeRequest(**request))


def test_the_command_prints_for_people_and_for_programs(filled, samestory):
    server = ("--server", filled.settings.clusterer.target)
    assert "Peru (Q419): 3 articles" in samestory("names", "Peru", *server).stdout
    first = json.loads(samestory("names", "--json", "--limit", "1", *server).stdout)
    assert (first["wikidata"], first["articles"]) == ("Q419", 3)


def test_editors_correct_names_with_the_command(filled, stub, samestory):
    server = ("--server", filled.settings.clusterer.target)
    assert (
        "Kenya (Q114): 1 article, edited"
        in samestory("name", "merge", "Peru", "Kenya", *server).stdout
    )
    [found] = stub.SuggestEntities(pb.SuggestEntitiesRequest(prefix="ken")).entities
    assert (found.entity.name, found.article_count) == ("Peru", 4)
    stub.SeparateName(pb.SeparateNameRequest(form="Q114"))
    assert "(Q114): misc" in samestory("name", "retype", "Kenya", "misc", *server).stdout
    stub.RetypeEntity(pb.RetypeEntityRequest(entity="Q114", type="ENTITY_TYPE_PLACE"))
    assert ranked(stub)["Peru"] == 3
