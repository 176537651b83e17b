"""Names resolved across a store, from given analyses, on both databases."""

import random
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import SecretStr
from sqlalchemy import select, update

from samestory.errors import InvalidInput, NotFound
from samestory.names import normalise, unlinked_key
from samestory.v1.article_pb2 import Article
from samestory.v1.enricher_pb2 import Analysis
from samestory.v1.entity_pb2 import ENTITY_TYPE_MISC as MISC
from samestory.v1.entity_pb2 import ENTITY_TYPE_ORGANIZATION as BODY
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON as PERSON
from samestory.v1.entity_pb2 import ENTITY_TYPE_PLACE as PLACE
from samestory.v1.event_pb2 import Event
from samestory.v1.topics_pb2 import Topic
from samestory_clusterer.events.lineage import updated
from samestory_clusterer.names.forms import Form
from samestory_clusterer.names.resolution import resolve_forms
from samestory_clusterer.store import articles, events, name_edits, saving, schema
from samestory_clusterer.store.database import Database, migrate
from samestory_clusterer.store.entities import save_analyses
from samestory_clusterer.store.name_lookup import find_entities, suggest
from samestory_clusterer.store.names import entities_of, forms
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.topics.runs import with_headlines


class Names:
    def __init__(self, connection):
        self.connection = connection
        self.count = 0

    def add(self, *names, kind=PERSON, language="en", event=None, times=1, **more):
        """Store articles that have these names, and return the number of the last."""
        for _ in range(times):
            self.count += 1
            saving.save(self.connection, [Article(id=str(self.count), title=f"News {self.count}")])
            number = self.connection.scalar(
                select(schema.articles.c.number).where(schema.articles.c.id == str(self.count))
            )
            named = [
                {
                    "entity": {"key": unlinked_key(normalise(name)), "name": name, "type": kind},
                    "count": 1,
                }
                | more
                for name in names
            ]
            save_analyses(self.connection, {number: Analysis(language=language, entities=named)})
            if event:
                mine = update(schema.articles).where(schema.articles.c.number == number)
                self.connection.execute(mine.values(event_id=event))
                described = Event(id=event, report_count=3, importance={"coverage": 1})
                events.publish(self.connection, [updated(event)], {event: described})
        return number

    def of(self, number):
        return [one.entity.name for one in entities_of(self.connection, [number])[number]]

    def find(self, text):
        return [entity.name for entity in find_entities(self.connection, None, text)]

    def kind(self, text):
        return find_entities(self.connection, None, text)[0].type

    def shown(self, event):
        found = events.read_events(self.connection, [event])[event]
        return {one.entity.name: one.count for one in found.entities}


@pytest.fixture
def database(settings, new_url):
    with closing(Database(settings.changed("clusterer", database_url=SecretStr(new_url())))) as one:
        yield one


@pytest.fixture
def names(database):
    with database.write() as connection:
        yield Names(connection)


def test_variants_transliterations_cases_and_surnames_are_one_entity(names):
    for first, *others in [
        ["Volodymyr Zelensky", "Volodymyr Zelenskiy", "Wolodymyr Selenskyj", "Владимир Зеленский"],
        ["Recep Tayyip Erdogan", "Tayyip Erdoğan", "Erdoğan"],
        ["Vladimir Putin", "Wladimir Putin", "Putin"],
        ["Abu Bakr al-Baghdadi", "Al-Baghdadi", "Baghdadi"],
        ["Joe Biden", "Joseph R. Biden Jr"],
    ]:
        numbers = [names.add(other) for other in others]
        names.add(first, times=2)
        assert [names.of(number) for number in numbers] == [[first]] * len(others)
    declined = names.add("Donalda Tuska", language="pl", times=2)
    names.add("Donald Tusk", language="pl")
    assert names.of(declined) == ["Donald Tusk"]


def test_namesakes_stay_apart_and_a_doubtful_surname_is_left_alone(names):
    people = ["Joe Biden", "Hunter Biden", "George W. Bush", "George H. W. Bush", "Biden"]
    people += ["Donald Trump", "Donald Trump Jr", "Michael Obama", "Michelle Obama"]
    numbers = [names.add(name) for name in people]
    assert [names.of(number)[0] for number in numbers] == people
    assert set(names.find("biden")) == {"Joe Biden", "Hunter Biden", "Biden"}
    assert names.kind("name:biden") == MISC, "it is not a third person"
    names.add("Irving Berlin")
    assert names.of(names.add("Berlin", kind=PLACE)) == ["Berlin"]


def test_an_event_settles_a_surname_and_teaches_the_store_an_acronym(names):
    names.add("Joe Biden", times=3)
    early = names.add("Biden", event="laptop")
    names.add("Hunter Biden", event="laptop", times=2)
    assert names.of(early) == ["Hunter Biden"]
    assert names.shown("laptop") == {"Hunter Biden": 3}
    alone = names.add("GM", kind=BODY)
    names.add("General Motors", kind=BODY, event="strike")
    assert names.of(alone) == ["GM"]
    names.add("GM", kind=BODY, event="strike")
    assert names.of(alone) == ["General Motors"]


def test_one_relative_does_not_take_a_famous_surname_in_an_event(names):
    names.add("Donald Trump", times=5)
    names.add("Melania Trump", event="visit")
    assert names.of(names.add("Trump", event="visit", times=2)) == ["Donald Trump"]


def test_articles_vote_on_the_kind_and_a_mere_word_is_not_listed(names):
    for kind in (PLACE, PERSON, PERSON, 0):
        names.add("Botham Jean", kind=kind)
    assert names.kind("Botham Jean") == PERSON
    assert names.of(names.add("Sondaż", kind=0)) == []
    names.add("Burisma", tentative=True)
    assert names.kind("Burisma") == MISC


def test_editors_merge_retype_and_separate_and_keys_last(names):
    names.add("Alphabet", kind=BODY, event="fine")
    names.add("Google", kind=PERSON, event="fine")
    name_edits.merge(names.connection, ["Alphabet", "Google"])
    name_edits.retype(names.connection, "name:google", MISC)
    names.add("Google", kind=BODY, times=3)
    assert names.find("name:google") == ["Alphabet"]
    assert (names.kind("Google"), names.shown("fine")) == (MISC, {"Alphabet": 2})
    name_edits.separate(names.connection, "Google")
    assert names.shown("fine") == {"Alphabet": 1, "Google": 1}
    names.add("Anna Smith", event="vote")
    bare = names.add("Smith", event="vote")
    name_edits.separate(names.connection, "Smith")
    assert names.of(bare) == ["Smith"]


def test_an_edit_does_not_guess(names):
    names.add("Joe Biden", "Hunter Biden")
    with pytest.raises(InvalidInput, match="give a key"):
        name_edits.retype(names.connection, "Biden", PLACE)
    with pytest.raises(InvalidInput, match="two or more"):
        name_edits.merge(names.connection, ["Joe Biden", "name:joe biden"])
    with pytest.raises(NotFound):
        name_edits.separate(names.connection, "Nobody\0")


def test_suggestions_complete_any_word_of_any_form(names):
    names.add("Joe Biden", times=2)
    names.add("Hunter Biden")
    names.add("Germany", kind=PLACE, forms=["Deutschland"])

    def suggested(typed):
        return [(one.name, count) for one, count in suggest(names.connection, typed, 5)]

    assert suggested("BID") == [("Joe Biden", 2), ("Hunter Biden", 1)]
    assert suggested("deutschl") == [("Germany", 1)]
    assert suggested("%") == suggested("iden") == suggested("\0") == []


def test_a_deleted_articles_names_leave_no_trace(names):
    connection = names.connection
    stays = names.add("Quillfeather", "Alpha", "Beta", event="one")
    leaves = names.add("Zebulon Quillfeather", "Xanadu", event="one", forms=["Zeb"])
    name_edits.merge(connection, ["Xanadu", "Alpha", "Beta"])
    person = {"entity": {"key": "name:zebulon quillfeather", "name": "Zebulon Quillfeather"}}
    topic = Topic(id=1, label="Zebulon Quillfeather", people=[person], phrases=[{"text": "xanadu"}])
    insert_rows(connection, schema.topic_runs, [(1, 0, b"")])
    insert_rows(connection, schema.topics, [(1, 1, topic.SerializeToString())])
    insert_rows(connection, schema.topic_articles, [(1, leaves, 0, 1, 0, 0)])
    assert "Zebulon Quillfeather" in names.of(stays)
    articles.erase(connection, [leaves])
    rows = [connection.execute(select(one)).all() for one in schema.all_tables().tables.values()]
    assert "zeb" not in str(rows).lower()
    assert "xanadu" not in str(rows).lower()
    assert names.of(stays) == ["Alpha", "Quillfeather"], "the merge outlives its target"


def test_an_acronym_outlives_the_main_form_of_its_entity(names):
    main = [names.add("World Health Organization", kind=BODY) for _ in range(2)]
    names.add("World Health Organisation", kind=BODY, forms=["WHO"])
    short = names.add("WHO", kind=BODY)
    assert names.of(short) == ["World Health Organization"]
    articles.erase(names.connection, main)
    assert names.of(short) == ["World Health Organisation"]


@pytest.mark.parametrize("seed", range(3))
def test_every_form_has_an_entity_while_articles_come_and_go(names, seed):
    chance, stored = random.Random(seed), []
    named = [
        *((name, PERSON, ["Joe"]) for name in ("Joe Biden", "Joseph Biden", "Joe Smith")),
        *((name, PERSON, []) for name in ("Hunter Biden", "Biden", "Joe", "Smith")),
        *((name, BODY, ["WHO"]) for name in ("W Health Organization", "W Health Organisation")),
        *((name, BODY, []) for name in ("WHO", "Health Agency", "HA")),
    ]
    for _ in range(60):
        name, kind, short = chance.choice(named)
        stored.append(names.add(name, kind=kind, forms=short, event=chance.choice([None, "a"])))
        entities = dict(names.connection.execute(select(forms.c.key, forms.c.entity)).all())
        pair = chance.choices(sorted(entities), k=2)
        if (luck := chance.random()) < 0.15:
            chance.shuffle(stored)
            articles.erase(names.connection, [stored.pop() for _ in stored[::2]])
        elif luck < 0.2 and entities[pair[0]] != entities[pair[1]]:
            name_edits.merge(names.connection, pair)
        elif luck < 0.25:
            name_edits.separate(names.connection, pair[0])
        entities = dict(names.connection.execute(select(forms.c.key, forms.c.entity)).all())
        assert all(entities.get(entity) == entity for entity in entities.values()), entities


def test_topics_list_names_as_they_are_now(names):
    names.add("Trump", kind=BODY)
    topic = Topic(article_count=9, organizations=[{"entity": {"key": "name:trump"}, "count": 4}])
    names.add("Donald Trump", times=3)
    [shown] = with_headlines(names.connection, [topic.SerializeToString()])
    assert [(one.entity.name, one.count) for one in shown.people] == [("Donald Trump", 4)]
    assert not shown.organizations


def test_a_store_of_format_1_gains_resolved_names(names):
    connection, run = names.connection, names.connection.exec_driver_sql
    schema.all_tables().drop_all(connection)
    migrate(connection, "1")
    for number, (name, kind) in enumerate([("Donald Trump", 1), ("Trump", 0), ("Acme", 0)], 1):
        key = unlinked_key(name.lower())
        run(
            f"INSERT INTO articles VALUES ({number}, '{number}', false, 1, '', '', '', '', 'en',"
            " 0, 0, 0, 0, 0, NULL, NULL)"
        )
        run(f"INSERT INTO entities VALUES ('{key}', '{name}', {kind}, '', '', 1)")
        run(f"INSERT INTO article_entities VALUES ({number}, '{key}', 0, 1, true)")
    migrate(connection, schema.FORMAT)
    assert [names.of(number) for number in (1, 2, 3)] == [["Donald Trump"]] * 2 + [["Acme"]]
    articles.erase(connection, [1])
    assert names.find("Donald Trump") == []


@pytest.mark.parametrize(
    ("count", "joined"), [(2, True), (100, False)], ids=["as rare", "far commoner"]
)
@pytest.mark.parametrize(
    ("word", "name"),
    [(("Covid", "", PERSON), ("KFF COVID", "", PERSON)), (("Sąd", "sąd", 0), ("Chad", "", PLACE))],
)
def test_a_common_word_does_not_follow_a_rare_name(word, name, count, joined):
    given = Form("name:word", *word, count), Form("name:name", *name, 1)
    resolve_forms(given, {})
    assert (given[0].entity == given[1].entity) == joined


_WORDS = st.sampled_from(
    ["Joe", "Joseph", "J.", "Biden", "Bidena", "al-Assad", "Jr", "GM", "Co", "乌", "-"]
)
_NAMES = st.lists(_WORDS | st.text(max_size=3), min_size=1, max_size=4).map(" ".join)


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(st.dictionaries(_NAMES, st.tuples(st.integers(0, 4), st.integers(1, 9)), max_size=12))
def test_any_names_resolve_in_one_step_whatever_their_order(named):
    results = []
    for order in (list, reversed):
        given = [Form(f"name:{name}", name, "", *named[name]) for name in order(named)]
        resolve_forms(given, {})
        results.append({form.key: form.entity for form in given})
    assert results[0] == results[1]
    assert all(results[0][entity] == entity for entity in results[0].values())
