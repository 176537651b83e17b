import json
import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from samestory.errors import Unavailable
from samestory.v1.article_pb2 import Article
from samestory_enricher.entities.base.schema import base_path
from samestory_enricher.entities.sources import resolver, wikimedia
from samestory_enricher.entities.sources.wikimedia import Page, Wikimedia


class Wiki(ThreadingHTTPServer):
    """Answers with `scripted` replies first, then as Wikipedia and Wikidata would."""

    def __init__(self, items):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.items = {item["id"]: item for item in items}
        self.pages = {
            link["title"]: {"wikibase_item": item["id"]}
            for item in items
            for link in item["sitelinks"].values()
        } | {"Poroshenko": {"disambiguation": "", "wikibase_item": "Q9"}}
        self.redirects = {
            "Zelensky": "Volodymyr Zelenskyy",
            "Selenskij": "Wolodymyr Selenskyj",
        }
        self.scripted, self.requests = [], []
        self.lagging = False
        self.released = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def answer(self, asked):
        if asked["action"].startswith("wb") and self.lagging:
            return {"error": {"code": "maxlag", "info": "Waiting for wdqs: 7 seconds lagged."}}
        if asked["action"] == "wbgetentities":
            ids = asked["ids"].split("|")
            return {"entities": {key: self.items.get(key, {"missing": ""}) for key in ids}}
        if asked["action"] == "wbsearchentities":
            return {"search": [], "success": 1}
        titles = asked["titles"].split("|")
        if asked["prop"] == "links":
            return {"query": {"pages": [{"links": [{"ns": 0, "title": "Petro Poroshenko"}]}]}}
        moved = [
            {"from": one, "to": self.redirects[one]} for one in titles if one in self.redirects
        ]
        pages = [
            {"ns": 0, "title": title}
            | ({"pageprops": self.pages[title]} if title in self.pages else {"missing": True})
            for title in (self.redirects.get(one, one) for one in titles)
        ]
        return {"batchcomplete": True, "query": {"redirects": moved, "pages": pages}}

    def titles(self):
        return [one["titles"].split("|") for one in self.requests if one.get("prop") == "pageprops"]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        wiki, asked = self.server, dict(parse_qsl(urlsplit(self.path).query))
        wiki.requests.append(asked | {"agent": self.headers["User-Agent"]})
        reply = wiki.scripted.pop(0) if wiki.scripted else wiki.answer(asked)
        if reply == "hang":
            wiki.released.wait()
            return
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Waits(threading.Event):
    """Records waits and skips them."""

    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(timeout)
        return False


@pytest.fixture
def wiki(ukraine):
    with Wiki(ukraine) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def settings(settings, wiki):
    urls = {"wikipedia_api": wiki.url + "/{language}", "wikidata_api": wiki.url + "/data"}
    public = settings.changed("entities", resolve="public", **urls)
    return public.changed("scraper", contact="operator@example.org")


@pytest.fixture
def waits():
    return Waits()


@pytest.fixture
def api(settings, waits, monkeypatch):
    monkeypatch.setattr(wikimedia, "_TIMEOUT_SECONDS", 1)
    with closing(Wikimedia(settings, waits)) as client:
        yield client


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(wikimedia, "_PAUSE", 0)
    monkeypatch.setattr(resolver, "_IDLE_SECONDS", 0.01)


@pytest.fixture
def recorded(shared_data):
    def load(name):
        reply = json.loads((shared_data / "entities" / "formats" / f"{name}.json").read_text())
        return reply.get("response", reply)

    return load


def public(text):
    time = {"seconds": 1_709_251_200}
    return Article(id="1", text=text, publish_time=time, resolve_names_remotely=True)


def keys(finder, article, language="en"):
    return [one.entity.key for one in finder.find([article], [language])[0]]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_three_names_for_one_president_become_one_entity_later(finder, hurried):
    articles = [
        (public("Am Abend will Präsident Selenskij sprechen."), "de"),
        (public("In the evening Zelensky will speak."), "en"),
        (public("In the evening the Ukrainian president will speak."), "en"),
    ]
    assert keys(finder, *articles[0]) == ["name:selenskij"]
    until(lambda: [keys(finder, *one) for one in articles] == [["Q3874799"]] * 3)
    with finder.base() as base:
        assert {"name:selenskij", "Q212"} <= {key for _, key in base.changes(0, 100)}


def test_a_recurring_name_is_resolved_through_its_disambiguation_page(finder, hurried):
    finder.find([public("It was Poroshenko who spoke.")] * 2, ["en"] * 2)

    def meanings():
        with finder.base() as base:
            return [one.entity.key for one in base.candidates("poroshenko")]

    until(lambda: meanings() == ["Q2635381"])


def test_names_go_fifty_at_a_time_the_frequent_first_and_misses_are_cached(settings, wiki, hurried):
    names = [f"Name {n}" for n in range(70)]

    def answered():
        with closing(sqlite3.connect(base_path(settings))) as db:
            return not db.execute("SELECT 1 FROM lookups WHERE wanted > 0").fetchone()

    for again in (False, True):
        with resolver.open_resolver(settings, threading.Event()) as running:
            running.want("en", [*names, "Name 69", *["Novel"] * again])
            until(lambda: len(wiki.titles()) == 2 + again)  # noqa: B023
            until(answered)
    first, second, third = wiki.titles()
    assert (first[0], len(first), len(second), third) == ("Name 69", 50, 20, ["Novel"])


def test_wikipedias_answers_are_kept_while_wikidata_lags(finder, wiki, hurried, monkeypatch):
    monkeypatch.setattr(wikimedia, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(resolver, "_LAG_SECONDS", 0.2)
    wiki.lagging = True
    until(lambda: keys(finder, public("They met Zelensky.")) == ["Q3874799"])
    assert not finder.look_up("Wolodimir Selenskij").wikidata
    wiki.lagging = False
    until(lambda: finder.look_up("Wolodimir Selenskij").wikidata == "Q3874799")


def test_the_rest_of_a_reply_that_was_cut_is_asked_for_again(api, wiki, ukraine):
    cut = {"warnings": {"result": {"*": "This result was truncated"}}}
    ids = [item["id"] for item in ukraine]
    wiki.scripted = [cut | {"entities": {ids[0]: ukraine[0]}}]
    assert [item["id"] for item in api.items(ids, ["en"])] == ids
    assert wiki.requests[1]["ids"] == "|".join(ids[1:])
    wiki.scripted = [cut]
    with pytest.raises(Unavailable, match="none of the items"):
        list(api.items(ids, ["en"]))


def test_a_hanging_server_does_not_hold_up_articles(finder, wiki):
    wiki.scripted = ["hang"]
    keys(finder, public("It was Zelensky."))
    until(lambda: wiki.requests)
    assert keys(finder, public("It was Zorbach.")) == ["name:zorbach"]
    wiki.released.set()


def test_only_names_of_public_articles_are_sent(finder, wiki, hurried):
    private = Article(id="2", text="It was Secretcorp.")
    finder.find([private, public("It was Zelensky.")], ["en", "en"])
    until(lambda: keys(finder, public("It was Zelensky.")) == ["Q3874799"])
    assert "Secretcorp" not in json.dumps(wiki.requests)


def test_private_names_are_sent_if_the_user_says_so(open_finder, wiki):
    keys(open_finder(resolve="all"), Article(id="2", text="It was Secretcorp."))
    until(lambda: wiki.titles() == [["Secretcorp"]])


def test_clustering_a_file_sends_nothing(samestory, settings, wiki, tmp_path):
    rows = [
        {"id": n, "title": "Zelensky visits Zorbach", "resolve_names_remotely": True}
        | {"url": f"https://example.org/{n}"}
        for n in range(3)
    ]
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, rows)))
    chosen = settings.entities.model_dump(include={"resolve", "wikipedia_api", "wikidata_api"})
    flags = [f"--set=entities.{name}={value}" for name, value in chosen.items()]
    done = samestory("cluster", tmp_path / "news.jsonl", "--data-dir", settings.data_dir, *flags)
    assert done.returncode == 0, done.stderr
    assert wiki.requests == []
    assert not base_path(settings).exists()


def test_requests_name_the_operator_carry_maxlag_and_are_spaced(api, wiki, waits):
    list(api.items([f"Q{n}" for n in range(1, 61)], ["en"]))
    assert [len(one["ids"].split("|")) for one in wiki.requests] == [50, 10]
    assert all("operator@example.org" in one["agent"] and one["maxlag"] for one in wiki.requests)
    assert waits.seconds[1] > 0


def test_a_429_is_waited_out_for_as_long_as_it_says(api, wiki, waits):
    wiki.scripted = [(429, {"Retry-After": "600"}, "Too many requests")]
    assert api.pages("en", ["Ukraine"]) == {"Ukraine": Page("Ukraine", "Q212", False)}
    assert 540 < waits.seconds[1] <= 600


def test_a_time_out_is_tried_again(api, wiki):
    wiki.scripted = ["hang"]
    assert "Ukraine" in api.pages("en", ["Ukraine"])


def test_lasting_failure_backs_off_and_gives_up(api, wiki, waits):
    wiki.scripted = [(503, {}, "down")] * 4
    with pytest.raises(Unavailable, match="503"):
        api.pages("en", ["Ukraine"])
    assert waits.seconds == sorted(waits.seconds)


def test_continuation_joins_the_parts_of_a_reply(api, wiki):
    more = {"ppcontinue": "7|wikibase_item", "continue": "||"}
    wiki.scripted = [{"continue": more, "query": {"pages": [{"ns": 0, "title": "Ukraine"}]}}]
    assert api.pages("en", ["Ukraine"])["Ukraine"].wikidata == "Q212"
    assert wiki.requests[1].items() >= more.items()


@pytest.mark.parametrize("name", ["error-maxlag", "error-maxlag-full"])
def test_recorded_maxlag_is_waited_out(api, wiki, waits, recorded, name):
    wiki.scripted = [(200, {"Retry-After": "300"}, recorded(name))]
    assert [item["id"] for item in api.items(["Q212"], ["en"])] == ["Q212"]
    assert waits.seconds[1] > 240


def test_recorded_redirects_and_disambiguation_pages_are_understood(api, wiki, recorded):
    end, title = {"batchcomplete": True}, "Douglas Adams (disambiguation)"
    wiki.scripted = [recorded("mw-redirect"), end, *[recorded("mw-disambiguation"), end] * 2]
    found = api.pages("en", ["Adams, Douglas", "Nobody"])
    assert found == {"Adams, Douglas": Page("Douglas Adams", "Q42", False)}
    assert api.pages("en", [title])[title].is_disambiguation
    assert "Douglas Adams" in api.links("en", title)


def test_recorded_items_and_searches_are_understood(api, wiki, recorded):
    names = ["wbgetentities_response", "wbgetentities-1234567890-missing"]
    wiki.scripted = list(map(recorded, [*names, "wbsearchentities-abc", "wbsearchentities-empty"]))
    assert [item["id"] for item in api.items(["Q123", "Q456", "Q789"], ["en"])] == ["Q123", "Q456"]
    assert list(api.items(["Q1"], ["en"])) == []
    assert api.search("en", "abc")[:2] == ["Q169889", "Q286874"]
    assert api.search("en", "nothing") == []


def test_a_recorded_page_and_item_link_a_name(finder, wiki, recorded, hurried):
    wiki.scripted = [recorded("mw-query"), {}, recorded("wbgetentities-Douglas-Adams")]
    until(lambda: keys(finder, public("It was Douglas Adams.")) == ["Q42"])
