import json
import threading
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from samestory.v1.article_pb2 import Article
from samestory_enricher.entities.base.schema import base_path
from samestory_enricher.entities.base.writer import open_writer
from samestory_enricher.entities.finder import open_entity_finder
from samestory_enricher.entities.sources.imports import import_rows


@pytest.fixture
def open_finder(settings):
    """Opens finders on the test's base. By default they use no model, so tests see the rules."""
    with ExitStack() as stack:

        def open_one(**entities):
            changed = settings.changed("entities", **{"recognizer": "capitals"} | entities)
            return stack.enter_context(open_entity_finder(changed, threading.Event()))

        yield open_one


@pytest.fixture
def finder(open_finder):
    return open_finder()


@pytest.fixture
def add(settings):
    def add_rows(*rows):
        with open_writer(base_path(settings)) as writer:
            _, faults = import_rows(writer, enumerate(rows), json.dumps(rows))
        assert faults == []

    return add_rows


@pytest.fixture
def read(finder):
    """Gives each name in an article, as written, with its key."""

    def read_one(text, language="en", title="", day=None, finder=finder):
        article = Article(id="1", title=title, text=text)
        if day:
            article.publish_time.FromDatetime(datetime.fromisoformat(day).replace(tzinfo=UTC))
        [(_, mentions)] = finder.read([article], [language], whole=True)
        return {mention.text: mention.key for mention in mentions}

    return read_one


def _statement(name, target, **days):
    def snak(name, kind, value):
        return {"snaktype": "value", "property": name, "datavalue": {"value": value, "type": kind}}

    value = {"entity-type": "item", "numeric-id": int(target[1:]), "id": target}
    return {
        "mainsnak": snak(name, "wikibase-entityid", value),
        "type": "statement",
        "rank": "normal",
        "qualifiers": {
            name: [snak(name, "time", {"time": f"+{day}T00:00:00Z", "precision": 11})]
            for name, day in days.items()
        },
    }


def _item(key, kind, titles, aliases=(), **claims):
    return {
        "type": "item",
        "id": key,
        "labels": {code: {"language": code, "value": name} for code, name in titles.items()},
        "descriptions": {},
        "aliases": {code: [{"language": code, "value": name}] for code, name in aliases},
        "claims": {"P31": [_statement("P31", kind)], **claims},
        "sitelinks": {
            f"{code}wiki": {"site": f"{code}wiki", "title": name, "badges": []}
            for code, name in titles.items()
        },
    }


@pytest.fixture(scope="session")
def ukraine():
    """Ukraine and two of its presidents, in Wikidata's JSON."""
    code = {"snaktype": "value", "property": "P297", "datavalue": {"value": "UA", "type": "string"}}
    return [
        _item(
            "Q212",
            "Q6256",
            {"en": "Ukraine", "de": "Ukraine", "es": "Ucrania"},
            P297=[{"mainsnak": code, "type": "statement", "rank": "normal"}],
            P35=[
                _statement("P35", "Q2635381", P580="2014-06-07", P582="2019-05-20"),
                _statement("P35", "Q3874799", P580="2019-05-20"),
            ],
        ),
        _item("Q2635381", "Q5", {"en": "Petro Poroshenko", "de": "Petro Poroschenko"}),
        _item(
            "Q3874799",
            "Q5",
            {"en": "Volodymyr Zelenskyy", "de": "Wolodymyr Selenskyj", "es": "Volodímir Zelenski"},
            [("en", "Volodymyr Zelensky"), ("de", "Wolodimir Selenskij")],
        ),
    ]
